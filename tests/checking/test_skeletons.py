"""Modules that mypy sees only as skeletons keep their errors, and that never hides a new one."""

import ast
import json
import re
import sysconfig
from pathlib import Path

import pytest
from generated import TARGETS, errors_in, plain_errors
from harness import OLD
from mypy.options import Options

from pytest_mypy_gate.checking import skeletons
from pytest_mypy_gate.launcher import trees

WORK = "\ndef work() -> int:\n    return 0\n"  # without a body to leave out there is no skeleton
CYCLE = """\
from typing import TYPE_CHECKING
if TYPE_CHECKING:
    from app import {}
"""


def skeleton_of(source, defining=()):
    return skeletons.skeleton(source, trees.functions_in(source, "a.py", Options()), defining)


def shortened(source):
    return skeletons.shortened(source, skeleton_of(source).bodies)


@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
def test_a_skeleton_loses_bodies_and_keeps_every_other_line_in_place(newline):
    source = b"\xef\xbb\xbfclass A:\n\tdef f(self):\n\t\tx = '''\ndef g():'''\n\n\ty = 1\n"
    expected = [
        b"\xef\xbb\xbfclass A:",
        b"\tdef f(self):",
        b"\t\tassert False",
        b"",
        b"",
        b"\ty = 1",
    ]
    assert shortened(source.replace(b"\n", newline)).splitlines() == expected


@pytest.mark.parametrize(
    "source",
    [
        b"def f(): return 1\n",
        b"def f(\n    x,\n  ): return 1\n",
        b"def f():\n    @wrap\n    def g(): ...\n",
        b"def f():\n    yield 1\n",
        b"def f():\n    import os\n",
        b"def f():\n    global x\n    x = 1\n",
        b"def f():\n    print()\n# mypy: ignore-errors\n    print()\n",
        b"seen = {}\ndef f():\n    seen[1] = 2\n",
        b"class A(Protocol):\n    def f(self):\n        'Abstract.'\n        ...\n",
    ],
)
def test_a_body_that_matters_outside_or_cannot_be_cut_out_stays(source):
    assert ast.dump(ast.parse(shortened(source))) == ast.dump(ast.parse(source))


def test_the_frame_ignores_plain_functions_and_bodies_that_define_nothing():
    source = b"class A:\n    def a(self):\n        self.x = 1\n    def b(self):\n        print(2)\n"

    def frame(text):
        return skeleton_of(text, defining=["A.a"]).frame

    assert frame(source) == frame(WORK.encode() + source.replace(b"(2)", b"(3)\n        print()"))
    assert frame(source) != frame(source.replace(b"= 1", b"= int()"))
    assert frame(source) != frame(b"@wrap" + WORK.encode() + source)


@pytest.mark.parametrize("name", ["argparse", "asyncio/tasks", "dataclasses", "typing"])
def test_real_code_keeps_its_definitions_at_their_lines(name):
    def definitions(node):
        for child in node.body:
            yield type(child), child.lineno
            if isinstance(child, ast.ClassDef):
                yield from definitions(child)

    source = Path(sysconfig.get_path("stdlib"), f"{name}.py").read_bytes()
    short = shortened(source)
    assert len(short) < 0.9 * len(source)
    assert list(definitions(ast.parse(short))) == list(definitions(ast.parse(source)))


def write(project, files):
    for name, text in files.items():
        project.write(f"app/{name}.py", text + WORK)


def check(project, versions=TARGETS):
    """Return the errors, and what mypy did for each target."""
    done = project.gate(
        "check", "--format=json", "--verbose", "--python", ",".join(versions), expect=1
    )
    return errors_in(json.loads(done.stdout)), re.findall(r"mypy checked (.*)", done.stderr)


