"""Making the report: the errors, what else may explain them, and what to do about it."""

from __future__ import annotations

import re
import shlex
from collections import Counter, defaultdict
from contextlib import suppress
from typing import Iterable, Iterator, Mapping, Sequence

from pytest_mypy_gate.baseline import Baseline, Entry
from pytest_mypy_gate.environments import interpreters, releases
from pytest_mypy_gate.findings import ignores
from pytest_mypy_gate.findings.outline import Sources
from pytest_mypy_gate.gate import Gate, causes, packages
from pytest_mypy_gate.gate.verdict import UNRESOLVED_IMPORT
from pytest_mypy_gate.matching import Verdict, merge
from pytest_mypy_gate.matching.merge import Error, Tally, TargetResult
from pytest_mypy_gate.reports import Change, Report
from pytest_mypy_gate.runs import Run
from pytest_mypy_gate.settings import Settings, compare, declared
from pytest_mypy_gate.util import GateError, abridged, count, git, targets, versions
from pytest_mypy_gate.util.paths import Places, is_under
from pytest_mypy_gate.util.targets import Target

_UNDEFINED_NAMES = ("name-defined", "used-before-def")


def report(
    gate: Gate,
    baseline: Baseline,
    runs: Sequence[Run],
    verdicts: Mapping[Target, Verdict],
    written: tuple[Baseline, Change] | None = None,
) -> Report:
    """Return the errors, and what may explain them. A command may have `written` a new baseline."""
    errors = about_the_project(errors_only(gate, baseline, runs, verdicts), gate.settings)
    latest, change = written or (baseline, None)
    warnings = [*gate.settings.warnings, *of_runs(runs, latest)]
    warnings += of_typed_paths(runs, gate.selection.files)
    errors = errors._replace(change=change)
    if gate.options.command != "update":
        errors = causes.with_causes(errors, runs, gate.reader())
    if gate.options.base is None:  # a base commit has today's packages, and no file to advise on
        packages = Packages(baseline, runs, verdicts, errors)
        warnings += packages.warnings()
        changed = compare.changed(latest.settings, gate.settings)
        steps = [*of_ignores(latest, errors), *packages.steps()]
        steps += of_imports(gate.settings, errors)
        steps += of_settings(changed, gate.settings, errors)
        errors = errors._replace(
            advice=tuple(steps),
            doubts_environment=packages.are_in_doubt(),
            changed_settings=changed,
        )
    return errors._replace(warnings=tuple(dict.fromkeys(warnings)))


def errors_only(
    gate: Gate,
    baseline: Baseline,
    runs: Sequence[Run],
    verdicts: Mapping[Target, Verdict],
) -> Report:
    """Return the errors as they stand, each defect once, with no explanation or advice."""

    def reportable(entries: Mapping[Target, Iterable[Entry]]) -> tuple[Error, ...]:
        errors = of_entries(baseline, verdicts, entries)
        return tuple(error for error in errors if error.code not in gate.settings.ignore_codes)

    tally = Tally(
        new=merge.of_findings({target: verdict.new for target, verdict in verdicts.items()}),
        known=merge.of_findings({t: [f for _, f in v.known] for t, v in verdicts.items()}),
        fixed=reportable({target: verdict.fixed for target, verdict in verdicts.items()}),
        unchecked=reportable({target: verdict.unchecked for target, verdict in verdicts.items()}),
    )
    results = tuple(_result(run) for run in runs)
    failed = [run for run in runs if run.failure]
    return Report(
        **merge.settle(tally, results, is_complete=not failed)._asdict(),
        results=results,
        blockers=merge.of_findings({run.target: run.findings for run in failed}),
        exact=all(run.exact for run in runs),
        paths=gate.options.paths,
        not_found=tuple(sorted({m for run in runs for m in run.not_found if "." not in m})),
    )


def about_the_project(report: Report, settings: Settings) -> Report:
    return report._replace(
        baseline=settings.baseline,
        has_baseline=(settings.root / settings.baseline).exists(),
        fail_on_fixed=settings.fail_on_fixed,
        commit=git.head(settings.root),
        prefix=git.prefix(settings.root),
    )


