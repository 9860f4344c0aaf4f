"""The one test item that runs the gate."""

from __future__ import annotations

from contextlib import nullcontext
from pathlib import Path
from typing import Any, Iterator

import pytest

from pytest_mypy_gate.checking.processes import terminate_like_interrupt
from pytest_mypy_gate.console import Console
from pytest_mypy_gate.errors import GateError
from pytest_mypy_gate.plugin import lifeline
from pytest_mypy_gate.publish import Publisher
from pytest_mypy_gate.reports import text
from pytest_mypy_gate.reports.escape import inert
from pytest_mypy_gate.reports.model import Report
from pytest_mypy_gate.settings import project
from pytest_mypy_gate.settings.model import Settings
from pytest_mypy_gate.workflow import gate

NAME = "mypy-gate"


class GateCollector(pytest.Collector):
    def collect(self) -> Iterator[pytest.Item]:
        yield GateItem.from_parent(self, name=NAME, nodeid=NAME)


class GateItem(pytest.Item):
    fixturenames: tuple[str, ...] = ()  # some conftests read this on every item

    # Set by the session.
    publisher: Publisher
    command: str
    paths: list[str]

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.add_marker("mypy_gate")
        self.outcome: dict[str, Any] = {}  # plain types, to travel from an xdist worker

    def runtest(self) -> None:
        capture: Any = self.config.pluginmanager.getplugin("capturemanager")
        try:
            with terminate_like_interrupt(), (
                capture.global_and_fixture_disabled() if capture else nullcontext()
            ):
                report = self.publisher.report_of(self._start(), self._work)
        except GateError as error:  # a report file could not be written
            report = Report(problems=(str(error),))
        self.outcome = {
            "passed": report.status == "passed",
            "summary": inert(report.summary()),
            "text": text.render(report),
            "coloured": text.render(report, colour=True),
            "for_machines": self.publisher.for_machines(report),
            "step_summary": self.publisher.step_summary(report),
        }
        if report.status != "passed":
            pytest.fail(self.outcome["text"].rstrip(), pytrace=False)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        failure: Any = super().repr_failure(excinfo, style)
        if self.outcome and getattr(failure, "reprcrash", None):
            # On CI, pytest's short summary would repeat the whole report.
            failure.reprcrash.message = self.outcome["summary"]
        return failure

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.config.rootpath, 0, NAME

    def _start(self) -> Path:
        """Start from the working folder, unless pytest was pointed at a project elsewhere."""
        here, root = self.config.invocation_params.dir, self.config.rootpath
        return root if self.config.inipath and root not in here.parents else here

    def _work(self, settings: Settings) -> Report:
        option = self.config.option
        request = gate.Request(
            self.command,
            project.relative_paths(settings.root, self.config.invocation_params.dir, self.paths),
            option.mypy_gate_python,
            option.mypy_gate_base,
            use_cache=not option.mypy_gate_no_cache,
        )
        held = getattr(self.config, "workerinput", {}).get(lifeline.KEY)
        return gate.run(settings, request, Console(lifeline.watcher(held)))
