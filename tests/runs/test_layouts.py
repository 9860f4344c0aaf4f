"""Several checks, workspaces, and sources that one invocation cannot take together."""

import os
import shlex
import site
import sys

import pytest
from harness import CURRENT_MYPY, GATE, NEW, OLD, annotations, places

from pytest_mypy_gate.util import console


def paths(report):
    assert report["status"] != "incomplete", report
    return [error["path"] for error in report["new"]]


def invocations(project, *args, expect):
    lines = project.gate("check", "--verbose", *args, expect=expect).stderr.splitlines()
    return [line for line in lines if "# mypy " in line]


def test_checks_share_one_baseline_one_verdict_and_one_annotation(project):
    project.configure(
        '[tool.mypy-gate.checks.core]\n[tool.mypy-gate.checks.plugins]\neach = ["plugins/*"]'
    )
    project.write("plugins/README", "")
    for name in ("one", "two"):
        project.write(f"plugins/{name}/main.py", "import app.a\n" + OLD)
    project.gate("update")
    recorded = project.baseline.read_bytes()
    assert len(project.entries()) == 3

    project.write("app/a.py", OLD + NEW)  # all three invocations report this
    out = project.gate("check", expect=1, env={"GITHUB_ACTIONS": "true"}).stdout
    assert len(annotations(out)) == 1
    run = "".join(invocations(project, "plugins/two", expect=0))
    assert (" plugins/two " in run, "plugins/one" in run) == (True, False)

    project.write("app/a.py", OLD)
    project.configure('paths = ["app", "plugins"]')
    assert "up to date" in project.gate("update").stdout
    assert project.baseline.read_bytes() == recorded


@CURRENT_MYPY
def test_a_check_has_its_own_args_and_versions_and_its_failure_names_it(project):
    project.configure(
        "[tool.mypy-gate.checks.core]\n"
        '[tool.mypy-gate.checks.new]\npaths = ["new"]\npython_versions = ["3.12"]\n'
        'args = ["--disallow-untyped-defs"]',
        versions=["3.11", "3.12"],
    )
    for path in ("app/b.py", "new/b.py"):
        project.write(path, "def f(x): ...\n")
    assert [(e["path"], e["versions"]) for e in project.report()["new"]] == [
        ("app/a.py", ["3.11", "3.12"]),
        ("new/b.py", ["3.12"]),
    ]
    project.write("new/b.py", "def (")
    complete, incomplete = project.report()["targets"]
    assert complete["status"] == "complete"
    assert incomplete["cause"].startswith("in the check new, mypy stopped at a syntax error")
    assert r'exclude = ["new/b\\.py$"]' in incomplete["remedy"]


def test_members_of_a_workspace_are_checked_from_their_folders(project):
    project.configure('[tool.mypy-gate.checks.members]\neach = ["packages/*"]')
    project.write("packages/api/pyproject.toml", '[tool.mypy]\nfiles = ["src"]\nstrict = true\n')
    project.write("packages/web/pyproject.toml", "")  # takes the root's config, but not its files
    for member in ("api", "web"):
        project.write(f"packages/{member}/src/main.py", "def f(x): ...\n")
        project.write(f"packages/{member}/script.py", OLD)
    assert paths(project.report()) == ["packages/api/src/main.py", "packages/web/script.py"]
    project.gate("update")
    assert project.report(cwd="packages/api") == project.report()

    (line,) = invocations(project, "packages/api/src", expect=0)
    plain = f"PATH={shlex.quote(os.path.dirname(sys.executable))}; {line}"
    assert "src/main.py:1: error" in project.run("sh", "-c", plain, expect=1).stdout


def test_duplicate_modules_are_split_and_each_sees_its_neighbours(project):
    project.configure(files=".")
    project.write("src/lib.py", "def f(n: int) -> None: ...\n")
    test = "import lib\nfrom conftest import VALUE\nlib.f(VALUE)\n"
    project.write("a/conftest.py", "VALUE = ''\n")
    project.write("a/test_it.py", test)
    project.gate("update")
    assert [line.split(":")[0] for line in project.entries()] == ["a/test_it.py", "app/a.py"]
    for name, value in (("b", "1"), ("c", "b''")):
        project.write(f"{name}/conftest.py", f"VALUE = {value}\n")
        project.write(f"{name}/test_it.py", test)
    report = project.report()
    assert (places(report["new"]), report["known"]) == ([("c/test_it.py", 3)], 2)


def test_folders_that_are_no_valid_packages_are_checked(project):
    project.configure(files=".")
    for folder in ("my-tool", "v1.2"):
        project.write(f"{folder}/__init__.py", "VALUE = 1\n")
        project.write(f"{folder}/main.py", "from . import VALUE\nx: str = VALUE\n")
    project.write("my-scripts/__init__.py", "")
    project.write("my-scripts/helper.py", "VALUE = 1\n")
    project.write("my-scripts/run.py", "from helper import VALUE\nx: str = VALUE\n")
    assert places(project.report()["new"]) == [
        *(("app/a.py", 2), ("my-scripts/run.py", 2), ("my-tool/main.py", 2), ("v1.2/main.py", 2))
    ]


