"""Checking today's code with the base's settings too, so that a branch cannot hide an error."""

from __future__ import annotations

from typing import NamedTuple

from pytest_mypy_gate.baseline import Baseline
from pytest_mypy_gate.branches import base_settings
from pytest_mypy_gate.branches.branch import Branch
from pytest_mypy_gate.checking.survey import Survey, survey
from pytest_mypy_gate.common.runs import Run
from pytest_mypy_gate.findings import Finding
from pytest_mypy_gate.matching import Verdict
from pytest_mypy_gate.settings import Settings
from pytest_mypy_gate.settings.checks import Plan, plan
from pytest_mypy_gate.util import GateError, targets
from pytest_mypy_gate.workflow.gate import Gate
from pytest_mypy_gate.workflow.judgement import Judgement, TargetJudgement, judgement
from pytest_mypy_gate.workflow.selection import Selection

_SILENCED = "only the settings of the merge base report it"


class SecondCheck(NamedTuple):
    settings: Settings  # the base's
    survey: Survey  # of today's code

    def added_to(self, first: Judgement, baseline: Baseline) -> Judgement:
        """Judge this check too. What is new in either is new, and what either has is not fixed."""
        second = judgement(self.settings, baseline, self.survey, first.selection)
        found = _joined_surveys(first.survey, self.survey)
        by_target = {**second.by_target, **first.by_target}
        for target in first.by_target.keys() & second.by_target.keys():
            by_target[target] = _joined(first.by_target[target], second.by_target[target])
        complete = {t: result for t, result in by_target.items() if t not in found.blockers}
        return first._replace(survey=found, by_target=complete)


def plan_of(base: Settings, gate: Gate, platforms: tuple[str, ...]) -> Plan:
    try:
        return plan(base, gate.request.python, gate.request.platform, platforms)
    except GateError:  # none of its checks runs for the targets that were asked for
        return {}


def run(
    base: Settings,
    gate: Gate,
    platforms: tuple[str, ...],
    first: Survey,
    selection: Selection,
    branch: Branch,
) -> SecondCheck:
    files = sorted({file for run in first.runs for file in (*run.files, *run.silenced)})
    settings = base_settings.fitted(base, gate.settings, files, branch.moved_modules(base.root))
    roots = gate.settings.top_level.import_roots
    settings = settings.with_each_check(lambda check: check._replace(import_roots=roots))
    context = gate.context._replace(cache=gate.context.cache / "base" / "settings")
    planned = plan_of(settings, gate, platforms)
    return SecondCheck(settings, survey(settings, planned, context, sorted(selection.files)))


def _joined(first: TargetJudgement, second: TargetJudgement) -> TargetJudgement:
    shown = set(map(_place, first.verdict.new))
    hidden = tuple(finding for finding in second.verdict.new if _place(finding) not in shown)
    known = tuple(pair for pair in first.verdict.known if pair[1] not in hidden)
    still_there = {entry for entry, _ in second.verdict.known}
    fixed = tuple(entry for entry in first.verdict.fixed if entry not in still_there)
    silenced = dict.fromkeys(still_there.intersection(first.verdict.fixed), _SILENCED)
    return first._replace(
        verdict=Verdict(known, first.verdict.new + hidden, fixed),
        unchecked={**first.unchecked, **silenced},
    )


def _place(finding: Finding) -> tuple[object, ...]:
    """Return what tells errors apart, although other settings may give one other words."""
    return (finding.signature.path, finding.line, finding.site.column, finding.signature.code)


def _joined_surveys(first: Survey, second: Survey) -> Survey:
    runs = {run.target: run for run in first.runs}
    blockers = dict(first.blockers)
    for run in second.runs:
        if run.target not in blockers:
            runs[run.target] = _joined_runs(runs.get(run.target), run)
            blockers.update({run.target: second.blockers[run.target]} if run.failure else {})
    return first._replace(
        runs=tuple(runs[target] for target in targets.ordered(runs)),
        blockers=blockers,
        unconfirmed=lambda target: first.unconfirmed(target) | second.unconfirmed(target),
    )


def _joined_runs(first: Run | None, second: Run) -> Run:
    if second.failure:
        cause = f"with the settings of the merge base, {second.failure.cause}"
        remedy = "To change the settings all the same, check this branch against its own baseline."
        return second._replace(failure=second.failure._replace(cause=cause, remedy=remedy))
    return second if first is None else first._replace(exact=first.exact and second.exact)
