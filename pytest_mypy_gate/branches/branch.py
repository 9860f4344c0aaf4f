"""What a branch changed: the working tree, set against the commit that it started from."""

from __future__ import annotations

import difflib
import functools
import os
from pathlib import Path

from pytest_mypy_gate.common.files import decode, read_if_present
from pytest_mypy_gate.common.paths import relative, with_parents
from pytest_mypy_gate.system import git


class Branch:
    def __init__(self, root: Path, ref: str, flag: str) -> None:
        """`flag` is the option that named `ref`, for messages."""
        self.commit = git.merge_base(root, ref, flag)
        self.base_name = f"merge base {self.commit:.12}"
        self.checkout = git.top(root) or root
        self._changed = git.changed_since(self.checkout, self.commit)
        self.read_at_base = functools.lru_cache(None)(self._read_at_base)
        self._kept_lines = functools.lru_cache(None)(self._compare)

    def changed_files(self, name: str) -> list[str]:
        """Return the files of this name that the branch added, removed or may have edited."""
        return sorted(path for path in self._changed if path.rpartition("/")[2] == name)

    def left_alone(self, file: Path, text: str, first: int, last: int) -> bool:
        """Tell whether some lines of a file's text stood together, just so, at the base."""
        path = relative(os.path.realpath(file), self.checkout)
        if path not in self._changed:
            return self._changed.keys().isdisjoint(with_parents(path))  # as in a bumped submodule
        return any(first in block and last in block for block in self._kept_lines(path, text))

    def path_at_base(self, file: Path) -> str:
        """Return a settings file's path in the base. It is another only if its folder moved."""
        path = relative(file, self.checkout)
        old_path = self._changed.get(path)
        return old_path if old_path and old_path != path and self._is_in_new_folder(file) else path

    def _read_at_base(self, file: Path) -> str | None:
        """Return a settings file as the base had it. One that git ignores is today's."""
        spellings = (relative(path, self.checkout) for path in (file, os.path.realpath(file)))
        if self._changed.keys().isdisjoint(spellings):
            return read_if_present(file)
        path = self.path_at_base(file)
        data = git.file_at(self.checkout, self.commit, path)
        if data is None and file.name == "pyproject.toml" and self._is_in_new_folder(file):
            return ""  # a new member is a project, with no settings of its own
        return None if data is None else decode(data, f"{path} at the {self.base_name}")

    def _is_in_new_folder(self, file: Path) -> bool:
        folder = relative(file.parent, self.checkout)
        return folder != "." and not git.has_path(self.checkout, self.commit, folder)

    def _compare(self, path: str, text: str) -> list[range]:
        """Return the runs of today's lines that the branch left alone."""
        old_path = self._changed[path]
        data = git.file_at(self.checkout, self.commit, old_path) if old_path else None
        old = [line.decode("utf-8-sig", "replace") for line in (data or b"").splitlines()]
        matcher = difflib.SequenceMatcher(None, old, text.split("\n"), autojunk=False)
        return [range(new + 1, new + 1 + size) for _, new, size in matcher.get_matching_blocks()]
