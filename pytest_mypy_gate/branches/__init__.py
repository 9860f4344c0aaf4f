"""Judging a branch against its merge base: `--base`, `--baseline-at` and `diff`."""

from __future__ import annotations

import functools
from typing import Callable, Iterable, Iterator, NamedTuple

from pytest_mypy_gate.baseline import Baseline
from pytest_mypy_gate.branches import base, second_check
from pytest_mypy_gate.branches.base import Base
from pytest_mypy_gate.branches.branch import Branch
from pytest_mypy_gate.findings.outline import Sources
from pytest_mypy_gate.gate import Gate, reporting
from pytest_mypy_gate.gate.typed_paths import Selection
from pytest_mypy_gate.gate.verdict import verdicts_of
from pytest_mypy_gate.matching import Verdicts
from pytest_mypy_gate.matching.merge import Error
from pytest_mypy_gate.reports import Report
from pytest_mypy_gate.runs import Runs
from pytest_mypy_gate.settings import Plan, compare
from pytest_mypy_gate.util import GateError, abridged, count, targets
from pytest_mypy_gate.util.paths import relative

UNCHECKED_FILE = "unchecked-file"
_DEFINITIONS = ("def ", "async def ", "class ", "@")


class Comparison(NamedTuple):
    report: Report  # its fixed errors are those that are left to prune
    against_base: Report  # the same, with all the errors that the branch fixed
    base_commit: str


def with_merge_base(gate: Gate) -> Comparison:
    options, branch = gate.options, Branch(gate.settings.root, gate.options)
    known, todays, platforms = base.baselines(branch, gate)
    # The branch that adopts the gate has no earlier settings to live up to.
    is_first = known is not None and not branch.is_gated(branch.old_root)
    earlier = gate.settings if is_first else base.settings_for_today(branch, gate.settings)
    plans = [gate.plan(platforms), _plan(gate._replace(settings=earlier), platforms)]
    before = functools.lru_cache(None)(functools.partial(base.checked, branch, gate, plans))
    if known is None:  # today's code is checked as the base's is, with its own installed members
        known = before()
        today = gate.settings.with_each_check(known.with_roots)
        gate = gate._replace(settings=today, options=options._replace(base=branch.commit))
        earlier = earlier.with_each_check(known.with_roots)
    gate.selection.require_known(gate.settings.root, known.baseline)

    first, second = gate.runs(gate.plan(platforms)), []
    differ = compare.differ(gate.settings, earlier)
    again = None if is_first else second_check.gate_for(gate, earlier, branch, first, before)
    if again:
        second = again._replace(selection=Selection()).runs(_plan(again, platforms))
        second = [run for run in second if not run.is_empty]
    runs = second_check.joined_runs(first, second)

    def judge(baseline: Baseline) -> Verdicts:
        others = verdicts_of(again, baseline, second) if again else {}
        return second_check.joined_verdicts(verdicts_of(gate, baseline, first), others, runs)

    report = now = reporting.report(gate, known.baseline, runs, judge(known.baseline))
    if todays != known.baseline:
        now = reporting.errors_only(gate, todays, runs, judge(todays))
    new = tuple(_marked(report.new, now.new, branch, gate.sources(runs)))
    if not is_first and report.status != "incomplete":
        new += tuple(_unchecked_files(gate, branch, first + second if differ else first, before))
    keys, warnings = [], [*known.warnings]
    if differ:
        keys = compare.differences(gate.settings, earlier)
        where = f" in {abridged(keys, 20)}" if keys else ""
        warnings.append(
            f"The settings differ from those of the {branch.base_name}{where}."
            " Today's code was checked with both, and an error that is new with either is new."
        )
    report = report._replace(new=new, changed_settings=(*keys,), exact=report.exact and known.exact)
    report = report._replace(warnings=(*warnings, *report.warnings))
    if options.allow_revealed:
        then = before().baseline  # the base's own file may list errors that it had fixed
        report = _allowed(report, len(reporting.errors_only(gate, then, runs, judge(then)).fixed))
    if gate.options.base is not None:
        report = report._replace(baseline="", has_baseline=True, fail_on_fixed=False)
        return Comparison(report, report, branch.commit)
    return Comparison(_with_todays_file(report, known, now, gate), report, branch.commit)


