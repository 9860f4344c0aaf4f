"""Assembling the report from a judgement."""

from __future__ import annotations

from dataclasses import replace
from typing import Iterable, Mapping

from pytest_mypy_gate import git
from pytest_mypy_gate.baseline.model import Baseline, Entry
from pytest_mypy_gate.checking.model import Run
from pytest_mypy_gate.reports.model import Change, Report
from pytest_mypy_gate.settings.model import Settings
from pytest_mypy_gate.targets import Target
from pytest_mypy_gate.verdict import merge
from pytest_mypy_gate.verdict.across import Tally, TargetResult, settle
from pytest_mypy_gate.verdict.merge import Error
from pytest_mypy_gate.workflow import explanations, first_run
from pytest_mypy_gate.workflow.context import Context
from pytest_mypy_gate.workflow.judgement import Judgement


def blank(settings: Settings) -> Report:
    """Return a report that knows the project, and has no results yet."""
    return Report(
        baseline=settings.baseline,
        has_baseline=(settings.root / settings.baseline).exists(),
        fail_on_fixed=settings.fail_on_fixed,
        commit=git.head(settings.root),
        prefix=git.prefix(settings.root),
    )


def report(context: Context, judged: Judgement) -> Report:
    return assemble(context, judged, tally(context, judged), judged.baseline)


def tally(context: Context, judged: Judgement) -> Tally:
    outcomes = judged.outcomes.items()
    return Tally(
        new=merge.of_findings({target: outcome.verdict.new for target, outcome in outcomes}),
        known=merge.of_findings({t: [f for _, f in o.verdict.known] for t, o in outcomes}),
        fixed=reportable(context, judged, {t: outcome.verdict.fixed for t, outcome in outcomes}),
        unchecked=reportable(context, judged, {t: outcome.unchecked for t, outcome in outcomes}),
    )


def assemble(
    context: Context,
    judged: Judgement,
    tally: Tally,
    baseline: Baseline,
    change: Change | None = None,
) -> Report:
    """`tally` is how the errors stand against `baseline`, which a command may just have written."""
    found = judged.survey
    results = tuple(_result(run, context.settings) for run in found.runs)
    tally = settle(tally, results, is_complete=not found.blockers)
    warnings = [*context.settings.warnings, *explanations.of_runs(found.runs, baseline)]
    advice: list[str] = []
    if context.request.base is None:  # a base commit has today's packages, and no file to advise on
        changed = (*change.added, *change.removed) if change else ()
        to_explain = (*tally.new, *tally.fixed, *tally.unchecked, *changed)
        warnings += explanations.of_packages(judged, to_explain)
        advice += explanations.of_ignores(baseline, tally)
        if not judged.baseline.releases:
            warnings += first_run.weaknesses(found.runs, (*tally.new, *tally.known))
    return replace(
        blank(context.settings),
        **tally._asdict(),
        results=results,
        blockers=merge.of_findings(found.blockers),
        warnings=tuple(dict.fromkeys(warnings)),
        advice=tuple(advice),
        doubts_environment=explanations.doubts_environment(judged, tally),
        change=change,
        paths=context.request.paths,
    )


def reportable(
    context: Context, judged: Judgement, entries: Mapping[Target, Iterable[Entry]]
) -> tuple[Error, ...]:
    errors = of_entries(judged, entries)
    return tuple(error for error in errors if error.code not in context.settings.ignore_codes)


def of_entries(judged: Judgement, entries: Mapping[Target, Iterable[Entry]]) -> tuple[Error, ...]:
    """Return entries as errors, the unchecked ones with their reasons.

    An entry that a target only inherits was never recorded for it, and is left out.
    """
    own = {t: list(found) for t, found in entries.items() if t in judged.baseline.releases}
    checked: dict[Target, list[Entry]] = {target: [] for target in own}
    unchecked: dict[Target, list[Entry]] = {target: [] for target in own}
    reasons = {}
    for target, found in own.items():
        for entry in found:
            reason = judged.outcomes[target].unchecked.get(entry)
            (unchecked if reason else checked)[target].append(entry)
            if reason:
                reasons[entry.signature.path, entry.signature.code] = reason
    explained = (e._replace(reason=reasons[e.path, e.code]) for e in merge.of_entries(unchecked))
    return (*merge.of_entries(checked), *explained)


def _result(run: Run, settings: Settings) -> TargetResult:
    if run.failure:
        return TargetResult(run.target, run.release, run.failure.cause, run.failure.remedy)
    differ = any(check.python_versions or check.platforms for check in settings.checks)
    return TargetResult(run.target, run.release, files=frozenset(run.files) if differ else None)
