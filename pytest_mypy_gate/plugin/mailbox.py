"""The folder through which pytest's processes and the gate's process talk."""

from __future__ import annotations

import pickle
import sys
from pathlib import Path
from time import sleep  # bound now, since a test may replace it
from typing import Callable, NamedTuple

from pytest_mypy_gate.plugin.file_times import FileTimes
from pytest_mypy_gate.workflow.request import Request

POLL_SECONDS = 0.01


class Order(NamedTuple):
    """The session's request to the gate's process."""

    root: Path
    folder: Path  # where pytest was started
    request: Request  # with its paths as they were typed in that folder
    format: str | None
    reports: tuple[str, ...]
    file_times: FileTimes | None  # None where no tests run beside the gate


class Rendered(NamedTuple):
    """The report, in each form that the session may have to show."""

    passed: bool
    summary: str
    text: str
    coloured: str
    for_machines: str = ""
    step_summary: str = ""


_NO_ANSWER = "Incomplete: the gate's process ended without an answer\n"


class Mailbox:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.log = folder / "log"  # the gate's stderr, kept out of the tests' output
        self.wanted = folder / "wanted"  # exists once the tests are over
        self.ended = folder / "ended"  # tells xdist's workers, who cannot watch the process
        self._order = folder / "order"
        self._result = folder / "result"

    def put_order(self, order: Order) -> None:
        self._order.write_bytes(pickle.dumps(order))

    def order(self) -> Order:
        order: Order = pickle.loads(self._order.read_bytes())
        return order

    def put_result(self, result: Rendered) -> None:
        draft = self._result.with_suffix(".draft")
        draft.write_bytes(pickle.dumps(result))
        draft.replace(self._result)

    def wait(self, is_running: Callable[[], bool]) -> Rendered:
        """Wait for the result, and meanwhile pass on the log from where the last reader left."""
        try:
            self.wanted.touch()
            while not self._result.exists() and is_running():
                self._relay_log()
                sleep(POLL_SECONDS)
            self._relay_log()
            result: Rendered = pickle.loads(self._result.read_bytes())
        except FileNotFoundError:
            return Rendered(False, _NO_ANSWER.strip(), _NO_ANSWER, _NO_ANSWER)
        return result

    def _relay_log(self) -> None:
        with self.log.open("ab+") as log, (self.folder / "relayed").open("ab") as relayed:
            log.seek(relayed.tell())
            news = log.read()
            relayed.write(news)
        if news:
            sys.stderr.write(news.decode(errors="replace"))
            sys.stderr.flush()
