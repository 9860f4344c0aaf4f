"""The values that pass between the gate and its mypy subprocess, and their one codec.

A job goes in, and an outcome comes back. Paths in both are from the folder where mypy starts,
and absolute outside it.
"""

from __future__ import annotations

import enum
import io
import pickle
import sys
from typing import Mapping, NamedTuple, NewType, Tuple, TypeVar, Union

from pytest_mypy_gate.checking.inputs import Input, Inputs
from pytest_mypy_gate.checking.model import Message, Package, Redirect
from pytest_mypy_gate.targets import Target

T = TypeVar("T")


class NewerCode(NamedTuple):
    name: str
    former_code: str = ""  # under which older releases report the same error, if they do
    pattern: str = ""  # found in the text of such an error


class NewerOption(NamedTuple):
    name: str
    equivalents: tuple[str, ...] | None = None  # older options to switch on; None: there are none
    takes_value: bool = False


class Quirks(NamedTuple):
    """What sets a release apart; releases.py gives the reasons."""

    forgets_errors: bool
    sees_unimported_submodules: bool
    has_binary_cache: bool
    has_workers: bool
    newer_codes: tuple[NewerCode, ...]
    newer_options: tuple[NewerOption, ...]


class Question(NamedTuple):
    """One invocation of mypy. With its inputs, this decides the answer."""

    target: Target
    release: str
    quirks: Quirks
    config_file: str
    args: tuple[str, ...]
    paths: tuple[str, ...]
    discover: bool  # look through `paths`, or the folder, for what is the project's own
    git_ignored: tuple[str, ...] | None  # None where git cannot tell
    interpreter: str | None  # whose packages mypy sees; None leaves it to mypy's own setting
    redirect: Redirect | None
    part: int = 0  # of sources that one invocation cannot take together


class Remedies(NamedTuple):
    """What earlier attempts at a question have shown to be needed."""

    # Packages that mypy cannot read, each with the files that led to that.
    untyped: Mapping[str, Mapping[Input, str]] = {}
    # Folders without __init__.py that the code imports as a package, with its name.
    packages: Mapping[str, str] = {}
    without_cache: bool = False


class Job(NamedTuple):
    question: Question
    remedies: Remedies
    home: str | None  # of a provisioned mypy
    mypy_cache: str
    other_caches: str | None  # a pattern for those that a cold one may start from
    outcome_file: str


# Only launcher/output.py makes one, once mypy's output has passed its checks.
Verified = NewType("Verified", Tuple[Message, ...])


class Complete(NamedTuple):
    messages: Verified
    inputs: Inputs
    parts: int
    files: tuple[str, ...]
    silenced: Mapping[str, str]
    imports: Mapping[str, tuple[str, ...]]
    outside_imports: Mapping[str, tuple[str, ...]]
    not_found: tuple[str, ...]  # the top-level modules among those that mypy could not find
    packages: tuple[Package, ...]
    untyped: tuple[str, ...]
    lacking: Mapping[str, tuple[str, ...]]
    warnings: tuple[str, ...]
    effort: str  # how much mypy had to check, and why, in words


class End(enum.Enum):
    """Why there is no complete answer."""

    REFUSED = enum.auto()  # mypy did not accept its arguments
    EMPTY = enum.auto()
    BLOCKED = enum.auto()  # mypy stopped at an error
    OUTDATED = enum.auto()  # it reused results that no longer hold; the next run will not
    NEEDS_COLD_RUN = enum.auto()  # there is no telling which of its results hold
    UNSTABLE = enum.auto()  # files changed while it read them
    UNTRUSTED = enum.auto()  # this release does not behave as the launcher expects
    CRASHED = enum.auto()
    EXITED = enum.auto()
    KILLED = enum.auto()
    TIMED_OUT = enum.auto()
    DISK_FULL = enum.auto()


class Unfinished(NamedTuple):
    end: End
    said: str = ""
    blockers: tuple[Message, ...] = ()
    remedies: Remedies | None = None  # with which another attempt may finish
    status: int = 0  # of the process
    log: str = ""


Outcome = Union[Complete, Unfinished]


class Reply(NamedTuple):
    outcome: Outcome


def encode(value: object) -> bytes:
    return pickle.dumps(value, protocol=4)


def decode(data: bytes, kind: type[T]) -> T:
    value = _Decoder(io.BytesIO(data)).load()
    if not isinstance(value, kind):
        raise pickle.UnpicklingError(f"expected {kind}, but found {type(value)}")
    return value


class _Decoder(pickle.Unpickler):
    """Builds plain values and our own records, so that a cache from elsewhere can run no code."""

    def find_class(self, module: str, name: str) -> type:
        ours = sys.modules.get(module) if module.startswith("pytest_mypy_gate.") else None
        found = getattr(ours, name, None)
        if not (isinstance(found, type) and issubclass(found, (tuple, enum.Enum))):
            raise pickle.UnpicklingError(f"{module}.{name} is not one of the gate's records")
        return found
