"""One report from those of a CI matrix's jobs."""

from __future__ import annotations

from dataclasses import replace
from typing import Mapping, Sequence

from pytest_mypy_gate import versions
from pytest_mypy_gate.errors import GateError
from pytest_mypy_gate.reports.model import Report, TargetResult
from pytest_mypy_gate.verdict.merge import merge


def combine(reports: Mapping[str, Report], expected: Sequence[str], blank: Report) -> Report:
    """Merge reports, by file name, into `blank`. Each expected version needs a complete one."""
    commits = {report.commit: name for name, report in reports.items() if report.targets}
    if len(commits) > 1:
        named = ", ".join(f"{name} ({commit or 'none'})" for commit, name in commits.items())
        raise GateError(f"the reports are from different commits: {named}. Run all jobs on one.")
    problems = list(blank.problems)
    targets: dict[str, TargetResult] = {}
    for name, report in reports.items():
        problems += [f"{name}: {problem}" for problem in report.problems]
        if report.paths:
            problems.append(f"{name}: covers only {', '.join(report.paths)}. Check with no paths.")
        for target in report.targets:
            if target.cause or target.version not in targets:
                targets[target.version] = target
    for version in expected:
        missing = ("there is no report for it", "Its job may have been cancelled; run it again.")
        targets.setdefault(version, TargetResult(version, "", *missing))
    parts = reports.values()
    baseline = next((report.baseline for report in parts if report.targets), blank.baseline)
    return replace(
        blank,
        targets=tuple(targets[version] for version in versions.ordered(targets)),
        new=merge(error for report in parts for error in report.new),
        known=merge(error for report in parts for error in report.known),
        fixed=merge(error for report in parts for error in report.fixed),
        blockers=merge(error for report in parts for error in report.blockers),
        problems=tuple(problems),
        warnings=tuple(dict.fromkeys(warning for report in parts for warning in report.warnings)),
        commit=next(iter(commits), None),
        baseline=baseline,
        has_baseline=blank.has_baseline or not baseline,
        fail_on_fixed=blank.fail_on_fixed and bool(baseline),
    ).settled()
