"""`check`: judge the project, and leave its baseline alone."""

from __future__ import annotations

from dataclasses import replace

from pytest_mypy_gate.baseline.model import Baseline
from pytest_mypy_gate.errors import GateError
from pytest_mypy_gate.reports.model import Report, count
from pytest_mypy_gate.workflow import base, earlier, recorded, reporting
from pytest_mypy_gate.workflow.context import Context
from pytest_mypy_gate.workflow.judgement import Judgement, judgement


def check(context: Context) -> Report:
    request = context.request
    if request.base is not None and request.baseline_at is not None:
        raise GateError("--base and --baseline-at each say what to compare with. Choose one.")
    if request.base is not None:
        return _against_base(context, request.base)
    if request.baseline_at is not None:
        return _against_earlier_baseline(context, request.baseline_at)
    return reporting.report(context, _judge(context, recorded.read_resolved(context.settings)))


def _judge(context: Context, baseline: Baseline) -> Judgement:
    scope = context.scope(baseline)
    found = context.survey(context.plan(baseline.named_platforms), scope)
    return judgement(context.settings, baseline, found, scope)


def _against_earlier_baseline(context: Context, ref: str) -> Report:
    today = recorded.read_resolved(context.settings)
    then = earlier.baseline_at(ref, context.settings, today)
    judged = _judge(context, then.baseline)  # on its platforms too, whatever today's header says
    tally = reporting.tally(context, judged)
    warnings = list(then.warnings)
    if today != then.baseline:
        judged_today = judgement(context.settings, today, judged.survey, judged.scope)
        tally_today = reporting.tally(context, judged_today)
        # The branch may have pruned already: what is left to prune is for today's file to say.
        tally = tally._replace(fixed=tally_today.fixed)
        lost = set(tally_today.new) & set(tally.known)
        if lost:
            warnings.append(
                f"Today's {context.settings.baseline} lacks {count(len(lost), 'known error')},"
                " so `mypy-gate check` will fail after the merge. Restore the entries."
            )
    report = reporting.assemble(context, judged, tally, today)
    report = replace(report, warnings=(*warnings, *report.warnings))
    if not then.name:
        return report
    advice = [f"Judged against {then.name}, so `mypy-gate update` excuses nothing."]
    return replace(report, has_baseline=True, advice=tuple(advice if report.new else ()))


def _against_base(context: Context, ref: str) -> Report:
    planned = context.plan(recorded.platforms(context.settings))
    then = base.known_at(ref, context, planned)
    scope = context.scope(then.baseline)
    judged = judgement(context.settings, then.baseline, context.survey(planned, scope), scope)
    report = reporting.report(context, judged)
    warnings = (*then.warnings, *report.warnings)
    return replace(report, baseline="", has_baseline=True, fail_on_fixed=False, warnings=warnings)
