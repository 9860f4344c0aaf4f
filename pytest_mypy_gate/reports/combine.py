"""One report from those of a CI matrix's jobs."""

from __future__ import annotations

from typing import Iterable, Mapping

from pytest_mypy_gate.matching.merge import Tally, TargetResult, merge, settle
from pytest_mypy_gate.reports import Cause, Report
from pytest_mypy_gate.util import GateError, abridged, targets
from pytest_mypy_gate.util.targets import Target


def combine(reports: Mapping[str, Report], expected: Iterable[Target], blank: Report) -> Report:
    """Merge reports, by file name, into `blank`. Each expected target needs a complete one."""
    parts = reports.values()
    problems = (*blank.problems, *_problems(reports))
    results = _results(parts, expected)
    tally = Tally(
        new=merge(error for report in parts for error in report.new),
        known=merge(error for report in parts for error in report.known),
        fixed=merge(error for report in parts for error in report.fixed),
        unchecked=merge(error for report in parts for error in report.unchecked),
    )
    is_complete = not problems and not any(result.cause for result in results)
    baseline = next((report.baseline for report in parts if report.results), blank.baseline)
    return blank._replace(
        **settle(tally, results, is_complete)._asdict(),
        results=results,
        blockers=merge(error for report in parts for error in report.blockers),
        causes=_causes([cause for report in parts for cause in report.causes]),
        exact=all(report.exact for report in parts),
        problems=problems,
        allows_new=is_complete and {r.allows_new for r in parts if r.new} == {True},
        changed_settings=tuple(sorted({key for r in parts for key in r.changed_settings})),
        warnings=tuple(dict.fromkeys(warning for report in parts for warning in report.warnings)),
        advice=tuple(dict.fromkeys(step for report in parts for step in report.advice)),
        doubts_environment=any(report.doubts_environment for report in parts),
        commit=_commit(reports),
        baseline=baseline,
        has_baseline=blank.has_baseline or not baseline,
        fail_on_fixed=blank.fail_on_fixed and bool(baseline),
    )


def _causes(causes: Iterable[Cause]) -> tuple[Cause, ...]:
    found: dict[tuple[str, int], Cause] = {}
    for cause in causes:
        earlier = found[cause.id, cause.line].errors if (cause.id, cause.line) in found else ()
        found[cause.id, cause.line] = cause._replace(errors=merge([*earlier, *cause.errors]))
    return tuple(sorted(found.values(), key=lambda cause: -len(cause.errors)))


def _commit(reports: Mapping[str, Report]) -> str | None:
    commits = {report.commit: name for name, report in reports.items() if report.results}
    if len(commits) > 1:
        named = ", ".join(f"{name} ({commit or 'none'})" for commit, name in commits.items())
        raise GateError(f"the reports are from different commits: {named}. Run all jobs on one.")
    return next(iter(commits), None)


def _problems(reports: Mapping[str, Report]) -> Iterable[str]:
    for name, report in reports.items():
        yield from (f"{name}: {problem}" for problem in report.problems)
        if report.paths:
            yield f"{name}: covers only {abridged(report.paths)}. Check with no paths."


def _results(reports: Iterable[Report], expected: Iterable[Target]) -> tuple[TargetResult, ...]:
    """Return one result for each target. Of two, an incomplete one stands."""
    found: dict[Target, TargetResult] = {}
    for report in reports:
        for result in report.results:
            if result.cause or result.target not in found:
                found[result.target] = result
    for target in set(expected) - found.keys():
        remedy = "Its job may have been cancelled; run it again."
        found[target] = TargetResult(target, "", "there is no report for it", remedy)
    return tuple(found[target] for target in targets.ordered(found))
