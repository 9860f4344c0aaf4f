"""Making one error of one defect's reports on several targets."""

from __future__ import annotations

import functools
from collections import defaultdict
from typing import Callable, Hashable, Iterable, Mapping, NamedTuple, TypeVar

from pytest_mypy_gate import targets, versions
from pytest_mypy_gate.baseline.model import Entry
from pytest_mypy_gate.findings.model import Finding
from pytest_mypy_gate.findings.sketch import short_hash
from pytest_mypy_gate.findings.wording import defect_names, normalise
from pytest_mypy_gate.targets import Target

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
    path, symbol, code, _, fingerprint = finding.signature
    site = finding.site
    place = (path, finding.line, site.column, code, finding.text, on, symbol)
    return Error(*place, str(site.position), fingerprint.statement, site.source, finding.notes)


def _of_entry(entry: Entry, on: tuple[Target, ...]) -> Error:
    path, symbol, code, message, fingerprint = entry.signature
    statement = short_hash(f"{symbol} {fingerprint[:4]} {entry.copy}", 8)
    return Error(path, 0, 0, code, message, on, symbol, statement, fingerprint.statement)


@functools.lru_cache(None)
def _joined(first: tuple[Target, ...], second: tuple[Target, ...]) -> tuple[Target, ...]:
    return targets.ordered(first + second)


def merge(errors: Iterable[Error]) -> tuple[Error, ...]:
    """Join a statement's errors: first equal ones, then those that targets word differently."""
    statements = defaultdict(list)
    for error in errors:
        statements[error.path, error.statement].append(error)
    merged = []
    for group in statements.values():
        if len(group) > 1:
            # The newest target comes first, and its wording is the one that is shown.
            group.sort(key=lambda error: (-versions.minor(error.targets[-1].version), error))
            for same in (_equal, _same_column, _same_line, _same_message):
                group = _join(group, same)
        merged += group
    return tuple(sorted(merged))


def _join(errors: list[Error], key: Callable[[Error], Hashable]) -> list[Error]:
    kept: dict[Hashable, list[Error]] = defaultdict(list)
    for error in errors:
        group = kept[key(error)]
        for index, other in enumerate(group):
            if key is _equal or set(error.targets).isdisjoint(other.targets):
                group[index] = other._replace(targets=_joined(other.targets, error.targets))
                break
        else:
            group.append(error)
    return [error for group in kept.values() for error in group]


def _equal(error: Error) -> Hashable:
    return (error.code, normalise(error.message))


def _same_column(error: Error) -> Hashable:
    return (_same_line(error), error.column)


def _same_line(error: Error) -> Hashable:
    return (error.line, error.code, defect_names(error.message))


def _same_message(error: Error) -> Hashable:
    """Join a message that a release gave another code."""
    return normalise(error.message)
