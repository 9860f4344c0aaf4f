"""An exact run equals cold mypy, whatever ran before; and which runs are exact."""

import re
import shutil
import site
import sys

import pytest
from generated import TARGETS, errors_in, plain_errors
from harness import CURRENT_MYPY, GATE, NEW, OLD, places, plain_mypy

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


STORIES["staticmethod"] = (
    "class A:\n    @staticmethod\n    def clean(x: object) -> str: ...\nclean = A.clean\n",
    "class Field:\n    tidy = clean\nField().tidy()\n",
)
CYCLE = (
    "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from app import late, own, reader\n"
)
FUNCTION = "def {}(x: int) -> None:\n    print(x)\n"
USE = "def use() -> None:\n    {}\n"
# Functions that change, and modules that use them without naming them, or under another name.
HOMES = {
    **{f"{name}_home": FUNCTION.format(name) for name in ("aliased", "member", "kept", "clash")},
    "dunder_home": "def __getattr__(name: str) -> int:\n    return 0\n",
}
USERS = {
    "aliased_mid": "from app.aliased_home import aliased as other\n",
    "aliased_user": "from app.aliased_mid import other\n" + USE.format("other(1)"),
    "shape": "import typing\nclass Shape(typing.Protocol):\n"
    "    def member(self, x: int) -> None: ...\n",
    "member_user": "from app import member_home, shape\n"
    + USE.format("x: shape.Shape = member_home"),
    "kept_mid": "from app import kept_home\nother = kept_home.kept\n",
    "kept_user": "from app.kept_mid import other\n" + USE.format("other(1)"),
    "dunder_user": "from app import dunder_home\n" + USE.format("dunder_home.size + 1"),
    "clash_mid": FUNCTION.format("clash"),
    "clash_user": "from app.clash_mid import *\nfrom app.clash_home import *\n",
    "late": CYCLE + "class Late:\n    def __init__(self) -> None:\n        self.size = len('')\n",
    "reader": CYCLE + "def read(x: 'own.Own') -> None:\n    print(x.size)\n",
}
OWN = CYCLE + "class Own:\n    def __init__(self, x: 'late.Late') -> None:\n        print({})\n"
OWN += "        self.size = len('')\n"


def write(project, files):
    for name, text in files.items():
        project.write(f"app/{name}.py", text)


@pytest.mark.stdlib
def test_after_edits_that_mypys_cache_gets_wrong_a_default_run_equals_cold_mypy(project):
    project.configure(versions=TARGETS, mypy='enable_error_code = ["deprecated"]')
    readers = {
        f"{name}_reader": f"from app.{name}_owner import *\n{reader}"
        for name, (_, reader) in STORIES.items()
    }
    write(project, {f"{name}_owner": HEAD + owner for name, (owner, _) in STORIES.items()})
    write(project, {**readers, **HOMES, **USERS, "own": OWN.format("x")})
    before = errors_in(project.report("--quick"))

    write(project, {name: text + "# edited\n" for name, text in readers.items()})
    write(project, {name: re.sub(r"\bint\b", "bytes", text) for name, text in HOMES.items()})
    write(project, {"own": OWN.format("x.size")})
    project.gate("list", "--quick")  # its answer must not be reused
    report = project.report()
    assert report["exact"]
    assert errors_in(report) == plain_errors(project.root)
    blamed = {path for _, path, *_ in errors_in(report) - before}
    assert blamed >= {f"app/{name}.py" for name in USERS if name.endswith(("_user", "reader"))}


def is_exact_after_an_edit(project, *args, **options):
    with (project.root / "app/a.py").open("a") as file:
        file.write("# edited\n")
    return project.report(*args, **options)["exact"]


def test_every_run_is_exact_unless_the_user_asks_and_writing_always_is(adopted):
    adopted.gate("list", "--quick", "--no-cache")
    assert is_exact_after_an_edit(adopted)
    assert is_exact_after_an_edit(adopted, "--quick")  # it starts from an empty cache
    assert not is_exact_after_an_edit(adopted, "--quick", env={"CI": "true"})
    quick = "No new errors, 1 known (Python 3.12, quick)\n"
    assert adopted.gate("check", "--quick").stdout == quick
    assert adopted.gate("check").stdout == quick.replace(", quick", "")
    adopted.configure("exact = false")
    assert not is_exact_after_an_edit(adopted)
    assert is_exact_after_an_edit(adopted, "--exact")
    assert is_exact_after_an_edit(adopted, "--no-cache")
    assert is_exact_after_an_edit(adopted, command="prune")
    assert is_exact_after_an_edit(adopted, "--quick", command="update")


