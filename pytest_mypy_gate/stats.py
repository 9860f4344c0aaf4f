"""`stats`: the size of the debt, by code, folder, file and target, and over time."""

from __future__ import annotations

import itertools
import math
import posixpath
import sys
from collections import Counter
from datetime import datetime
from html import escape
from pathlib import Path
from typing import Callable, Iterable, Mapping, NamedTuple, Sequence

from pytest_mypy_gate import gate
from pytest_mypy_gate.baseline import Baseline, store
from pytest_mypy_gate.gate import Options, commands, read_baseline
from pytest_mypy_gate.matching import merge
from pytest_mypy_gate.reports import Cause
from pytest_mypy_gate.reports.json_report import document
from pytest_mypy_gate.reports.publish import write_report
from pytest_mypy_gate.reports.text import MOST_CAUSES
from pytest_mypy_gate.settings import Settings
from pytest_mypy_gate.util import GateError, Target, as_lines, count, git, inert, targets
from pytest_mypy_gate.util.console import notice
from pytest_mypy_gate.util.files import decode

_MOST_FILES = 20  # in a table; JSON has them all
_WIDTH, _HEIGHT, _LEFT, _MARGIN = 900, 280, 56, 28
_MOST_GRID_STEPS = 5
_STYLE = """
:root { color-scheme: light dark; --accent: #3b7dd8; --faint: #8884; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; }
h1 { margin-bottom: 0; }
svg { width: 100%; height: auto; }
svg text { fill: currentColor; font-size: 13px; }
svg line { stroke: var(--faint); }
svg path { fill: none; stroke: var(--accent); stroke-width: 2.5; }
svg circle { fill: var(--accent); }
.tables { display: flex; flex-wrap: wrap; gap: 2rem; align-items: start; }
table { border-collapse: collapse; flex: 1 1 auto; }
th, td { padding: .2rem .5rem; border-bottom: 1px solid var(--faint); text-align: left; }
td:first-child { overflow-wrap: anywhere; }
th:last-child, td:last-child { text-align: right; width: 5.5rem; }
td:last-child { background: linear-gradient(to left, #3b7dd844 var(--share), transparent 0); }
"""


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
        tables = {"Code": self.by_code, "Folder": self.by_folder, "File": files}
        tables["Python"] = self.by_version
        tables["Platform"] = self.by_platform if len(self.by_platform) > 1 else {}
        return {title: rows for title, rows in tables.items() if rows}


def main(settings: Settings, with_history: bool, html: str | None, format: str) -> int:
    if not (settings.root / settings.baseline).exists():
        notice(f"there is no {settings.baseline}. `mypy-gate init` records one.")
    counted = measure(read_baseline(settings))
    if with_history or (html and git.top(settings.root)):
        counted = _with_history(counted, settings)
    if html:
        top: Sequence[Cause] = ()
        try:
            top = gate.run(commands.causes_of, settings, Options())[1] if counted.total else ()
        except GateError as error:  # the rest of the page needs no mypy
            notice(f"the page has no causes: {error}")
        write_report(Path(html), as_page(counted, settings.root.name, top[:MOST_CAUSES]), settings)
    data = counted._asdict()
    data["history"] = [point._asdict() for point in counted.history]
    sys.stdout.write(document(**data) if format == "json" else as_text(counted))
    return 0


def _with_history(now: Debt, settings: Settings) -> Debt:
    if git.top(settings.root) is None:
        raise GateError(f"--history needs a git repository, and {settings.root} is not in one.")
    if git.commit_of(settings.root, "HEAD") is None:
        return now
    points, unreadable = [], []
    for commit, date, data in git.file_history(settings.root, settings.baseline):
        try:
            earlier = store.parse(decode(data, commit), commit)
        except GateError:
            unreadable.append(commit)
        else:
            points.append(Point(commit, date, measure(earlier).total))
    return now._replace(history=tuple(points), unreadable=tuple(unreadable))


def measure(baseline: Baseline) -> Debt:
    errors = merge.of_entries({t: baseline.entries_for(t) for t in baseline.releases})
    on = Counter(error.targets for error in errors).items()

    def by(names_of: Callable[[Iterable[Target]], tuple[str, ...]]) -> dict[str, int]:
        names = names_of(baseline.releases)
        return {name: sum(n for some, n in on if name in names_of(some)) for name in names}

    def ranked(names: Iterable[str]) -> dict[str, int]:
        return dict(Counter(sorted(names)).most_common())

    return Debt(
        len(errors),
        ranked(error.code for error in errors),
        ranked(posixpath.dirname(error.path) or "." for error in errors),
        ranked(error.path for error in errors),
        by(targets.versions_of),
        by(targets.platforms_of),
    )


