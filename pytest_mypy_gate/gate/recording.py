"""The baselines that `update`, `prune` and `import` make of the verdicts. Nothing here writes."""

from __future__ import annotations

from collections import defaultdict
from typing import Callable, Collection, Tuple

from pytest_mypy_gate.baseline import Baseline, Entry, mypy_baseline
from pytest_mypy_gate.findings import Finding, Signature, ignores
from pytest_mypy_gate.gate import Gate, packages, reporting
from pytest_mypy_gate.gate.typed_paths import Selection
from pytest_mypy_gate.gate.verdict import OTHER_SETTINGS
from pytest_mypy_gate.matching import Verdict, Verdicts, merge
from pytest_mypy_gate.matching.revise import revise
from pytest_mypy_gate.reports import Change
from pytest_mypy_gate.runs import Runs
from pytest_mypy_gate.settings import compare
from pytest_mypy_gate.util import GateError

# From the old baseline, the runs and their verdicts, it makes the new baseline and the edits that
# lead there: the entries refreshed, the findings added and the entries dropped.
Revision = Tuple[Baseline, Verdicts]
Revise = Callable[[Gate, Baseline, Runs, Verdicts], Revision]


def updated(gate: Gate, old: Baseline, runs: Runs, verdicts: Verdicts) -> Revision:
    """Accept the selected errors. With `--code`, entries and errors of others are left alone."""
    selection, codes = gate.selection, gate.options.codes
    _refuse_mistakes(selection, codes, old, runs)

    def is_named(error: Entry | Finding) -> bool:
        return selection.has(error.signature.path) and (not codes or error.signature.code in codes)

    edits = {}
    for target, verdict in verdicts.items():
        edit = verdict._replace(fixed=(*verdict.fixed, *verdict.unchecked)).about(is_named)
        # Of a single line, only the new errors are taken.
        on_lines = (f for f in verdict.new if _place(f) in selection.places and not is_named(f))
        more = (finding for finding in on_lines if not codes or finding.signature.code in codes)
        edits[target] = edit._replace(new=(*edit.new, *more))
    is_everything = selection.is_whole and not codes
    has_every_target = gate.options.python is None and gate.options.platform is None
    dropped = old.releases.keys() - edits.keys() if has_every_target and is_everything else ()
    # Entries that are left alone keep the old release's words, so the header keeps its name.
    named = {r.target: r.release for r in runs if is_everything or r.target not in old.releases}
    afresh = [t for t, edit in edits.items() if is_everything and (edit.new or edit.fixed)]
    new = revise(old, edits, named, gate.sources(runs), dropped)
    return packages.recorded(old, new, runs, afresh, confirmed=is_everything), edits


def pruned(gate: Gate, old: Baseline, runs: Runs, verdicts: Verdicts) -> Revision:
    runs = [run for run in runs if run.target in old.releases]  # it adds no target either
    edits, holding, afresh = {}, {}, []
    for run in runs:
        verdict = verdicts[run.target]
        # Where types are lost, messages say `Any`, and entries keep their words.
        known = (pair for pair in verdict.known if pair[0].signature.path not in verdict.lost_types)
        edits[run.target] = Verdict(tuple(known), (), verdict.fixed)
        # While there are new errors, the header keeps the release that may explain them.
        if gate.selection.is_whole and not verdict.new:
            holding[run.target] = run.release
            afresh += [run.target] if verdict.fixed and not verdict.lost_types else []
    new = revise(old, edits, holding, gate.sources(runs))
    if (new.entries, new.releases) == (old.entries, old.releases) and not old.conflicted:
        return old, edits
    return packages.recorded(old, new, runs, afresh), edits


def adopted(
    counts: mypy_baseline.Counts, gate: Gate, old: Baseline, runs: Runs, verdicts: Verdicts
) -> Revision:
    findings = {run.target: run.findings for run in runs}
    covered = mypy_baseline.covered(counts, findings, mypy_baseline.config(gate.settings.root))
    edits = {
        target: Verdict(verdict.known, tuple(f for f in verdict.new if f in covered), fixed=())
        for target, verdict in verdicts.items()
    }
    new = revise(old, edits, {run.target: run.release for run in runs}, gate.sources(runs))
    return packages.recorded(old, new, runs, afresh=()), edits


def with_settings(gate: Gate, old: Baseline, new: Baseline, left: Verdicts) -> Baseline:
    """Record mypy's settings, unless the old ones may still have to explain what is `left`."""
    is_due = new != old  # an older release's file is not rewritten just for this
    if old.settings is not None:
        changed = compare.changed(old.settings, gate.settings)
        brought = compare.codes_brought_by(changed, gate.settings)
        codes = {finding.signature.code for verdict in left.values() for finding in verdict.new}
        reasons = (why for verdict in left.values() for why in verdict.unchecked.values())
        explains = codes if brought is None else codes & brought
        is_whole = gate.selection.is_whole and left.keys() >= new.releases.keys()
        is_due = is_whole and not explains and not any(OTHER_SETTINGS in why for why in reasons)
    settings = compare.to_record(gate.settings) if is_due and new.releases else new.settings
    return new._replace(settings=settings)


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

    def refreshed(aspect: Callable[[Signature], object]) -> int:
        found = defaultdict(list)
        for target, edit in edits.items():
            for (signature, copy, _), finding in edit.known:
                is_rewritten = target not in kept.get((signature, copy), ())
                if is_rewritten and aspect(signature) != aspect(finding.signature):
                    found[target].append(finding)
        return len(merge.of_findings(found))

    return Change(
        added=merge.of_findings({target: edit.new for target, edit in edits.items()}),
        removed=reporting.of_entries(old, verdicts, {t: edit.fixed for t, edit in edits.items()}),
        baseline=new,
        written=new != old,
        is_first=not old.releases,
        repaired=old.conflicted,
        moved=refreshed(lambda signature: (signature.path, signature.symbol)),
        reworded=refreshed(lambda signature: (signature.code, signature.message)),
        converted=new.format != old.format,
    )


def _refuse_mistakes(
    selection: Selection, codes: Collection[str], old: Baseline, runs: Runs
) -> None:
    """Refuse a line without an error, or a code that nothing has: the user meant another."""
    findings = (finding for run in runs for finding in run.findings)
    if selection.places and (empty := selection.places.difference(map(_place, findings))):
        path, line = min(empty)
        raise GateError(f"{path}:{line} has no error. Give the line that `mypy-gate check` shows.")
    recorded = (entry.signature.code for entry in old.entries)
    if unknown := set(codes).difference([ignores.CODE], recorded, *(run.codes for run in runs)):
        raise GateError(
            f"neither mypy, its plugins nor the gate has an error code {min(unknown)!r}."
            " Give one that `mypy-gate check` shows in brackets."
        )


def _place(finding: Finding) -> tuple[str, int]:
    return finding.signature.path, finding.line
