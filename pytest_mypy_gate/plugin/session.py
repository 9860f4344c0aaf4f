"""The hooks of a pytest session that asked for the gate.

The gate works in a process of its own, from the start of the session. Under xdist the controller
owns that process, and the worker that gets the item waits for the same result.
"""

from __future__ import annotations

import functools
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, Generator, Iterable

import pytest

from pytest_mypy_gate.plugin import NAME, invocation, runs_alone
from pytest_mypy_gate.plugin.item import ItemHooks, is_the_item
from pytest_mypy_gate.plugin.mailbox import Mailbox, Rendered
from pytest_mypy_gate.plugin.output import Output
from pytest_mypy_gate.plugin.process import GateProcess

_DID_NOT_RUN = "mypy-gate did not run, so this session says nothing about type errors.\n"
_MAILBOX_KEY = "mypy_gate_mailbox"  # in what xdist hands to its workers


def register(config: pytest.Config) -> None:
    options = config.option
    if options.mypy_gate_update and (options.mypy_gate_prune or options.mypy_gate_only):
        raise pytest.UsageError("--mypy-gate-update excludes -prune and -only")
    if options.mypy_gate_exact and options.mypy_gate_quick:
        raise pytest.UsageError("--mypy-gate-exact excludes --mypy-gate-quick")
    workerinput = getattr(config, "workerinput", None)
    if workerinput is None:
        session = GateSession(config)
        config.pluginmanager.register(session, "mypy-gate-session")
        hooks = ItemHooks(runs_alone(options), session.result)
    else:
        mailbox = Mailbox(Path(workerinput[_MAILBOX_KEY]))
        hooks = ItemHooks(runs_alone(options), functools.partial(_result_in_worker, mailbox))
    config.pluginmanager.register(hooks, "mypy-gate-item")


def _result_in_worker(mailbox: Mailbox) -> Rendered | None:
    if not mailbox.folder.exists():
        return None  # this worker is on another machine
    return mailbox.wait(is_running=lambda: not mailbox.ended.exists())


def answer_without_session(config: pytest.Config, error: BaseException) -> None:
    """Give the verdict although a conftest.py cannot be imported, often for a type error."""
    options = config.known_args_namespace
    if type(error).__name__ != "ConftestImportFailure" or "PYTEST_XDIST_WORKER" in os.environ:
        return
    if runs_alone(options) and not options.mypy_gate_only:
        return  # a session that failed must not write the baseline
    with suppress(pytest.UsageError, KeyboardInterrupt):  # pytest is about to fail anyway
        output = Output(options, config.invocation_params.dir)
        if invocation.runs_items(options):
            process = GateProcess(config.invocation_params.dir)
            try:
                process.start(invocation.order(config, options, beside_tests=False))
                result = process.result()
            finally:
                process.stop()
            output.write_for_people(output.text(result))
            output.write_for_machines(result)


class GateSession:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._output = Output(config.option, config.invocation_params.dir)
        if not (config.option.collectonly or config.option.help):
            self._output.mark_unfinished()
        self._process = GateProcess(config.invocation_params.dir)
        self._result: Rendered | None = None
        self._session: pytest.Session | None = None
        self._is_called_off = False
        self._item_has_failed = False
        self._is_summarised = False

    def result(self) -> Rendered:
        self._start()
        self._result = self._result or self._process.result()
        return self._result

    def _start(self) -> None:
        options = self._config.option
        if invocation.runs_items(options) and not self._process.was_started:
            self._process.start(invocation.order(self._config, options, not runs_alone(options)))

    def _call_off(self) -> None:
        self._is_called_off = True
        self._process.stop()

    def _follow_collection(self, nodeids: Iterable[str]) -> None:
        if any(map(is_the_item, nodeids)):
            self._start()
        elif self._process.was_started and self._session and not self._session.testsfailed:
            # It was deselected. After an error, the collection may just have ended early.
            self._call_off()
            self._output.mark_unfinished()

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self._session = session
        config = self._config
        if self._output.has_stdout_to_itself and config.pluginmanager.getplugin("terminalreporter"):
            config.get_terminal_writer()._file = sys.stderr
        # Alone, the gate may write the baseline, so it waits to see that its item is selected.
        if not runs_alone(config.option):
            self._start()

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._follow_collection(item.nodeid for item in session.items)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[_MAILBOX_KEY] = str(self._process.mailbox.folder)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        self._follow_collection(ids)
        threading.Thread(target=self._process.announce_end, daemon=True).start()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Generator[None, None, None]:
        with pytest.MonkeyPatch.context() as patch:
            if is_the_item(report.nodeid) and report.when == "call" and report.failed:
                self._item_has_failed = True
                # Or pytest-github-actions-annotate-failures adds an annotation to ours.
                patch.delenv("GITHUB_ACTIONS", raising=False)
            yield

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        # -x and collection errors come here too, as pytest's or xdist's `Interrupted`.
        if excinfo.typename != "Interrupted":
            self._call_off()

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        was_misused = session.exitstatus == pytest.ExitCode.USAGE_ERROR and not session.testsfailed
        if self._is_called_off or was_misused or not self._process.was_started:
            return
        try:
            has_passed = self.result().passed
        except KeyboardInterrupt:
            has_passed = False
        # A conftest that marks every item xfail or skip must not turn the verdict into a pass.
        if not has_passed and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        self._is_summarised = True
        summary = self._summary()
        if summary:
            terminalreporter.section(NAME)
            terminalreporter.write(summary)

    def pytest_unconfigure(self) -> None:
        """Write last of all, which is the one time that a line surely starts at its beginning."""
        self._process.stop()
        if not self._is_summarised:
            self._output.write_for_people(self._summary())
        if self._result and not self._is_called_off:
            self._output.write_for_machines(self._result)

    def _summary(self) -> str:
        """Return what pytest has not shown already as the item's failure."""
        options = self._config.option
        if self._session is None or options.collectonly:
            return ""
        if self._result is None:
            return _DID_NOT_RUN
        shows_failures = self._is_summarised and not options.no_summary
        if self._item_has_failed and shows_failures and options.tbstyle not in ("no", "line"):
            return ""
        return self._output.text(self._result)
