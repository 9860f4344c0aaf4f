"""Assembling the report from a survey and its verdicts."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from typing import Iterator

from pytest_mypy_gate import git, targets
from pytest_mypy_gate.baseline.model import Baseline
from pytest_mypy_gate.checking.model import Run
from pytest_mypy_gate.reports.model import Report
from pytest_mypy_gate.settings.model import Settings
from pytest_mypy_gate.verdict import merge
from pytest_mypy_gate.verdict.across import Tally, TargetResult, settle
from pytest_mypy_gate.workflow.context import Context
from pytest_mypy_gate.workflow.judgement import Judgement
from pytest_mypy_gate.workflow.survey import Survey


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
    verdicts, ignored = judged.verdicts, context.settings.ignore_codes
    # What was never recorded for a target, or is merely ignored, has not been fixed.
    fixed = {
        target: [entry for entry in verdict.fixed if entry.signature.code not in ignored]
        for target, verdict in verdicts.items()
        if target in judged.baseline.releases
    }
    tally = Tally(
        new=merge.of_findings({target: verdict.new for target, verdict in verdicts.items()}),
        known=merge.of_findings({t: [f for _, f in v.known] for t, v in verdicts.items()}),
        fixed=merge.of_entries(fixed),
    )
    return assemble(context, judged.survey, judged.baseline, tally)


def assemble(context: Context, found: Survey, baseline: Baseline, tally: Tally) -> Report:
    results = tuple(_result(run, context.settings) for run in found.runs)
    return replace(
        blank(context.settings),
        **settle(tally, results, is_complete=not found.blockers)._asdict(),
        results=results,
        blockers=merge.of_findings(found.blockers),
        warnings=tuple(dict.fromkeys(_warnings(found.runs, baseline))),
        paths=context.request.paths,
    )


def _result(run: Run, settings: Settings) -> TargetResult:
    if run.failure:
        return TargetResult(run.target, run.release, run.failure.cause, run.failure.remedy)
    differ = any(check.python_versions or check.platforms for check in settings.checks)
    return TargetResult(run.target, run.release, files=frozenset(run.files) if differ else None)


def _warnings(runs: tuple[Run, ...], baseline: Baseline) -> Iterator[str]:
    untyped, upgraded = defaultdict(list), defaultdict(list)
    for run in runs:
        yield from run.warnings
        if run.untyped:
            untyped[", ".join(run.untyped)].append(run.target)
        others = baseline.releases.get(run.target, frozenset()) - {run.release}
        if others and not run.failure:
            upgraded[" and ".join(sorted(others)), run.release].append(run.target)
    among = [run.target for run in runs]
    for packages, on in untyped.items():
        yield (
            f"mypy cannot read {packages} for Python {targets.describe(on, among)}, so it is"
            " untyped there. To check against it, name an environment in"
            " [tool.mypy-gate.environments]."
        )
    for (old, new), on in upgraded.items():
        yield (
            f"The mypy release changed from {old} to {new} for Python"
            f" {targets.describe(on, among)}, and may find other errors."
            " `mypy-gate prune` records the release."
        )
