"""`mypy-gate init` on the layouts and leftovers that real projects have."""

import pytest
from harness import CURRENT_MYPY, NEW, OLD, places

from pytest_mypy_gate.settings.project import own_table

ONLY_312 = '[project]\nname = "shop"\nrequires-python = "==3.12.*"\n'
PYTHON_2 = 'print "hello"\n'
FROM_310 = "match 1:\n    case _: pass\n"


@pytest.fixture
def fresh(empty):
    empty.write("pyproject.toml", ONLY_312)
    empty.write("app/__init__.py", "")
    empty.write("app/a.py", OLD)
    return empty


def new_after_planting(project, *paths):
    for path in paths:
        project.write(path, NEW)
    report = project.report()
    assert (report["status"], report["fixed"]) == ("failed", [])
    return [path for path, _ in places(report["new"])]


def test_it_appends_its_table_records_the_baseline_and_says_what_to_commit(fresh):
    before = b"\xef\xbb\xbf# caf\xc3\xa9\r\n" + ONLY_312.replace("\n", "\r\n").strip().encode()
    file = fresh.write("pyproject.toml", before)
    out = fresh.gate("init", cwd="app").stdout
    assert "The versions come from requires-python." in out
    assert "Commit pyproject.toml and mypy-gate-baseline.txt." in out
    assert file.read_bytes().startswith(before + b"\r\n\r\n[tool.mypy-gate]\r\n")
    assert own_table(fresh.root) == {"python_versions": ["3.12"]}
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
    empty.write("pyproject.toml", ONLY_312 + '[tool.uv.workspace]\nmembers = ["packages/*"]\n')
    for name, is_strict in (("api", "true"), ("worker", "false")):
        config = f"[tool.mypy]\ndisallow_untyped_defs = {is_strict}\n"
        empty.write(f"packages/{name}/pyproject.toml", ONLY_312.replace("shop", name) + config)
        empty.write(f"packages/{name}/src/{name}/__init__.py", OLD)
        empty.write(f"packages/{name}/tests/conftest.py", f"import {name}\n")
    empty.write("packages/api/tests/legacy.py", PYTHON_2)
    empty.gate("init")
    assert own_table(empty.root)["checks"] == {
        "members": {"each": ["packages/*"], "args": [r"--exclude=^tests/legacy\.py$"]}
    }
    assert len(empty.entries()) == 2
    for name in ("api", "worker"):
        empty.write(f"packages/{name}/tests/conftest.py", "def untyped(x): ...\nmissing\n")
    assert places(empty.report()["new"]) == [
        ("packages/api/tests/conftest.py", 1),
        ("packages/api/tests/conftest.py", 2),
        ("packages/worker/tests/conftest.py", 2),
    ]


def test_files_that_mypy_cannot_read_are_left_out_and_named(fresh):
    fresh.write("scripts/old script.py", PYTHON_2)
    fresh.write("app/{{name}}/main.py", "import {{ name }}\n")
    fresh.write("latin.py", b"s = '\xe9'\n")
    for number in range(7):
        fresh.write(f"tests/data/bad{number}.py", "def (")
    out = fresh.gate("init").stdout
    assert "Not checked, since mypy stops at them" in out
    assert len(own_table(fresh.root)["args"]) == 4
    planted = ["app/b.py", "scripts/new.py", "tests/test_it.py"]
    assert new_after_planting(fresh, *planted) == planted


def test_a_file_with_an_ordinary_error_is_not_left_out_with_the_one_that_stops_mypy(fresh):
    # mypy reports the missing imports of all files together with the first blocker.
    for name in ("first", "last"):
        fresh.write(f"{name}.py", "import absent\n")
    fresh.write("halting.py", "break\n")
    fresh.gate("init", "--python=3.9")
    assert own_table(fresh.root)["args"] == [r"--exclude=^halting\.py$"]


@pytest.mark.parametrize("is_imported", [False, True])
@CURRENT_MYPY
def test_newer_syntax_costs_an_old_version_only_if_other_code_imports_it(fresh, is_imported):
    fresh.write("app/modern.py", FROM_310 + OLD)
    fresh.write("app/b.py", "import app.modern\n" if is_imported else "")
    out = fresh.gate("init", "--python=3.9,3.12").stdout
    expected = ["3.12"] if is_imported else ["3.9", "3.12"]
    assert own_table(fresh.root)["python_versions"] == expected
    assert ("3.9 is left out" if is_imported else "only from Python 3.12") in out
    assert len(fresh.entries()) == 2


def test_a_config_whose_plugin_is_not_installed_is_set_aside_and_init_says_so(fresh):
    fresh.write("mypy.ini", "[mypy]\nplugins = absent.plugin\n")
    out = fresh.gate("init").stdout
    assert "config is NOT used" in out
    assert "absent.plugin" in out
    assert new_after_planting(fresh, "app/b.py") == ["app/b.py"]


def test_a_config_that_names_a_missing_folder_keeps_the_others(fresh):
    fresh.write("mypy.ini", "[mypy]\nfiles = app, tests\n")
    fresh.write("unnamed.py", NEW)
    fresh.gate("init")
    assert own_table(fresh.root)["paths"] == ["app"]
    assert len(fresh.entries()) == 1


@pytest.mark.parametrize(
    ("path", "content", "said"),
    [
        ("app/a.py", "import app.old\n", "Other code imports it"),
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
