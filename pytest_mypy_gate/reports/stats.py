"""The size of the debt, by code, folder and version, and over time."""

from __future__ import annotations

import posixpath
from collections import Counter
from dataclasses import asdict, dataclass
from typing import Iterable, Mapping

from pytest_mypy_gate import versions
from pytest_mypy_gate.baseline.model import Baseline
from pytest_mypy_gate.reports.escape import inert
from pytest_mypy_gate.reports.json_report import dumps
from pytest_mypy_gate.verdict import merge


@dataclass(frozen=True)
class Point:
    commit: str
    date: str
    total: int


@dataclass(frozen=True)
class Debt:
    total: int
    by_code: Mapping[str, int]
    by_folder: Mapping[str, int]
    by_version: Mapping[str, int]
    history: tuple[Point, ...] = ()
    unreadable: tuple[str, ...] = ()  # commits whose baseline could not be counted

    def tables(self) -> dict[str, Mapping[str, int]]:
        return {"Code": self.by_code, "Folder": self.by_folder, "Python": self.by_version}


def measure(baseline: Baseline) -> Debt:
    targets = versions.ordered(baseline.releases)
    errors = merge.of_entries({version: baseline.entries_for(version) for version in targets})
    return Debt(
        len(errors),
        _ranked(error.code for error in errors),
        _ranked(posixpath.dirname(error.path) or "." for error in errors),
        {version: sum(version in error.versions for error in errors) for version in targets},
    )


def _ranked(names: Iterable[str]) -> dict[str, int]:
    return dict(sorted(Counter(names).items(), key=lambda item: (-item[1], item[0])))


def as_json(debt: Debt) -> str:
    return dumps({"format": 1, **asdict(debt)})


def as_text(debt: Debt) -> str:
    lines = [f"{debt.total} known error{'s' * (debt.total != 1)}"]
    for title, table in debt.tables().items():
        if table:
            lines += ["", f"Errors  {title}", *(f"{n:6}  {name}" for name, n in table.items())]
    if debt.history:
        lines += ["", "Errors  Change  Date        Commit"]
        for before, point in zip((0, *(point.total for point in debt.history)), debt.history):
            change = point.total - before
            lines.append(f"{point.total:6}  {change:+6}  {point.date[:10]}  {point.commit[:10]}")
    lines += [f"The baseline at {commit[:10]} is unreadable." for commit in debt.unreadable]
    return "".join(inert(line) + "\n" for line in lines)
