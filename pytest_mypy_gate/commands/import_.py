"""`import`: adopt the errors that a file of the mypy-baseline tool covers."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from pytest_mypy_gate.baseline import mypy_baseline
from pytest_mypy_gate.commands import shell
from pytest_mypy_gate.reports import Report
from pytest_mypy_gate.util import count
from pytest_mypy_gate.util.files import read_text
from pytest_mypy_gate.workflow import recording, revisions
from pytest_mypy_gate.workflow.gate import Gate
from pytest_mypy_gate.workflow.judgement import Judgement


def main(args: Namespace) -> int:
    status = shell.run_and_publish(args, lambda gate: adopt(gate, Path(args.file)))
    # The import itself went well, even if `check` will fail on what the old file did not cover.
    return status if status == shell.COULD_NOT_CHECK else 0


def adopt(gate: Gate, file: Path) -> Report:
    counts = mypy_baseline.parse(read_text(file), str(file))

    def revise(judged: Judgement) -> revisions.Revision:
        return revisions.adopted(judged, mypy_baseline.covered(counts, judged.survey.findings))

    report = recording.record(gate, revise)
    if report.change is None:
        return report
    advice = f"Commit {report.baseline}. The gate has no further use for {file}."
    if report.new:
        advice = (
            f"{file} does not cover the {count(len(report.new), 'new error')} above, so"
            " `mypy-gate check` will fail. Fix them, or accept them with `mypy-gate update`."
        )
    return report._replace(advice=(advice,))
