"""`prune`: drop fixed entries and repair a merge conflict, without accepting any error."""

from __future__ import annotations

from argparse import Namespace

from pytest_mypy_gate.commands import shell
from pytest_mypy_gate.reports import Report
from pytest_mypy_gate.workflow import recording, revisions
from pytest_mypy_gate.workflow.gate import Gate
from pytest_mypy_gate.workflow.judgement import Judgement, confirm


def main(args: Namespace) -> int:
    return shell.run_and_publish(args, prune)


def prune(gate: Gate) -> Report:
    def revise(judged: Judgement) -> revisions.Revision:
        confirm(judged)
        return revisions.pruned(judged)

    return recording.record(gate, revise)
