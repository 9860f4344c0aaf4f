"""Running as much as it takes to answer for the paths that the user typed."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import Callable, Collection, Iterable, Iterator, NamedTuple, Sequence

from pytest_mypy_gate.checking import failures, gather
from pytest_mypy_gate.checking.model import Run
from pytest_mypy_gate.files import with_parents
from pytest_mypy_gate.settings.model import Check
from pytest_mypy_gate.settings.plan import Plan

_NEVER_SEARCHED = ("__pycache__", "node_modules", "site-packages")  # by mypy; nor hidden folders


class Answered(NamedTuple):
    runs: list[Run]
    covers: Callable[[str], bool]  # whether all of a file's errors are among the runs'


def answer(
    paths: Sequence[str], plan: Plan, root: Path, run: Callable[[Plan], Iterable[Run]]
) -> Answered:
    """Run the checks that cover the paths, each whole, to follow moves and share its cache.

    What they leave out is then checked alone, and so is everything if mypy stopped elsewhere.
    """
    typed = _Places(paths)
    present = [path for path in paths if (root / path).exists()]
    chosen = {
        target: tuple(c for c in checks if typed.overlaps(_reach(c, root))) or checks[:1]
        for target, checks in plan.items()
    }
    runs = {done.target: done for done in run(chosen)}

    stopped = [t for t, done in runs.items() if present and done.failure and done.failure.blockers]
    narrowed = {target: _narrowed(chosen[target], present, root) for target in stopped}
    runs.update({done.target: done for done in run(narrowed)})

    sources = {path: set(_sources(root, path)) for path in present}
    left_out = {
        target: _left_out(sources, done, chosen[target], root)
        for target, done in runs.items()
        if not done.failure
    }
    for done in run({target: checks for target, checks in left_out.items() if checks}):
        runs[done.target] = _completed(runs[done.target], done, typed)
    runs = {target: _unless_empty(done, present) for target, done in runs.items()}

    skipped = [c for target in plan for c in plan[target] if c not in chosen[target]]
    if not (skipped or narrowed or any(left_out.values())):
        return Answered(list(runs.values()), lambda file: True)
    unanswered = _Places([path for check in skipped for path in _reach(check, root)])
    checked = set() if narrowed else {file for done in runs.values() for file in done.files}

    def covers(file: str) -> bool:
        is_settled = file in checked and not unanswered.holds(file)
        return typed.holds(file) or is_settled or not (root / file).exists()

    return Answered(list(runs.values()), covers)


class _Places:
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


def _reach(check: Check, root: Path) -> list[str]:
    """Return the places in which a check may find sources."""
    return [_relative(check.folder / path, root) for path in check.paths or ["."]]


def _narrowed(checks: Sequence[Check], present: Sequence[str], root: Path) -> tuple[Check, ...]:
    typed, found = _Places(present), []
    for check in checks:
        reach = _reach(check, root)
        places = _Places(reach)
        shared = [*filter(places.holds, present), *filter(typed.holds, reach)]
        if shared:
            found.append(_only(check, shared, root, "typed paths"))
    return tuple(found) or (_only(checks[0], present, root, "typed paths"),)


def _left_out(
    sources: dict[str, set[str]], done: Run, checks: Sequence[Check], root: Path
) -> tuple[Check, ...]:
    """Return checks for the typed paths that may have files which `done` did not check."""
    checked = set(done.files)
    innermost_first = sorted(checks, key=lambda check: -len(check.folder.parts))
    folders = [_Places([_relative(check.folder, root)]) for check in innermost_first]
    by_check: dict[int, list[str]] = {}
    for path, files in sources.items():
        if not files <= checked:
            nearest = next((n for n, folder in enumerate(folders) if folder.holds(path)), 0)
            by_check.setdefault(nearest, []).append(path)
    return tuple(
        _only(innermost_first[n], paths, root, "other typed paths") for n, paths in by_check.items()
    )


def _only(check: Check, paths: Iterable[str], root: Path, name: str) -> Check:
    if check.folder != root:
        paths = (_relative(root / path, check.folder) for path in paths)
    name = f"{check.name}, {name}" if check.name else name
    return replace(check, name=name, paths=tuple(dict.fromkeys(paths)), discover=True)


def _completed(main: Run, extra: Run, typed: _Places) -> Run:
    """A file that a configured check covers is judged by that check's settings alone."""
    if extra.failure:
        return extra
    added = set(filter(typed.holds, extra.files)).difference(main.files)
    messages = tuple(message for message in extra.messages if message.path in added)
    return gather.joined([main, replace(extra, messages=messages, files=tuple(added))])


def _unless_empty(done: Run, present: Sequence[str]) -> Run:
    seen = _Places([*done.files, *done.silenced])
    empty = [path for path in present if not seen.reaches_into(path)]
    if done.failure or not empty:
        return done
    return Run(done.target, done.release, failures.nothing_to_check(f"in {empty[0]}"))


def _sources(root: Path, path: str) -> Iterator[str]:
    """Yield every file at a path that mypy could take as a source."""
    if not (root / path).is_dir():
        yield path
    for folder, folders, files in os.walk(root / path, followlinks=True):
        folders[:] = [n for n in folders if not n.startswith(".") and n not in _NEVER_SEARCHED]
        inside = _relative(Path(folder), root)
        yield from (f"{inside}/{name}" for name in files if name.endswith((".py", ".pyi")))


def _relative(path: Path, folder: Path) -> str:
    return Path(os.path.relpath(path, folder)).as_posix()
