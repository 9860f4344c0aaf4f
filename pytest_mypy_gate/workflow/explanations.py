"""What may explain a verdict, other than the project's own code."""

from __future__ import annotations

import shlex
from collections import Counter, defaultdict
from typing import Iterable, Iterator, Sequence

from pytest_mypy_gate.baseline import Baseline
from pytest_mypy_gate.common.runs import Run
from pytest_mypy_gate.environments import releases
from pytest_mypy_gate.findings.ignores import DECORATOR_MESSAGE
from pytest_mypy_gate.gate.unchecked import TYPE_IGNORE
from pytest_mypy_gate.matching.merge import Error, Tally
from pytest_mypy_gate.settings import Settings, compare
from pytest_mypy_gate.util import abridged, count, targets
from pytest_mypy_gate.util.paths import Places, is_under
from pytest_mypy_gate.util.targets import Target
from pytest_mypy_gate.workflow.judgement import Judgement

_OWN_PACKAGES = "To give each target its own packages, add [tool.mypy-gate.dependencies]."
_UNDEFINED_NAMES = ("name-defined", "used-before-def")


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
            f" untyped there. {_OWN_PACKAGES}"
        )
    weaker = [run for run in runs if run.lacking]
    if weaker:
        names = sorted({name for run in weaker for some in run.lacking.values() for name in some})
        yield (
            f"The check is weaker for Python {targets.describe((r.target for r in weaker), among)}:"
            f" as installed, {', '.join(sorted({p for run in weaker for p in run.lacking}))} needs"
            f" a newer standard library, for example {names[0]}. {_OWN_PACKAGES}"
        )
    for (old, new), on in upgraded.items():
        is_older = all(releases.is_before(new, release) for release in old.split(" and "))
        yield (
            f"The mypy release changed from {old} to {new} for Python"
            f" {targets.describe(on, among)}, and may find other errors. "
            + ("Sync your environment." if is_older else "`mypy-gate prune` records the release.")
        )


def of_typed_paths(runs: Sequence[Run], paths: Iterable[str]) -> Iterator[str]:
    """Name the typed files and folders in which mypy reports nothing at all."""
    checked = Places([file for run in runs for file in run.files])
    silenced = {file: why for run in runs for file, why in run.silenced.items()}
    for path in (path for path in paths if not checked.reaches_into(path)):
        for why in sorted({why for file, why in silenced.items() if is_under(file, path)}):
            yield f"{path} is not checked, because {why}."


def of_packages(judged: Judgement, errors: Sequence[Error], has_new: bool) -> Iterator[str]:
    """Name the packages that differ, if a file with one of these errors uses them."""
    if not judged.baseline.records_packages:
        return
    named: set[str] = set()
    for target, result in judged.by_target.items():
        files = _files(errors, target)
        named.update(str(package) for package in result.differences if package.users & files)
    if named:
        blame = " `mypy-gate check --base REF` shows whether the branch is to blame."
        yield (
            "The files concerned use packages that differ from the baseline's:"
            f" {'; '.join(sorted(named))}.{blame if has_new else ''}"
        )


def doubts_environment(judged: Judgement, tally: Tally) -> bool:
    """Tell whether errors seem to have gone because of what is installed, and not by a fix."""
    for target, result in judged.by_target.items():
        if any(map(result.lost_types.reason, result.unchecked)):
            return True
        new, fixed = _files(tally.new, target), _files(tally.fixed, target)
        for package in result.differences:
            if package.recorded and package.users & new and package.users & fixed:
                return True
    return bool(_older_packages(judged, tally))


def to_sync(judged: Judgement, tally: Tally) -> Iterator[str]:
    older = _older_packages(judged, tally)
    if older:
        yield (
            f"Older here than in the baseline: {', '.join(older)}."
            " Sync your environment with the project's requirements."
        )


def _older_packages(judged: Judgement, tally: Tally) -> list[str]:
    """Name the packages for whose age errors may seem fixed, while CI still has them."""
    names = {
        package.name
        for target, result in judged.by_target.items()
        for package in result.differences
        if package.users & _files(tally.fixed, target) and package.is_older
    }
    return sorted(names)


def changed_settings(baseline: Baseline, settings: Settings) -> tuple[str, ...]:
    """Name mypy's settings that are not as the baseline was recorded with, if it knows."""
    if baseline.settings is None:
        return ()
    return tuple(sorted({name for name, _ in baseline.settings ^ compare.to_record(settings)}))


def of_settings(changed: Sequence[str], settings: Settings, tally: Tally) -> Iterator[str]:
    """Offer the command that accepts what new settings bring, and not a mistake beside it."""
    if not changed or not (tally.new or tally.fixed):
        return
    yield f"mypy's settings differ from the baseline's in {abridged(changed, 20)}."
    by_count = [code for code, _ in Counter(error.code for error in tally.new).most_common()]
    brought = compare.codes_brought_by(changed, settings)
    codes = [code for code in by_count if brought is None or code in brought]
    if codes:
        command = shlex.join(word for code in codes for word in ("--code", code))
        check = " Leave out any code that is a real mistake." if brought is None else ""
        yield f"To accept the errors that they bring, run `mypy-gate update {command}`.{check}"


def of_crashes(added: Iterable[Error]) -> Iterator[str]:
    places = [f"{error.path}:{error.line}" for error in added if error.code in _UNDEFINED_NAMES]
    if places:
        yield (
            f"Recorded {count(len(places), 'use')} of an undefined name, at {abridged(places)}."
            " Such a name-defined or used-before-def error is probably a crash, not debt."
        )


def of_ignores(baseline: Baseline, tally: Tally) -> Iterator[str]:
    if not baseline.releases or not any(error.code == TYPE_IGNORE for error in tally.new):
        return
    if not any(entry.signature.code == TYPE_IGNORE for entry in baseline.entries):
        yield (
            f"The baseline has no {TYPE_IGNORE} entries. If `track_ignores` was only just set,"
            " run `mypy-gate update` to record the comments that were there before."
        )
    elif baseline.settings is None and any(e.message == DECORATOR_MESSAGE for e in tally.new):
        yield (
            "The release that wrote the baseline did not count `@no_type_check`."
            f" `mypy-gate update --code {TYPE_IGNORE}` records those that were there before."
        )


def _files(errors: Iterable[Error], target: Target) -> set[str]:
    """Return the errors' files. Comments do not count, since no package has a say in those."""
    return {e.path for e in errors if target in e.targets and e.code != TYPE_IGNORE}
