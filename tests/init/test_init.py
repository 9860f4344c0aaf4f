"""`mypy-gate init` on the layouts and leftovers that real projects have."""

import shlex

import pytest
from harness import CURRENT_MYPY, NEW, OLD, SMALL_STDLIB, places, plain_mypy

from pytest_mypy_gate.settings.project import own_table

ONLY_312 = '[project]\nname = "shop"\nrequires-python = "==3.12.*"\n'
SETTINGS = f"[tool.mypy]\n{SMALL_STDLIB}\n{ONLY_312}"
PYTHON_2 = 'print "hello"\n'
FROM_310 = "match 1:\n    case _: pass\n"


@pytest.fixture
def fresh(empty):
    empty.write("pyproject.toml", SETTINGS)
    empty.write("app/__init__.py", "")
    empty.write("app/a.py", OLD)
    return empty


def new_after_planting(project, *paths):
    for path in paths:
        project.write(path, NEW)
    report = project.report()
    assert (report["status"], report["fixed"]) == ("failed", [])
    return [path for path, _ in places(report["new"])]


def way_past(project, *args):
    """Return what `init` says as it refuses, having followed its last line."""
    before = (project.root / "pyproject.toml").read_bytes()
    said = project.gate("init", *args, expect=2).stderr
    assert (project.root / "pyproject.toml").read_bytes() == before
    assert not project.baseline.exists()
    project.gate(*shlex.split(said.splitlines()[-1])[1:])
    return said


def test_it_appends_its_table_records_the_baseline_and_says_what_to_commit(fresh):
    before = b"\xef\xbb\xbf# caf\xc3\xa9\r\n" + SETTINGS.replace("\n", "\r\n").strip().encode()
    file = fresh.write("pyproject.toml", before)
    out = fresh.gate("init", cwd="app").stdout
    assert "The versions come from requires-python." in out
    assert "Commit pyproject.toml and mypy-gate-baseline.txt." in out
    assert file.read_bytes().startswith(before + b"\r\n\r\n[tool.mypy-gate]\r\n")
    assert own_table(fresh.root) == {"python_versions": ["3.12"], "platforms": ["linux"]}
    assert new_after_planting(fresh, "tools/new.py") == ["tools/new.py"]

    after = file.read_bytes(), fresh.baseline.read_bytes()
    assert "nothing was changed" in fresh.gate("init", expect=2).stderr
    assert (file.read_bytes(), fresh.baseline.read_bytes()) == after


def test_settings_that_exist_are_kept_and_get_their_baseline(project):
    before = (project.root / "pyproject.toml").read_bytes()
    assert "stays as it is" in project.gate("init").stdout
    assert (project.root / "pyproject.toml").read_bytes() == before
    assert len(project.entries()) == 1


@pytest.mark.parametrize("package", ["shop", "acme/shop"], ids=["package", "namespace"])
def test_the_tests_of_a_src_layout_see_its_types(empty, package):
    empty.write(
        "setup.py", "import setuptools  # type: ignore\nX = {'python_requires': '==3.12'}\n"
    )
    empty.write(f"src/{package}/__init__.py", "def price(n: int) -> None: ...\n")
    call = f"from {package.replace('/', '.')} import price\nprice({{}})\n"
    empty.write("tests/test_it.py", call.format(1))
    empty.gate("init")
    assert empty.entries() == []
    empty.write("tests/test_it.py", call.format("''"))
    assert [error["code"] for error in empty.report()["new"]] == ["arg-type"]


def test_a_uv_workspace_is_gated_from_its_root_by_one_command(empty):
    empty.write("pyproject.toml", SETTINGS + '[tool.uv.workspace]\nmembers = ["packages/*"]\n')
    for name, is_strict in (("api", "true"), ("worker", "false")):
        config = f"[tool.mypy]\ndisallow_untyped_defs = {is_strict}\n"
        empty.write(f"packages/{name}/pyproject.toml", ONLY_312.replace("shop", name) + config)
        empty.write(f"packages/{name}/src/{name}/__init__.py", OLD)
        empty.write(f"packages/{name}/tests/conftest.py", f"import {name}\n")
    empty.gate("init")
    assert own_table(empty.root)["checks"] == {"members": {"each": ["packages/*"]}}
    assert len(empty.entries()) == 2
    for name in ("api", "worker"):
        empty.write(f"packages/{name}/tests/conftest.py", "def untyped(x): ...\nmissing\n")
    assert places(empty.report()["new"]) == [
        ("packages/api/tests/conftest.py", 1),
        ("packages/api/tests/conftest.py", 2),
        ("packages/worker/tests/conftest.py", 2),
    ]


def test_files_that_mypy_cannot_read_get_one_command_that_leaves_them_out(fresh):
    fresh.write("scripts/old script.py", PYTHON_2)
    fresh.write("app/{{name}}/main.py", "import {{ name }}\n")
    fresh.write("latin.py", b"s = '\xe9'\n")
    for number in range(7):
        fresh.write(f"tests/data/bad{number}.py", "def (")
    way_past(fresh)
    planted = ["app/b.py", "scripts/new.py", "tests/test_it.py"]
    assert new_after_planting(fresh, *planted) == planted


