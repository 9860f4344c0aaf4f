"""Judging a branch against its merge base: `--base`, `--baseline-at` and `diff`."""

from __future__ import annotations

from typing import Iterator, NamedTuple

from pytest_mypy_gate.baseline import Baseline
from pytest_mypy_gate.branches import base, base_baseline, base_settings, revealed, second_check
from pytest_mypy_gate.branches.base_baseline import Known
from pytest_mypy_gate.branches.branch import Branch
from pytest_mypy_gate.matching.merge import Tally
from pytest_mypy_gate.reports import Report
from pytest_mypy_gate.settings import Settings, compare, mypy_config
from pytest_mypy_gate.util import GateError, abridged, count
from pytest_mypy_gate.workflow import recorded, reporting
from pytest_mypy_gate.workflow.gate import Gate, NeedsExactRun
from pytest_mypy_gate.workflow.judgement import Judgement, confirm, judgement
from pytest_mypy_gate.workflow.selection import Selection


class Comparison(NamedTuple):
    report: Report  # its fixed errors are those that are left to prune
    against_base: Report  # the same, with all the errors that the branch fixed
    base_commit: str


class _BaseSettings(NamedTuple):
    settings: Settings | None  # None if they are as today's, or cannot be read
    changed_keys: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def with_merge_base(gate: Gate) -> Comparison:
    branch, request = _branch(gate), gate.request
    today = _todays_baseline(gate)
    earlier = _base_settings(branch, gate.settings)
    known = None if request.base is not None else _recorded_at(branch, gate, today)
    platforms = known.baseline.named_platforms if known else _platforms(branch, gate, today)
    if known is None:
        gate = _with_members_from_source(gate, branch, platforms)
        plans = [gate.plan(platforms)]
        plans += (
            [second_check.plan_of(earlier.settings, gate, platforms)] if earlier.settings else []
        )
        known = base.known_at(branch, gate, plans)
        gate = gate._replace(request=request._replace(base=branch.commit))

    selection = Selection.of(request, gate.settings.root, known.baseline)
    found = gate.survey(gate.plan(platforms), selection)
    second = earlier.settings and second_check.run(
        earlier.settings, gate, platforms, found, selection, branch
    )

    def judge(baseline: Baseline) -> Judgement:
        first = judgement(gate.settings, baseline, found, selection)
        return second.added_to(first, baseline) if second else first

    judged = judge(known.baseline)
    confirm(judged)
    tally = reporting.tally(gate, judged)
    tally_today = tally if today == known.baseline else reporting.tally(gate, judge(today))
    tally = tally._replace(new=revealed.marked(tally.new, tally_today.new, branch, gate, found))
    if not known.exact and any(error.revealed for error in tally.new):
        raise NeedsExactRun("The quick run of the base lacks an error on an unchanged line.")

    against_base = reporting.assemble(gate, judged, tally, today)
    against_base = against_base._replace(
        exact=against_base.exact and known.exact,
        changed_settings=earlier.changed_keys,
        warnings=(*known.warnings, *earlier.warnings, *against_base.warnings),
    )
    against_base = revealed.allowed(against_base) if request.allow_revealed else against_base
    if gate.request.base is not None:
        report = against_base._replace(baseline="", has_baseline=True, fail_on_fixed=False)
        return Comparison(report, report, branch.commit)
    report = _with_todays_file(against_base, known, tally_today)
    if known.name and report.new and not request.allow_revealed:
        advice = f"Judged against {known.name}, so `mypy-gate update` excuses nothing."
        report = report._replace(advice=(*report.advice, advice))
    return Comparison(report, against_base, branch.commit)


def _branch(gate: Gate) -> Branch:
    request, root = gate.request, gate.settings.root
    if request.base is not None and request.baseline_at is not None:
        raise GateError("--base and --baseline-at each say what to compare with. Choose one.")
    if request.base is not None:
        return Branch(root, request.base, "--base")
    flag = "diff" if request.command == "diff" else "--baseline-at"
    return Branch(root, request.baseline_at or "", flag)


def _todays_baseline(gate: Gate) -> Baseline:
    try:
        return recorded.read_resolved(gate.settings)
    except GateError:
        if gate.request.base is None:
            raise
        return Baseline()  # --base can do without


def _recorded_at(branch: Branch, gate: Gate, today: Baseline) -> Known | None:
    """Return the base's baseline. If there is none, `diff` has to check the base itself."""
    known = base_baseline.known_at(branch, gate.settings, today)
    if known or gate.request.command == "diff":
        return known
    return Known(today, "", (f"The {branch.base_name} has no baseline, so today's is used.",))


def _platforms(branch: Branch, gate: Gate, today: Baseline) -> tuple[str, ...]:
    """Return the platforms of both baselines, so that a branch cannot drop one from its own."""
    try:
        known = base_baseline.known_at(branch, gate.settings, today)
    except GateError:  # --base can do without
        known = None
    at_base = known.baseline.named_platforms if known else ()
    return tuple(dict.fromkeys([*at_base, *today.named_platforms]))


def _base_settings(branch: Branch, today: Settings) -> _BaseSettings:
    try:
        settings = base_settings.load(today, today.root, branch.read_for_todays_code)
    except GateError as error:  # no branch is to blame for that, and one has to mend it
        warning = f"The settings of the {branch.base_name} cannot be read: {error}"
        return _BaseSettings(None, (), (warning,))
    keys = tuple(compare.differences(today, settings))
    warnings = list(_changed_gitignore(branch, today))
    if keys:
        warnings.append(
            f"The settings differ from those of the {branch.base_name} in {abridged(keys, 20)}."
            " Today's code was checked with both, and an error that is new with either is new."
        )
    return _BaseSettings(settings if keys else None, keys, tuple(warnings))


def _changed_gitignore(branch: Branch, today: Settings) -> Iterator[str]:
    files = branch.changed_files(".gitignore")
    if files and any(mypy_config.is_on("exclude_gitignore", check) for check in today.checks):
        yield f"With exclude_gitignore, the change to {abridged(files)} may hide files from mypy."


def _with_members_from_source(gate: Gate, branch: Branch, platforms: tuple[str, ...]) -> Gate:
    roots = base.installed_members(gate.settings, gate.plan(platforms), branch.checkout)
    settings = gate.settings.with_each_check(lambda check: check._replace(import_roots=roots))
    return gate._replace(settings=settings)


def _with_todays_file(report: Report, known: Known, tally_today: Tally) -> Report:
    """Say what today's baseline needs. The branch may have pruned already, or too much."""
    warnings = list(report.warnings)
    lost = set(tally_today.new) & set(report.known)
    if lost:
        warnings.append(
            f"Today's {report.baseline} lacks {count(len(lost), 'known error')},"
            " so `mypy-gate check` will fail after the merge. Restore the entries."
        )
    fixed = tally_today.fixed if report.status != "incomplete" else ()
    report = report._replace(fixed=fixed, warnings=tuple(warnings))
    return report._replace(has_baseline=True) if known.name else report
