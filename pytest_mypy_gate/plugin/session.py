"""A pytest session that asked for the gate: its command, its one item, and its hooks."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from contextlib import nullcontext, suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, Generator, Iterable, Iterator

import pytest

from pytest_mypy_gate.plugin import MARKER, NAME, runs_alone, subcommand, typed_words
from pytest_mypy_gate.plugin.process import Outcome, Process
from pytest_mypy_gate.settings.project import find_root, has_adopted_the_gate
from pytest_mypy_gate.util.console import utf8_streams
from pytest_mypy_gate.util.paths import source_files
from pytest_mypy_gate.util.processes import child_environment, own_process_group

_DID_NOT_RUN = "mypy-gate did not run, so this session says nothing about type errors.\n"
_DOCUMENTS = ("json", "gitlab", "sarif", "markdown")
_OPTIONS_THAT_RUN_NOTHING = (
    *("collectonly", "setuponly", "setupplan", "showfixtures", "show_fixtures_per_test"),
    *("cacheshow", "markers", "help", "version"),
)


def register(config: pytest.Config) -> None:
    options = config.option
    if options.mypy_gate_update and (options.mypy_gate_prune or options.mypy_gate_only):
        raise pytest.UsageError("--mypy-gate-update excludes -prune and -only")
    if options.mypy_gate_exact and options.mypy_gate_quick:
        raise pytest.UsageError("--mypy-gate-exact excludes --mypy-gate-quick")
    config.pluginmanager.register(CollectionHooks(), "mypy-gate-collection")
    if not hasattr(config, "workerinput"):  # under xdist, only the controller runs the command
        config.pluginmanager.register(SessionHooks(config), "mypy-gate-session")


def answer_without_session(config: pytest.Config, error: BaseException) -> None:
    """Give the verdict although a conftest.py cannot be imported, often for a type error."""
    options = config.known_args_namespace
    if type(error).__name__ != "ConftestImportFailure" or "PYTEST_XDIST_WORKER" in os.environ:
        return
    if options.mypy_gate_update or options.mypy_gate_prune:
        return  # a session that failed must not write the baseline
    with suppress(pytest.UsageError, KeyboardInterrupt):  # pytest is about to fail anyway
        command = Command(config, options)
        try:
            command.start()
            outcome = command.wait()
        finally:
            command.stop()
        command.write(outcome.text if outcome else "")


class Command:
    """The session's `mypy-gate`. However late it starts, it gets the variables that are set now."""

    def __init__(self, config: pytest.Config, options: Namespace) -> None:
        here = config.invocation_params.dir
        # Only typed paths count: `testpaths` and `addopts` are about tests.
        words = set(typed_words(config))
        paths = [here / path for path in options.file_or_dir if path in words]
        self._root = _project(here, paths, config.rootpath)
        self._folder = here if find_root(here) == self._root else self._root
        self._is_alone = runs_alone(options)
        self._words = subcommand(options, here, paths if self._is_alone else [])
        self._env = child_environment()
        self._may_run = not any(getattr(options, name, False) for name in _OPTIONS_THAT_RUN_NOTHING)
        self._times: dict[Path, tuple[int, int]] = {}
        self.needs_stdout = (options.mypy_gate_format or [""])[-1] in _DOCUMENTS
        self.process: Process | None = None
        self.outcome: Outcome | None = None

    def start(self) -> None:
        if self._may_run and not self.process:
            self._times = {} if self._is_alone else _file_times(self._root)
            self.process = self._launch()

    def _launch(self) -> Process:
        folder = Path(mkdtemp(prefix="mypy-gate-"))
        # Beside tests, stderr waits in a log, and signals that they send their group miss it.
        with nullcontext() if self._is_alone else (folder / "log").open("wb") as log:
            options = {"cwd": self._folder, "stderr": log, **own_process_group()}
            return Process(self._words, folder, self._env, **options)

    def wait(self) -> Outcome | None:
        if self.process and not self.outcome:
            outcome = self.process.wait()
            # A file that came and went is in neither listing, but may stop mypy or be blamed.
            is_gone = not all(os.path.exists(self._root / path) for path in outcome.blamed)
            is_in_doubt = is_gone or outcome.status == "incomplete"
            if not self._is_alone and (is_in_doubt or _file_times(self._root) != self._times):
                self.process.stop()
                self.process = self._launch()
                outcome = self.process.wait()
            self.outcome = outcome
        return self.outcome

    def stop(self) -> None:
        if self.process:
            self.process.stop()
        self.process, self._may_run = None, False

    def write(self, for_people: str) -> None:
        """Write what pytest's own output does not have."""
        outcome = self.outcome or Outcome()
        with utf8_streams(restart=None):
            (sys.stderr if self.needs_stdout else sys.stdout).write(for_people)
            sys.stdout.write(outcome.for_machines)
        if outcome.step_summary:
            try:
                with open(self._env["GITHUB_STEP_SUMMARY"], "a", encoding="utf-8") as file:
                    file.write(outcome.step_summary)
            except OSError as error:
                sys.stderr.write(f"Warning: the step summary cannot be written: {error}\n")