def test_an_import_of_a_duplicate_name_leads_to_the_nearest(project):
    project.configure(files=".")
    for name, kind in (("a", "int"), ("b", "str")):
        project.write(f"svc/{name}/utils.py", f"def f(x: {kind}) -> None: ...\n")
        project.write(f"svc/{name}/tests/conftest.py", "from utils import f\nf(1)\n")
    project.write("svc/b/bin/run.py", "from utils import f\nf(1)\n")
    assert paths(project.report()) == ["app/a.py", "svc/b/bin/run.py", "svc/b/tests/conftest.py"]


def test_a_typed_path_runs_a_check_that_reports_on_it_through_an_import(project):
    project.configure(
        '[tool.mypy-gate.checks.core]\npaths = ["app"]\nargs = ["--disallow-untyped-defs"]\n'
        '[tool.mypy-gate.checks.lib]\npaths = ["lib.py"]'
    )
    project.write("app/a.py", "import between\n")
    project.write("between.py", "from lib import (\n    f,\n)\n")
    project.write("lib.py", "def f(x): ...\n")
    assert paths(project.report("lib.py")) == ["lib.py"]


def test_a_typed_path_gets_its_checks_targets_or_else_the_top_level_settings(project):
    project.configure(
        '[tool.mypy-gate.checks.member]\neach = ["member"]\n'
        '[tool.mypy-gate.checks.new]\npaths = ["new"]\npython_versions = ["3.12"]',
        versions=["3.11", "3.12"],
    )
    project.write("member/mypy.ini", "[mypy]\nignore_errors = True\n")
    project.write("member/a.py", "")
    project.write("new/a.py", "import sys\nif sys.version_info < (3, 12):\n    missing\n")
    project.write("script.py", OLD)
    assert paths(project.report("new/a.py")) == []
    assert paths(project.report(".", "script.py")) == ["script.py"]


def test_a_match_may_be_excluded_but_not_all(project):
    checks = '[tool.mypy-gate.checks.all]\neach = ["plugins/*"]'
    for name in ("one", "two"):
        project.write(f"plugins/{name}/main.py", OLD)
    project.configure(checks, mypy='exclude = ["one"]')
    assert paths(project.report()) == ["plugins/two/main.py"]
    project.configure(checks, mypy='exclude = ["one", "two"]')
    assert "no files to check" in project.report()["targets"][0]["cause"]


def test_a_folder_without_init_may_be_imported_as_a_package(project):
    strict = 'overrides = [{module = "helpers", disallow_untyped_defs = true}]'
    project.configure(files=".", mypy=strict)
    project.write("tests/helpers.py", "VALUE = 1\ndef f(x): ...\n")
    project.write("tests/test_it.py", "from tests.helpers import VALUE\nx: str = VALUE\n")
    assert places(project.report()["new"]) == [
        ("app/a.py", 2),
        ("tests/helpers.py", 2),
        ("tests/test_it.py", 2),
    ]


def test_discovery_leaves_out_what_git_ignores(project):
    project.write("pyproject.toml", '[tool.mypy-gate]\npython_versions = ["3.12"]\n')
    project.write(".gitignore", "out/\n*_pb2.py\n")
    for path in ("out/a.py", "app/x_pb2.py"):
        project.write(path, NEW)
    project.git("init", "-q")
    assert paths(project.report()) == ["app/a.py"]
    project.write(".gitignore", "out/\n")
    assert paths(project.report()) == ["app/a.py", "app/x_pb2.py"]


@pytest.fixture
def elsewhere(project, tmp_path):
    """The gate in an environment that lacks the project's one dependency."""
    for folder in (project.root / "env", tmp_path / "tool"):
        project.run(sys.executable, "-m", "venv", "--without-pip", folder)
    ours = "".join(f"import site; site.addsitedir({path!r})\n" for path in site.getsitepackages())
    project.write(next(tmp_path.glob("tool/lib/*/site-packages")) / "ours.pth", ours)
    packages = next(project.root.glob("env/lib/*/site-packages"))
    project.write(packages / "dep/__init__.py", OLD)
    project.write(packages / "dep/py.typed", "")
    project.write("app/a.py", "import dep  # type: ignore\ndep.old(1)\n")
    return [tmp_path / "tool/bin/python", *GATE[1:], "check"]


def test_a_tool_install_uses_the_active_environment(project, elsewhere):
    project.write("../tool/pipx_metadata.json", "{}")
    project.run(*elsewhere)
    active = {"VIRTUAL_ENV": project.root / "env"}
    assert "[call-arg]" in project.run(*elsewhere, expect=1, env=active).stdout


def test_an_interpreter_may_be_named_without_exe(project):
    (project.root / "python.exe").symlink_to(sys.executable)
    project.configure('environments = {"3.12" = "./python"}')
    assert "python.exe" in invocations(project, expect=1)[0]


def test_a_long_run_says_in_a_log_when_each_target_ends(monkeypatch, capsys):
    clock = iter([0, 2, 45])
    monkeypatch.setattr(console, "time", type("Clock", (), {"monotonic": lambda: next(clock)}))
    shown = console.Console()
    shown.start(["3.8", "3.9"])
    shown.end("3.9", "done")
    shown.end("3.8", "done")
    assert capsys.readouterr().err == "mypy-gate: Python 3.8 done after 45 s\n"


def test_a_typed_folder_with_nothing_to_check_is_no_pass(adopted):
    adopted.write("notes/todo.txt", "")
    (target,) = adopted.report("notes")["targets"]
    assert "no files to check (in notes)" in target["cause"]
