"""The rules that look across targets, for one run and for a CI matrix alike."""

from __future__ import annotations

from collections import defaultdict
from typing import Collection, Mapping, NamedTuple, Sequence

from pytest_mypy_gate.common.targets import Target
from pytest_mypy_gate.verdict.merge import Error

_UNUSED_IGNORE = "unused-ignore"


class TargetResult(NamedTuple):
    target: Target
    mypy: str
    cause: str = ""  # why it is incomplete
    remedy: str = ""
    # The files that it checks, where the project's checks differ by target. Otherwise all.
    files: frozenset[str] | None = None
    # By file, the lines where a `type: ignore` silences an error. None if there is no telling.
    used_ignores: Mapping[str, tuple[int, ...]] | None = None

    @property
    def status(self) -> str:
        return "incomplete" if self.cause else "complete"

    def may_use_ignore(self, path: str, line: int) -> bool:
        """Tell whether this target may need a comment. It needs none in code that it skips."""
        if self.used_ignores is None:
            return self.files is None or path in self.files
        return line in self.used_ignores.get(path, ())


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
    for (path, line, _), complaints in by_comment.items():
        unused_on = {target for error in complaints for target in error.targets}
        if any(r.may_use_ignore(path, line) for r in results if r.target not in unused_on):
            needed.update(complaints)
    return needed