def _project(here: Path, typed: list[Path], rootdir: Path) -> Path:
    """Choose the project. rootdir comes last, since `-c` or a config among the tests moves it."""
    paths = [os.path.abspath(str(path).partition("::")[0]) for path in typed]
    tests = Path(os.path.commonpath(paths)) if paths else here
    of_tests, of_here, of_rootdir = map(find_root, (tests, here, rootdir))
    gated = filter(has_adopted_the_gate, (of_tests, of_here, of_rootdir))
    is_packaged = any((of_tests / name).exists() for name in ("pyproject.toml", "setup.py"))
    return next(gated, of_tests if is_packaged else of_here)


def _file_times(root: Path) -> dict[Path, tuple[int, int]]:
    times = {}
    for file in source_files(root):
        with suppress(OSError):
            status = file.stat()
            times[file] = (status.st_mtime_ns, status.st_ctime_ns)
    return times


class GateItem(pytest.Item):
    fixturenames: tuple[str, ...] = ()  # some conftests read this on every item
    outcome: Outcome | None = None

    def runtest(self) -> None:
        if self.outcome is None:
            pytest.skip("xdist's controller has the verdict")
        if self.outcome.status != "passed":
            pytest.fail(self.outcome.summary, pytrace=False)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        return _failure(self.outcome) if self.outcome else super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.config.rootpath, 0, NAME


def _failure(outcome: Outcome) -> Any:
    try:
        pytest.fail(outcome.text.rstrip(), pytrace=False)
    except pytest.fail.Exception:
        failure: Any = pytest.ExceptionInfo.from_current().getrepr(style="value")
    failure.reprcrash.message = outcome.summary  # on CI the short summary would repeat it all
    return failure


def _is_the_item(nodeid: str) -> bool:
    return nodeid.partition("@")[0] == NAME  # xdist appends the name of a group


class GateCollector(pytest.Collector):
    def collect(self) -> Iterator[pytest.Item]:
        item = GateItem.from_parent(self, name=NAME, nodeid=NAME)
        item.add_marker(MARKER)
        yield item


class CollectionHooks:
    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        if runs_alone(session.config.option):
            session.config.args = []

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        # Added before other hooks run, so that -k, -m and --lf see it; genitems keeps the count.
        items.extend(session.genitems(GateCollector.from_parent(session, name=NAME, nodeid=NAME)))
        yield
        # Last, even after a shuffle, so that no test waits for mypy unless --ff asks for that.
        if not session.config.getoption("failedfirst", False):
            items.sort(key=lambda item: isinstance(item, GateItem))


class SessionHooks:
    def __init__(self, config: pytest.Config) -> None:
        self._config, self._command = config, Command(config, config.option)
        self._session: pytest.Session | None = None
        self._item_has_failed = self._is_summarised = False

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self._session = session
        if self._command.needs_stdout and self._config.pluginmanager.getplugin("terminalreporter"):
            self._config.get_terminal_writer()._file = sys.stderr
        # Alone, the gate may write the baseline, so it waits to see that its item is selected.
        if not runs_alone(self._config.option):
            self._command.start()

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.pytest_xdist_node_collection_finished(item.nodeid for item in session.items)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Iterable[str]) -> None:
        if any(map(_is_the_item, ids)):
            self._command.start()
        elif self._session and not self._session.testsfailed:
            # It was deselected. After an error, the collection may just have ended early.
            self._command.stop()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, None, None]:
        # The wait comes before pytest-timeout and its like start the clock that is meant for tests.
        if isinstance(item, GateItem):
            item.outcome = self._command.wait()
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Generator[None, None, None]:
        with pytest.MonkeyPatch.context() as patch:
            outcome = _is_the_item(report.nodeid) and report.when == "call" and self._command.wait()
            if outcome and hasattr(report, "node"):  # an xdist worker has skipped the item
                report.outcome, report.longrepr = "passed", None
                if outcome.status != "passed":
                    report.outcome, report.longrepr = "failed", _failure(outcome)
            if outcome and report.failed:
                self._item_has_failed = True
                # Or pytest-github-actions-annotate-failures adds an annotation to ours.
                patch.delenv("GITHUB_ACTIONS", raising=False)
            yield

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        # -x and collection errors come here too, as pytest's or xdist's `Interrupted`.
        if excinfo.typename != "Interrupted":
            self._command.stop()

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        was_misused = session.exitstatus == pytest.ExitCode.USAGE_ERROR and not session.testsfailed
        if was_misused or not (self._command.process or self._command.outcome):
            return
        with suppress(KeyboardInterrupt):
            self._command.wait()
        has_passed = self._command.outcome and self._command.outcome.status == "passed"
        # A conftest that marks every item xfail or skip must not turn the verdict into a pass.
        if not has_passed and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        self._is_summarised = True
        if summary := self._summary():
            terminalreporter.section(NAME)
            terminalreporter.write(summary)

    def pytest_unconfigure(self) -> None:
        """Write last of all, which is the one time that a line surely starts at its beginning."""
        self._command.stop()
        self._command.write("" if self._is_summarised else self._summary())

    def _summary(self) -> str:
        """Return what pytest has not shown already as the item's failure."""
        options, outcome = self._config.option, self._command.outcome
        if self._session is None or options.collectonly:
            return ""
        if outcome is None:
            return _DID_NOT_RUN
        shows_failures = self._is_summarised and not options.no_summary
        if self._item_has_failed and shows_failures and options.tbstyle not in ("no", "line"):
            return ""
        return outcome.text