def _plan(gate: Gate, platforms: tuple[str, ...]) -> Plan:
    try:
        return gate.plan(platforms)
    except GateError:  # none of its checks runs for the targets that were asked for
        return {}


def _unchecked_files(
    gate: Gate, branch: Branch, runs: Runs, before: Callable[[], Base]
) -> Iterator[Error]:
    """Yield an error for each edited file that the base checked, and that no check sees today."""
    seen = {path for run in runs for path in run.seen()}
    on = targets.ordered(run.target for run in runs)
    for new, old, is_edited in branch.modules():
        if not (new and old and is_edited and branch.old_root in old.parents):
            continue
        path, old_path = relative(new, branch.root), relative(old, branch.old_root)
        is_unseen = path not in seen and gate.selection.has(path)
        if is_unseen and any(old_path in run.files for run in before().runs):
            message = "This file was edited, and mypy no longer checks it"
            notes = "If that is meant, land it in a change that leaves the file's text alone."
            error = Error(path, 1, 1, UNCHECKED_FILE, message, on, notes=notes)
            yield error._replace(revealed=False, accepted=False)


def _marked(
    new: Iterable[Error], unrecorded: Iterable[Error], branch: Branch, sources: Sources
) -> Iterator[Error]:
    """Say of each new error whether it is revealed, and whether today's baseline accepts it."""

    def keys(e: Error) -> list[tuple[object, ...]]:
        """There are two, since an error's words and place are those of its newest target."""
        return [(e.path, e.statement, e.expression, e.code), (e.path, e.line, e.column, e.message)]

    not_accepted = {key for error in unrecorded for key in keys(error)}
    for error in new:
        # A faulty expression counts with all its lines, and a definition with its header's.
        last, text = max(error.end_line, error.line), sources.read(error.path) or ""
        if error.source.startswith(_DEFINITIONS):
            last = sources.outline(error.path).last_line_of_statement(error.line)
        revealed = branch.left_alone(branch.root / error.path, text, error.line, last)
        yield error._replace(revealed=revealed, accepted=not_accepted.isdisjoint(keys(error)))


def _allowed(report: Report, fixed: int) -> Report:
    """Apply `--allow-revealed`. `fixed` counts the errors that the branch itself fixed."""
    obstacles = {
        "on a line that the branch wrote": sum(not error.revealed for error in report.new),
        "not in today's baseline": sum(not error.accepted for error in report.new),
    }
    reasons = [f"{count(n, 'new error')} {where}" for where, n in obstacles.items() if n]
    if len(report.new) > fixed and report.status != "incomplete":
        reasons.append(f"the total rises by {len(report.new) - fixed}")
    if reasons:
        advice = f"--allow-revealed does not apply: {'; '.join(reasons)}."
        if any(error.revealed and not error.accepted for error in report.new):
            advice += " `mypy-gate update` records revealed errors."
        return report._replace(advice=(*report.advice, advice))
    return report._replace(allows_new=bool(report.new) and report.status != "incomplete")


def _with_todays_file(report: Report, known: Base, now: Report, gate: Gate) -> Report:
    """Say what today's baseline needs. The branch may have pruned already, or too much."""
    warnings, advice = list(report.warnings), list(report.advice)
    if lost := set(now.new) & set(report.known):
        warnings.append(
            f"Today's {report.baseline} lacks {count(len(lost), 'known error')},"
            " so `mypy-gate check` will fail after the merge. Restore the entries."
        )
    if known.name and report.new and not gate.options.allow_revealed:
        advice.append(f"Judged against {known.name}, so `mypy-gate update` excuses nothing.")
    report = report._replace(fixed=now.fixed, warnings=tuple(warnings), advice=tuple(advice))
    return report._replace(has_baseline=report.has_baseline or bool(known.name))
