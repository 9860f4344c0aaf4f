"""What a branch changed, as git tells: the working tree, set against the commit it started from."""

from __future__ import annotations

import functools
import os
from collections import Counter, defaultdict
from pathlib import Path
from typing import Iterator

from pytest_mypy_gate.gate import Options
from pytest_mypy_gate.settings import DEFAULT_BASELINE
from pytest_mypy_gate.util import GateError, git
from pytest_mypy_gate.util.files import decode, parse_table, read_if_present
from pytest_mypy_gate.util.paths import MODULE_SUFFIXES, rebased, relative

_MARKERS = (DEFAULT_BASELINE, "pyproject.toml")  # of a project that may have the gate


class Branch:
    """Its paths are absolute. Those of the base are spelled as if that were checked out here."""

    def __init__(self, root: Path, options: Options) -> None:
        if options.base is not None and options.baseline_at is not None:
            raise GateError("--base and --baseline-at each say what to compare with. Choose one.")
        flag = "diff" if options.command == "diff" else "--baseline-at"
        flag = flag if options.base is None else "--base"
        self.root = root
        self.commit = git.merge_base(root, options.base or options.baseline_at or "", flag)
        self.base_name = f"merge base {self.commit:.12}"
        self.checkout = git.top(root) or root
        changes = git.changed_since(self.checkout, self.commit)
        self._changes = {change.path or change.old: change for change in changes}
        self._touched = {path for change in changes for path in (change.path, change.old)}
        # git pairs empty files at random.
        self.moved = {
            change.path: change.old
            for change in changes
            if change.path and change.old and change.path != change.old
            if change.path.is_file() and change.path.stat().st_size
        }
        self.had = functools.lru_cache(None)(self._had)
        self.old_folders = dict(self._moved_folders())
        self.read = functools.lru_cache(None)(self._read)
        self.old_root = self._old_root()
        self._hunks = functools.lru_cache(None)(self._compare)

    def read_as_before(self, file: Path) -> str | None:
        """Return the text that the base had in a file's place in the project."""
        old = self.at_base(file)
        if file.name == "pyproject.toml" and file.exists() and not self.had(old.parent):
            return ""  # a new member is a project, with no settings of its own
        return self.read(old)

    def at_base(self, file: Path) -> Path:
        """Return a place in the project as it was before the project itself moved."""
        return rebased(file, self.root, self.old_root)

    def is_gated(self, folder: Path) -> bool:
        """Tell whether the base had adopted the gate in a folder."""
        text = self.read(folder / "pyproject.toml") or ""
        name = f"{relative(folder / 'pyproject.toml', self.checkout)} at the {self.base_name}"
        has_table = "mypy-gate" in text and parse_table(text, name, "tool", "mypy-gate") is not None
        return has_table or self.had(folder / DEFAULT_BASELINE)

    def modules(self) -> Iterator[git.Change]:
        """Yield the changes to the Python files that are there today."""
        for path, old, is_edited in self._changes.values():
            was_one = old and old.suffix in MODULE_SUFFIXES
            if path and path.is_file() and (was_one or _is_python(path)):
                yield git.Change(path, old, is_edited)

    def left_alone(self, file: Path, text: str, first: int, last: int) -> bool:
        """Tell whether some lines of a file's text stood together, just so, at the base."""
        file = Path(os.path.realpath(file))
        if file not in self._changes:
            return self._touched.isdisjoint(file.parents)  # as in a bumped submodule
        return not any(
            start <= last and first < start + added if added else first <= start < last
            for start, added in self._hunks(file, text)
        )

    def _compare(self, file: Path, text: str) -> list[tuple[int, int]]:
        old = self._changes[file].old
        data = git.file_at(self.checkout, self.commit, old) if old else None
        lines = (data or b"").splitlines()
        return git.hunks([line.decode("utf-8-sig", "replace") for line in lines], text.split("\n"))

    def _read(self, file: Path) -> str | None:
        """Return a file as the base had it. One that git ignores is today's."""
        if self._touched.isdisjoint([file, Path(os.path.realpath(file))]):
            return read_if_present(file)
        data = git.file_at(self.checkout, self.commit, file)
        name = f"{relative(file, self.checkout)} at the {self.base_name}"
        return None if data is None else decode(data, name)

    def _had(self, path: Path) -> bool:
        is_inside = self.checkout in path.parents
        return not is_inside or git.has_path(self.checkout, self.commit, path)

    def _moved_folders(self) -> Iterator[tuple[Path, Path]]:
        """Yield each new folder with the one that most of its files came from."""
        votes: dict[Path, Counter[Path]] = defaultdict(Counter)
        for new, old in self.moved.items():
            while new.name == old.name and self.checkout not in (new, old):
                new, old = new.parent, old.parent
                votes[new][old] += 1
        yield from ((new, votes[new].most_common(1)[0][0]) for new in votes if not self.had(new))

    def _old_root(self) -> Path:
        """Return where the base had the project. Only a project that is new may lack the gate."""
        if self.is_gated(self.root):
            return self.root
        files = (self.root / name for name in _MARKERS)
        candidates = [self.moved[file].parent for file in files if file in self.moved]
        candidates += [self.old_folders[self.root]] if self.root in self.old_folders else []
        if found := next(filter(self.is_gated, candidates), None):
            return found
        for path, old, _ in self._changes.values():
            if old and old != path and old.name in _MARKERS and self.is_gated(old.parent):
                raise GateError(
                    f"The {self.base_name} has the gate in {relative(old.parent, self.checkout)}/"
                    " and not here, and git does not see that it moved here. Move the project in a"
                    " change of its own, which leaves its pyproject.toml or its baseline as it is."
                )
        return candidates[0] if candidates else self.root


def _is_python(file: Path) -> bool:
    with file.open("rb") as script:
        return file.suffix in MODULE_SUFFIXES if file.suffix else b"python" in script.readline(200)
