"""The one test item, which collects the gate's result."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Callable, Generator, Iterator

import pytest

from pytest_mypy_gate.plugin import MARKER, NAME
from pytest_mypy_gate.plugin.mailbox import Rendered


class GateCollector(pytest.Collector):
    def collect(self) -> Iterator[pytest.Item]:
        yield GateItem.from_parent(self, name=NAME, nodeid=NAME)


class GateItem(pytest.Item):
    fixturenames: tuple[str, ...] = ()  # some conftests read this on every item

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.add_marker(MARKER)
        self.result: Rendered | None = None

    def runtest(self) -> None:
        if self.result is None:
            pytest.skip("the gate runs on another machine, and the summary has its verdict")
        if not self.result.passed:
            pytest.fail(self.result.text.rstrip(), pytrace=False)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        failure: Any = super().repr_failure(excinfo, style)
        if self.result and getattr(failure, "reprcrash", None):
            # On CI, pytest's short summary would repeat the whole report.
            failure.reprcrash.message = self.result.summary
        return failure

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.config.rootpath, 0, NAME


def is_the_item(nodeid: str) -> bool:
    return nodeid.partition("@")[0] == NAME  # xdist appends the name of a group


class ItemHooks:
    """The hooks of a process that collects and runs items: pytest itself, or an xdist worker."""

    def __init__(self, is_alone: bool, result: Callable[[], Rendered | None]) -> None:
        self._is_alone = is_alone
        self._result = result

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        if self._is_alone:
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

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, None, None]:
        # The wait comes before pytest-timeout and its like start the clock that is meant for tests.
        if isinstance(item, GateItem) and not item.config.getoption("setuponly", False):
            item.result = self._result()
        yield
