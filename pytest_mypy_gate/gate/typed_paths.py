"""The paths that the user typed, and running as much as it takes to answer for them."""

from __future__ import annotations

import functools
import os
import re
from pathlib import Path
from typing import Callable, Generator, Iterable, NamedTuple, Sequence

from pytest_mypy_gate.baseline import Baseline
from pytest_mypy_gate.runs import Run, failures, joined
from pytest_mypy_gate.settings import Check, Settings, mypy_config
from pytest_mypy_gate.settings.checks import Plan
from pytest_mypy_gate.util import GateError
from pytest_mypy_gate.util.paths import Places, relative, source_files, with_parents

# A column may follow, as in a place that was pasted from a report.
_PLACE = re.compile(r"(?P<path>.+?):(?P<line>\d{1,9})(?::\d+)?:?")


class Selection(NamedTuple):
    """The paths and lines that the user typed. With neither, it is the whole project."""

    paths: frozenset[str] = frozenset()
    places: frozenset[tuple[str, int]] = frozenset()  # single lines
    adds_checks: bool = True  # for typed files that the project's own checks leave out

    @classmethod
    def of(cls, typed: Iterable[str], root: Path, takes_lines: bool) -> Selection:
        paths, places = set(), set()
        for text in typed:
            place = None if os.path.exists(root / text) else _PLACE.fullmatch(text)
            if not (place and os.path.isfile(root / place["path"])):
                paths.add(text)
            elif takes_lines:
                places.add((place["path"], int(place["line"])))
            else:
                raise GateError(f"{text}: only `update` takes a line. Give the path alone.")
        return cls(frozenset(paths), frozenset(places))

    def require_known(self, root: Path, baseline: Baseline) -> None:
        absent = {path for path in self.paths if not os.path.exists(root / path)}
        files = {entry.signature.path for entry in baseline.entries} if absent else ()
        if unknown := absent.difference(*map(with_parents, files)):
            raise GateError(f"{min(unknown)} does not exist, in the project or in its baseline.")

    @property
    def is_whole(self) -> bool:
        return not self.paths and not self.places

    @property
    def files(self) -> list[str]:
        """The paths, and the files of the places."""
        return sorted(self.paths.union(path for path, _ in self.places))

    def has(self, path: str) -> bool:
        """Tell whether a file is selected with all its lines."""
        return self.is_whole or not self.paths.isdisjoint(with_parents(path))

    def unanswered(self, settings: Settings) -> Places:
        """Return the places of the checks that do not run. Their errors are not known."""
        typed = _Typed(self.files, settings)
        skipped = () if self.is_whole else (c for c in settings.checks if not typed.needs(c))
        return Places([place for check in skipped for place in check.places(settings.root)])

    def answer(
        self, settings: Settings, plan: Plan, run: Callable[[Plan], Iterable[Run]]
    ) -> Generator[Run, None, None]:
        """Run the checks that cover the paths, each whole, to follow moves and share its cache.

        The typed files that those leave out are then checked alone.
        """
        if self.is_whole:
            yield from run(plan)
            return
        typed = _Typed(self.files, settings)
        chosen = {target: tuple(filter(typed.needs, plan[target])) for target in plan}
        if not self.adds_checks:
            yield from run(chosen)
            return
        runs = {done.target: done for done in run(chosen)}
        due = {target: typed.due_with(chosen[target]) for target in plan}
        left_out = {t: typed.left_out(due[t], runs[t], chosen[t]) for t in plan}
        for done in run({target: checks for target, checks in left_out.items() if checks}):
            runs[done.target] = _completed(runs[done.target], done, typed.places)
        yield from (_unless_empty(runs[target], due[target]) for target in plan)


class _Typed:
    """The typed paths, by the checks that cover them. `.` stands for all that is configured."""

    def __init__(self, paths: Sequence[str], settings: Settings) -> None:
        self._settings, self._root = settings, settings.root
        self.places = Places(paths)
        self._present = [path for path in paths if path != "." and (self._root / path).exists()]
        self._sources = {c.name: Places(c.places(self._root)) for c in settings.checks}
        self._files = functools.lru_cache(None)(self._files_at)

    def due_with(self, checks: Sequence[Check]) -> list[str]:
        """Return a target's paths: not those that belong only to the checks of other targets."""
        return [
            path
            for path in self._present
            if self._owner(path, checks) or not self._owner(path, self._settings.checks)
        ]

    def left_out(
        self, paths: Sequence[str], done: Run, checks: Sequence[Check]
    ) -> tuple[Check, ...]:
        """Return checks for the paths that may have files which `done` did not check."""
        checked = set(done.files)
        by_owner: dict[str, tuple[Check, list[str]]] = {}
        for path in () if done.failure else paths:
            if not self._files(path) <= checked:
                owner = self._owner(path, checks)
                if owner is None or not Places([self._folder(owner)]).holds(path):
                    owner = self._settings.top_level
                by_owner.setdefault(owner.name, (owner, []))[1].append(path)
        return tuple(self._only(*owned) for owned in by_owner.values())

    def needs(self, check: Check) -> bool:
        """Tell whether a check may find errors in the typed paths that no other would.

        That includes one which only imports from there, if it has other options.
        """
        if self.places.overlaps(check.places(self._root)):
            return True
        config = check.config.text if check.config else ""
        is_quiet = (
            mypy_config.option("follow_imports", check) in ("silent", "skip")
            and "normal" not in config
        )
        can_import = self.places.overlaps([self._folder(check)]) or "mypy_path" in config
        owners = [self._owner(path, self._settings.checks) for path in self._present]
        is_like_the_owners = all(
            _options(owner or self._settings.top_level) == _options(check) for owner in owners
        )
        return can_import and not is_quiet and not is_like_the_owners

    def _owner(self, path: str, checks: Sequence[Check]) -> Check | None:
        """Return the innermost check that has sources at a path."""
        owners = [check for check in checks if self._sources[check.name].overlaps([path])]
        return max(owners, key=lambda check: len(check.folder.parts)) if owners else None

    def _folder(self, check: Check) -> str:
        return relative(check.folder, self._root)

    def _only(self, check: Check, paths: Iterable[str]) -> Check:
        if check.folder != self._root:
            paths = (relative(self._root / path, check.folder) for path in paths)
        name = f"{check.name}, typed paths" if check.name else "typed paths"
        paths = tuple(dict.fromkeys(paths))
        return check._replace(name=name, paths=paths, discover=True, is_match=False)

    def _files_at(self, path: str) -> set[str]:
        if not Path(self._root, path).is_dir():
            return {path}
        return {relative(file, self._root) for file in source_files(self._root / path)}


def _options(check: Check) -> Check:
    """Return a check without what only chooses its sources."""
    return check._replace(name="", paths=(), discover=False, is_match=False)


def _completed(main: Run, extra: Run, typed: Places) -> Run:
    """Add the typed files that `main` left out. One that it covers is judged by it alone."""
    if extra.failure:
        return extra
    added = set(filter(typed.holds, extra.files)).difference(main.files)
    messages = tuple(message for message in extra.messages if message.path in added)
    return joined([main, extra._replace(messages=messages, files=tuple(added))])


def _unless_empty(done: Run, paths: Sequence[str]) -> Run:
    seen = Places([*done.files, *done.silenced])
    empty = [path for path in paths if not seen.reaches_into(path)]
    if done.failure or not empty:
        return done
    return Run(done.target, done.release, failures.nothing_to_check(f"in {empty[0]}"))
