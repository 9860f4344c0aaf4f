"""The folder through which pytest's processes and the gate's process talk."""

from __future__ import annotations

import pickle
import sys
from dataclasses import dataclass
from pathlib import Path
from time import sleep  # bound now, since a test may replace it
from typing import Callable

from pytest_mypy_gate.plugin.snapshot import Snapshot
from pytest_mypy_gate.workflow.request import Request

POLL_SECONDS = 0.01


@dataclass(frozen=True)
class Job:
    root: Path
    folder: Path  # where pytest was started
    request: Request  # with its paths as they were typed in that folder
    format: str | None
    reports: tuple[str, ...]
    snapshot: Snapshot | None  # None where no tests run beside the gate


@dataclass(frozen=True)
class Outcome:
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
        self._job = folder / "job"
        self._outcome = folder / "outcome"

    def put_job(self, job: Job) -> None:
        self._job.write_bytes(pickle.dumps(job))

    def job(self) -> Job:
        job: Job = pickle.loads(self._job.read_bytes())
        return job

    def put_outcome(self, outcome: Outcome) -> None:
        draft = self._outcome.with_suffix(".draft")
        draft.write_bytes(pickle.dumps(outcome))
        draft.replace(self._outcome)

    def wait(self, is_running: Callable[[], bool]) -> Outcome:
        """Wait for the outcome, and meanwhile pass on the log from where the last reader left."""
        try:
            self.wanted.touch()
            while not self._outcome.exists() and is_running():
                self._relay_log()
                sleep(POLL_SECONDS)
            self._relay_log()
            outcome: Outcome = pickle.loads(self._outcome.read_bytes())
        except FileNotFoundError:
            return Outcome(False, _NO_ANSWER.strip(), _NO_ANSWER, _NO_ANSWER)
        return outcome

    def _relay_log(self) -> None:
        with self.log.open("ab+") as log, (self.folder / "relayed").open("ab") as relayed:
            log.seek(relayed.tell())
            news = log.read()
            relayed.write(news)
        if news:
            sys.stderr.write(news.decode(errors="replace"))
            sys.stderr.flush()
