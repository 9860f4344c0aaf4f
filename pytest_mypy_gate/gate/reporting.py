"""Making the report of the runs and their verdicts."""

from __future__ import annotations

from typing import Iterable, Mapping, Sequence

from pytest_mypy_gate.baseline import Baseline, Entry
from pytest_mypy_gate.gate import Gate, advice, causes
from pytest_mypy_gate.matching import Verdict, merge
from pytest_mypy_gate.matching.merge import Error, Tally, TargetResult
from pytest_mypy_gate.reports import Change, Report
from pytest_mypy_gate.runs import Run
from pytest_mypy_gate.settings import Settings, compare
from pytest_mypy_gate.util import git
from pytest_mypy_gate.util.targets import Target


def report(
    gate: Gate,
    baseline: Baseline,
    runs: Sequence[Run],
    verdicts: Mapping[Target, Verdict],
    written: tuple[Baseline, Change] | None = None,
) -> Report:
    """Return the errors, and what may explain them. A command may have `written` a new baseline."""
    errors = about_the_project(errors_only(gate, baseline, runs, verdicts), gate.settings)
    latest, change = written or (baseline, None)
    warnings = [*gate.settings.warnings, *advice.of_runs(runs, latest)]
    warnings += advice.of_typed_paths(runs, gate.selection.files)
    errors = errors._replace(change=change)
    if gate.options.command != "update":
        errors = causes.with_causes(errors, runs, gate.reader())
    if gate.options.base is None:  # a base commit has today's packages, and no file to advise on
        packages = advice.Packages(baseline, runs, verdicts, errors)
        warnings += packages.warnings()
        changed = compare.changed(latest.settings, gate.settings)
        steps = [*advice.of_ignores(latest, errors), *packages.steps()]
        steps += advice.of_imports(gate.settings, errors)
        steps += advice.of_settings(changed, gate.settings, errors)
        errors = errors._replace(
            advice=tuple(steps),
            doubts_environment=packages.are_in_doubt(),
            changed_settings=changed,
        )
    return errors._replace(warnings=tuple(dict.fromkeys(warnings)))


def errors_only(
    gate: Gate,
    baseline: Baseline,
    runs: Sequence[Run],
    verdicts: Mapping[Target, Verdict],
) -> Report:
    """Return the errors as they stand, each defect once, with no explanation or advice."""

    def reportable(entries: Mapping[Target, Iterable[Entry]]) -> tuple[Error, ...]:
        errors = of_entries(baseline, verdicts, entries)
        return tuple(error for error in errors if error.code not in gate.settings.ignore_codes)

    tally = Tally(
        new=merge.of_findings({target: verdict.new for target, verdict in verdicts.items()}),
        known=merge.of_findings({t: [f for _, f in v.known] for t, v in verdicts.items()}),
        fixed=reportable({target: verdict.fixed for target, verdict in verdicts.items()}),
        unchecked=reportable({target: verdict.unchecked for target, verdict in verdicts.items()}),
    )
    results = tuple(_result(run) for run in runs)
    failed = [run for run in runs if run.failure]
    return Report(
        **merge.settle(tally, results, is_complete=not failed)._asdict(),
        results=results,
        blockers=merge.of_findings({run.target: run.findings for run in failed}),
        exact=all(run.exact for run in runs),
        paths=gate.options.paths,
        not_found=tuple(sorted({m for run in runs for m in run.not_found if "." not in m})),
    )


def about_the_project(report: Report, settings: Settings) -> Report:
    return report._replace(
        baseline=settings.baseline,
        has_baseline=(settings.root / settings.baseline).exists(),
        fail_on_fixed=settings.fail_on_fixed,
        commit=git.head(settings.root),
        prefix=git.prefix(settings.root),
    )


def of_entries(
    baseline: Baseline,
    verdicts: Mapping[Target, Verdict],
    entries: Mapping[Target, Iterable[Entry]],
) -> tuple[Error, ...]:
    """Return entries as errors, the unchecked ones with their reasons.

    An entry that a target only inherits was never recorded for it, and is left out.
    """
    by_reason: dict[str, dict[Target, list[Entry]]] = {}
    reasons: dict[Entry, str] = {}  # an entry is one error, though its targets' reasons may differ
    for target in (target for target in entries if target in baseline.releases):
        for entry in entries[target]:
            reason = verdicts[target].unchecked.get(entry, "")
            reason = reason and reasons.setdefault(entry, reason)
            by_reason.setdefault(reason, {}).setdefault(target, []).append(entry)
    errors = ((why, e) for why, some in by_reason.items() for e in merge.of_entries(some))
    return tuple(sorted(error._replace(reason=why) for why, error in errors))


def _result(run: Run) -> TargetResult:
    if run.failure:
        return TargetResult(run.target, run.release, run.failure.cause, run.failure.remedy)
    return TargetResult(run.target, run.release, used_ignores=run.used_ignores)
