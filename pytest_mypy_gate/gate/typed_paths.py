"""The paths that the user typed, and running as much as it takes to answer for them."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Generator, Iterable, NamedTuple, Sequence

from pytest_mypy_gate.baseline import Baseline
from pytest_mypy_gate.runs import Run, failures, joined
from pytest_mypy_gate.runs.runner import Context, run_all
from pytest_mypy_gate.settings import Check, Plan, Settings, mypy_config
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
        self, settings: Settings, plan: Plan, context: Context
    ) -> Generator[Run, None, None]:
        """Run the checks that cover the paths, each whole, to follow moves and share its cache.

        The typed files that those leave out are then checked alone.
        """
        typed = _Typed(self.files, settings)
        if not self.is_whole:
            plan = {target: tuple(filter(typed.needs, plan[target])) for target in plan}
        if self.is_whole or not self.adds_checks:
            yield from run_all(settings, plan, context)
            return
        runs = {done.target: done for done in run_all(settings, plan, context)}
        more = {t: checks for t in plan if (checks := typed.left_out(runs[t], plan[t]))}
        for extra in run_all(settings, more, context):
            main = runs[extra.target]  # a file that this covers is judged by it alone
            added = set(filter(typed.places.holds, extra.files)).difference(main.files)
            messages = tuple(message for message in extra.messages if message.path in added)
            runs[main.target] = joined([main, extra._replace(messages=messages, files=(*added,))])
        for done in (runs[target] for target in plan):
            seen = Places([*done.files, *done.silenced])
            empty = [path for path in typed.due(plan[done.target]) if not seen.reaches_into(path)]
            if empty and not done.failure:
                done = Run(done.target, done.release, failures.nothing_to_check(f"in {empty[0]}"))
            yield done


class _Typed:
    """The typed paths, by the checks that cover them. `.` stands for all that is configured."""

    def __init__(self, paths: Sequence[str], settings: Settings) -> None:
        self._settings, self._root, self.places = settings, settings.root, Places(paths)
        self._sources = {c.name: Places(c.places(self._root)) for c in settings.checks}
        present = (path for path in paths if path != "." and (self._root / path).exists())
        self._owners = {path: self._owner(path, settings.checks) for path in present}

    def needs(self, check: Check) -> bool:
        """Tell whether a check may find errors in the typed paths that no other would.

        That includes one which only imports from there, if it has other options.
        """
        if self.places.overlaps(check.places(self._root)):
            return True
        config = check.config.text if check.config else ""
        follows = mypy_config.option("follow_imports", check) not in ("silent", "skip")
        is_above = self.places.overlaps([relative(check.folder, self._root)])
        owners = (owner or self._settings.top_level for owner in self._owners.values())
        differs = any(_options(owner) != _options(check) for owner in owners)
        return (is_above or "mypy_path" in config) and (follows or "normal" in config) and differs

    def due(self, checks: Sequence[Check]) -> list[str]:
        """Return a target's paths: not those that belong only to the checks of other targets."""
        return [p for p, owner in self._owners.items() if not owner or self._owner(p, checks)]

    def left_out(self, done: Run, checks: Sequence[Check]) -> tuple[Check, ...]:
        """Return checks for the paths that may have files which `done` did not check."""
        checked = set(done.files)
        by_owner: dict[str, tuple[Check, list[str]]] = {}
        for path in () if done.failure else self.due(checks):
            place, owner = self._root / path, self._owner(path, checks)
            files = (relative(file, self._root) for file in source_files(place))
            if not checked.issuperset(files if place.is_dir() else [path]):
                if owner is None or owner.folder not in (place, *place.parents):
                    owner = self._settings.top_level
                name = f"{owner.name}, typed paths" if owner.name else "typed paths"
                by_owner.setdefault(name, (owner, []))[1].append(relative(place, owner.folder))
        return tuple(
            owner._replace(name=name, paths=tuple(paths), discover=True, is_match=False)
            for name, (owner, paths) in by_owner.items()
        )

    def _owner(self, path: str, checks: Sequence[Check]) -> Check | None:
        """Return the innermost check that has sources at a path."""
        owners = [check for check in checks if self._sources[check.name].overlaps([path])]
        return max(owners, key=lambda check: len(check.folder.parts)) if owners else None


def _options(check: Check) -> Check:
    """Return a check without what only chooses its sources."""
    return check._replace(name="", paths=(), discover=False, is_match=False)
