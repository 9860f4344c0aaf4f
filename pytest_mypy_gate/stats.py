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
from typing import Iterable, Mapping, NamedTuple, Sequence

from pytest_mypy_gate import gate
from pytest_mypy_gate.baseline import Baseline, store
from pytest_mypy_gate.gate import Options, commands, read_baseline
from pytest_mypy_gate.matching import merge
from pytest_mypy_gate.reports import Cause
from pytest_mypy_gate.reports.json_report import dumps
from pytest_mypy_gate.reports.publish import write_report
from pytest_mypy_gate.settings import Settings
from pytest_mypy_gate.util import GateError, count, git, inert, targets
from pytest_mypy_gate.util.console import Console
from pytest_mypy_gate.util.files import decode
from pytest_mypy_gate.util.git import short

_MOST_FILES = 20  # in a table; JSON has them all
_MOST_CAUSES = 10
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
        tables = {
            "Code": self.by_code,
            "Folder": self.by_folder,
            "File": files,
            "Python": self.by_version,
        }
        if len(self.by_platform) > 1:
            tables["Platform"] = self.by_platform
        return tables


def main(settings: Settings, with_history: bool, html: str | None, format: str) -> int:
    if not (settings.root / settings.baseline).exists():
        Console().notice(f"there is no {settings.baseline}. `mypy-gate init` records one.")
    counted = debt(settings, with_history or bool(html and git.top(settings.root)))
    if html:
        top = _causes(settings) if counted.total else ()
        write_report(Path(html), as_page(counted, settings.root.name, top), settings)
    sys.stdout.write(as_json(counted) if format == "json" else as_text(counted))
    return 0


def _causes(settings: Settings) -> Sequence[Cause]:
    """Return the top causes. The rest of the page needs no mypy, so it can do without them."""
    try:
        return gate.run(commands.causes_of, settings, Options("causes"))[1][:_MOST_CAUSES]
    except GateError as error:
        Console().notice(f"the page has no causes: {error}")
        return ()


def debt(settings: Settings, with_history: bool) -> Debt:
    now = measure(read_baseline(settings))
    if not with_history:
        return now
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


def as_page(debt: Debt, project: str, top: Sequence[Cause]) -> str:
    """Write one HTML page that needs no script and no other file."""
    title = f"mypy errors in {escape(inert(project))}"
    lead = f"{debt.total} known"
    chart = "<p>The chart appears once the baseline is committed.</p>"
    if debt.history:
        first = debt.history[0]
        lead += f", from {first.total} on {escape(first.day)}"
        chart = _chart(debt.history)
    tables = "".join(_table(name, rows) for name, rows in debt.tables().items() if rows)
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{title}</title><style>{_STYLE}</style></head>\n"
        f"<body><h1>{title}</h1><p>{lead}.</p><h2>Burn-down</h2>\n{chart}\n"
        f'{_fix_first(top)}<h2>Today</h2><div class="tables">{tables}</div></body></html>\n'
    )


def _fix_first(top: Sequence[Cause]) -> str:
    rows = {f"{c.path}:{c.line}: {c.title}. {c.remedy}": len(c.errors) for c in top}
    return f'<h2>Fix first</h2><div class="tables">{_table("Cause", rows)}</div>\n' if rows else ""


def _table(title: str, rows: Mapping[str, int]) -> str:
    most = max(*rows.values(), 1)
    body = "".join(
        f'<tr><td>{escape(inert(name))}</td><td style="--share:{100 * n // most}%">{n}</td></tr>\n'
        for name, n in rows.items()
    )
    return f"<table><tr><th>{title}</th><th>Errors</th></tr>\n{body}</table>"


def _grid_step(most: int) -> int:
    """Return the smallest of 1, 2, 5, 10, 20... that reaches `most` in a few steps."""
    round_numbers = (digit * 10**power for power in itertools.count() for digit in (1, 2, 5))
    return int(next(step for step in round_numbers if step * _MOST_GRID_STEPS >= most))


def _chart(history: Sequence[Point]) -> str:
    """Draw the total as steps over time, or over commits where their dates do not advance."""
    times = [datetime.fromisoformat(p.date.replace("Z", "+00:00")).timestamp() for p in history]
    if times != sorted(set(times)):
        times = list(range(len(history)))
    most = max(point.total for point in history) or 1
    step = _grid_step(most)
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
        f"<title>{escape(point.day)}, {short(point.commit)}: {point.total}</title></circle>"
        for time, point in zip(times, history)
    ]
    labelled = [(0, "start"), (-1, "end")] if len(history) > 1 else [(0, "start")]
    for index, anchor in labelled:
        parts.append(
            f'<text x="{x(times[index])}" y="{_HEIGHT - 6}" text-anchor="{anchor}">'
            f"{escape(history[index].day)}</text>"
        )
    label = 'role="img" aria-label="Known errors over time"'
    return f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" {label}>{"".join(parts)}</svg>'
