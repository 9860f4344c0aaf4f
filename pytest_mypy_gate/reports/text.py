"""The report for people."""

from __future__ import annotations

from collections import Counter
from typing import Iterator, Sequence

from pytest_mypy_gate.baseline import FORMAT
from pytest_mypy_gate.findings import MODULE
from pytest_mypy_gate.matching.merge import Error
from pytest_mypy_gate.reports import Change, Report
from pytest_mypy_gate.util import count, inert

_BOLD, _DIM, _RED, _GREEN, _YELLOW = "1", "2", "31", "32", "33"
MOST_CAUSES = 10
_MOST_LISTED = 20  # of the errors that need no action, which must not bury those that do


def render(report: Report, colour: bool = False) -> str:
    def paint(text: str, style: str) -> str:
        return f"\x1b[{style}m{inert(text)}\x1b[0m" if colour else inert(text)

    lines = list(map(inert, _changed_errors(report.change))) if report.change else []
    for error in (*report.blockers, *report.new):
        at, severity = paint(f"{place(error)}:", _BOLD), paint(f"{report.severity}:", _RED)
        line = f"{at} {severity} {inert(error.message)}  {paint(f'[{error.code}]', _YELLOW)}"
        if subset := report.subset(error):
            releases = sorted({r.mypy for r in report.results if r.target in error.targets})
            only = "" if report.unanswered else " only"
            line += inert(f"  ({subset}{only}, mypy {' and '.join(releases)})")
        details = filter(None, (error.source, *error.notes.split("\n")))
        lines += [line, *(paint(f"    {detail}", _DIM) for detail in details)]
    lines += map(inert, _explanations(report))
    lines += [paint(omission, _YELLOW) for omission in report.omissions()]
    lines += [paint(f"Warning: {warning}", _YELLOW) for warning in report.warnings]
    lines += [paint(failure, _RED) for failure in report.failures()]
    lines += [""] if lines else []
    lines += map(inert, change_summary(report))
    lines.append(paint(report.summary(), _GREEN if report.status == "passed" else _RED))
    return "\n".join([*lines, *map(inert, report.next_steps())]) + "\n"


def preview(report: Report) -> str:
    """List one target's new errors. Whether an ignore is unused depends on the others too."""
    errors = [error for error in report.new if error.code != "unused-ignore"]
    heading = f"So far, on {report.describe(report.targets)}:"
    lines = [f"  {one_line(error)}" for error in errors[:_MOST_LISTED]]
    lines += [f"  and {len(errors) - _MOST_LISTED} more"] if len(errors) > _MOST_LISTED else []
    return "\n".join(map(inert, [heading, *lines])) if errors else ""


def place(error: Error) -> str:
    return f"{error.path}:{error.line}:{error.column}" if error.line else error.path


def located(error: Error) -> str:
    """Return an error's place, and its symbol where it has no line to be found by."""
    is_in_symbol = not error.line and error.symbol not in ("", MODULE)
    return f"{error.path}: {error.symbol}" if is_in_symbol else place(error)


def one_line(error: Error) -> str:
    return f"{located(error)}: {error.message}  [{error.code}]"


def _explanations(report: Report) -> Iterator[str]:
    for cause in report.causes[:MOST_CAUSES]:
        yield f"{cause.path}:{cause.line}: cause of {len(cause.errors)} new errors: {cause.title}"
        yield f"    {cause.remedy}"
    if len(report.causes) > MOST_CAUSES:
        yield f"`mypy-gate causes --new` lists all {len(report.causes)} causes."
    if report.fail_on_fixed:
        yield from (f"Fixed: {one_line(error)}" for error in report.fixed)
    elif report.new:
        # A reader may see that one is a new error in its old form. The likeliest come first.
        paths, codes = {e.path for e in report.new}, {e.code for e in report.new}
        likeliest = sorted(report.fixed, key=lambda e: (e.path not in paths, e.code not in codes))
        yield from _listed("Fixed", likeliest)


def _changed_errors(change: Change) -> Iterator[str]:
    if change.is_first:
        by_code = Counter(error.code for error in change.added).most_common()
        yield from (f"{number:6}  {code}" for code, number in by_code)
        return
    yield from _listed("Added", change.added)
    yield from _listed("Removed", [error for error in change.removed if not error.reason])
    yield from _listed("Dropped unchecked", [error for error in change.removed if error.reason])


def _listed(label: str, errors: Sequence[Error]) -> Iterator[str]:
    for error in errors[:_MOST_LISTED]:
        why = f"  ({error.reason})" if error.reason else ""
        yield f"{label}: {one_line(error)}{why}"
    if len(errors) > _MOST_LISTED:
        yield f"{label}: {len(errors) - _MOST_LISTED} more"


def change_summary(report: Report) -> list[str]:
    change, name = report.change, report.baseline
    if not (change and change.written):
        return [f"{name} is up to date."] if change else []
    unchecked = sum(1 for error in change.removed if error.reason)
    tallies = [
        ("added", len(change.added), "error"),
        ("removed", len(change.removed) - unchecked, "fixed error"),
        ("dropped", unchecked, "unchecked error"),
        ("moved", change.moved, "known error"),
        ("reworded", change.reworded, "known error"),
    ]
    parts = ["repaired the merge conflict"] if change.repaired else []
    parts += [f"converted it to format {FORMAT}"] if change.converted else []
    parts += [f"{verb} {count(number, noun)}" for verb, number, noun in tallies if number]
    return [f"Wrote {name}: {', '.join(parts)}." if parts else f"Wrote {name}."]
