"""Judging a branch against its merge base: `--base`, `--baseline-at` and `diff`."""

from __future__ import annotations

import functools
from typing import Callable, Iterable, Iterator, NamedTuple, Sequence

from pytest_mypy_gate.baseline import Baseline
from pytest_mypy_gate.branches import base, second_check
from pytest_mypy_gate.branches.base import Checked, Known
from pytest_mypy_gate.branches.branch import Branch
from pytest_mypy_gate.findings.outline import Sources
from pytest_mypy_gate.gate import Gate, read_baseline, reporting
from pytest_mypy_gate.gate.typed_paths import Selection
from pytest_mypy_gate.gate.verdict import verdicts_of
from pytest_mypy_gate.matching import Verdict
from pytest_mypy_gate.matching.merge import Error
from pytest_mypy_gate.reports import Report
from pytest_mypy_gate.runs import Run, Why
from pytest_mypy_gate.settings import Settings, compare
from pytest_mypy_gate.settings.checks import Plan
from pytest_mypy_gate.util import GateError, abridged, count
from pytest_mypy_gate.util.paths import relative
from pytest_mypy_gate.util.targets import Target

UNCHECKED_FILE = "unchecked-file"
_DEFINITIONS = ("def ", "async def ", "class ", "@")


class Comparison(NamedTuple):
    report: Report  # its fixed errors are those that are left to prune
    against_base: Report  # the same, with all the errors that the branch fixed
    base_commit: str


def check(gate: Gate) -> Report:
    return with_merge_base(gate).report


def with_merge_base(gate: Gate) -> Comparison:
    branch, todays = _branch(gate), _todays_baseline(gate)
    known, platforms = _recorded(branch, gate, todays)
    # The branch that adopts the gate has no earlier settings to live up to.
    is_first = known is not None and not branch.is_gated(branch.old_root)
    earlier = gate.settings if is_first else _base_settings(branch, gate.settings)
    plans = [gate.plan(platforms), _plan(gate._replace(settings=earlier), platforms)]
    is_for_layout = known is not None and not gate.options.allow_revealed
    before = functools.lru_cache(None)(lambda: base.checked(branch, gate, plans, is_for_layout))
    if known is None:
        known = before().known
        gate, earlier = _against_a_commit(gate, earlier, branch, plans[0])
    gate.selection.require_known(gate.settings.root, known.baseline)

    first = gate.runs(gate.plan(platforms))
    differ = compare.differ(gate.settings, earlier)
    again = None if is_first else _second_gate(gate, earlier, differ, branch, first, before)
    second = _second_runs(again, platforms) if again else []
    runs = second_check.joined_runs(first, second)

    def judge(baseline: Baseline) -> dict[Target, Verdict]:
        others = verdicts_of(again, baseline, second) if again else {}
        return second_check.joined_verdicts(verdicts_of(gate, baseline, first), others, runs)

    report = reporting.report(gate, known.baseline, runs, judge(known.baseline))
    now = (
        report
        if todays == known.baseline
        else reporting.errors_only(gate, todays, runs, judge(todays))
    )
    new = _marked(report.new, now.new, branch, gate.sources(runs))
    if not is_first and report.status != "incomplete":
        new += _unchecked_files(gate, branch, [*first, *second] if differ else first, before)
    keys = tuple(compare.differences(gate.settings, earlier)) if differ else ()
    warnings = (*known.warnings, *_of_settings(branch, keys, differ), *report.warnings)
    report = report._replace(
        new=new, changed_settings=keys, warnings=warnings, exact=report.exact and known.exact
    )
    if gate.options.allow_revealed:
        then = before().known.baseline  # the base's own file may list errors that it had fixed
        report = _allowed(report, len(reporting.errors_only(gate, then, runs, judge(then)).fixed))
    if gate.options.base is not None:
        report = report._replace(baseline="", has_baseline=True, fail_on_fixed=False)
        return Comparison(report, report, branch.commit)
    return Comparison(_with_todays_file(report, known, now, gate), report, branch.commit)


def _branch(gate: Gate) -> Branch:
    options, root = gate.options, gate.settings.root
    if options.base is not None and options.baseline_at is not None:
        raise GateError("--base and --baseline-at each say what to compare with. Choose one.")
    if options.base is not None:
        return Branch(root, options.base, "--base")
    flag = "diff" if options.command == "diff" else "--baseline-at"
    return Branch(root, options.baseline_at or "", flag)


def _todays_baseline(gate: Gate) -> Baseline:
    try:
        return read_baseline(gate.settings)
    except GateError:
        if gate.options.base is None:
            raise
        return Baseline()  # --base can do without


def _recorded(branch: Branch, gate: Gate, todays: Baseline) -> tuple[Known | None, tuple[str, ...]]:
    """Return the known errors, unless mypy has to find them, and the platforms to check."""
    try:
        known = base.recorded(branch, gate.settings, todays)
    except GateError:
        if gate.options.base is None:
            raise
        known = None
    platforms = known.baseline.named_platforms if known else ()
    if gate.options.base is not None or (known is None and gate.options.command == "diff"):
        return None, tuple(dict.fromkeys([*platforms, *todays.named_platforms]))
    known = known or Known(
        todays, "", (f"The {branch.base_name} has no baseline, so today's is used.",)
    )
    return known, known.baseline.named_platforms


