"""What mypy's cache forgets of a module still counts for the code that uses it."""

import json

from generated import TARGETS, errors_in, plain_errors

HEAD = """\
import abc, enum, functools
from typing import Any, Callable, Generic, Type, TypeVar, overload
from typing_extensions import Concatenate, ParamSpec, deprecated
P = ParamSpec("P")
T = TypeVar("T")
def fluent(f: Callable[..., Any]) -> Callable[[T], T]:
    return f
"""
NEVER_EMPTY = (
    "class A:\n    def __init__(self, name: str) -> None:\n        self.name = name or exit(1)\n"
)
IF_EMPTY = "def use(a: A) -> None:\n    if not a.name:\n        len(1)\n"
REGISTRY = """\
class Base(abc.ABC):
    @abc.abstractmethod
    def run(self) -> None: ...
class B(Base):
    def run(self) -> None: ...
class C(Base):
    def run(self) -> None: ...
KINDS = {"b": B, "c": C}
"""
UNSOLVED = """\
class Task(Generic[T]):
    def run(self) -> T:
        raise OSError
def task(f: Callable[..., Any]) -> Task[T]:
    return Task()
@task
def job() -> None: ...
"""
PARTIAL = """\
class A(Generic[P]):
    def __init__(self, f: Callable[Concatenate[int, P], int], *a: P.args, **k: P.kwargs) -> None:
        self.call = functools.partial(f, 1, *a, **k)
"""
DEPRECATED = """\
@overload
@deprecated("no")
def parse(x: int) -> int: ...
@overload
def parse(x: str) -> str: ...
def parse(x): ...
other = parse
"""
WANTS_THE_CLASS = """\
def on_class(f: Callable[..., Any]) -> Callable[[Type["A"]], None]:
    return f
class A:
    @on_class
    def start(self) -> None: ...
"""
# A module, and code that gets other errors if mypy takes that module from its cache.
STORIES = {
    "truth": (NEVER_EMPTY, IF_EMPTY),
    "silenced": ("# mypy: ignore-errors\n" + REGISTRY, "KINDS['b']()\n"),
    "registry": (REGISTRY, "KINDS['b']()\n"),
    "unsolved": (UNSOLVED, "def use() -> None:\n    job.run()\n    len(1)\n"),
    "other_self": ("class A:\n    @fluent\n    def go(self) -> None: ...\n", "A().go().typo\n"),
    "class_as_self": (WANTS_THE_CLASS, "A().start()\n"),
    "unnamed": ("class A:\n    @fluent\n    def __neg__(self) -> None: ...\n", "(-A()).typo\n"),
    "partial": (PARTIAL, "class B(A[P]):\n    def go(self) -> None:\n        self.call()\n"),
    "deprecation": (DEPRECATED, "other(1)\n"),
    "member": (
        "class E(enum.Enum):\n    A = 1\n    @enum.member\n    def B(self) -> None: ...\n",
        "def use(e: E) -> None:\n    if e is not E.A:\n        len(1)\n",
    ),
}


def write(project, name, owner, reader):
    project.write(f"app/{name}_owner.py", HEAD + owner)
    project.write(f"app/{name}_reader.py", f"from app.{name}_owner import *\n{reader}")


def check(project):
    return errors_in(json.loads(project.gate("check", "--format=json", expect=1).stdout))


def test_an_edit_of_only_the_reader_changes_no_error(project):
    project.configure(versions=TARGETS, mypy='enable_error_code = ["deprecated"]')
    for name, (owner, reader) in STORIES.items():
        write(project, name, owner, reader)
    cold = check(project)
    assert cold == plain_errors(project.root)
    for name, (owner, reader) in STORIES.items():
        write(project, name, owner, reader + "# edited\n")
    assert check(project) == cold


def test_an_edit_of_only_a_forgotten_detail_reaches_the_reader(project):
    project.configure(versions=TARGETS)
    write(project, "truth", NEVER_EMPTY, IF_EMPTY)
    without = check(project)
    assert without == plain_errors(project.root)
    write(project, "truth", NEVER_EMPTY.replace(" or exit(1)", ""), IF_EMPTY)
    assert check(project) == without | {(v, "app/truth_reader.py", 4, "arg-type") for v in TARGETS}
    write(project, "truth", NEVER_EMPTY, IF_EMPTY)
    assert check(project) == without