def of_entries(
    baseline: Baseline,
    verdicts: Mapping[Target, Verdict],
    entries: Mapping[Target, Iterable[Entry]],
) -> tuple[Error, ...]:
    """Return entries as errors, the unchecked ones with their reasons.

    An entry that a target only inherits was never recorded for it, and is left out.
    """
    by_reason: dict[str, dict[Target, list[Entry]]] = {}
    reasons: dict[Entry, str] = {}  # an entry is one error, though its targets' reasons may differ
    for target in (target for target in entries if target in baseline.releases):
        for entry in entries[target]:
            reason = verdicts[target].unchecked.get(entry, "")
            reason = reason and reasons.setdefault(entry, reason)
            by_reason.setdefault(reason, {}).setdefault(target, []).append(entry)
    errors = ((why, e) for why, some in by_reason.items() for e in merge.of_entries(some))
    return tuple(sorted(error._replace(reason=why) for why, error in errors))


def _result(run: Run) -> TargetResult:
    if run.failure:
        return TargetResult(run.target, run.release, run.failure.cause, run.failure.remedy)
    return TargetResult(run.target, run.release, used_ignores=run.used_ignores)


def of_runs(runs: Sequence[Run], baseline: Baseline) -> Iterator[str]:
    upgraded = defaultdict(list)
    for run in runs:
        yield from run.warnings
        others = baseline.releases.get(run.target, frozenset()) - {run.release}
        if others and not run.failure:
            upgraded[" and ".join(sorted(others)), run.release].append(run.target)
    among = [run.target for run in runs]
    for (old, new), on in upgraded.items():
        is_older = new == releases.installed().release and all(
            releases.is_before(new, release) for release in old.split(" and ")
        )
        prune = "`mypy-gate prune` records the release, once no error is new."
        yield (
            f"The mypy release changed from {old} to {new} for Python"
            f" {targets.describe(on, among)}, and may find other errors."
            f" {'Sync your environment.' if is_older else prune}"
        )


def of_typed_paths(runs: Sequence[Run], paths: Iterable[str]) -> Iterator[str]:
    """Name the typed files and folders in which mypy reports nothing at all."""
    checked = Places([file for run in runs for file in run.files])
    silenced = {file: why for run in runs for file, why in run.silenced.items()}
    for path in (path for path in paths if not checked.reaches_into(path)):
        for why in sorted({why for file, why in silenced.items() if is_under(file, path)}):
            yield f"{path} is not checked, because {why}."


class Packages:
    """What the packages that differ from the baseline's may have to do with a report's errors."""

    def __init__(
        self,
        baseline: Baseline,
        runs: Sequence[Run],
        verdicts: Mapping[Target, Verdict],
        report: Report,
    ) -> None:
        self._baseline, self._verdicts, self._report = baseline, verdicts, report
        self._differences = [
            (run.target, difference)
            for run in runs
            if not run.failure
            for difference in packages.differences(baseline.packages_for(run.target), run)
        ]

    def warnings(self) -> Iterator[str]:
        """Name the packages that differ, if a file with an error to explain uses them."""
        report, change = self._report, self._report.change
        errors = (*report.new, *report.fixed, *report.unchecked)
        used = self._used_by((*errors, *change.added, *change.removed) if change else errors)
        if used and self._baseline.records_packages:
            blame = " `mypy-gate check --base REF` shows whether the branch is to blame."
            yield (
                "The files concerned use packages that differ from the baseline's:"
                f" {'; '.join(sorted({str(p) for _, p in used}))}.{blame if report.new else ''}"
            )

    def steps(self) -> Iterator[str]:
        """Name the packages for whose age errors may seem fixed, while CI still has them."""
        concerned = self._used_by(self._report.fixed)
        older = sorted({p.name for _, p in concerned if p.is_older and p.is_from_environment})
        if older:
            yield (
                f"Older here than in the baseline: {', '.join(older)}."
                " Sync your environment with the project's requirements."
            )

    def are_in_doubt(self) -> bool:
        """Tell whether errors seem to have gone because of what is installed, and not by a fix."""
        lost = (
            e.signature.path in v.lost_types for v in self._verdicts.values() for e in v.unchecked
        )
        both = self._used_by(self._report.new) & self._used_by(self._report.fixed)
        return any(lost) or any(package.recorded for _, package in both) or any(self.steps())

    def _used_by(self, errors: Sequence[Error]) -> set[tuple[Target, packages.Difference]]:
        """Return the differences that concern errors. No package has a say in a comment."""
        real = [error for error in errors if error.code != ignores.CODE]
        return {
            (target, difference)
            for target, difference in self._differences
            if any(error.path in difference.users and target in error.targets for error in real)
        }


