"""The values that pass between the gate and its mypy process: a job goes in, a reply comes back."""

from __future__ import annotations

import enum
from typing import Mapping, NamedTuple, Union

from pytest_mypy_gate.cache.inputs import Inputs
from pytest_mypy_gate.cache.model import Answer, Question
from pytest_mypy_gate.common.runs import Message


class Remedies(NamedTuple):
    """The workarounds that earlier attempts at a question have shown to be needed."""

    # Packages that mypy cannot read, each with the files that led to that.
    untyped: Mapping[str, Inputs] = {}
    # Folders without __init__.py that the code imports as a package, with its name.
    packages: Mapping[str, str] = {}


class Job(NamedTuple):
    """One start of the launcher."""

    question: Question
    reply_file: str
    module_cache: str | None  # the folder of mypy's cache and our ledger; None to write neither
    reuses_modules: bool
    remedies: Remedies = Remedies()
    first_cache: str | None = None  # another module cache, to copy if ours has no ledger
    unsaved: Mapping[str, bytes] = {}  # an editor's text for some files, by absolute path


class End(enum.Enum):
    """The reason why a run has no complete answer."""

    REFUSED = enum.auto()  # mypy did not accept its arguments
    EMPTY = enum.auto()
    BLOCKED = enum.auto()  # mypy stopped at an error
    OUTDATED = enum.auto()  # it reused results that no longer hold; the next run will not
    NEEDS_COLD_RUN = enum.auto()  # there is no telling which of its results hold
    CANNOT_CACHE = enum.auto()  # it crashed as it wrote its cache
    UNSTABLE = enum.auto()  # a file changed while it read it
    UNTRUSTED = enum.auto()  # this release does not behave as the launcher expects
    CRASHED = enum.auto()
    EXITED = enum.auto()
    KILLED = enum.auto()
    TIMED_OUT = enum.auto()
    DISK_FULL = enum.auto()


class Unfinished(NamedTuple):
    end: End
    detail: str = ""  # such as mypy's own words, or the file at fault
    blockers: tuple[Message, ...] = ()
    remedies: Remedies | None = None  # with which another attempt may finish
    status: int = 0  # of the process
    log: str = ""


Outcome = Union[Answer, Unfinished]


class Reply(NamedTuple):
    outcome: Outcome


class Stop(Exception):
    """The exception by which any step of the launcher gives up."""

    def __init__(self, end: End, detail: str = "") -> None:
        super().__init__(detail)
        self.outcome = Unfinished(end, detail)
