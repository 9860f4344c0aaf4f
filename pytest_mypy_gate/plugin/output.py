"""What a session writes of the gate's result, apart from the item's failure."""

from __future__ import annotations

import sys
from argparse import Namespace
from pathlib import Path

import pytest

from pytest_mypy_gate.plugin.mailbox import Rendered
from pytest_mypy_gate.util import GateError
from pytest_mypy_gate.util.console import wants_colour


class Output:
    """The session's output. The report formats are imported only once one is named."""

    def __init__(self, options: Namespace, folder: Path) -> None:
        self._options = options
        self._publisher = None
        self.has_stdout_to_itself = False
        if options.mypy_gate_format or options.mypy_gate_report:
            from pytest_mypy_gate.workflow.publish import DOCUMENTS, Publisher

            self.has_stdout_to_itself = options.mypy_gate_format in DOCUMENTS
            try:
                reports = options.mypy_gate_report or ()
                self._publisher = Publisher(options.mypy_gate_format, reports, folder)
            except GateError as error:
                raise pytest.UsageError(f"mypy-gate: {error}") from None

    def mark_unfinished(self) -> None:
        try:
            if self._publisher:
                self._publisher.mark_unfinished()
        except GateError as error:
            raise pytest.UsageError(f"mypy-gate: {error}") from None

    def text(self, result: Rendered) -> str:
        is_coloured = wants_colour(sys.stdout) and getattr(self._options, "color", "") != "no"
        return result.coloured if is_coloured else result.text

    def write_for_people(self, text: str) -> None:
        if self.has_stdout_to_itself:
            sys.stderr.write(text)
        else:
            _write_to_stdout(text)

    def write_for_machines(self, result: Rendered) -> None:
        _write_to_stdout(result.for_machines)
        if result.step_summary:
            from pytest_mypy_gate.workflow.publish import append_step_summary

            sys.stderr.write(append_step_summary(result.step_summary))


def _write_to_stdout(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    sys.stdout.write(text.encode(encoding, "backslashreplace").decode(encoding))
    sys.stdout.flush()
