"""The hooks of a pytest session that asked for the gate."""

from __future__ import annotations

import sys
from typing import Any, Generator

import pytest

from pytest_mypy_gate.console import wants_colour
from pytest_mypy_gate.errors import GateError
from pytest_mypy_gate.plugin import lifeline
from pytest_mypy_gate.plugin.item import NAME, GateCollector, GateItem
from pytest_mypy_gate.publish import DOCUMENTS, Publisher, append_step_summary

_DID_NOT_RUN = "mypy-gate did not run, so this session says nothing about type errors.\n"


class GateSession:
    def __init__(self, config: pytest.Config) -> None:
        option = config.option
        if option.mypy_gate_update and (option.mypy_gate_prune or option.mypy_gate_only):
            raise pytest.UsageError("--mypy-gate-update excludes -prune and -only")
        self._config = config
        self._command = "prune" if option.mypy_gate_prune else "check"
        self._command = "update" if option.mypy_gate_update else self._command
        self._alone = option.mypy_gate_only or self._command != "check"
        self._is_worker = hasattr(config, "workerinput")
        self._outcome: dict[str, Any] = {}
        self._paths: list[str] = []
        self._lifeline: lifeline.Lifeline | None = None
        self._started = self._interrupted = self._summarised = False
        try:
            self._publisher = Publisher(
                option.mypy_gate_format, option.mypy_gate_report or (), config.invocation_params.dir
            )
            if not (self._is_worker or option.collectonly or option.help):
                self._publisher.mark_unfinished()
        except GateError as error:
            raise pytest.UsageError(f"mypy-gate: {error}") from None

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        self._started = not self._is_worker and not self._config.option.collectonly
        if self._publisher.format in DOCUMENTS and self._terminal():
            self._config.get_terminal_writer()._file = sys.stderr

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        self._lifeline = self._lifeline or lifeline.Lifeline()
        node.workerinput[lifeline.KEY] = self._lifeline.path

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> None:
        if self._alone:
            # Only typed paths narrow the gate: `testpaths` and `addopts` are about tests.
            config = self._config
            typed = getattr(config, "workerinput", {}).get(
                "mainargv", config.invocation_params.args
            )
            from_line = config.option.file_or_dir
            self._paths = [path for path in from_line if path in map(str, typed)]
            config.args = []

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        # Added before other hooks run, so that -k, -m and --lf see it; genitems keeps the count.
        for item in session.genitems(GateCollector.from_parent(session, name=NAME, nodeid=NAME)):
            assert isinstance(item, GateItem)
            item.publisher, item.command, item.paths = self._publisher, self._command, self._paths
            items.append(item)
        yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if isinstance(item, GateItem) and call.when == "call":
            report.mypy_gate = item.outcome

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Generator[None, None, None]:
        outcome = getattr(report, "mypy_gate", None)
        if outcome and self._outcome.get("passed", True):  # `--dist each` runs it on every worker
            self._outcome = {**outcome, "failed": report.failed}
        with pytest.MonkeyPatch.context() as patch:
            if outcome:  # or pytest-github-actions-annotate-failures adds an annotation to ours
                patch.delenv("GITHUB_ACTIONS", raising=False)
            yield

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        # -x and collection errors come here too, as subclasses of pytest's own.
        self._interrupted = excinfo.typename in ("KeyboardInterrupt", "Terminated")
        if self._lifeline:
            self._lifeline.cut()

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        # A conftest that marks every item xfail must not turn the verdict into a pass.
        if not self._outcome.get("passed", True) and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        self._summarised = True
        summary = self._summary()
        if summary:
            terminalreporter.section(NAME)
            terminalreporter.write(summary)

    def pytest_unconfigure(self) -> None:
        """Write last of all, which is the one time that a line surely starts at its beginning."""
        if self._lifeline:
            self._lifeline.remove()
        if not self._summarised:
            (sys.stderr if self._publisher.format in DOCUMENTS else sys.stdout).write(
                self._summary()
            )
        if self._started and self._outcome and not self._interrupted:
            encoding = sys.stdout.encoding or "utf-8"
            lines = self._outcome["for_machines"].encode(encoding, "backslashreplace")
            sys.stdout.write(lines.decode(encoding))
            sys.stdout.flush()
            sys.stderr.write(append_step_summary(self._outcome["step_summary"]))

    def _terminal(self) -> object:
        return self._config.pluginmanager.getplugin("terminalreporter")

    def _summary(self) -> str:
        """Return what pytest has not shown already as the item's failure."""
        if not self._started:
            return ""
        if not self._outcome:
            return _DID_NOT_RUN
        option = self._config.option
        shows_failures = self._summarised and not option.no_summary
        if self._outcome["failed"] and shows_failures and option.tbstyle not in ("no", "line"):
            return ""
        colour = wants_colour(sys.stdout) and getattr(option, "color", "") != "no"
        return str(self._outcome["coloured" if colour else "text"])
