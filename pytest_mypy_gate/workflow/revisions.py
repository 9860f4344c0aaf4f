"""What `update`, `prune` and `import` each make of a judgement. Nothing here touches a file."""

from __future__ import annotations

from collections import defaultdict
from typing import Callable, Collection, Mapping, NamedTuple

from pytest_mypy_gate.baseline import Baseline
from pytest_mypy_gate.common.runs import Package, Run
from pytest_mypy_gate.findings import Finding
from pytest_mypy_gate.gate import packages
from pytest_mypy_gate.matching import Verdict
from pytest_mypy_gate.matching.revise import revise
from pytest_mypy_gate.util import GateError
from pytest_mypy_gate.util.targets import Target
from pytest_mypy_gate.workflow.judgement import Judgement, TargetJudgement
from pytest_mypy_gate.workflow.selection import Selection


class Revision(NamedTuple):
    baseline: Baseline  # the new one
    edits: Mapping[Target, Verdict]  # the entries refreshed, findings added and entries dropped

    def added_for(self, target: Target) -> tuple[Finding, ...]:
        return self.edits[target].new if target in self.edits else ()


def updated(judged: Judgement, has_every_target: bool, codes: Collection[str]) -> Revision:
    """Accept the selected errors. With `codes`, entries and errors of others are left alone."""
    selection, old = judged.selection, judged.baseline
    _refuse_empty_places(judged)
    edits = {target: _all_within(selection, result) for target, result in judged.by_target.items()}
    if codes:
        edits = {target: _of_codes(codes, edit) for target, edit in edits.items()}
    is_everything = selection.is_whole and not codes
    dropped = old.releases.keys() - edits.keys() if has_every_target and is_everything else set()
    new = _revised(judged, edits, dropped, keeps_releases=bool(codes))

    def packages_of(recorded: Collection[Package], run: Run) -> list[Package]:
        if not is_everything:
            return packages.with_new_names(recorded, run)
        if edits[run.target].new or edits[run.target].fixed:
            return packages.imported(run)
        return packages.with_new_releases(recorded, run)

    return Revision(_with_packages(new, judged, edits, packages_of), edits)


def pruned(judged: Judgement) -> Revision:
    old = judged.baseline
    # Pruning never adds, so it does not start to record a target either.
    edits = {t: _sure_edits(o) for t, o in judged.by_target.items() if t in old.releases}
    new = _revised(judged, edits)
    if (new.entries, new.releases) == (old.entries, old.releases) and not old.conflicted:
        return Revision(old, edits)

    def packages_of(recorded: Collection[Package], run: Run) -> list[Package]:
        result = judged.by_target[run.target]
        holds_here = judged.selection.is_whole and not result.verdict.new and not result.lost_types
        if holds_here and result.verdict.fixed:
            return packages.imported(run)
        return packages.with_new_names(recorded, run)

    return Revision(_with_packages(new, judged, edits, packages_of), edits)


def adopted(judged: Judgement, covered: Collection[Finding]) -> Revision:
    edits = {}
    for target, result in judged.by_target.items():
        accepted = tuple(finding for finding in result.verdict.new if finding in covered)
        edits[target] = Verdict(result.verdict.known, accepted, fixed=())
    new = _revised(judged, edits)
    return Revision(_with_packages(new, judged, edits, packages.with_new_names), edits)


def _all_within(selection: Selection, result: TargetJudgement) -> Verdict:
    """Take everything in the selected paths. Of a single line, take only its new errors."""
    known, new = result.verdict.known, result.verdict.new
    gone = (*result.verdict.fixed, *result.unchecked)
    if not selection.places:
        return Verdict(known, new, gone)
    return Verdict(
        tuple(p for p in known if any(selection.has(side.signature.path) for side in p)),
        tuple(f for f in new if selection.has(f.signature.path) or _place(f) in selection.places),
        tuple(entry for entry in gone if selection.has(entry.signature.path)),
    )


def _of_codes(codes: Collection[str], edit: Verdict) -> Verdict:
    return Verdict(
        tuple((entry, found) for entry, found in edit.known if entry.signature.code in codes),
        tuple(finding for finding in edit.new if finding.signature.code in codes),
        tuple(entry for entry in edit.fixed if entry.signature.code in codes),
    )


def _sure_edits(result: TargetJudgement) -> Verdict:
    """Return the edits that are safe. Where types are lost, messages say `Any`, and are left."""
    known = result.verdict.known
    if result.lost_types:
        known = tuple(
            (entry, found) for entry, found in known if not result.lost_types.reason(entry)
        )
    return Verdict(known, (), result.verdict.fixed)


def _refuse_empty_places(judged: Judgement) -> None:
    if not judged.selection.places:
        return
    findings = (finding for found in judged.survey.findings.values() for finding in found)
    empty = judged.selection.places.difference(map(_place, findings))
    if empty:
        path, line = min(empty)
        raise GateError(f"{path}:{line} has no error. Give the line that `mypy-gate check` shows.")


def _place(finding: Finding) -> tuple[str, int]:
    return finding.signature.path, finding.line


def _revised(
    judged: Judgement,
    edits: Mapping[Target, Verdict],
    dropped: Collection[Target] = (),
    keeps_releases: bool = False,
) -> Baseline:
    old = judged.baseline
    # Entries outside the selection keep the old release's words, so the header keeps its name.
    is_whole = judged.selection.is_whole and not keeps_releases
    renamed = [target for target in edits if is_whole or target not in old.releases]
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
    return new._replace(packages=dict(found))
