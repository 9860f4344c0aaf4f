"""What a branch changed: the working tree, set against the commit that it started from."""

from __future__ import annotations

import difflib
import functools
import os
from pathlib import Path

from pytest_mypy_gate.branches import moves
from pytest_mypy_gate.settings.checks import has_code
from pytest_mypy_gate.util import git
from pytest_mypy_gate.util.files import decode, read_if_present
from pytest_mypy_gate.util.paths import MODULE_SUFFIXES, relative, with_parents


class Branch:
    def __init__(self, root: Path, ref: str, flag: str) -> None:
        """`flag` is the option that named `ref`, for messages."""
        self.commit = git.merge_base(root, ref, flag)
        self.base_name = f"merge base {self.commit:.12}"
        self.checkout = git.top(root) or root
        self._changed = git.changed_since(self.checkout, self.commit)
        renamed = {new: old for new, old in self._changed.items() if old and old != new}
        self._moves = moves.find(
            renamed, lambda folder: not has_code(self.checkout / folder), self._is_new_folder
        )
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
        return relative(self.place_at_base(file.parent) / file.name, self.checkout)

    def place_at_base(self, path: Path) -> Path:
        """Return where a file or folder of the checkout was before the branch moved it."""
        return self.checkout / self._moves.at_base(relative(path, self.checkout))

    def moved_modules(self, root: Path) -> dict[str, str]:
        """Return the old path of each of a project's modules that moved, by its new one."""
        files = (self.checkout / path for path in self._changed if path.endswith(MODULE_SUFFIXES))
        old_root = self.place_at_base(root)
        paths = {
            relative(file, root): relative(self.place_at_base(file), old_root)
            for file in files
            if file.exists()
        }
        return {new: old for new, old in paths.items() if new != old}

    def read_for_todays_code(self, file: Path) -> str | None:
        """Return a settings file of the base, with the names of what moved as they are today."""
        text = self.read_at_base(file)
        return text and self._moves.respelled(text, read_if_present(file) or "")

    def _read_at_base(self, file: Path) -> str | None:
        """Return a settings file as the base had it. One that git ignores is today's."""
        path = self.path_at_base(file)
        spellings = [path, *(relative(p, self.checkout) for p in (file, os.path.realpath(file)))]
        if self._changed.keys().isdisjoint(spellings):
            return read_if_present(file)
        data = git.file_at(self.checkout, self.commit, path)
        folder = relative(file.parent, self.checkout)
        if data is None and file.name == "pyproject.toml" and self._is_new_folder(folder):
            return ""  # a new member is a project, with no settings of its own
        return None if data is None else decode(data, f"{path} at the {self.base_name}")

    def _is_new_folder(self, folder: str) -> bool:
        return folder != "." and not git.has_path(self.checkout, self.commit, folder)

    def _compare(self, path: str, text: str) -> list[range]:
        """Return the runs of today's lines that the branch left alone."""
        old_path = self._changed[path]
        data = git.file_at(self.checkout, self.commit, old_path) if old_path else None
        old = [line.decode("utf-8-sig", "replace") for line in (data or b"").splitlines()]
        matcher = difflib.SequenceMatcher(None, old, text.split("\n"), autojunk=False)
        return [range(new + 1, new + 1 + size) for _, new, size in matcher.get_matching_blocks()]
