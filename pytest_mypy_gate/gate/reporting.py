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
from pytest_mypy_gate.gate.verdict import UNRESOLVED_IMPORT, verdicts_of
from pytest_mypy_gate.matching import Verdicts, merge
from pytest_mypy_gate.matching.merge import Error
from pytest_mypy_gate.reports import Change, Report, TargetResult
from pytest_mypy_gate.runs import Run, Runs
from pytest_mypy_gate.settings import Settings, compare, declared
from pytest_mypy_gate.util import GateError, Target, abridged, count, git, targets, versions
from pytest_mypy_gate.util.paths import Places, with_parents

_UNDEFINED = ("name-defined", "used-before-def")


def report(
    gate: Gate, baseline: Baseline, runs: Runs, verdicts: Verdicts, change: Change | None = None
) -> Report:
    """Return the errors, and what may explain them. A command may have made a `change`."""
    errors = about_the_project(errors_only(gate, baseline, runs, verdicts), gate.settings)
    latest, errors = change.baseline if change else baseline, errors._replace(change=change)
    warnings = [*gate.settings.warnings, *of_runs(runs, latest, gate.selection.files)]
    if gate.options.command != "update":
        errors = causes.with_causes(errors, runs, gate.reader())
    if gate.options.base is None:  # a base commit has today's packages, and no file to advise on
        errors = packages.explained(errors, baseline, runs, verdicts)
        errors = errors._replace(changed_settings=compare.changed(latest.settings, gate.settings))
        steps = (*of_ignores(latest, errors), *errors.advice, *of_imports(gate.settings, errors))
        errors = errors._replace(advice=(*steps, *of_settings(gate.settings, errors)))
    return errors._replace(warnings=tuple(dict.fromkeys([*warnings, *errors.warnings])))


def errors_only(gate: Gate, baseline: Baseline, runs: Runs, verdicts: Verdicts) -> Report:
    """Return the errors as they stand, each defect once, with no explanation or advice."""

    def reportable(entries: Mapping[Target, Iterable[Entry]]) -> tuple[Error, ...]:
        errors = of_entries(baseline, verdicts, entries)
        return tuple(error for error in errors if error.code not in gate.settings.ignore_codes)

    return Report(
        results=tuple(map(_result, runs)),
        new=merge.of_findings({target: verdict.new for target, verdict in verdicts.items()}),
        known=merge.of_findings({t: [f for _, f in v.known] for t, v in verdicts.items()}),
        fixed=reportable({target: verdict.fixed for target, verdict in verdicts.items()}),
        unchecked=reportable({target: verdict.unchecked for target, verdict in verdicts.items()}),
        blockers=merge.of_findings({run.target: run.findings for run in runs if run.failure}),
        exact=all(run.exact for run in runs),
        paths=gate.options.paths,
        not_found=tuple(sorted({m for run in runs for m in run.not_found if "." not in m})),
    ).settled()


def judged(gate: Gate, baseline: Baseline, runs: Runs) -> Report:
    return errors_only(gate, baseline, runs, verdicts_of(gate, baseline, runs))


def about_the_project(report: Report, settings: Settings) -> Report:
    return report._replace(
        baseline=settings.baseline,
        has_baseline=(settings.root / settings.baseline).exists(),
        fail_on_fixed=settings.fail_on_fixed,
        commit=git.head(settings.root),
        prefix=git.prefix(settings.root),
    )


def of_entries(
    baseline: Baseline, verdicts: Verdicts, entries: Mapping[Target, Iterable[Entry]]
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


def of_runs(runs: Runs, baseline: Baseline, typed: Iterable[str]) -> Iterator[str]:
    upgraded = defaultdict(list)
    for run in runs:
        yield from run.warnings
        others = baseline.releases.get(run.target, frozenset()) - {run.release}
        if others and not run.failure:
            upgraded[tuple(sorted(others)), run.release].append(run.target)
    among = [run.target for run in runs]
    for (old, new), on in upgraded.items():
        step = "`mypy-gate prune` records the release, once no error is new."
        if new == releases.installed().release and all(releases.is_before(new, r) for r in old):
            step = "Sync your environment."
        yield (
            f"The mypy release changed from {' and '.join(old)} to {new} for Python"
            f" {targets.describe(on, among)}, and may find other errors. {step}"
        )
    checked = Places([file for run in runs for file in run.files])
    silenced = {file: why for run in runs for file, why in run.silenced.items()}
    for path in (path for path in typed if not checked.reaches_into(path)):
        for why in sorted({why for file, why in silenced.items() if path in with_parents(file)}):
            yield f"{path} is not checked, because {why}."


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


def of_settings(settings: Settings, report: Report) -> Iterator[str]:
    """Offer the command that accepts what new settings bring, and not a mistake beside it."""
    changed = report.changed_settings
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


def of_ignores(baseline: Baseline, report: Report) -> Iterator[str]:
    has_new = baseline.releases and any(error.code == ignores.CODE for error in report.new)
    if has_new and not any(entry.signature.code == ignores.CODE for entry in baseline.entries):
        yield (
            f"The baseline has no {ignores.CODE} entries. If `track_ignores` was only just set,"
            " run `mypy-gate update` to record the comments that were there before."
        )


def of_edits(old: Baseline, new: Baseline, edits: Verdicts, sources: Sources) -> Iterator[str]:
    """Point out the accepted names that Python would look up and not find, and lost targets."""
    found = set()
    for finding in (f for e in edits.values() for f in e.new if f.signature.code in _UNDEFINED):
        name = re.search(r'"(\w+)', finding.text)
        statement = sources.outline(finding.signature.path).statements[finding.site.position]
        if name and name[1] in statement.tokens:  # and not just in quotes
            found.add((finding.signature.path, finding.line))
    if places := [f"{path}:{line}" for path, line in sorted(found)]:
        yield (
            f"Recorded {count(len(places), 'use')} of an undefined name, at {abridged(places)}."
            " Such a name-defined or used-before-def error is probably a crash, not debt."
        )
    if dropped := old.releases.keys() - new.releases.keys():
        names = targets.describe(dropped, among=[*old.releases, *new.releases])
        yield f"Python {names} is no longer a target, and left the baseline."