def _base_settings(branch: Branch, today: Settings) -> Settings:
    try:
        return base.settings(today, today.root, branch.read_as_before)
    except GateError as error:
        raise GateError(
            f"The settings of the {branch.base_name} cannot be read: {str(error).rstrip('.')}."
            " To land their repair, check this branch against its own baseline: `mypy-gate check`."
        ) from None


def _plan(gate: Gate, platforms: tuple[str, ...]) -> Plan:
    try:
        return gate.plan(platforms)
    except GateError:  # none of its checks runs for the targets that were asked for
        return {}


def _against_a_commit(
    gate: Gate, earlier: Settings, branch: Branch, plan: Plan
) -> tuple[Gate, Settings]:
    """Have today's code checked as the base's is: with its own sources for an installed member."""
    roots = base.installed_members(gate.settings, plan, branch.checkout)
    today, earlier = (
        settings.with_each_check(lambda check: check._replace(import_roots=roots))
        for settings in (gate.settings, earlier)
    )
    return gate._replace(settings=today, options=gate.options._replace(base=branch.commit)), earlier


def _second_gate(
    gate: Gate,
    earlier: Settings,
    differ: bool,
    branch: Branch,
    first: Sequence[Run],
    before: Callable[[], Checked],
) -> Gate | None:
    """Return the second check's gate. Even equal settings may be laxer at a file's new place."""
    moved = second_check.moved_modules(branch)
    if not differ:
        read = {path for run in first for path in (*run.files, *run.silenced)}
        moved = {new: old for new, old in moved.items() if relative(new, branch.root) in read}
    if not (differ or moved) or all(run.failure for run in first):
        return None
    if moved:
        earlier = second_check.with_moves(earlier, branch, moved, before(), first)
    present = (check for check in earlier.checks if check.folder.is_dir())
    earlier = earlier._replace(checks=tuple(c._replace(may_lack=True) for c in present))
    context = gate.context._replace(cache=gate.context.cache / "base" / "settings")
    return gate._replace(settings=earlier, context=context)


def _second_runs(gate: Gate, platforms: tuple[str, ...]) -> list[Run]:
    runs = gate._replace(selection=Selection()).runs(_plan(gate, platforms))
    return [run for run in runs if not (run.failure and run.failure.why is Why.EMPTY)]


def _of_settings(branch: Branch, keys: Sequence[str], differ: bool) -> Iterator[str]:
    if differ:
        where = f" in {abridged(keys, 20)}" if keys else ""
        yield (
            f"The settings differ from those of the {branch.base_name}{where}."
            " Today's code was checked with both, and an error that is new with either is new."
        )


def _unchecked_files(
    gate: Gate, branch: Branch, runs: Sequence[Run], before: Callable[[], Checked]
) -> tuple[Error, ...]:
    """Return an error for each edited file that the base checked, and that no check sees today."""
    unseen = second_check.out_of_sight(branch, runs)
    paths = list(filter(gate.selection.has, unseen))
    checked_then = {path for run in before().runs for path in run.files} if paths else ()
    blank = Error(
        "",
        line=1,
        column=1,
        code=UNCHECKED_FILE,
        message="This file was edited, and mypy no longer checks it",
        targets=tuple(dict.fromkeys(run.target for run in runs)),
        notes="If that is meant, land it in a change that leaves the file's text alone.",
        revealed=False,
        accepted=False,
    )
    return tuple(blank._replace(path=path) for path in paths if unseen[path] in checked_then)


def _marked(
    new: Iterable[Error], unrecorded: Iterable[Error], branch: Branch, sources: Sources
) -> tuple[Error, ...]:
    """Say of each new error whether it is revealed, and whether today's baseline accepts it."""
    not_accepted = {key for error in unrecorded for key in _keys(error)}

    def is_revealed(error: Error) -> bool:
        # A faulty expression counts with all its lines, and a definition with its header's.
        last = max(error.end_line, error.line)
        if error.source.startswith(_DEFINITIONS):
            last = sources.outline(error.path).last_line_of_statement(error.line)
        text = sources.read(error.path) or ""
        return branch.left_alone(branch.root / error.path, text, error.line, last)

    return tuple(
        error._replace(revealed=is_revealed(error), accepted=not_accepted.isdisjoint(_keys(error)))
        for error in new
    )


def _keys(error: Error) -> list[tuple[object, ...]]:
    """Return two keys for an error, since its words and place are those of its newest target."""
    by_expression = (error.path, error.statement, error.expression, error.code)
    return [by_expression, (error.path, error.line, error.column, error.message)]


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


def _with_todays_file(report: Report, known: Known, now: Report, gate: Gate) -> Report:
    """Say what today's baseline needs. The branch may have pruned already, or too much."""
    warnings, advice = list(report.warnings), list(report.advice)
    if lost := set(now.new) & set(report.known):
        warnings.append(
            f"Today's {report.baseline} lacks {count(len(lost), 'known error')},"
            " so `mypy-gate check` will fail after the merge. Restore the entries."
        )
    if known.name and report.new and not gate.options.allow_revealed:
        advice.append(f"Judged against {known.name}, so `mypy-gate update` excuses nothing.")
    return report._replace(
        fixed=now.fixed,
        warnings=tuple(warnings),
        advice=tuple(advice),
        has_baseline=report.has_baseline or bool(known.name),
    )
