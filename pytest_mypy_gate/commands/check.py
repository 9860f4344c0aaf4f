"""`check`: judge the project, and leave its baseline alone."""

from __future__ import annotations

from argparse import Namespace

from pytest_mypy_gate.commands import shell
from pytest_mypy_gate.reports import Report
from pytest_mypy_gate.util import GateError
from pytest_mypy_gate.workflow import recorded, reporting
from pytest_mypy_gate.workflow.gate import Gate
from pytest_mypy_gate.workflow.judgement import Judgement, confirm, judgement
from pytest_mypy_gate.workflow.selection import Selection


def main(args: Namespace) -> int:
    return shell.run_and_publish(args, check)


def check(gate: Gate) -> Report:
    request = gate.request
    if request.base is not None or request.baseline_at is not None:
        from pytest_mypy_gate.branches import compare  # slow to import

        return compare.with_merge_base(gate).report
    if request.allow_revealed:
        raise GateError("--allow-revealed is about a branch. Add --baseline-at REF.")
    judged = against_baseline(gate)
    confirm(judged)
    return reporting.report(gate, judged)


def against_baseline(gate: Gate) -> Judgement:
    """Go from the settings to the verdict. The other commands vary these steps."""
    settings = gate.settings
    baseline = recorded.read_resolved(settings)
    selection = Selection.of(gate.request, settings.root, baseline)
    plan = gate.plan(baseline.named_platforms)  # which checks run for which targets
    found = gate.survey(plan, selection)  # mypy's runs, and their errors as findings
    return judgement(settings, baseline, found, selection)  # new, known, fixed or unchecked
