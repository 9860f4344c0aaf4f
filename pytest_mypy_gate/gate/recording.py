"""The baselines that `update`, `prune` and `import` make of the verdicts. Nothing here writes."""

from __future__ import annotations

from collections import defaultdict
from typing import Callable, Collection, Mapping, NamedTuple, Sequence

from pytest_mypy_gate.baseline import Baseline, Entry, Package
from pytest_mypy_gate.findings import Finding, Signature, ignores
from pytest_mypy_gate.gate import Gate, packages, reporting
from pytest_mypy_gate.gate.typed_paths import Selection
from pytest_mypy_gate.gate.verdict import OTHER_SETTINGS
from pytest_mypy_gate.matching import Verdict, merge
from pytest_mypy_gate.matching.revise import revise
from pytest_mypy_gate.reports import Change
from pytest_mypy_gate.runs import Run
from pytest_mypy_gate.settings import compare
from pytest_mypy_gate.util import GateError
from pytest_mypy_gate.util.targets import Target

Verdicts = Mapping[Target, Verdict]


class Revision(NamedTuple):
    baseline: Baseline  # the new one
    edits: Verdicts  # the entries refreshed, the findings added and the entries dropped


def updated(gate: Gate, old: Baseline, runs: Sequence[Run], verdicts: Verdicts) -> Revision:
    """Accept the selected errors. With `--code`, entries and errors of others are left alone."""
    selection, codes = gate.selection, gate.options.codes
    _refuse_mistakes(selection, codes, old, runs)
    edits = {target: _all_within(selection, verdict) for target, verdict in verdicts.items()}
    if codes:
        edits = {target: _of_codes(codes, edit) for target, edit in edits.items()}
    is_everything = selection.is_whole and not codes
    has_every_target = gate.options.python is None and gate.options.platform is None
    dropped = old.releases.keys() - edits.keys() if has_every_target and is_everything else ()
    # Entries that are left alone keep the old release's words, so the header keeps its name.
    named = {r.target: r.release for r in runs if is_everything or r.target not in old.releases}

    def packages_of(recorded: Collection[Package], run: Run) -> list[Package]:
        if not is_everything:
            return packages.with_new_names(recorded, run)
        if edits[run.target].new or edits[run.target].fixed:
            return packages.imported(run)
        return packages.with_new_releases(recorded, run)

    return _with_packages(old, revise(old, edits, named, dropped), runs, edits, packages_of)


def pruned(gate: Gate, old: Baseline, runs: Sequence[Run], verdicts: Verdicts) -> Revision:
    edits = {
        # Where types are lost, messages say `Any`, and entries keep their words.
        target: Verdict(
            tuple(p for p in v.known if p[0].signature.path not in v.lost_types), (), v.fixed
        )
        for target, v in verdicts.items()
        if target in old.releases  # pruning never adds, so it starts to record no target either
    }
    # While there are new errors, the header keeps the release that may explain them.
    holding = {t for t in edits if gate.selection.is_whole and not verdicts[t].new}
    new = revise(old, edits, {run.target: run.release for run in runs if run.target in holding})
    if (new.entries, new.releases) == (old.entries, old.releases) and not old.conflicted:
        return Revision(old, edits)

    def packages_of(recorded: Collection[Package], run: Run) -> list[Package]:
        verdict = verdicts[run.target]
        if run.target in holding and verdict.fixed and not verdict.lost_types:
            return packages.imported(run)
        return packages.with_new_names(recorded, run)

    return _with_packages(old, new, runs, edits, packages_of)


def adopted(
    old: Baseline, runs: Sequence[Run], verdicts: Verdicts, covered: Collection[Finding]
) -> Revision:
    edits = {
        target: Verdict(verdict.known, tuple(f for f in verdict.new if f in covered), fixed=())
        for target, verdict in verdicts.items()
    }
    new = revise(old, edits, {run.target: run.release for run in runs})
    return _with_packages(old, new, runs, edits, packages.with_new_names)


