"""The debt as one HTML page that needs no script and no other file."""

from __future__ import annotations

import itertools
import math
from datetime import datetime
from html import escape
from typing import Mapping, Sequence

from pytest_mypy_gate.gate.causes import Cause
from pytest_mypy_gate.reports.stats import Debt, Point, short
from pytest_mypy_gate.util import inert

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


def render(debt: Debt, project: str, causes: Sequence[Cause] = ()) -> str:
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
        f'{_causes(causes)}<h2>Today</h2><div class="tables">{tables}</div></body></html>\n'
    )


def _causes(causes: Sequence[Cause]) -> str:
    rows = {f"{c.path}:{c.line}: {c.title}. {c.remedy}": len(c.errors) for c in causes}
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
