"""Telling, without running mypy, which files a check may report errors in."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Collection, Iterable

from pytest_mypy_gate import source_tree
from pytest_mypy_gate.files import read_text, with_parents
from pytest_mypy_gate.settings import mypy_config
from pytest_mypy_gate.settings.model import Check

_IMPORT = re.compile(rb"\b(?:from|import)\s(?:\((?:#.*|[^)])*\)|\\\r?\n|.)*")
_WORD = re.compile(rb"[\w\x80-\xff]+")


class Places:
    """Files and folders, by their paths from the root."""

    def __init__(self, paths: Collection[str]) -> None:
        self._paths = frozenset(paths)
        self._above = {parent for path in paths for parent in with_parents(path)}

    def holds(self, path: str) -> bool:
        return not self._paths.isdisjoint(with_parents(path))

    def reaches_into(self, path: str) -> bool:
        return path in self._above

    def overlaps(self, paths: Iterable[str]) -> bool:
        return any(self.holds(path) or self.reaches_into(path) for path in paths)


def relative(path: Path, folder: Path) -> str:
    return Path(os.path.relpath(path, folder)).as_posix()


def sources(check: Check, root: Path) -> list[str]:
    """Return the places in which a check may find its sources."""
    return [relative(check.folder / path, root) for path in check.paths or ["."]]


class Imports:
    """Follows imports by name alone, which finds too many files rather than too few."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def may_report_in(self, check: Check, places: Places) -> bool:
        """Tell whether a check reports on what it follows, and may follow imports to these."""
        follow = mypy_config.option("follow_imports", check.args, check.config_file)
        config = read_text(check.config_file) if check.config_file else ""
        if follow == "silent" and "normal" not in config:
            return False
        only_stubs = follow in ("skip", "error") and "normal" not in config
        own = Places(sources(check, self._root))
        waiting = [file for some in self._by_name.values() for file in some if own.holds(file)]
        seen: set[bytes] = set()
        while waiting:
            names = self._names_in(waiting.pop()) - seen
            seen |= names
            found = [file for name in names for file in self._by_name.get(name, ())]
            found = [file for file in found if file.endswith(".pyi") or not only_stubs]
            if any(map(places.holds, found)):
                return True
            waiting += found
        return False

    @cached_property
    def _by_name(self) -> dict[bytes, list[str]]:
        found = defaultdict(list)
        for file in source_tree.files(self._root):
            name = file.parent.name if file.stem == "__init__" else file.stem
            found[os.fsencode(name)].append(relative(file, self._root))
        return found

    def _names_in(self, file: str) -> set[bytes]:
        with suppress(OSError):
            text = (self._root / file).read_bytes()
            # `__all__` may name submodules, and a relative import the packages around the file.
            imports = text if "__init__." in file else b" ".join(_IMPORT.findall(text))
            around = os.fsencode(file).split(b"/")[:-1] if re.search(rb"from\s*\.", text) else []
            return {*_WORD.findall(imports), *around}
        return set()
