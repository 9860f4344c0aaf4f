"""Reaching mypy's objects during a build, or after one that failed."""

from __future__ import annotations

import gc
from typing import Any


def instances(kind: type) -> list[Any]:
    # mypy hands out its objects only after a whole build, and its compiled code cannot be patched.
    return [item for item in gc.get_objects() if type(item) is kind]
