"""The causes of the known errors, as text, JSON and Markdown."""

from __future__ import annotations

import sys
from collections import Counter
from typing import Iterator, NamedTuple

from pytest_mypy_gate import gate
from pytest_mypy_gate.gate import Options, causes
from pytest_mypy_gate.gate.causes import Cause
from pytest_mypy_gate.reports import json_report, markdown
from pytest_mypy_gate.settings import Settings
from pytest_mypy_gate.util import count, inert

MOST_SHOWN = 20  # JSON has them all


class Causes(NamedTuple):
    causes: tuple[Cause, ...]  # the largest first
    total: int  # known errors
    on_other_targets: int  # of those, how many the traced target does not have
    target: str

    @property
    def rest(self) -> int:
        return self.total - sum(len(cause.errors) for cause in self.causes)


def main(settings: Settings, options: Options, format: str) -> int:
    report, found = gate.run(causes.of_known, settings, options)
    render = {"text": as_text, "json": as_json, "markdown": as_markdown}[format]
    on = report.describe(report.targets)[len("Python ") :]
    sys.stdout.write(render(Causes(tuple(found), len(report.known), 0, on)))
    return 0


def as_text(found: Causes) -> str:
    lines = []
    for cause in found.causes[:MOST_SHOWN]:
        lines.append(
            f"{cause.path}:{cause.line}: {count(len(cause.errors), 'error')}: {cause.title}"
        )
        lines.append(f"    {cause.remedy}  ({_codes(cause)}; cause {cause.id})")
    return "".join(inert(line) + "\n" for line in (*lines, *[""] * bool(lines), *_closing(found)))


def as_markdown(found: Causes) -> str:
    lines = ["## mypy-gate: causes", *(f"\n{markdown.plain(line)}" for line in _closing(found))]
    if found.causes:
        lines.append("\n| Errors | Place | Cause | Remedy |\n|--:|---|---|---|")
    for cause in found.causes[:MOST_SHOWN]:
        cells = [str(len(cause.errors)), markdown.code(f"{cause.path}:{cause.line}")]
        lines.append(markdown.row([*cells, *map(markdown.plain, (cause.title, cause.remedy))]))
    return "".join(line + "\n" for line in lines)


def as_json(found: Causes) -> str:
    causes = [
        {"count": len(c.errors), **c._asdict(), "errors": json_report.errors_data(c.errors)}
        for c in found.causes
    ]
    totals = {"total": found.total, "rest": found.rest, "on_other_targets": found.on_other_targets}
    return json_report.dumps({"format": json_report.FORMAT, **totals, "causes": causes})


def _codes(cause: Cause) -> str:
    return ", ".join(code for code, _ in Counter(e.code for e in cause.errors).most_common(3))


def _closing(found: Causes) -> Iterator[str]:
    others = (
        f", {found.on_other_targets} of them on other targets" if found.on_other_targets else ""
    )
    yield (
        f"{count(len(found.causes), 'cause')} for {found.total - found.rest} of"
        f" {count(found.total, 'known error')} (Python {found.target})."
        f" The rest: {found.rest}{others}."
    )
    if len(found.causes) > MOST_SHOWN:
        yield f"These are the largest {MOST_SHOWN}; --format json has all."
    if found.causes:
        yield f"`mypy-gate list --cause {found.causes[0].id}` shows the errors of the first."
