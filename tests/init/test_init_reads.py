"""What `init` takes from the project's own files, and what it says before and after."""

import pytest
from harness import NEW, OLD, SMALL_STDLIB, places
from index import Index

from pytest_mypy_gate.settings.project import own_table

UNTYPED = "def untyped(x):\n    return x\n"


def describe(project, metadata='requires-python = "==3.12.*"', mypy=""):
    text = f'[project]\nname = "shop"\nversion = "1"\n{metadata}\n'
    project.write("pyproject.toml", f"[tool.mypy]\n{SMALL_STDLIB}\n{mypy}\n{text}")


@pytest.fixture
def shop(empty):
    describe(empty)
    empty.write("app/a.py", OLD + UNTYPED)
    empty.write("tools/t.py", OLD)
    return empty


@pytest.mark.parametrize(
    "words",
    [
        ["--disallow-untyped-defs", "app"],
        ["mypy", "app", "--disallow-untyped-defs", "--cache-dir", "c"],
    ],
)
def test_it_takes_a_mypy_command(shop, words):
    shop.gate("init", "--", *words)
    table = own_table(shop.root)
    assert (table["paths"], table["args"]) == (["app"], ["--disallow-untyped-defs"])
    assert len(shop.entries()) == 2


def test_the_projects_one_command_is_adopted_though_two_files_have_it(shop):
    shop.write("Makefile", b"lint:\n\tmypy app\n")
    shop.write("tox.ini", "[testenv]\n\ncommands = mypy app\n")
    out = shop.gate("init").stdout
    assert "Found tox.ini:3: mypy app\nFound Makefile:2: mypy app\n" in out
    assert own_table(shop.root)["paths"] == ["app"]


def test_of_several_commands_none_is_adopted_and_a_dry_run_writes_nothing(shop):
    shop.write("Makefile", b"lint:\n\tmypy app\n\tmypy --strict tools\n")
    before = {file: file.is_file() and file.read_bytes() for file in shop.root.rglob("*")}
    out = shop.gate("init", "--dry-run").stdout
    assert "mypy-gate init -- app  # Makefile:2\n" in out
    assert "mypy-gate init -- --strict tools  # Makefile:3\n" in out
    assert ("python_versions" in out, "paths" in out) == (True, False)
    assert {file: file.is_file() and file.read_bytes() for file in shop.root.rglob("*")} == before


@pytest.mark.parametrize(("mypy", "file"), [('python_version = "3.11"', ""), ("", "3.11.4\r\n")])
def test_an_application_is_checked_for_its_own_python(shop, mypy, file):
    describe(shop, "", mypy)
    shop.write(".python-version", file)
    assert 'python_versions = ["3.11"]' in shop.gate("init", "--dry-run").stdout


def test_what_the_old_baseline_refused_is_not_accepted(shop):
    message = 'Incompatible return value type (got "str", expected "int")  [return-value]'
    shop.write("mypy-baseline.txt", f"app/a.py:0: error: {message}\n")
    assert "does not cover the 1 new error" in shop.gate("init").stdout
    assert places(shop.report()["new"]) == [("tools/t.py", 2)]


def test_it_names_what_mypy_does_not_look_at(shop):
    describe(shop, mypy='[[tool.mypy.overrides]]\nmodule = "t"\nignore_errors = true')
    shop.write("tools/t.py", UNTYPED)
    shop.write("app/b.py", f"# mypy: check-untyped-defs\n{UNTYPED}")
    out = shop.gate("init").stdout
    assert "Not looked at: 1 module with `ignore_errors`" in out
    assert "Not looked at: 1 function without annotations. Set `check_untyped_defs" in out


def test_recording_an_undefined_name_draws_a_warning(shop):
    shop.write("app/b.py", NEW)
    assert "at app/b.py:2. Such a name-defined" in shop.gate("init").stdout
    assert "probably a crash" not in shop.gate("update").stdout
    shop.write("app/c.py", "print(later)\nlater = 1\n")
    assert "at app/c.py:1. Such a name-defined" in shop.gate("update").stdout


def test_a_baseline_of_unresolved_imports_is_not_worth_committing(shop):
    shop.write("app/b.py", "import absent\nimport absent.inner\nimport gone\n")
    out = shop.gate("init").stdout
    assert "not worth committing: 3 of its 5 errors" in out
    assert "absent, gone" in out
    assert "Commit " not in out


def test_a_bare_clone_gets_its_dependencies_and_a_library_is_told_of_them(shop, tmp_path):
    describe(shop, 'requires-python = ">=3.11,<3.13"\ndependencies = ["filelock"]')
    assert "To give each its own, add" in shop.gate("init", "--dry-run").stdout.replace(
        "\n    #", ""
    )

    describe(shop, 'requires-python = "==3.12.*"\ndependencies = ["arrays"]')
    shop.write("app/b.py", "import arrays\narrays.join()\n")
    with Index(tmp_path / "index").serving() as index:
        index.publish("arrays", "1.0", "def join() -> None: ...\n")
        shop.gate("init", env=index.variables())
    assert own_table(shop.root)["dependencies"] == {}
    assert len(shop.entries()) == 2


def test_members_that_are_not_installed_come_to_see_each_other(empty):
    describe(empty, 'requires-python = "==3.12.*"\n[tool.uv.workspace]\nmembers = ["api", "core"]')
    sources = "[tool.uv.sources]\ncore = { workspace = true }"
    for name, rest in (("core", ""), ("api", f'dependencies = ["core"]\n{sources}')):
        empty.write(f"{name}/pyproject.toml", f'[project]\nname = "{name}"\nversion = "1"\n{rest}')
    empty.write("core/src/core/__init__.py", "def stock() -> None: ...\n")
    empty.write("api/src/api/__init__.py", "import core\ncore.stock(1)\n")
    out = empty.gate("init").stdout
    assert "checks.root" not in out
    assert "Add the empty file core/src/core/py.typed," in out
    empty.write("core/src/core/py.typed", "")
    empty.baseline.unlink()
    report = empty.report(command="update")
    assert ([error["code"] for error in report["added"]], report["warnings"]) == (["call-arg"], [])
