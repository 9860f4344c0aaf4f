"""`check`, `update`, `prune`, `import`, `combine`, `causes` and `prepare`, each top to bottom."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import Sequence

from pytest_mypy_gate.baseline import Baseline, mypy_baseline, store
from pytest_mypy_gate.gate import Gate, Options, causes, read_baseline, recording, reporting
from pytest_mypy_gate.gate.verdict import verdicts_of
from pytest_mypy_gate.reports import Cause, Report, json_report, text
from pytest_mypy_gate.runs import Run
from pytest_mypy_gate.settings import Settings, checks
from pytest_mypy_gate.util import GateError, count, targets
from pytest_mypy_gate.util.files import read_text
from pytest_mypy_gate.util.processes import Supervisor


def check(gate: Gate) -> Report:
    """Judge the project, and leave its baseline alone. The other commands vary these steps."""
    if gate.options.allow_revealed:
        raise GateError("--allow-revealed is about a branch. Add --baseline-at REF.")
    baseline = gate.baseline()
    plan = gate.plan(baseline.named_platforms)  # a job for each check and target
    preview = functools.partial(_preview, gate, baseline)
    runs = gate.runs(plan, on_end=preview)  # mypy's answers, with its errors as findings
    verdicts = verdicts_of(gate, baseline, runs)  # new, known, fixed or unchecked
    return reporting.report(gate, baseline, runs, verdicts)  # its `status` says pass or fail


def _preview(gate: Gate, baseline: Baseline, run: Run) -> None:
    """On a terminal, show the first target's new errors while the user waits for the others."""
    if gate.options.command == "check" and not run.failure and gate.context.console.wants_preview():
        gate.context.console.say(text.preview(reporting.judged(gate, baseline, [run])))


def causes_of(gate: Gate, new: bool = False) -> tuple[Report, list[Cause]]:
    """Group the known errors, or the new ones. The runs have the traces, so mypy may not run."""
    baseline = gate.baseline()
    runs = gate.runs(gate.plan(baseline.named_platforms))
    report = reporting.judged(gate, baseline, runs)
    if report.unanswered:
        raise GateError(report.no_answer())
    return report, causes.group(report.new if new else report.known, runs, gate.reader())


def update(gate: Gate) -> Report:
    """Record today's errors in the baseline."""
    report = _record(gate, recording.updated)
    if report.change is None or not report.new:
        return report
    # Only `update PATH:LINE` and `--code` leave errors, and they do not judge the others.
    where = "of other codes" if gate.options.codes else "on other lines"
    left = f"Not accepted: {count(len(report.new), 'new error')} {where}."
    return report._replace(new=(), advice=(left,))


def prune(gate: Gate) -> Report:
    """Drop fixed entries and repair a merge conflict, without accepting any error."""
    return _record(gate, recording.pruned)


def adopt(gate: Gate, file: Path) -> Report:
    """`import`: accept the errors that a file of the mypy-baseline tool covers."""
    counts = mypy_baseline.parse(read_text(file), str(file))
    report = _record(gate, functools.partial(recording.adopted, counts))
    step = f"Commit {report.baseline}. The gate has no further use for {file}."
    if report.new:
        step = (
            f"{file} does not cover the {count(len(report.new), 'new error')} above, so"
            " `mypy-gate check` will fail. Fix them, or accept them with `mypy-gate update`."
        )
    return report._replace(advice=(step,)) if report.change else report


def _record(gate: Gate, revise: recording.Revise) -> Report:
    """Check the project, and write the baseline that `revise` makes of the verdicts."""
    old = gate.baseline(may_conflict=True)  # a bad one is refused before the wait for mypy
    runs = gate.runs(gate.plan(old.named_platforms))
    if any(run.failure for run in runs):
        return reporting.report(gate, old, runs, verdicts_of(gate, old, runs))
    with Supervisor().locked(gate.context.cache / "baseline.lock"):
        old = gate.baseline(may_conflict=True)  # another update may have written in the meantime
        verdicts = verdicts_of(gate, old, runs)
        new, edits = revise(gate, old, runs, verdicts)
        left = {t: recording.after(verdicts[t], edits.get(t)) for t in verdicts}
        new = recording.with_settings(gate, old, new, left)
        warnings = list(reporting.of_edits(old, new, edits, gate.sources(runs)))
        if new != old:
            store.write(gate.settings.root / gate.settings.baseline, new)
    change = recording.change(old, new, verdicts, edits)
    report = reporting.report(gate, old, runs, left, change)
    return report._replace(warnings=(*report.warnings, *warnings))


def combine_files(settings: Settings, options: Options, files: Sequence[str]) -> Report:
    """`combine`: one verdict from a CI matrix's reports. An unreadable one makes it incomplete."""
    reports, problems = {}, []
    for file in files:
        try:
            reports[file] = json_report.parse(read_text(Path(file)), file)
        except GateError as error:
            problems.append(str(error))
    # Where nothing names a platform, each job added its host's, which need not be this one.
    reported = targets.platforms_of(t for report in reports.values() for t in report.targets)
    platforms = _recorded_platforms(settings) or reported
    expected = checks.plan(settings, options.python, options.platform, platforms)
    blank = reporting.about_the_project(Report(problems=tuple(problems)), settings)
    return json_report.combine(reports, expected, blank)


def prepare(gate: Gate) -> Report:
    """Install what the targets need. mypy has to run, since it tells which packages it reads."""
    runs = gate.runs(gate.plan(_recorded_platforms(gate.settings)))
    return reporting.errors_only(gate, Baseline(), runs, {})


def _recorded_platforms(settings: Settings) -> tuple[str, ...]:
    """Return the baseline's platforms, for a command that can do without its entries."""
    try:
        return read_baseline(settings, may_conflict=True).named_platforms
    except GateError:
        return ()
