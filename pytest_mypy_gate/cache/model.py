"""A question to mypy and its answer, which are the cache's key and value.

Paths in both start at the folder where mypy starts, and are absolute outside it.
"""

from __future__ import annotations

from typing import Mapping, NamedTuple, NewType, Tuple

from pytest_mypy_gate.cache.inputs import Inputs
from pytest_mypy_gate.common.runs import Message, Origin, Package
from pytest_mypy_gate.util.targets import Target


class Redirect(NamedTuple):
    """A checkout, and the copy whose sources stand in for it. Both paths are absolute."""

    checkout: str
    copy: str


class Question(NamedTuple):
    """One invocation of mypy. With its inputs, this decides the answer."""

    target: Target
    release: str
    mypy_home: str | None  # where that release is, if the gate installed it
    config_release: str  # the installed one, which says what the config means
    config_file: str
    config_text: str
    args: tuple[str, ...]
    paths: tuple[str, ...]
    discover: bool  # look through `paths`, or the folder, for what is the project's own
    git_ignored: tuple[str, ...] | None  # None where git cannot tell
    interpreter: str | None  # whose packages mypy sees; None leaves it to mypy's own setting
    packages: str | None  # a folder of packages, in place of that interpreter's
    plugin_packages: str | None  # the same packages for the running Python
    import_roots: tuple[str, ...]  # searched before the installed packages
    variables: tuple[tuple[str, str], ...]  # set for mypy
    redirect: Redirect | None
    wants_origins: bool = False  # of the errors, for `causes`
    part: int = 0  # of sources that one invocation cannot take together


# Only launcher/output.py makes one, once mypy's output has passed its checks.
Verified = NewType("Verified", Tuple[Message, ...])


class Answer(NamedTuple):
    """The result of a complete invocation. `Run` explains the fields that the two share."""

    messages: Verified
    exact: bool
    inputs: Inputs
    plugin_inputs: Inputs
    module_words: frozenset[str]  # every part of a name that mypy looked up
    parts: int
    files: tuple[str, ...]
    silenced: Mapping[str, str]
    used_ignores: Mapping[str, tuple[int, ...]]
    imports: Mapping[str, tuple[str, ...]]
    outside_imports: Mapping[str, tuple[str, ...]]
    skips_unannotated: tuple[str, ...]
    origins: Mapping[Message, tuple[Origin, ...]]
    not_found: tuple[str, ...]
    packages: tuple[Package, ...]
    untyped: tuple[str, ...]
    lacking: Mapping[str, tuple[str, ...]]
    warnings: tuple[str, ...]
    effort: str  # how much mypy had to check, and why, in words