@pytest.mark.parametrize(("native", "versions"), [("false", TARGETS), ("true", ["3.12"])])
def test_an_edit_that_others_cannot_notice_takes_one_run_on_their_skeletons(
    project, native, versions
):
    project.configure(mypy=f"native_parser = {native}")
    generic = "class Table:\n    def __init__(self) -> None:\n        self.get = {1: 2}.get\n"
    calls = "def early() -> None:\n    print(sorted([1]), max(1, 2))\n"
    write(
        project,
        {
            "a": CYCLE.format("b") + calls,
            "b": CYCLE.format("a") + calls + generic + "def old() -> int:\n    return ''\n",
            "c": "import app.b\nimport absent\ndef use() -> None:\n    app.b.old(1)\n",
        },
    )
    before, _ = check(project, versions)
    for added in ("    len(1)\n", "def new(x: int) -> None:\n    len(1)\n"):
        write(project, {"a": CYCLE.format("b") + calls + added})
        errors, efforts = check(project, versions)
        line = 5 + added.count("\n")
        assert errors == before | {(v, "app/a.py", line, "arg-type") for v in versions}
        efforts = [re.sub(r"of \d+ ", "", effort) for effort in efforts]
        assert efforts == ["1 modules, and 2 as skeletons"] * len(versions)


def test_a_changed_function_is_noticed_wherever_it_is_used_under_whatever_name(project):
    function = "def {}(x: int) -> None:\n    print(x)\n"
    use = "def use() -> None:\n    {}\n"
    homes = {
        **{
            f"{name}_home": function.format(name)
            for name in ("named", "aliased", "member", "kept", "clash")
        },
        "dunder_home": "def __getattr__(name: str) -> int:\n    return 0\n",
        "shadow_home": "",
    }
    users = {
        "named_mid": "from app import named_home as home\n",
        "named_user": "from app.named_mid import home\n" + use.format("home.named(1)"),
        "aliased_mid": "from app.aliased_home import aliased as other\n",
        "aliased_user": "from app.aliased_mid import other\n" + use.format("other(1)"),
        "shape": "from typing import Protocol\nclass Shape(Protocol):\n"
        "    def member(self, x: int) -> None: ...\n",
        "member_user": "from app import member_home, shape\n"
        + use.format("x: shape.Shape = member_home"),
        "kept_mid": "from app import kept_home\nother = kept_home.kept\n",
        "kept_user": "from app.kept_mid import other\n" + use.format("other(1)"),
        "dunder_user": "from app import dunder_home\n" + use.format("dunder_home.size + 1"),
        "clash_mid": function.format("clash"),
        "clash_user": "from app.clash_mid import *\nfrom app.clash_home import *\n",
        "relay_mid": "from app.clash_home import *\n",
        "relay_user": "from app.clash_mid import \\\n  *\nfrom app.relay_mid import \\\n  *\n",
        "shadow_mid": "from app.shadow_home import *\n",
        "shadow_user": "from app.shadow_mid import *\n" + use.format("divmod(1, 2)"),
    }
    write(project, {**homes, **users})
    before, _ = check(project)
    homes["shadow_home"] = function.format("divmod")
    write(project, {name: re.sub(r"\bint\b", "bytes", text) for name, text in homes.items()})
    errors, _ = check(project)
    assert errors == plain_errors(project.root)
    blamed = {path for _, path, *_ in errors - before}
    assert blamed >= {f"app/{name}.py" for name in users if name.endswith("_user")}


def test_an_edit_that_only_delays_a_type_is_noticed_in_its_cycle(project):
    late = "class Late:\n    def __init__(self) -> None:\n        self.size = len('')\n"
    own = "class Own:\n    def __init__(self, x: 'a.Late') -> None:\n"
    own += "        print({})\n        self.size = len('')\n"
    reader = "def read(x: 'b.Own') -> None:\n    print(x.size)\n"
    cycle = CYCLE.format("a, b, c")
    write(project, {"a": cycle + late, "b": cycle + own.format("x"), "c": cycle + reader + OLD})
    before, _ = check(project)
    write(project, {"b": cycle + own.format("x.size")})
    errors, _ = check(project)
    assert errors == plain_errors(project.root)
    assert ("3.8", "app/c.py", 5, "has-type") in errors - before


def test_removing_a_files_last_function_takes_one_warm_run(project):
    write(project, {"b": "from app.a import old\n"})
    project.write("app/a.py", OLD + "def gone() -> None:\n    print()\n")
    check(project, ["3.12"])
    project.write("app/a.py", OLD)
    _, (effort,) = check(project, ["3.12"])
    assert re.fullmatch(r"1 of \d+ modules, and 1 as skeletons", effort)
