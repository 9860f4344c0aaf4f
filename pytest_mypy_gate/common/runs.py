"""The result of the mypy runs for one target. Paths are from the project's root."""

from __future__ import annotations

from typing import Mapping, NamedTuple

from pytest_mypy_gate.util.targets import Target

NOT_REPORTED = "mypy only follows an import into it"  # one reason in `Run.silenced`


class Message(NamedTuple):
    """An error from mypy. Columns count characters from 0, and are -1 where there is none."""

    path: str
    line: int
    column: int
    code: str
    text: str
    notes: str = ""
    end_line: int = -1  # with `end_column`, just past the code that mypy points at
    end_column: int = -1


class Package(NamedTuple):
    """An installed distribution from which mypy took types."""

    name: str
    release: str
    modules: tuple[str, ...]  # the outermost packages that it gave types for


class Origin(NamedTuple):
    """A definition to which an error can be traced, so that an edit there may remove it."""

    kind: str  # one of those in verdict/causes.py
    path: str
    line: int
    name: str
    type: str = ""  # as mypy's messages spell it
    is_inferred: bool = False


class Failure(NamedTuple):
    cause: str
    remedy: str
    blockers: tuple[Message, ...] = ()


class Run(NamedTuple):
    """mypy's answer for one target. An incomplete run has a failure, and nothing else."""

    target: Target
    release: str
    failure: Failure | None = None
    messages: tuple[Message, ...] = ()
    exact: bool = True  # false if it rests on modules that an earlier run checked
    used_ignores: Mapping[str, tuple[int, ...]] = {}  # file -> lines where one silences an error
    files: tuple[str, ...] = ()  # those whose errors mypy reports
    silenced: Mapping[str, str] = {}  # other files that it read, and why
    imports: Mapping[str, tuple[str, ...]] = {}  # file -> own files
    # File -> the modules that it imports from outside the project and the standard library,
    # whether or not mypy found them.
    outside_imports: Mapping[str, tuple[str, ...]] = {}
    not_found: tuple[str, ...] = ()  # those among them that it did not find
    skips_unannotated: tuple[str, ...] = ()  # the files without `check_untyped_defs`
    origins: Mapping[Message, tuple[Origin, ...]] = {}  # only if they were asked for
    packages: tuple[Package, ...] = ()
    warnings: tuple[str, ...] = ()
    untyped: tuple[str, ...] = ()  # installed packages that mypy cannot read
    # Installed packages -> what they import from a newer standard library than the target's.
    lacking: Mapping[str, tuple[str, ...]] = {}