def as_text(debt: Debt) -> str:
    lines = [count(debt.total, "known error")]
    for title, table in debt.tables().items():
        lines += ["", f"Errors  {title}", *(f"{n:6}  {name}" for name, n in table.items())]
    if debt.history:
        lines += ["", "Errors  Change  Date        Commit"]
        before = 0
        for point in debt.history:
            change, before = point.total - before, point.total
            lines.append(f"{point.total:6}  {change:+6}  {point.day}  {point.commit[: git.SHORT]}")
    lines += [f"The baseline at {commit[: git.SHORT]} is unreadable." for commit in debt.unreadable]
    return as_lines(lines)


def as_page(debt: Debt, project: str, top: Sequence[Cause]) -> str:
    """Write one HTML page that needs no script and no other file."""
    title = f"mypy errors in {escape(inert(project))}"
    lead = f"{debt.total} known"
    chart = "<p>The chart appears once the baseline is committed.</p>"
    if debt.history:
        first = debt.history[0]
        lead += f", from {first.total} on {escape(first.day)}"
        chart = _chart(debt.history)
    tables = "".join(_table(name, rows) for name, rows in debt.tables().items())
    causes = {f"{c.path}:{c.line}: {c.title}. {c.remedy}": len(c.errors) for c in top}
    if causes:
        chart += f'\n<h2>Fix first</h2><div class="tables">{_table("Cause", causes)}</div>'
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{title}</title><style>{_STYLE}</style></head>\n"
        f"<body><h1>{title}</h1><p>{lead}.</p><h2>Burn-down</h2>\n{chart}\n"
        f'<h2>Today</h2><div class="tables">{tables}</div></body></html>\n'
    )


def _table(title: str, rows: Mapping[str, int]) -> str:
    most = max(*rows.values(), 1)
    body = "".join(
        f'<tr><td>{escape(inert(name))}</td><td style="--share:{100 * n // most}%">{n}</td></tr>\n'
        for name, n in rows.items()
    )
    return f"<table><tr><th>{title}</th><th>Errors</th></tr>\n{body}</table>"


def _chart(history: Sequence[Point]) -> str:
    """Draw the total as steps over time, or over commits where their dates do not advance."""
    times = [datetime.fromisoformat(p.date.replace("Z", "+00:00")).timestamp() for p in history]
    if times != sorted(set(times)):
        times = list(range(len(history)))
    most = max(point.total for point in history) or 1
    round_numbers = (digit * 10**power for power in itertools.count() for digit in (1, 2, 5))
    step: int = next(number for number in round_numbers if number * _MOST_GRID_STEPS >= most)
    top = math.ceil(most / step) * step

    def x(time: float) -> float:
        share = (time - times[0]) / ((times[-1] - times[0]) or 1)
        return round(_LEFT + share * (_WIDTH - _LEFT - _MARGIN), 1)

    def y(total: int) -> float:
        return round(_HEIGHT - _MARGIN - total / top * (_HEIGHT - 1.5 * _MARGIN), 1)

    parts = [
        f'<line x1="{_LEFT}" x2="{_WIDTH - _MARGIN}" y1="{y(n)}" y2="{y(n)}"/>'
        f'<text x="{_LEFT - 10}" y="{y(n) + 4}" text-anchor="end">{n}</text>'
        for n in range(0, top + 1, step)
    ]
    steps = "".join(f"H{x(time)}V{y(point.total)}" for time, point in zip(times, history))
    parts.append(f'<path d="M{_LEFT} {y(history[0].total)}{steps}"/>')
    parts += [
        f'<circle cx="{x(time)}" cy="{y(point.total)}" r="4">'
        f"<title>{escape(point.day)}, {point.commit[: git.SHORT]}: {point.total}</title></circle>"
        for time, point in zip(times, history)
    ]
    for i, anchor in [(0, "start"), (-1, "end")][: len(history)]:
        place = f'x="{x(times[i])}" y="{_HEIGHT - 6}" text-anchor="{anchor}"'
        parts.append(f"<text {place}>{escape(history[i].day)}</text>")
    label = 'role="img" aria-label="Known errors over time"'
    return f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" {label}>{"".join(parts)}</svg>'