def test_pytest_passes_the_kind_of_run_on(adopted):
    assert is_exact_after_an_edit(adopted, "--quick")
    adopted.write("app/a.py", OLD)
    assert ", quick)" in adopted.pytest("--mypy-gate-quick").stdout
    adopted.configure("exact = false")
    assert ", quick)" not in adopted.pytest("--mypy-gate-exact").stdout


def test_an_exact_run_writes_no_cache_of_mypys(project):
    project.gate("update", "--python", "3.8,3.12")
    kept = {path.name for path in project.root.glob(".mypy_gate_cache/3.*/*")}
    assert kept <= {"exact", "lock", "log"}
    assert not list(project.root.glob(".mypy_cache"))
    assert project.gate("check", "--verbose").stderr.endswith(": cached\n")


def test_a_new_folder_costs_a_run_only_once_it_has_sources(adopted):
    adopted.configure(files=".")
    adopted.gate("check")
    adopted.write("htmlcov/index.html", "")
    assert adopted.gate("check", "--verbose").stderr.endswith(": cached\n")
    adopted.write("htmlcov/deep/b.py", NEW)
    assert places(adopted.report()["new"]) == [("htmlcov/deep/b.py", 2)]


@CURRENT_MYPY
def test_a_source_that_mypy_finds_and_does_not_import_is_an_input(project):
    project.configure(mypy='mypy_path = "stubs"')
    project.write("app/a.py", "from vendor.legacy import connect\n")
    for stub, errors in (("def __getattr__(name: str) -> int: ...\n", 0), ("", 1)):
        project.write("stubs/vendor/__init__.pyi", stub)
        assert len(project.report()["new"]) == len(plain_mypy(project.root, "3.12")) == errors


def test_the_import_path_that_the_interpreter_reports_is_an_input(project):
    project.write("app/a.py", "import lib\nlib.f(1)\n")
    for name, kind, errors in (("one", "int", 0), ("two", "str", 1)):
        project.write(f"../{name}/lib/py.typed", "")
        library = project.write(f"../{name}/lib/__init__.py", f"def f(x: {kind}) -> None: ...\n")
        added = f"import sys\nsys.path.append({str(library.parents[1])!r})\n"
        hook = project.write("../hooks/sitecustomize.py", added + "#" * errors)
        assert len(project.report(env={"PYTHONPATH": hook.parent})["new"]) == errors


SAVES_BEFORE_THE_SECOND_TARGET = """
from mypy import plugin as api
class Saver(api.Plugin):
    def __init__(self, options):
        super().__init__(options)
        if options.python_version == (3, 12) and {}:
            os.system("sleep 0.3; sed -i '1i # saved' app/a.py")
api.Plugin = Saver
"""


def test_a_file_that_is_saved_between_two_targets_starts_the_run_again(project):
    once = SAVES_BEFORE_THE_SECOND_TARGET.format("os.system('grep -q saved app/a.py')")
    project.plugin(once, gate="jobs = 1", versions=["3.11", "3.12"])
    project.write("app/a.py", OLD + "def fine() -> None:\n    print(1)\n")
    (added,) = project.report(command="update")["added"]
    assert (added["line"], added["symbol"], added["versions"]) == (3, "old", ["3.11", "3.12"])


def test_files_that_keep_changing_give_no_verdict(project):
    always = SAVES_BEFORE_THE_SECOND_TARGET.format("True")
    project.plugin(always, gate="jobs = 1", versions=["3.11", "3.12"])
    assert "kept changing" in project.gate("update", expect=2).stderr
    assert not project.baseline.exists()


def test_a_new_environment_for_each_run_hits_the_cache_and_leaves_no_folder(adopted, tmp_path):
    """`uv run --with` makes an empty environment, which has a .pth file for the real ones."""
    ours = "".join(f"import site; site.addsitedir({path!r})\n" for path in site.getsitepackages())
    efforts = []
    for name, text in (("one", ""), ("two", ""), ("three", "x = 1\n")):
        adopted.run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "made")
        prefix = (tmp_path / "made").rename(tmp_path / name)
        adopted.write(next(prefix.glob("lib/*/site-packages")) / "overlay.pth", ours)
        adopted.write("app/b.py", text)
        efforts.append(adopted.run(prefix / "bin/python", *GATE[1:], "check", "--verbose").stderr)
        shutil.rmtree(prefix)
    assert [effort.endswith(": cached\n") for effort in efforts[1:]] == [True, False]
    assert len(list(adopted.root.glob(".mypy_gate_cache/3.12-*"))) == 1


def test_a_path_in_the_home_folder_follows_that_folder(project):
    project.configure(mypy='mypy_path = "~/stubs"')
    project.write("app/a.py", "import vendor\nvendor.x\n")
    for home, stub, errors in (("one", "x: int", 0), ("two", "", 1)):
        file = project.write(f"../{home}/stubs/vendor.pyi", stub)
        assert len(project.report(env={"HOME": file.parents[1]})["new"]) == errors
