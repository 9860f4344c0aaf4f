"""What may explain a verdict, other than the project's own code."""

from __future__ import annotations

from collections import defaultdict
from typing import Iterable, Iterator, Sequence

from pytest_mypy_gate import targets
from pytest_mypy_gate.baseline.model import Baseline
from pytest_mypy_gate.checking.model import Run
from pytest_mypy_gate.targets import Target
from pytest_mypy_gate.verdict.across import Tally
from pytest_mypy_gate.verdict.merge import Error
from pytest_mypy_gate.verdict.unchecked import TYPE_IGNORE
from pytest_mypy_gate.workflow.judgement import Judgement


def of_runs(runs: Sequence[Run], baseline: Baseline) -> Iterator[str]:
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
    weaker = [run for run in runs if run.lacking]
    if weaker:
        names = sorted({name for run in weaker for some in run.lacking.values() for name in some})
        yield (
            f"The check is weaker for Python {targets.describe((r.target for r in weaker), among)}:"
            f" as installed, {', '.join(sorted({p for run in weaker for p in run.lacking}))} needs"
            f" a newer standard library, for example {names[0]}. To check against an older"
            " release, name an environment in [tool.mypy-gate.environments]."
        )
    for (old, new), on in upgraded.items():
        yield (
            f"The mypy release changed from {old} to {new} for Python"
            f" {targets.describe(on, among)}, and may find other errors."
            " `mypy-gate prune` records the release."
        )


def of_packages(judged: Judgement, errors: Sequence[Error]) -> Iterator[str]:
    """Name the packages that differ, if a file with one of these errors uses them."""
    if not judged.baseline.records_packages:
        return
    named: set[str] = set()
    for target, outcome in judged.outcomes.items():
        files = _files(errors, target)
        named.update(str(package) for package in outcome.differences if package.users & files)
    if named:
        yield (
            "The files concerned use packages that differ from the baseline's:"
            f" {'; '.join(sorted(named))}."
            " `mypy-gate check --base REF` shows whether the branch is to blame."
        )


def doubts_environment(judged: Judgement, tally: Tally) -> bool:
    """Tell whether errors seem to have gone because of what is installed, and not by a fix."""
    for target, outcome in judged.outcomes.items():
        if any(map(outcome.lost_types.reason, outcome.unchecked)):
            return True
        new, fixed = _files(tally.new, target), _files(tally.fixed, target)
        for package in outcome.differences:
            if package.recorded and package.users & new and package.users & fixed:
                return True
    return False


def of_ignores(baseline: Baseline, tally: Tally) -> Iterator[str]:
    if not baseline.releases or not any(error.code == TYPE_IGNORE for error in tally.new):
        return
    if not any(entry.signature.code == TYPE_IGNORE for entry in baseline.entries):
        yield (
            f"The baseline has no {TYPE_IGNORE} entries. If `track_ignores` was only just set,"
            " run `mypy-gate update` to record the comments that were there before."
        )


def _files(errors: Iterable[Error], target: Target) -> set[str]:
    """No package has a say in whether a file has a comment."""
    return {e.path for e in errors if target in e.targets and e.code != TYPE_IGNORE}
