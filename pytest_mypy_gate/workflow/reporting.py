"""Assembling the report from a survey and its verdicts."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from typing import Collection, Iterator, Mapping

from pytest_mypy_gate import versions
from pytest_mypy_gate.baseline.model import Baseline
from pytest_mypy_gate.checking.model import Run
from pytest_mypy_gate.reports.model import Report, TargetResult
from pytest_mypy_gate.verdict import merge
from pytest_mypy_gate.verdict.judge import Verdict
from pytest_mypy_gate.workflow.survey import Survey


def report(
    blank: Report,
    found: Survey,
    baseline: Baseline,
    verdicts: Mapping[str, Verdict],
    ignore_codes: Collection[str],
) -> Report:
    # What was never recorded for a target, or is merely ignored, has not been fixed.
    fixed = {
        version: [entry for entry in verdict.fixed if entry.signature.code not in ignore_codes]
        for version, verdict in verdicts.items()
        if version in baseline.releases
    }
    return replace(
        blank,
        targets=tuple(map(_target, found.runs)),
        new=merge.of_findings({version: verdict.new for version, verdict in verdicts.items()}),
        known=merge.of_findings({v: [f for _, f in x.known] for v, x in verdicts.items()}),
        fixed=merge.of_entries(fixed),
        blockers=merge.of_findings(found.blockers),
        warnings=tuple(dict.fromkeys(_warnings(found.runs, baseline))),
    ).settled()


def _target(run: Run) -> TargetResult:
    why = (run.failure.cause, run.failure.remedy) if run.failure else ()
    return TargetResult(run.target.version, run.release, *why)


def _warnings(runs: tuple[Run, ...], baseline: Baseline) -> Iterator[str]:
    untyped, upgraded = defaultdict(list), defaultdict(list)
    for run in runs:
        yield from run.warnings
        if run.untyped:
            untyped[", ".join(run.untyped)].append(run.target.version)
        others = baseline.releases.get(run.target.version, frozenset()) - {run.release}
        if others and not run.failure:
            upgraded[" and ".join(sorted(others)), run.release].append(run.target.version)
    for packages, on in untyped.items():
        yield (
            f"mypy cannot read {packages} for Python {versions.describe(on)}, so it is untyped"
            " there. To check against it, name an environment in [tool.mypy-gate.environments]."
        )
    for (old, new), on in upgraded.items():
        yield (
            f"The mypy release changed from {old} to {new} for Python {versions.describe(on)},"
            " and may find other errors. `mypy-gate prune` records the release."
        )
