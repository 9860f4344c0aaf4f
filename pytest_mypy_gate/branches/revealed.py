"""Telling the errors that a branch wrote from the old faults that it only brought to light."""

from __future__ import annotations

from typing import Iterable

from pytest_mypy_gate.branches.branch import Branch
from pytest_mypy_gate.checking.survey import Survey
from pytest_mypy_gate.matching.merge import Error
from pytest_mypy_gate.reports import Report
from pytest_mypy_gate.util import count
from pytest_mypy_gate.workflow.gate import Gate

_DEFINITIONS = ("def ", "async def ", "class ", "@")


def marked(
    new: Iterable[Error], unrecorded: Iterable[Error], branch: Branch, gate: Gate, found: Survey
) -> tuple[Error, ...]:
    """Say of each new error whether it is revealed, and whether today's baseline accepts it."""
    not_accepted = {key for error in unrecorded for key in _keys(error)}

    def is_revealed(error: Error) -> bool:
        # A faulty expression counts with all its lines, and a definition with its header's.
        last = max(error.end_line, error.line)
        if error.source.startswith(_DEFINITIONS):
            last = found.sources.outline(error.path).last_line_of_statement(error.line)
        text = found.sources.read(error.path) or ""
        return branch.left_alone(gate.settings.root / error.path, text, error.line, last)

    return tuple(
        error._replace(revealed=is_revealed(error), accepted=not_accepted.isdisjoint(_keys(error)))
        for error in new
    )


def allowed(report: Report) -> Report:
    """Apply `--allow-revealed` to a report whose fixed errors are all that the branch fixed."""
    obstacles = {
        "on a line that the branch wrote": sum(not error.revealed for error in report.new),
        "not in today's baseline": sum(not error.accepted for error in report.new),
    }
    reasons = [f"{count(n, 'new error')} {where}" for where, n in obstacles.items() if n]
    rise = len(report.new) - len(report.fixed)
    if rise > 0 and report.status != "incomplete":
        reasons.append(f"the total rises by {rise}")
    if reasons:
        advice = f"--allow-revealed does not apply: {'; '.join(reasons)}."
        if any(error.revealed and not error.accepted for error in report.new):
            advice += " `mypy-gate update` records revealed errors."
        return report._replace(advice=(*report.advice, advice))
    return report._replace(allows_new=bool(report.new) and report.status != "incomplete")


def _keys(error: Error) -> list[tuple[object, ...]]:
    """Return two keys for an error, since its words and place are those of its newest target."""
    by_expression = (error.path, error.statement, error.expression, error.code)
    return [by_expression, (error.path, error.line, error.column, error.message)]
