"""A target: the Python version and the platform for which mypy checks the code."""

from __future__ import annotations

import re
import sys
from typing import Iterable, NamedTuple

from pytest_mypy_gate import versions
from pytest_mypy_gate.errors import GateError

PLATFORM_PATTERN = r"[a-z][a-z0-9_]*"
HOST_PLATFORM = sys.platform

# mypy takes any word for a platform, and would check these as a system that no code knows.
_MISNAMED = {
    **dict.fromkeys(["windows", "win", "win64", "nt"], "win32"),
    **dict.fromkeys(["mac", "macos", "macosx", "osx"], "darwin"),
    "ubuntu": "linux",
}


class Target(NamedTuple):
    version: str  # such as "3.10"
    platform: str  # a value of sys.platform


def ordered(targets: Iterable[Target]) -> tuple[Target, ...]:
    return tuple(
        sorted(set(targets), key=lambda target: (versions.minor(target.version), target.platform))
    )


def parse_platforms(names: Iterable[str]) -> tuple[str, ...]:
    """Read platforms as users type them: values of `sys.platform`, or `current`."""
    found = set()
    for typed in names:
        name = typed.strip()
        meant = _MISNAMED.get(name.lower(), name.lower())
        if not re.fullmatch(PLATFORM_PATTERN, meant):
            raise GateError(f"{typed!r} is not a platform. Use linux, win32, darwin or current.")
        if meant != name:
            raise GateError(f"{typed!r} is not a value of sys.platform. Write {meant!r}.")
        found.add(HOST_PLATFORM if name == "current" else name)
    return tuple(sorted(found))