def of_imports(settings: Settings, report: Report) -> Iterator[str]:
    """Say what is declared and not installed, for new import errors or a first baseline."""
    is_first = report.change is not None and report.change.is_first
    if report.not_found and (is_first or any(e.code in UNRESOLVED_IMPORT for e in report.new)):
        lists = not_installed(settings)
        lacking = f" Declared and not installed: {named(lists)}." if lists else ""
        if lists or is_first:
            yield f"mypy cannot find {abridged(report.not_found)}.{lacking}"


def not_installed(settings: Settings) -> list[declared.PackageList]:
    """Return the project's lists of requirements of which mypy does not see all."""
    from pytest_mypy_gate.environments import suitability  # slow to import

    root, members = settings.root, sorted({c.folder for c in settings.checks} - {settings.root})
    lists = declared.package_lists(root, members)
    if (chosen := settings.dependencies) is not None:
        return [x for x in lists if x.key and x.lines and x.name not in getattr(chosen, x.key)]
    present = declared.names([root, *members])
    with suppress(GateError):  # the interpreter does not work
        python = interpreters.interpreter(settings.top_level, versions.CURRENT, root)
        present.update(interpreters.installed(interpreters.import_path(python, root)[0]))
    return [x for x in lists if {b.name for b in suitability.selecting(x.lines, None)} - present]


def named(lists: Sequence[declared.PackageList]) -> str:
    kinds = {"extras": "extra ", "groups": "group "}
    return ", ".join(dict.fromkeys(kinds.get(found.key, "") + found.name for found in lists))


def of_settings(changed: Sequence[str], settings: Settings, report: Report) -> Iterator[str]:
    """Offer the command that accepts what new settings bring, and not a mistake beside it."""
    if not changed or not (report.new or report.fixed):
        return
    yield f"mypy's settings differ from the baseline's in {abridged(changed, 20)}."
    by_count = [code for code, _ in Counter(error.code for error in report.new).most_common()]
    brought = compare.codes_brought_by(changed, settings)
    codes = [code for code in by_count if brought is None or code in brought]
    if codes:
        command = shlex.join(word for code in codes for word in ("--code", code))
        check = " Leave out any code that is a real mistake." if brought is None else ""
        yield f"To accept the errors that they bring, run `mypy-gate update {command}`.{check}"


def of_crashes(edits: Iterable[Verdict], sources: Sources) -> Iterator[str]:
    """Point out the accepted errors about a name that Python would look up, and not find."""
    found = set()
    for finding in (finding for edit in edits for finding in edit.new):
        if finding.signature.code in _UNDEFINED_NAMES:
            name = re.search(r'"(\w+)', finding.text)
            if name and name[1] in sources.statement(finding).tokens:  # and not just in quotes
                found.add((finding.signature.path, finding.line))
    places = [f"{path}:{line}" for path, line in sorted(found)]
    if places:
        yield (
            f"Recorded {count(len(places), 'use')} of an undefined name, at {abridged(places)}."
            " Such a name-defined or used-before-def error is probably a crash, not debt."
        )


def of_ignores(baseline: Baseline, report: Report) -> Iterator[str]:
    if not baseline.releases or not any(error.code == ignores.CODE for error in report.new):
        return
    if not any(entry.signature.code == ignores.CODE for entry in baseline.entries):
        yield (
            f"The baseline has no {ignores.CODE} entries. If `track_ignores` was only just set,"
            " run `mypy-gate update` to record the comments that were there before."
        )
    elif baseline.settings is None and any(
        e.message == ignores.DECORATOR_MESSAGE for e in report.new
    ):
        yield (
            "The release that wrote the baseline did not count `@no_type_check`."
            f" `mypy-gate update --code {ignores.CODE}` records those that were there before."
        )


def of_targets(old: Baseline, new: Baseline) -> Iterator[str]:
    dropped = old.releases.keys() - new.releases.keys()
    if dropped:
        names = targets.describe(dropped, among=[*old.releases, *new.releases])
        yield f"Python {names} is no longer a target, and left the baseline."
