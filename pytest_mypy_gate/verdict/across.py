"""The rules that look across targets, for one run and for a CI matrix alike."""

from __future__ import annotations

from collections import defaultdict
from typing import Collection, NamedTuple, Sequence

from pytest_mypy_gate.targets import Target
from pytest_mypy_gate.verdict.merge import Error

_UNUSED_IGNORE = "unused-ignore"


class TargetResult(NamedTuple):
    target: Target
    mypy: str
    cause: str = ""  # why it is incomplete
    remedy: str = ""
    # The files that it checks, where the project's checks differ by target. Otherwise all.
    files: frozenset[str] | None = None

    @property
    def status(self) -> str:
        return "incomplete" if self.cause else "complete"


class Tally(NamedTuple):
    """The errors of all targets, each defect once."""

    new: tuple[Error, ...] = ()
    known: tuple[Error, ...] = ()
    fixed: tuple[Error, ...] = ()
    unchecked: tuple[Error, ...] = ()


def settle(tally: Tally, results: Collection[TargetResult], is_complete: bool) -> Tally:
    """Keep what holds for the run as a whole. Without every answer, nothing is fixed."""
    needed = _needed_ignores([*tally.new, *tally.known], results)

    def counted(errors: Sequence[Error]) -> tuple[Error, ...]:
        return tuple(e for e in errors if e.code != _UNUSED_IGNORE or e not in needed)

    fixed = tally.fixed if is_complete else ()
    return Tally(counted(tally.new), counted(tally.known), fixed, tally.unchecked)


def _needed_ignores(errors: Sequence[Error], results: Collection[TargetResult]) -> set[Error]:
    """Return the complaints about a `type: ignore` that some other target has a use for."""
    by_comment = defaultdict(list)
    for error in errors:
        if error.code == _UNUSED_IGNORE:
            by_comment[error.path, error.line, error.message].append(error)
    needed = set()
    for (path, _, _), complaints in by_comment.items():
        unused_on = {target for error in complaints for target in error.targets}
        checked_on = {r.target for r in results if r.files is None or path in r.files}
        if not unused_on >= checked_on:
            needed.update(complaints)
    return needed