def test_a_file_with_an_ordinary_error_is_not_left_out_with_the_one_that_stops_mypy(fresh):
    # mypy reports the missing imports of all files together with the first blocker.
    for name in ("first", "last"):
        fresh.write(f"{name}.py", "import absent\n")
    fresh.write("halting.py", "break\n")
    way_past(fresh, "--python=3.9")
    assert "".join(own_table(fresh.root)["args"]).replace("=", "") == r"--exclude^halting\.py$"


@CURRENT_MYPY
def test_newer_syntax_gets_the_command_for_the_versions_that_answered(fresh):
    fresh.write("app/modern.py", FROM_310 + OLD)
    assert "app/modern.py" in way_past(fresh, "--python=3.9,3.12")
    assert own_table(fresh.root)["python_versions"] == ["3.12"]


def test_a_config_whose_plugin_is_missing_is_set_aside_only_by_the_user(fresh):
    fresh.write("mypy.ini", "[mypy]\nplugins = absent.plugin\n")
    said = way_past(fresh)
    assert "absent.plugin" in said
    assert "weaker" in said


def test_a_config_that_names_a_missing_folder_keeps_the_others(fresh):
    fresh.write("mypy.ini", "[mypy]\nfiles = app, tests\n")
    fresh.write("unnamed.py", NEW)
    way_past(fresh)
    assert own_table(fresh.root)["paths"] == ["app"]
    assert len(fresh.entries()) == 1


@pytest.mark.parametrize(
    ("path", "content", "said"),
    [
        ("app/a.py", "import app.old\n", "if no other code imports it"),
        ("pyproject.toml", "tool = {black = {}}\n", "with [tool.mypy-gate] at its end"),
    ],
)
def test_where_nothing_works_nothing_is_changed(fresh, path, content, said):
    fresh.write("app/old.py", PYTHON_2)
    fresh.write(path, content)
    before = (fresh.root / "pyproject.toml").read_bytes()
    assert said in fresh.gate("init", expect=2).stderr
    assert (fresh.root / "pyproject.toml").read_bytes() == before
    assert not fresh.baseline.exists()


@pytest.mark.parametrize(
    ("path", "text", "reminder"),
    [
        ("Makefile", "# mypy\nMYPY += --strict\nlint:\n\tmypy app\n", ""),
        ("tox.ini", "[testenv]\nsetenv = MYPYPATH=src\n# mypy\ncommands = mypy app\n", "MYPYPATH"),
        (
            ".github/workflows/ci.yml",
            "- working-directory: a\n  x: 1\n  # mypy\n  run: mypy app\n",
            "folder",
        ),
    ],
)
def test_lines_that_mention_mypy_are_quoted_and_not_interpreted(fresh, path, text, reminder):
    fresh.write(path, text.encode())
    said = way_past(fresh)
    assert f"{path}:4: " in said
    assert "# mypy" not in said
    assert reminder in said
    assert "paths" not in own_table(fresh.root)


def test_a_longer_name_is_no_mention_of_mypy(fresh):
    fresh.write("Makefile", "check:\n\tmypy-gate check\n\tpip install mypy_extensions\n")
    fresh.gate("init")
    assert len(fresh.entries()) == 1


@pytest.mark.parametrize(
    "start", [[], ["mypy"], ["python", "-m", "mypy", "--install-types", "--non-interactive"]]
)
def test_a_pasted_command_gives_the_errors_of_that_command(fresh, start):
    fresh.write("app/b.py", "def f(x): ...\n")
    fresh.write("outside.py", NEW)
    fresh.gate("init", "--", *start, "--disallow-untyped-defs", "app")
    table = own_table(fresh.root)
    assert (table["paths"], table["args"]) == (["app"], ["--disallow-untyped-defs"])
    assert len(fresh.entries()) == len(plain_mypy(fresh.root, "3.12", *table["args"], "app")) == 2


def test_a_dry_run_runs_no_program_of_the_projects(fresh):
    fresh.write("python", "#!/bin/sh\ntouch ran\n").chmod(0o755)
    fresh.write("mypy.ini", "[mypy]\npython_executable = ./python\n")
    before = sorted(fresh.root.rglob("*"))
    assert "[tool.mypy-gate]" in fresh.gate("init", "--dry-run").stdout
    assert sorted(fresh.root.rglob("*")) == before


def test_it_ends_with_the_unresolved_imports_and_says_if_git_ignores_the_baseline(fresh):
    fresh.write("pyproject.toml", SETTINGS + '[dependency-groups]\nweb = ["gate-absent"]\n')
    fresh.write("app/b.py", "import absent\n")
    fresh.write(".gitignore", "*.txt\n")
    fresh.commit()
    out = fresh.gate("init").stdout
    assert "Unresolved imports, with their errors: absent (1)." in out
    assert " --group web\n" in out
    assert "git add --force mypy-gate-baseline.txt" in out


@pytest.mark.parametrize("key", ['ignore_categories = ["name-defined"]', "ignore = ['Name .*']"])
def test_a_project_that_passed_under_mypy_baseline_passes(fresh, key):
    fresh.write("pyproject.toml", f"{SETTINGS}[tool.mypy-baseline]\n{key}\n")
    fresh.write("mypy-baseline.txt", "")
    fresh.write("app/a.py", NEW)
    fresh.gate("init")
    assert fresh.report()["status"] == "passed"
    fresh.write("app/b.py", OLD)
    assert places(fresh.report()["new"]) == [("app/b.py", 2)]
