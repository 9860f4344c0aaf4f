"""`update`, `prune` and `import`: the commands that write the baseline."""

from __future__ import annotations

from dataclasses import replace
from typing import Callable, Iterator

from pytest_mypy_gate import targets
from pytest_mypy_gate.baseline import legacy, store
from pytest_mypy_gate.baseline.model import Baseline
from pytest_mypy_gate.checking.processes import Supervisor
from pytest_mypy_gate.errors import GateError
from pytest_mypy_gate.files import read_text
from pytest_mypy_gate.findings.model import Finding, Signature
from pytest_mypy_gate.reports.model import Change, Report, count
from pytest_mypy_gate.targets import Target
from pytest_mypy_gate.verdict import merge
from pytest_mypy_gate.verdict.across import Tally
from pytest_mypy_gate.workflow import recorded, reporting, revisions
from pytest_mypy_gate.workflow.context import Context
from pytest_mypy_gate.workflow.judgement import Judgement, judgement
from pytest_mypy_gate.workflow.revisions import Revision


def update(context: Context) -> Report:
    has_every_target = context.request.python is None and context.request.platform is None
    report = _record(context, lambda judged: revisions.updated(judged, has_every_target))
    if report.change is None or not report.new:
        return report
    # Only `update PATH:LINE` leaves errors, and it does not judge the other lines.
    left = f"Not accepted: {count(len(report.new), 'new error')} on other lines."
    return replace(report, new=(), advice=(left,))


def prune(context: Context) -> Report:
    return _record(context, revisions.pruned)


def adopt(context: Context) -> Report:
    """This is `import`."""
    file = context.request.legacy_file
    assert file is not None
    counts = legacy.parse(read_text(file), str(file))

    def revision(judged: Judgement) -> Revision:
        return revisions.adopted(judged, legacy.covered(counts, judged.survey.findings))

    report = _record(context, revision)
    if report.change is None:
        return report
    advice = f"Commit {report.baseline}. The gate has no further use for {file}."
    if report.new:
        advice = (
            f"{file} does not cover the {count(len(report.new), 'new error')} above, so"
            " `mypy-gate check` will fail. Fix them, or accept them with `mypy-gate update`."
        )
    return replace(report, advice=(advice,))


def _record(context: Context, revise: Callable[[Judgement], Revision]) -> Report:
    settings, request = context.settings, context.request
    if request.base is not None or request.baseline_at is not None:
        flag = "--baseline-at" if request.base is None else "--base"
        raise GateError(f"{flag} compares with a commit, so it has nothing to {request.command}.")
    old = recorded.read(settings)  # a bad one is refused before the wait for mypy
    scope = context.scope(old)
    found = context.survey(context.plan(old.named_platforms), scope)
    if found.blockers:
        return reporting.report(context, judgement(settings, old, found, scope))
    with Supervisor().locked(context.cache / "baseline.lock"):
        old = recorded.read(settings)  # another target's update may have written in the meantime
        judged = judgement(settings, old, found, scope)
        revision = revise(judged)
        if revision.baseline != old:
            store.write(settings.root / settings.baseline, revision.baseline)
    tally, change = _left(context, judged, revision), _change(judged, revision)
    report = reporting.assemble(context, judged, tally, revision.baseline, change)
    return replace(report, warnings=(*report.warnings, *_dropped_targets(old, revision.baseline)))


def _left(context: Context, judged: Judgement, revision: Revision) -> Tally:
    """Return how the errors stand against the new baseline."""
    new, known, unchecked = {}, {}, {}
    for target, outcome in judged.outcomes.items():
        edit = revision.edits.get(target)
        added, dropped = (set(edit.new), set(edit.fixed)) if edit else (set(), set())
        new[target] = [finding for finding in outcome.verdict.new if finding not in added]
        known[target] = [finding for _, finding in outcome.verdict.known]
        known[target] += [finding for finding in outcome.verdict.new if finding in added]
        unchecked[target] = [entry for entry in outcome.unchecked if entry not in dropped]
    return Tally(
        merge.of_findings(new),
        merge.of_findings(known),
        unchecked=reporting.reportable(context, judged, unchecked),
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
