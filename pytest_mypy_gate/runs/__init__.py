"""Running mypy, and keeping its answers. A Job goes in, and a Run comes out."""

from __future__ import annotations

import enum
import itertools
from collections import defaultdict
from typing import Iterable, Mapping, NamedTuple, Sequence, TypeVar

from pytest_mypy_gate.baseline import Package
from pytest_mypy_gate.environments import Environment
from pytest_mypy_gate.findings import Finding, Message
from pytest_mypy_gate.runs.inputs import Inputs
from pytest_mypy_gate.settings import Check
from pytest_mypy_gate.util import Target

NOT_REPORTED = "mypy only follows an import into it"  # one reason in `Run.silenced`

T = TypeVar("T", str, int, "Skipped", Message)


class Redirect(NamedTuple):
    """A checkout, and the copy whose sources stand in for it. Both paths are absolute."""

    checkout: str
    copy: str
    moved: Mapping[str, str] = {}  # the folders that have another path in the copy, from both tops


class Job(NamedTuple):
    """One invocation of mypy. With the inputs that mypy then uses, this decides the answer."""

    root: str  # of the project
    check: Check
    target: Target
    environment: Environment
    git_ignored: tuple[str, ...] | None  # what is no source; None where git cannot tell
    redirect: Redirect | None = None  # where the project is a copy of a base commit
    part: int = 0  # of sources that one invocation cannot take together
    unsaved: Mapping[str, bytes] = {}  # an editor's text for some files, by absolute path
    module_cache: str | None = None  # mypy's cache and our ledger; an exact run has neither
    # mypy's process learns these two, and replies with a new job that has them.
    wanted: frozenset[str] = frozenset()  # the distributions that must be fitted to the target
    package_names: Mapping[str, str] = {}  # of folders without __init__.py that are imported


class Why(enum.Enum):
    """The kinds of failure that the runner acts on."""

    EMPTY = enum.auto()  # there is nothing to check
    CHANGED = enum.auto()  # a file was saved while mypy read it; the cause is its name
    UNTRUSTED = enum.auto()  # this release does not behave as the launcher expects
    CRASHED = enum.auto()
    OTHER = enum.auto()


class Failure(NamedTuple):
    cause: str
    remedy: str = ""
    blockers: tuple[Message, ...] = ()  # the errors at which mypy stopped
    why: Why = Why.OTHER


class Skipped(NamedTuple):
    """Lines that mypy does not check, in a file that it does."""

    first: int
    last: int
    reason: str


class Origin(NamedTuple):
    """A definition to which an error can be traced, so that an edit there may remove it."""

    kind: str  # one of those in gate/causes.py
    path: str
    line: int
    name: str
    type: str = ""  # as mypy's messages spell it
    is_inferred: bool = False
    needs: str = ""  # the type that would take this error's value, and those of all like it


class Run(NamedTuple):
    """mypy's answer to a job, or to all the jobs of a target. Paths are from the project's root.

    An incomplete run has a failure, and nothing else.
    """

    target: Target
    release: str  # of mypy
    failure: Failure | None = None
    messages: tuple[Message, ...] = ()
    exact: bool = True  # false if it rests on modules that an earlier run checked
    files: tuple[str, ...] = ()  # those whose errors mypy reports
    silenced: Mapping[str, str] = {}  # the project's other files that it read, and why
    sources: Mapping[str, tuple[str, ...]] = {}  # those that mypy was given, by the check's name
    # These six are by file.
    modules: Mapping[str, str] = {}  # the name under which mypy found it
    skipped: Mapping[str, tuple[Skipped, ...]] = {}
    comments: Mapping[str, tuple[Message, ...]] = {}  # those that mypy obeys; see findings/ignores
    used_ignores: Mapping[str, tuple[int, ...]] = {}  # the lines where one silences an error
    imports: Mapping[str, tuple[str, ...]] = {}  # of the project's own files
    outside_imports: Mapping[str, tuple[str, ...]] = {}  # of other modules, but the standard ones
    not_found: tuple[str, ...] = ()  # the outside imports that mypy did not find
    packages: tuple[Package, ...] = ()  # those that gave it types
    supplied: frozenset[str] = frozenset()  # the names of those that the gate installed
    origins: Mapping[Message, tuple[Origin, ...]] = {}
    codes: frozenset[str] = frozenset()  # all the error codes of this mypy and its plugins
    warnings: tuple[str, ...] = ()
    # Only the run of a single job has these three.
    parts: int = 1  # into which the check's sources are split
    inputs: Inputs = Inputs()
    effort: str = ""  # how much mypy had to check, and why, in words
    # The gate adds the fingerprints of the messages, or else of the failure's blockers.
    findings: tuple[Finding, ...] = ()

    @property
    def is_empty(self) -> bool:
        return self.failure is not None and self.failure.why is Why.EMPTY

    def seen(self) -> list[str]:
        """Return the files that were up for checking, even if their errors are switched off."""
        return [*self.files, *(p for p, why in self.silenced.items() if why != NOT_REPORTED)]


Runs = Sequence[Run]


def joined(runs: Runs) -> Run:
    """Join the runs of a target's jobs. It is complete if all are, and has each error once."""
    if len(runs) == 1:
        return runs[0]
    for run in runs:
        if run.failure:
            blockers = _once(other.failure.blockers for other in runs if other.failure)
            return run._replace(failure=run.failure._replace(blockers=blockers))
    files = {file for run in runs for file in run.files}
    return Run(
        runs[0].target,
        runs[0].release,
        messages=_once(run.messages for run in runs),
        exact=all(run.exact for run in runs),
        files=tuple(sorted(files)),
        silenced={p: why for run in runs for p, why in run.silenced.items() if p not in files},
        sources=_united(run.sources for run in runs),
        modules={path: name for run in runs for path, name in run.modules.items()},
        skipped=_united(run.skipped for run in runs),
        comments=_united(run.comments for run in runs),
        used_ignores=_united(run.used_ignores for run in runs),
        imports=_united(run.imports for run in runs),
        outside_imports=_united(run.outside_imports for run in runs),
        not_found=tuple(sorted({module for run in runs for module in run.not_found})),
        packages=tuple(sorted({package for run in runs for package in run.packages})),
        supplied=frozenset(name for run in runs for name in run.supplied),
        origins={error: some for run in runs for error, some in run.origins.items()},
        codes=frozenset(code for run in runs for code in run.codes),
        warnings=tuple(dict.fromkeys(warning for run in runs for warning in run.warnings)),
    )


def _once(groups: Iterable[Iterable[Message]]) -> tuple[Message, ...]:
    """Return each message once. Notes do not count, as mypy gives some once per invocation."""
    found: dict[Message, Message] = {}
    for message in itertools.chain.from_iterable(groups):
        found.setdefault(message._replace(notes=""), message)
    return tuple(sorted(found.values()))


def _united(tables: Iterable[Mapping[str, tuple[T, ...]]]) -> dict[str, tuple[T, ...]]:
    found: dict[str, set[T]] = defaultdict(set)
    for table in tables:
        for key, values in table.items():
            found[key].update(values)
    return {key: tuple(sorted(values)) for key, values in found.items()}


def importers(start: Iterable[str], imports: Mapping[str, Iterable[str]]) -> set[str]:
    """Return some modules and all that import them, however indirectly: types travel that far."""
    imported_by = defaultdict(list)
    for module, others in imports.items():
        for other in others:
            imported_by[other].append(module)
    found = set(start)
    waiting = list(found)
    while waiting:
        new = set(imported_by[waiting.pop()]) - found
        found |= new
        waiting += new
    return found
