"""What `update`, `prune` and `import` each make of a judgement. Nothing here touches a file."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Callable, Collection, Mapping

from pytest_mypy_gate.baseline.model import Baseline
from pytest_mypy_gate.checking.model import Package, Run
from pytest_mypy_gate.errors import GateError
from pytest_mypy_gate.findings.model import Finding
from pytest_mypy_gate.targets import Target
from pytest_mypy_gate.verdict import packages
from pytest_mypy_gate.verdict.judge import Verdict
from pytest_mypy_gate.verdict.revise import revise
from pytest_mypy_gate.workflow.judgement import Judgement, Outcome
from pytest_mypy_gate.workflow.scope import Scope


@dataclass(frozen=True)
class Revision:
    baseline: Baseline  # the new one
    edits: Mapping[Target, Verdict]  # the entries refreshed, findings added and entries dropped


def updated(judged: Judgement, has_every_target: bool) -> Revision:
    scope, old = judged.scope, judged.baseline
    _refuse_empty_places(judged)
    edits = {target: _all_within(scope, outcome) for target, outcome in judged.outcomes.items()}
    dropped = old.releases.keys() - edits.keys() if has_every_target and scope.is_whole else set()
    new = _revised(judged, edits, dropped)

    def packages_of(recorded: Collection[Package], run: Run) -> list[Package]:
        if not scope.is_whole:
            return packages.with_new_names(recorded, run)
        if edits[run.target].new or edits[run.target].fixed:
            return packages.imported(run)
        return packages.with_new_releases(recorded, run)

    return Revision(_with_packages(new, judged, edits, packages_of), edits)


def pruned(judged: Judgement) -> Revision:
    old = judged.baseline
    # Pruning never adds, so it does not start to record a target either.
    edits = {t: _sure_edits(o) for t, o in judged.outcomes.items() if t in old.releases}
    new = _revised(judged, edits)
    if (new.entries, new.releases) == (old.entries, old.releases) and not old.conflicted:
        return Revision(old, edits)

    def packages_of(recorded: Collection[Package], run: Run) -> list[Package]:
        outcome = judged.outcomes[run.target]
        holds_here = judged.scope.is_whole and not outcome.verdict.new and not outcome.lost_types
        if holds_here and outcome.verdict.fixed:
            return packages.imported(run)
        return packages.with_new_names(recorded, run)

    return Revision(_with_packages(new, judged, edits, packages_of), edits)


def adopted(judged: Judgement, covered: Collection[Finding]) -> Revision:
    edits = {}
    for target, outcome in judged.outcomes.items():
        accepted = tuple(finding for finding in outcome.verdict.new if finding in covered)
        edits[target] = Verdict(outcome.verdict.known, accepted, fixed=())
    new = _revised(judged, edits)
    return Revision(_with_packages(new, judged, edits, packages.with_new_names), edits)


def _all_within(scope: Scope, outcome: Outcome) -> Verdict:
    """Take everything in the scope's paths. Of a single line, take only its new errors."""
    known, new = outcome.verdict.known, outcome.verdict.new
    gone = (*outcome.verdict.fixed, *outcome.unchecked)
    if not scope.places:
        return Verdict(known, new, gone)
    return Verdict(
        tuple(p for p in known if any(scope.has(side.signature.path) for side in p)),
        tuple(f for f in new if scope.has(f.signature.path) or _place(f) in scope.places),
        tuple(entry for entry in gone if scope.has(entry.signature.path)),
    )


def _sure_edits(outcome: Outcome) -> Verdict:
    """Where types are lost, messages say `Any`, which is no wording to record."""
    known = outcome.verdict.known
    if outcome.lost_types:
        known = tuple(
            (entry, found) for entry, found in known if not outcome.lost_types.reason(entry)
        )
    return Verdict(known, (), outcome.verdict.fixed)


def _refuse_empty_places(judged: Judgement) -> None:
    if not judged.scope.places:
        return
    findings = (finding for found in judged.survey.findings.values() for finding in found)
    empty = judged.scope.places.difference(map(_place, findings))
    if empty:
        path, line = min(empty)
        raise GateError(f"{path}:{line} has no error. Give the line that `mypy-gate check` shows.")


def _place(finding: Finding) -> tuple[str, int]:
    return finding.signature.path, finding.line


def _revised(
    judged: Judgement, edits: Mapping[Target, Verdict], dropped: Collection[Target] = ()
) -> Baseline:
    old = judged.baseline
    # Entries outside the scope keep the old release's words, so the header keeps its name.
    renamed = [target for target in edits if judged.scope.is_whole or target not in old.releases]
    releases = {target: judged.survey.releases[target] for target in renamed}
    return revise(old, edits, releases, dropped)


def _with_packages(
    new: Baseline,
    judged: Judgement,
    edited: Collection[Target],
    packages_of: Callable[[Collection[Package], Run], list[Package]],
) -> Baseline:
    """Rewrite the packages of the edited targets, and keep those of the others."""
    old, runs = judged.baseline, {run.target: run for run in judged.survey.runs}
    found: dict[Package, frozenset[Target]] = defaultdict(frozenset)
    for target in new.releases:
        recorded = old.packages_for(target) if target in old.releases else []
        for package in packages_of(recorded, runs[target]) if target in edited else recorded:
            found[package] |= {target}
    return replace(new, packages=dict(found))
