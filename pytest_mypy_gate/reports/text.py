"""The report for people."""

from __future__ import annotations

from typing import Iterator

from pytest_mypy_gate.reports.escape import inert
from pytest_mypy_gate.reports.model import Change, Report, count
from pytest_mypy_gate.verdict.merge import Error

_BOLD, _DIM, _RED, _GREEN, _YELLOW = "1", "2", "31", "32", "33"
_MOST_LISTED = 20


def render(report: Report, colour: bool = False) -> str:
    def paint(text: str, style: str) -> str:
        return f"\x1b[{style}m{inert(text)}\x1b[0m" if colour else inert(text)

    lines = []
    for error in (*report.blockers, *report.new):
        where = report.where(error)
        lines.append(
            f"{paint(place(error) + ':', _BOLD)} {paint('error:', _RED)} {inert(error.message)}"
            f"  {paint(f'[{error.code}]', _YELLOW)}" + (f"  ({inert(where)})" if where else "")
        )
        lines += [paint(f"    {line}", _DIM) for line in details(error)]
    if report.fail_on_fixed:
        lines += [inert(f"Fixed: {one_line(error)}") for error in report.fixed]
    lines += map(inert, _changed_errors(report.change) if report.change else ())
    lines += [paint(f"Warning: {warning}", _YELLOW) for warning in report.warnings]
    lines += [paint(failure, _RED) for failure in report.failures()]
    if lines:
        lines.append("")
    if report.change:
        lines.append(inert(_change_summary(report.change, report.baseline)))
    lines.append(paint(report.summary(), _GREEN if report.status == "passed" else _RED))
    lines += map(inert, report.next_steps())
    return "\n".join(lines) + "\n"


def place(error: Error) -> str:
    return f"{error.path}:{error.line}:{error.column}" if error.line else error.path


def one_line(error: Error) -> str:
    return f"{place(error)}: {error.message}  [{error.code}]"


def details(error: Error) -> list[str]:
    """Return the source line and mypy's notes."""
    return [line for line in (error.source, *error.notes.split("\n")) if line]


def annotation(error: Error, report: Report) -> list[str]:
    """Return the lines of a message that stands at the error's place in a review."""
    heading = f"{error.message}  [{error.code}]  ({report.describe(error.targets)})"
    return [inert(line) for line in (heading, *error.notes.split("\n")) if line]


def _changed_errors(change: Change) -> Iterator[str]:
    for verb, errors in (("Added", change.added), ("Removed", change.removed)):
        yield from (f"{verb}: {one_line(error)}" for error in errors[:_MOST_LISTED])
        if len(errors) > _MOST_LISTED:
            yield f"{verb}: {len(errors) - _MOST_LISTED} more"


def _change_summary(change: Change, name: str) -> str:
    if not change.written:
        return f"{name} is up to date."
    parts = ["repaired the merge conflict"] if change.repaired else []
    parts += [f"added {count(len(change.added), 'error')}"] if change.added else []
    parts += [f"removed {count(len(change.removed), 'fixed error')}"] if change.removed else []
    return f"Wrote {name}" + (f": {', '.join(parts)}." if parts else ".")
