"""What the mypy runs for one target come to. Paths are from the project's root."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Mapping, NamedTuple

from pytest_mypy_gate.targets import Target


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


class Redirect(NamedTuple):
    """A checkout, and the copy whose sources stand in for it. Both paths are absolute."""

    checkout: str
    copy: str


@dataclass(frozen=True)
class Failure:
    cause: str
    remedy: str
    blockers: tuple[Message, ...] = ()


@dataclass(frozen=True)
class Run:
    """A complete run has no failure. An incomplete one has nothing else."""

    target: Target
    release: str
    failure: Failure | None = None
    messages: tuple[Message, ...] = ()
    files: tuple[str, ...] = ()  # those whose errors mypy reports
    silenced: Mapping[str, str] = field(default_factory=dict)  # other files that it read, and why
    imports: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # file -> own files
    # File -> the modules that it imports from outside the project and the standard library,
    # whether or not mypy found them.
    outside_imports: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    packages: tuple[Package, ...] = ()
    warnings: tuple[str, ...] = ()
    untyped: tuple[str, ...] = ()  # installed packages that mypy cannot read
    # Installed packages -> what they import from a newer standard library than the target's.
    lacking: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
