"""`check`: judge the project, and leave its baseline alone."""

from __future__ import annotations

from dataclasses import replace

from pytest_mypy_gate.reports.model import Report
from pytest_mypy_gate.workflow import base, recorded, reporting
from pytest_mypy_gate.workflow.context import Context
from pytest_mypy_gate.workflow.judgement import judgement


def check(context: Context) -> Report:
    if context.request.base is not None:
        return _against_base(context, context.request.base)
    baseline = recorded.read_resolved(context.settings)
    scope = context.scope(baseline)
    found = context.survey(context.plan(baseline.named_platforms), scope)
    return reporting.report(context, judgement(context.settings, baseline, found, scope))


def _against_base(context: Context, ref: str) -> Report:
    settings, use_cache = context.settings, context.request.use_cache
    planned = context.plan(recorded.platforms(settings))
    baseline = base.baseline_at(ref, settings, planned, context.cache, context.console, use_cache)
    scope = context.scope(baseline)
    judged = judgement(settings, baseline, context.survey(planned, scope), scope)
    report = reporting.report(context, judged)
    return replace(report, baseline="", has_baseline=True, fail_on_fixed=False)