def with_settings(gate: Gate, old: Baseline, verdicts: Verdicts, revision: Revision) -> Baseline:
    """Record mypy's settings, unless the old ones may still have to explain what is left."""
    new = revision.baseline
    if old.settings is None:
        is_due = new != old  # an older release's file is not rewritten just for this
    else:
        changed = compare.changed(old.settings, gate.settings)
        brought = compare.codes_brought_by(changed, gate.settings)
        left = [after(verdict, revision.edits.get(t)) for t, verdict in verdicts.items()]
        is_due = (
            gate.selection.is_whole
            and verdicts.keys() >= new.releases.keys()
            and not any(brought is None or f.signature.code in brought for v in left for f in v.new)
            and not any(
                why.startswith(OTHER_SETTINGS) for v in left for why in v.unchecked.values()
            )
        )
    if not (is_due and new.releases):
        return new
    return new._replace(settings=compare.to_record(gate.settings))


def after(verdict: Verdict, edit: Verdict | None) -> Verdict:
    """Return how a target's errors stand once an edit is in the baseline."""
    added, dropped = (set(edit.new), set(edit.fixed)) if edit else (set(), set())
    accepted = ((Entry(f.signature, 1, frozenset()), f) for f in verdict.new if f in added)
    return verdict._replace(
        known=(*verdict.known, *accepted),
        new=tuple(finding for finding in verdict.new if finding not in added),
        fixed=(),
        unchecked={entry: why for entry, why in verdict.unchecked.items() if entry not in dropped},
    )


def change(old: Baseline, new: Baseline, verdicts: Verdicts, edits: Verdicts) -> Change:
    # A line that targets share keeps the newest one's words, though they differ from the others'.
    kept = {(entry.signature, entry.copy): entry.targets for entry in new.entries}
    rewritten = {
        target: [(e, f) for e, f in edit.known if target not in kept.get((e.signature, e.copy), ())]
        for target, edit in edits.items()
    }

    def refreshed(aspect: Callable[[Signature], object]) -> int:
        found: dict[Target, list[Finding]] = {}
        for target, pairs in rewritten.items():
            found[target] = [f for e, f in pairs if aspect(e.signature) != aspect(f.signature)]
        return len(merge.of_findings(found))

    return Change(
        added=merge.of_findings({target: edit.new for target, edit in edits.items()}),
        removed=reporting.of_entries(old, verdicts, {t: edit.fixed for t, edit in edits.items()}),
        written=new != old,
        is_first=not old.releases,
        repaired=old.conflicted,
        moved=refreshed(lambda signature: (signature.path, signature.symbol)),
        reworded=refreshed(lambda signature: (signature.code, signature.message)),
        converted=new.format != old.format,
    )


def _refuse_mistakes(
    selection: Selection, codes: Collection[str], old: Baseline, runs: Sequence[Run]
) -> None:
    """Refuse a line without an error, or a code that nothing has: the user meant another."""
    findings = (finding for run in runs for finding in run.findings)
    if selection.places and (empty := selection.places.difference(map(_place, findings))):
        path, line = min(empty)
        raise GateError(f"{path}:{line} has no error. Give the line that `mypy-gate check` shows.")
    unknown = set(codes).difference([ignores.CODE], *(run.codes for run in runs))
    if unknown and (unknown := unknown - {entry.signature.code for entry in old.entries}):
        raise GateError(
            f"neither mypy, its plugins nor the gate has an error code {min(unknown)!r}."
            " Give one that `mypy-gate check` shows in brackets."
        )


def _place(finding: Finding) -> tuple[str, int]:
    return finding.signature.path, finding.line


def _all_within(selection: Selection, verdict: Verdict) -> Verdict:
    """Take everything in the selected paths. Of a single line, take only its new errors."""
    known, new, gone = verdict.known, verdict.new, (*verdict.fixed, *verdict.unchecked)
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


def _with_packages(
    old: Baseline,
    new: Baseline,
    runs: Sequence[Run],
    edits: Verdicts,
    packages_of: Callable[[Collection[Package], Run], list[Package]],
) -> Revision:
    """Rewrite the packages of the edited targets, and keep those of the others."""
    edited = {run.target: run for run in runs if run.target in edits}
    found: dict[Package, frozenset[Target]] = defaultdict(frozenset)
    for target in new.releases:
        recorded = old.packages_for(target) if target in old.releases else []
        for package in packages_of(recorded, edited[target]) if target in edited else recorded:
            found[package] |= {target}
    return Revision(new._replace(packages=dict(found)), edits)
