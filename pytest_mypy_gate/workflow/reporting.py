"""Assembling the report from a judgement."""

from __future__ import annotations

from typing import Iterable, Mapping

from pytest_mypy_gate.baseline import Baseline, Entry
from pytest_mypy_gate.common.runs import Run
from pytest_mypy_gate.matching import merge
from pytest_mypy_gate.matching.merge import Error, Tally, TargetResult, settle
from pytest_mypy_gate.reports import Change, Report
from pytest_mypy_gate.settings import Settings
from pytest_mypy_gate.util import git
from pytest_mypy_gate.util.targets import Target
from pytest_mypy_gate.workflow import explanations, first_run
from pytest_mypy_gate.workflow.gate import Gate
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


def report(gate: Gate, judged: Judgement) -> Report:
    return assemble(gate, judged, tally(gate, judged), judged.baseline)


def verdict_only(gate: Gate, judged: Judgement) -> Report:
    """Return the errors as they stand, with no explanation or advice."""
    found = judged.survey
    results = tuple(_result(run, gate.settings) for run in found.runs)
    settled = settle(tally(gate, judged), results, is_complete=not found.blockers)
    return Report(results, **settled._asdict(), blockers=merge.of_findings(found.blockers))


def tally(gate: Gate, judged: Judgement) -> Tally:
    by_target = judged.by_target.items()
    return Tally(
        new=merge.of_findings({target: result.verdict.new for target, result in by_target}),
        known=merge.of_findings({t: [f for _, f in o.verdict.known] for t, o in by_target}),
        fixed=reportable(gate, judged, {t: result.verdict.fixed for t, result in by_target}),
        unchecked=reportable(gate, judged, {t: result.unchecked for t, result in by_target}),
    )


def assemble(
    gate: Gate,
    judged: Judgement,
    tally: Tally,
    baseline: Baseline,
    change: Change | None = None,
) -> Report:
    """Make the report. `tally` is against `baseline`, which a command may just have written."""
    found = judged.survey
    results = tuple(_result(run, gate.settings) for run in found.runs)
    tally = settle(tally, results, is_complete=not found.blockers)
    warnings = [*gate.settings.warnings, *filter(None, [gate.context.mode.warning])]
    warnings += [*explanations.of_runs(found.runs, baseline)]
    warnings += explanations.of_typed_paths(found.runs, sorted(judged.selection.files))
    advice: list[str] = []
    changed_settings: tuple[str, ...] = ()
    if gate.request.base is None:  # a base commit has today's packages, and no file to advise on
        changed = (*change.added, *change.removed) if change else ()
        to_explain = (*tally.new, *tally.fixed, *tally.unchecked, *changed)
        warnings += explanations.of_packages(judged, to_explain, has_new=bool(tally.new))
        advice += explanations.of_ignores(baseline, tally)
        advice += explanations.to_sync(judged, tally)
        changed_settings = explanations.changed_settings(baseline, gate.settings)
        advice += explanations.of_settings(changed_settings, gate.settings, tally)
        if not judged.baseline.releases:
            warnings += first_run.weaknesses(found.runs, (*tally.new, *tally.known))
    warnings += explanations.of_crashes(change.added if change else ())
    return blank(gate.settings)._replace(
        **tally._asdict(),
        results=results,
        exact=found.exact,
        blockers=merge.of_findings(found.blockers),
        warnings=tuple(dict.fromkeys(warnings)),
        advice=tuple(advice),
        doubts_environment=explanations.doubts_environment(judged, tally),
        changed_settings=changed_settings,
        change=change,
        paths=gate.request.paths,
    )


def reportable(
    gate: Gate, judged: Judgement, entries: Mapping[Target, Iterable[Entry]]
) -> tuple[Error, ...]:
    errors = of_entries(judged, entries)
    return tuple(error for error in errors if error.code not in gate.settings.ignore_codes)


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
            reason = judged.by_target[target].unchecked.get(entry)
            (unchecked if reason else checked)[target].append(entry)
            if reason:
                reasons[entry.signature.path, entry.signature.code] = reason
    explained = (e._replace(reason=reasons[e.path, e.code]) for e in merge.of_entries(unchecked))
    return (*merge.of_entries(checked), *explained)


def _result(run: Run, settings: Settings) -> TargetResult:
    if run.failure:
        return TargetResult(run.target, run.release, run.failure.cause, run.failure.remedy)
    differ = any(check.python_versions or check.platforms for check in settings.checks)
    files = frozenset(run.files) if differ else None
    return TargetResult(run.target, run.release, files=files, used_ignores=run.used_ignores)
