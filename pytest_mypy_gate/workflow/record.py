"""`update`, `prune` and `import`: the commands that write the baseline."""

from __future__ import annotations

from dataclasses import replace
from typing import Callable

from pytest_mypy_gate import targets
from pytest_mypy_gate.baseline import legacy, store
from pytest_mypy_gate.checking.processes import Supervisor
from pytest_mypy_gate.errors import GateError
from pytest_mypy_gate.files import read_text
from pytest_mypy_gate.reports.model import Change, Report
from pytest_mypy_gate.targets import Target
from pytest_mypy_gate.verdict import merge
from pytest_mypy_gate.verdict.across import Tally
from pytest_mypy_gate.verdict.judge import Verdict
from pytest_mypy_gate.verdict.revise import revise
from pytest_mypy_gate.workflow import recorded, reporting
from pytest_mypy_gate.workflow.context import Context
from pytest_mypy_gate.workflow.judgement import Judgement, judgement


def update(context: Context) -> Report:
    return _record(context, lambda judged: dict(judged.verdicts))


def prune(context: Context) -> Report:
    def edits(judged: Judgement) -> dict[Target, Verdict]:
        # Pruning never adds, so it does not start to record a target either.
        old = judged.baseline.releases
        return {t: replace(verdict, new=()) for t, verdict in judged.verdicts.items() if t in old}

    return _record(context, edits)


def adopt(context: Context) -> Report:
    file = context.request.legacy_file
    assert file is not None
    counts = legacy.parse(read_text(file), str(file))

    def edits(judged: Judgement) -> dict[Target, Verdict]:
        covered = legacy.covered(counts, judged.survey.findings)
        return {
            target: Verdict(verdict.known, tuple(f for f in verdict.new if f in covered), ())
            for target, verdict in judged.verdicts.items()
        }

    return _record(context, edits)


def _record(context: Context, choose: Callable[[Judgement], dict[Target, Verdict]]) -> Report:
    settings, request = context.settings, context.request
    if request.base is not None:
        raise GateError(f"--base compares with a commit, so it has nothing to {request.command}.")
    old = recorded.read(settings)  # a bad one is refused before the wait for mypy
    scope = context.scope(old)
    found = context.survey(context.plan(old.named_platforms), scope)
    if found.blockers:
        return reporting.report(context, judgement(settings, old, found, scope))
    with Supervisor().locked(context.cache / "baseline.lock"):
        old = recorded.read(settings)  # another target's update may have written in the meantime
        judged = judgement(settings, old, found, scope)
        edits = choose(judged)
        # Entries outside the paths keep the old release's words, so the header keeps its name.
        releases = {t: found.releases[t] for t in edits if not scope.paths or t not in old.releases}
        is_narrowed = request.paths or request.python or request.platform
        is_full_update = request.command == "update" and not is_narrowed
        dropped = old.releases.keys() - edits.keys() if is_full_update else set()
        new = revise(old, edits, releases, dropped)
        if new != old:
            store.write(settings.root / settings.baseline, new)
    added = {target: edit.new for target, edit in edits.items()}
    removed = {target: edit.fixed for target, edit in edits.items() if target in old.releases}
    left, known = {}, {}
    for target, verdict in judged.verdicts.items():
        accepted = set(added.get(target, ()))
        left[target] = [finding for finding in verdict.new if finding not in accepted]
        known[target] = [*(finding for _, finding in verdict.known), *added.get(target, ())]
    tally = Tally(merge.of_findings(left), merge.of_findings(known))
    report = reporting.assemble(context, found, new, tally)
    gone = f"Python {targets.describe(dropped, among=old.releases)}"
    notes = [f"{gone} is no longer a target, and left the baseline."] if dropped else []
    change = Change(merge.of_findings(added), merge.of_entries(removed), new != old, old.conflicted)
    return replace(report, warnings=(*report.warnings, *notes), change=change)
