"""Making one Error of a defect's reports on several targets, in one run or in a CI matrix."""

from __future__ import annotations

import functools
from collections import defaultdict, deque
from typing import Callable, Hashable, Iterable, Mapping, NamedTuple, TypeVar

from pytest_mypy_gate.baseline import Entry
from pytest_mypy_gate.findings import Finding
from pytest_mypy_gate.findings.defects import Defect, defect_of, normalise
from pytest_mypy_gate.findings.hashes import STATEMENT_LENGTH
from pytest_mypy_gate.util import Target, targets, versions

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

    def also_on(self, others: tuple[Target, ...]) -> Error:
        return self._replace(targets=_joined(self.targets, others))


def of_findings(by_target: Mapping[Target, Iterable[Finding]]) -> tuple[Error, ...]:
    return merge(_of_finding(*found) for found in _with_targets(by_target).items())


def of_entries(by_target: Mapping[Target, Iterable[Entry]]) -> tuple[Error, ...]:
    return merge(_of_entry(*found) for found in _with_targets(by_target).items())


def _with_targets(by_target: Mapping[Target, Iterable[T]]) -> dict[T, tuple[Target, ...]]:
    seen: dict[T, tuple[Target, ...]] = {}
    for on, items in targets.grouped(by_target):
        for item in items:
            seen[item] = _joined(seen.get(item, ()), on)
    return seen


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
    statement = f"{symbol} {hashes.statement}{hashes.sides} {entry.copy}"
    error = Error(path, 0, 0, code, message, on, symbol, statement, fingerprint=hashes.statement)
    return error._replace(expression=hashes.expression + hashes.slot + hashes.row)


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
        kept[key] = kept[key].also_on(error.targets) if key in kept else error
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
            kept[index] = kept[index].also_on(error.targets)
        else:
            index = len(kept)
            kept.append(error)
        queues.setdefault(kept[index].targets, deque()).append(index)
    return kept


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
