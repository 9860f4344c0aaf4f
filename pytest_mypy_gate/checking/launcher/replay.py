"""Letting mypy before 1.19 cache modules that have errors.

Those releases check every such module, and all that imports it, on every run. Here the flag
that stops them from writing a module's cache is cleared, and its errors are kept beside the
cache to be replayed. These releases no longer change, so their internals are safe to rely on.
"""

from __future__ import annotations

import gc
import json
import os
from contextlib import suppress
from typing import Any

from mypy.build import State
from mypy.nodes import MypyFile


class Replay:
    def __init__(self, mypy_cache: str) -> None:
        self._file = os.path.join(mypy_cache, "errors.json")
        self._states: dict[str, Any] = {}
        self._lines: dict[str, list[str]] = {}
        with suppress(FileNotFoundError), open(self._file, "rb") as file:
            self._lines = json.load(file)

    def checked(self, path: str, lines: list[str]) -> None:
        """Take a module's errors, just before mypy decides whether to cache it."""
        if not self._states:
            self._states = {os.path.abspath(state.xpath): state for state in _all(State)}
        state = self._states[os.path.abspath(path)]
        if state.meta is None:  # otherwise nothing that it imports has changed; see staleness.py
            self._lines[state.id] = lines
        if state.transitive_error:
            for other in self._states.values():
                other.transitive_error = False

    def save(self, built: Any) -> None:
        # A module under `ignore_errors` is checked, but its errors are never handed over.
        for module in built.manager.rechecked_modules if built else ():
            if built.graph[module].xpath in built.manager.errors.ignored_files:
                self._lines[module] = []
        with open(self._file, "w", encoding="utf-8") as file:
            file.write(json.dumps(self._lines))

    def lines(self, graph: dict[str, Any]) -> list[str]:
        """Return every module's errors. One with none on record raises, and the cache is reset."""
        reporting = (state.id for state in graph.values() if not state.ignore_all)
        return [line for module in reporting for line in self._lines[module]]


def unwritable_module() -> str | None:
    """Return the file of a checked module that mypy crashes on when it writes the cache."""
    for tree in _all(MypyFile):
        try:
            if tree.names:
                tree.serialize()
        except Exception:
            return str(tree.path)
    return None


def _all(kind: type) -> list[Any]:
    # mypy hands out its modules only after the build, and its compiled code cannot be patched.
    return [item for item in gc.get_objects() if type(item) is kind]
