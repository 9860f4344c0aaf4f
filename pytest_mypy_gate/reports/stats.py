"""The size of the debt, by code, folder, file and target, and over time."""

from __future__ import annotations

import posixpath
from collections import Counter
from typing import Iterable, Mapping, NamedTuple

from pytest_mypy_gate.baseline import Baseline
from pytest_mypy_gate.matching import merge
from pytest_mypy_gate.reports.json_report import dumps
from pytest_mypy_gate.util import count, inert, targets

_MOST_FILES = 20  # in a table; JSON has them all
_COMMIT_DIGITS = 10  # enough to be unique in all but the largest repositories


class Point(NamedTuple):
    commit: str
    date: str  # in ISO 8601, with the time
    total: int

    @property
    def day(self) -> str:
        return self.date.partition("T")[0]


class Debt(NamedTuple):
    total: int
    by_code: Mapping[str, int]
    by_folder: Mapping[str, int]
    by_file: Mapping[str, int]
    by_version: Mapping[str, int]
    by_platform: Mapping[str, int]
    history: tuple[Point, ...] = ()
    unreadable: tuple[str, ...] = ()  # commits whose baseline could not be counted

    def tables(self) -> dict[str, Mapping[str, int]]:
        files = dict(list(self.by_file.items())[:_MOST_FILES])
        tables = {
            "Code": self.by_code,
            "Folder": self.by_folder,
            "File": files,
            "Python": self.by_version,
        }
        if len(self.by_platform) > 1:
            tables["Platform"] = self.by_platform
        return tables


def measure(baseline: Baseline) -> Debt:
    errors = merge.of_entries(
        {target: baseline.entries_for(target) for target in baseline.releases}
    )
    by_version = dict.fromkeys(targets.versions_of(baseline.releases), 0)
    by_platform = dict.fromkeys(targets.platforms_of(baseline.releases), 0)
    for on, number in Counter(error.targets for error in errors).items():
        for version in targets.versions_of(on):
            by_version[version] += number
        for platform in targets.platforms_of(on):
            by_platform[platform] += number
    return Debt(
        len(errors),
        _ranked(error.code for error in errors),
        _ranked(posixpath.dirname(error.path) or "." for error in errors),
        _ranked(error.path for error in errors),
        by_version,
        by_platform,
    )


def short(commit: str) -> str:
    return commit[:_COMMIT_DIGITS]


def _ranked(names: Iterable[str]) -> dict[str, int]:
    return dict(sorted(Counter(names).items(), key=lambda item: (-item[1], item[0])))


def as_json(debt: Debt) -> str:
    return dumps(
        {"format": 1, **debt._asdict(), "history": [point._asdict() for point in debt.history]}
    )


def as_text(debt: Debt) -> str:
    lines = [count(debt.total, "known error")]
    for title, table in debt.tables().items():
        if table:
            lines += ["", f"Errors  {title}", *(f"{n:6}  {name}" for name, n in table.items())]
    if debt.history:
        lines += ["", "Errors  Change  Date        Commit"]
        before = 0
        for point in debt.history:
            change, before = point.total - before, point.total
            lines.append(f"{point.total:6}  {change:+6}  {point.day}  {short(point.commit)}")
    lines += [f"The baseline at {short(commit)} is unreadable." for commit in debt.unreadable]
    return "".join(inert(line) + "\n" for line in lines)
