"""Making the cache of a mypy before 1.19 fit for quick runs."""

from __future__ import annotations

from typing import Any

from mypy.build import State
from mypy.nodes import MypyFile

from pytest_mypy_gate.launcher.internals import instances


class ErrorKeeper:
    """Has a mypy that forgets errors cache their modules all the same; the ledger has the errors.

    Those releases no longer change, so their internals are safe to rely on.
    """

    def __init__(self) -> None:
        self._states: list[Any] = []

    def before_caching(self) -> None:
        """Call this as a module's errors come, just before mypy decides whether to cache it."""
        self._states = self._states or instances(State)
        for state in self._states:
            state.transitive_error = False


def unwritable_module() -> str | None:
    """Return the file of a checked module that mypy crashes on when it writes the cache."""
    for tree in instances(MypyFile):
        try:
            if tree.names:
                tree.serialize()
        except Exception:
            return str(tree.path)
    return None
