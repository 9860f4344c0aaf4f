"""Making one Error of a defect's reports on several targets, in one run or in a CI matrix."""

from __future__ import annotations

import functools
from collections import defaultdict, deque
from typing import Callable, Collection, Hashable, Iterable, Mapping, NamedTuple, Sequence, TypeVar

from pytest_mypy_gate.baseline import Entry
from pytest_mypy_gate.findings import STATEMENT_LENGTH, Finding
from pytest_mypy_gate.findings.defects import Defect, defect_of, normalise
from pytest_mypy_gate.util import targets, versions
from pytest_mypy_gate.util.targets import Target

T = TypeVar("T", bound=Hashable)


class Error(NamedTuple):
    """An error as users see it. One that is only in the baseline has line and column 0."""

    path: str
    line: int
    column: int
    code: str
    message: str
    targets: tuple[Target, ...]  # in order
    symbol: str = ""
    statement: str = ""  # equal for the errors of one statement, within one commit
    fingerprint: str = ""  # of that statement's text
    source: str = ""
    notes: str = ""
    reason: str = ""  # why it is unchecked
    expression: str = ""  # tells apart equal messages about one statement
    end_line: int = 0  # with `end_column`, the last character that mypy points at; 0 if unknown
    end_column: int = 0
    cause: str = ""  # the place of the edit that would remove it, with other new errors
    # Only a new error of a branch has these two.
    revealed: bool | None = None  # the branch did not write its line
    accepted: bool | None = None  # today's baseline records it


def of_findings(by_target: Mapping[Target, Iterable[Finding]]) -> tuple[Error, ...]:
    return merge(_errors(by_target, _of_finding))


def of_entries(by_target: Mapping[Target, Iterable[Entry]]) -> tuple[Error, ...]:
    return merge(_errors(by_target, _of_entry))


def _errors(
    by_target: Mapping[Target, Iterable[T]], convert: Callable[[T, tuple[Target, ...]], Error]
) -> Iterable[Error]:
    seen: dict[T, tuple[Target, ...]] = {}
    for on, items in targets.grouped(by_target):
        for item in items:
            seen[item] = _joined(seen.get(item, ()), on)
    return (convert(item, on) for item, on in seen.items())


def _of_finding(finding: Finding, on: tuple[Target, ...]) -> Error:
    signature, site = finding.signature, finding.site
    return Error(
        signature.path,
        finding.line,
        site.column,
        signature.code,
        finding.text,
        on,
        signature.symbol,
        statement=str(site.position),
        fingerprint=site.digest,
        source=site.source,
        notes=finding.notes,
        expression=f"{site.first_token}-{site.last_token}",
        end_line=max(finding.end_line, 0),
        end_column=max(finding.end_column, 0),
    )


def _of_entry(entry: Entry, on: tuple[Target, ...]) -> Error:
    path, symbol, code, message, hashes = entry.signature
    statement = f"{symbol} {hashes.statement}{hashes.before}{hashes.after} {entry.copy}"
    return Error(
        path,
        line=0,
        column=0,
        code=code,
        message=message,
        targets=on,
        symbol=symbol,
        statement=statement,
        fingerprint=hashes.statement,
        expression=hashes.expression + hashes.slot + hashes.row,
    )


@functools.lru_cache(None)
def _joined(first: tuple[Target, ...], second: tuple[Target, ...]) -> tuple[Target, ...]:
    return targets.ordered(first + second)


def merge(errors: Iterable[Error]) -> tuple[Error, ...]:
    """Join a statement's errors: first equal ones, then those that targets put differently."""
    statements = defaultdict(list)
    for error in errors:
        within = error.statement if error.line else error.fingerprint[:STATEMENT_LENGTH]
        statements[error.path, error.symbol, within].append(error)
    merged = []
    for group in statements.values():
        if len(group) > 1:
            # The newest target comes first, and its wording is the one that is shown.
            group.sort(key=lambda error: (-versions.minor(error.targets[-1].version), error))
            group = _join_equal(group)
            for same in _SAME_ON_ANOTHER_TARGET:
                group = _join_across_targets(group, same)
        merged += group
    return tuple(sorted(merged))


def _join_equal(errors: list[Error]) -> list[Error]:
    kept: dict[Hashable, Error] = {}
    for error in errors:
        place = (error.line, error.column, error.statement, error.expression)
        key = (place, error.code, normalise(error.message))
        kept[key] = _with_targets(kept[key], error) if key in kept else error
    return list(kept.values())


def _join_across_targets(errors: list[Error], key: Callable[[Error], Hashable]) -> list[Error]:
    """Add each error's targets to the first error with its key that has none of them."""
    if len({error.targets for error in errors}) == 1:
        return errors
    kept: list[Error] = []
    # Indexes into `kept`, by key and by targets, so that many equal errors cost no more than few.
    waiting: dict[Hashable, dict[tuple[Target, ...], deque[int]]] = defaultdict(dict)
    for error in errors:
        queues = waiting[key(error)]
        free = [queue for on, queue in queues.items() if queue and not set(on) & set(error.targets)]
        if free:
            index = min(free, key=lambda queue: queue[0]).popleft()
            kept[index] = _with_targets(kept[index], error)
        else:
            index = len(kept)
            kept.append(error)
        queues.setdefault(kept[index].targets, deque()).append(index)
    return kept


def _with_targets(error: Error, other: Error) -> Error:
    return error._replace(targets=_joined(error.targets, other.targets))


def _defect(error: Error) -> Defect:
    return defect_of(normalise(error.message))


# From the surest sign to the weakest. Releases differ in words, codes, columns and even lines.
_SAME_ON_ANOTHER_TARGET: list[Callable[[Error], Hashable]] = [
    lambda error: (error.line, error.column, normalise(error.message)),
    lambda error: (error.line, error.column, _defect(error).undescribed()),
    lambda error: (error.line, error.column, error.code, _defect(error).subject),
    lambda error: (error.line, _defect(error).undescribed()),
    lambda error: (error.line, error.code, _defect(error).subject, _defect(error).position),
    lambda error: _defect(error).undescribed(),
]


_UNUSED_IGNORE = "unused-ignore"


class TargetResult(NamedTuple):
    target: Target
    mypy: str
    cause: str = ""  # why it is incomplete
    remedy: str = ""
    used_ignores: Mapping[str, tuple[int, ...]] = {}  # by file, where one silences an error

    @property
    def status(self) -> str:
        return "incomplete" if self.cause else "complete"

    def may_use_ignore(self, path: str, line: int) -> bool:
        """Tell whether this target may need a comment. It needs none in code that it skips."""
        return bool(self.cause) or line in self.used_ignores.get(path, ())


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
