"""Running as much as it takes to answer for the paths that the user typed."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import Callable, Iterable, NamedTuple, Sequence

from pytest_mypy_gate.checking import failures, gather
from pytest_mypy_gate.common.runs import Run
from pytest_mypy_gate.settings import Check, Settings, mypy_config
from pytest_mypy_gate.settings.checks import Plan
from pytest_mypy_gate.util.paths import Places, relative, source_files


class Answered(NamedTuple):
    runs: list[Run]
    covers: Callable[[str], bool]  # whether all of a file's errors are among the runs'


def needed(paths: Sequence[str], plan: Plan, settings: Settings) -> Plan:
    """Keep the checks that may report an error in these paths."""
    typed = _Typed(paths, settings)
    return {target: tuple(filter(typed.needs, checks)) for target, checks in plan.items()}


def answer(
    paths: Sequence[str], plan: Plan, settings: Settings, run: Callable[[Plan], Iterable[Run]]
) -> Answered:
    """Run the checks that cover the paths, each whole, to follow moves and share its cache.

    What they leave out is then checked alone, and so is everything if mypy stopped elsewhere.
    """
    root, typed = settings.root, _Typed(paths, settings)
    chosen = needed(paths, plan, settings)
    due = {target: typed.due_with(checks) for target, checks in chosen.items()}
    runs = {done.target: done for done in run(chosen)}

    stopped = [t for t, done in runs.items() if due[t] and done.failure and done.failure.blockers]
    narrowed = {target: typed.narrowed(chosen[target], due[target]) for target in stopped}
    runs.update({done.target: done for done in run(narrowed)})

    complete = (target for target, done in runs.items() if not done.failure)
    left_out = {t: typed.left_out(due[t], runs[t], chosen[t]) for t in complete}
    for done in run({target: checks for target, checks in left_out.items() if checks}):
        runs[done.target] = _completed(runs[done.target], done, typed.places)
    answers = [_unless_empty(done, due[target]) for target, done in runs.items()]

    skipped = [check for target in plan for check in plan[target] if check not in chosen[target]]
    if not (skipped or narrowed or any(left_out.values())):
        return Answered(answers, lambda file: True)
    unanswered = Places([path for check in skipped for path in check.places(root)])
    checked = set() if narrowed else {file for done in answers for file in done.files}

    def covers(file: str) -> bool:
        is_settled = file in checked and not unanswered.holds(file)
        return typed.places.holds(file) or is_settled or not (root / file).exists()

    return Answered(answers, covers)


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

    def narrowed(self, checks: Sequence[Check], paths: Sequence[str]) -> tuple[Check, ...]:
        found, typed = [], Places(paths)
        for check in checks:
            inside = filter(self._sources[check.name].holds, paths)
            shared = [*inside, *filter(typed.holds, check.places(self._root))]
            if shared:
                found.append(self._only(check, shared, "typed paths"))
        return tuple(found)

    def left_out(
        self, paths: Sequence[str], done: Run, checks: Sequence[Check]
    ) -> tuple[Check, ...]:
        """Return checks for the paths that may have files which `done` did not check."""
        checked = set(done.files)
        by_owner: dict[str, tuple[Check, list[str]]] = {}
        for path in paths:
            if not self._files(path) <= checked:
                owner = self._owner(path, checks)
                if owner is None or not Places([self._folder(owner)]).holds(path):
                    owner = self._settings.top_level
                by_owner.setdefault(owner.name, (owner, []))[1].append(path)
        return tuple(self._only(*owned, "other typed paths") for owned in by_owner.values())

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

    def _only(self, check: Check, paths: Iterable[str], name: str) -> Check:
        if check.folder != self._root:
            paths = (relative(self._root / path, check.folder) for path in paths)
        name = f"{check.name}, {name}" if check.name else name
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
    return gather.joined([main, extra._replace(messages=messages, files=tuple(added))])


def _unless_empty(done: Run, paths: Sequence[str]) -> Run:
    seen = Places([*done.files, *done.silenced])
    empty = [path for path in paths if not seen.reaches_into(path)]
    if done.failure or not empty:
        return done
    return Run(done.target, done.release, failures.nothing_to_check(f"in {empty[0]}"))
