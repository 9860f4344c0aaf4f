"""Writing the baseline, which `update`, `prune` and `import` all do."""

from __future__ import annotations

from typing import Callable, Iterator

from pytest_mypy_gate.baseline import Baseline, store
from pytest_mypy_gate.findings import Finding, Signature
from pytest_mypy_gate.matching import merge
from pytest_mypy_gate.matching.merge import Tally
from pytest_mypy_gate.reports import Change, Report
from pytest_mypy_gate.settings import Settings, compare
from pytest_mypy_gate.util import GateError, targets
from pytest_mypy_gate.util.processes import Supervisor
from pytest_mypy_gate.util.targets import Target
from pytest_mypy_gate.workflow import explanations, recorded, reporting
from pytest_mypy_gate.workflow.gate import Gate
from pytest_mypy_gate.workflow.judgement import Judgement, judgement
from pytest_mypy_gate.workflow.revisions import Revision
from pytest_mypy_gate.workflow.selection import Selection


def record(gate: Gate, revise: Callable[[Judgement], Revision]) -> Report:
    """Check the project, and write the baseline that `revise` makes of the judgement."""
    settings, request = gate.settings, gate.request
    if request.base is not None or request.baseline_at is not None:
        flag = "--baseline-at" if request.base is None else "--base"
        raise GateError(f"{flag} compares with a commit, so it has nothing to {request.command}.")
    old = recorded.read(settings)  # a bad one is refused before the wait for mypy
    selection = Selection.of(request, settings.root, old)
    found = gate.survey(gate.plan(old.named_platforms), selection)
    if found.blockers:
        return reporting.report(gate, judgement(settings, old, found, selection))
    with Supervisor().locked(gate.context.cache / "baseline.lock"):
        old = recorded.read(settings)  # another target's update may have written in the meantime
        judged = judgement(settings, old, found, selection)
        revision = _with_settings(revise(judged), judged, settings)
        if revision.baseline != old:
            store.write(settings.root / settings.baseline, revision.baseline)
    tally, change = _left(gate, judged, revision), _change(judged, revision)
    report = reporting.assemble(gate, judged, tally, revision.baseline, change)
    return report._replace(warnings=(*report.warnings, *_dropped_targets(old, revision.baseline)))


def _with_settings(revision: Revision, judged: Judgement, settings: Settings) -> Revision:
    """Record mypy's settings, unless they may still have to explain errors that are left."""
    old, new = judged.baseline, revision.baseline
    if old.settings is None:
        is_due = new != old  # an older release's file is not rewritten just for this
    else:
        brought = compare.codes_brought_by(explanations.changed_settings(old, settings), settings)
        is_due = judged.selection.is_whole and not any(
            brought is None or finding.signature.code in brought
            for target, result in judged.by_target.items()
            for finding in set(result.verdict.new).difference(revision.added_for(target))
        )
    if not (is_due and new.releases):
        return revision
    return revision._replace(baseline=new._replace(settings=compare.to_record(settings)))


def _left(gate: Gate, judged: Judgement, revision: Revision) -> Tally:
    """Return how the errors stand against the new baseline."""
    new, known, unchecked = {}, {}, {}
    for target, result in judged.by_target.items():
        edit = revision.edits.get(target)
        added, dropped = (set(edit.new), set(edit.fixed)) if edit else (set(), set())
        new[target] = [finding for finding in result.verdict.new if finding not in added]
        known[target] = [finding for _, finding in result.verdict.known]
        known[target] += [finding for finding in result.verdict.new if finding in added]
        unchecked[target] = [entry for entry in result.unchecked if entry not in dropped]
    return Tally(
        merge.of_findings(new),
        merge.of_findings(known),
        unchecked=reporting.reportable(gate, judged, unchecked),
    )


def _change(judged: Judgement, revision: Revision) -> Change:
    old, new, edits = judged.baseline, revision.baseline, revision.edits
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
        removed=reporting.of_entries(
            judged, {target: edit.fixed for target, edit in edits.items()}
        ),
        written=new != old,
        repaired=old.conflicted,
        moved=refreshed(lambda signature: (signature.path, signature.symbol)),
        reworded=refreshed(lambda signature: (signature.code, signature.message)),
        converted=new.format != old.format,
    )


def _dropped_targets(old: Baseline, new: Baseline) -> Iterator[str]:
    dropped = old.releases.keys() - new.releases.keys()
    if dropped:
        names = targets.describe(dropped, among=[*old.releases, *new.releases])
        yield f"Python {names} is no longer a target, and left the baseline."
