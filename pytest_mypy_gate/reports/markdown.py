"""The report as Markdown, which is also GitHub's step summary."""

from __future__ import annotations

import re
from typing import Iterable, Iterator

from pytest_mypy_gate.reports import Cause, Report
from pytest_mypy_gate.reports.text import MOST_CAUSES, located
from pytest_mypy_gate.util import inert, targets

_CUT = "\n_Cut short to fit. The log has every new error._\n"


def render(report: Report, most_bytes: int | None = None) -> str:
    page = "\n".join(_lines(report)) + "\n"
    if most_bytes is None or len(page.encode()) <= most_bytes:
        return page
    kept, _, _ = page.encode()[: max(most_bytes - len(_CUT), 0)].rpartition(b"\n")
    return f"{kept.decode()}\n{_CUT}" if kept else ""


def _lines(report: Report) -> Iterator[str]:
    said = (report.summary(), *report.failures(), *report.omissions(), *report.warnings)
    yield from head(f"mypy-gate: {report.status}", [*said, *report.next_steps()])
    if report.results:
        yield from _targets_table(report)
    sections = {
        "Blocking": report.blockers,
        "Revealed" if report.allows_new else "New": report.new,
        "Fixed": report.fixed,
        "Unchecked": report.unchecked,
    }
    for title, errors in sections.items():
        if errors:
            yield f"\n### {title} errors\n\n| Place | Error | Code | Python |\n|---|---|---|---|"
        for error in errors:
            cells = (report.prefix + located(error), error.message, error.code)
            yield row([*map(code, cells), plain(targets.describe(error.targets, report.targets))])
        if errors is report.new and report.causes:
            yield "\n### Their causes"
            yield from causes_table(report.causes[:MOST_CAUSES], report.prefix)


def head(title: str, paragraphs: Iterable[str]) -> list[str]:
    return [f"## {title}", *(f"\n{plain(paragraph)}" for paragraph in paragraphs)]


def causes_table(causes: Iterable[Cause], prefix: str = "") -> Iterator[str]:
    yield "\n| Errors | Place | Cause | Remedy |\n|--:|---|---|---|"
    for cause in causes:
        place = code(f"{prefix}{cause.path}:{cause.line}")
        yield row([str(len(cause.errors)), place, plain(cause.title), plain(cause.remedy)])


def _targets_table(report: Report) -> Iterator[str]:
    groups = {"New": report.new, "Known": report.known, "Fixed": report.fixed}
    if report.unchecked:
        groups["Unchecked"] = report.unchecked
    yield "\n" + row(["Python", "mypy", "Status", *groups])
    yield "|---|---|---|" + "--:|" * len(groups)
    for result in report.results:
        numbers = (sum(result.target in e.targets for e in group) for group in groups.values())
        cells = ["-" if result.cause else str(number) for number in numbers]
        name = targets.describe([result.target], among=report.targets)
        yield row([plain(name), plain(result.mypy), result.status, *cells])


def row(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def code(text: str) -> str:
    """Put text in a code span that can stand in a table."""
    if re.search(r"[`<\\]|\]\(", text):  # entities are inert in every renderer, unlike long fences
        return f"<code>{plain(text)}</code>"
    return "`{}`".format(inert(text).replace("|", "\\|"))


def plain(text: str) -> str:
    """Escape text, so that nothing in it is markup, a link or a mention."""
    return re.sub(r"[\\`*_\[\]<>&|~#@$!]|:(?=//)", lambda m: f"&#{ord(m[0])};", inert(text))
