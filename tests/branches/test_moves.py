"""A branch that moves code takes the base's settings along: it hides nothing, and is not blamed."""

import pytest
from harness import NEW, OLD, SMALL_STDLIB, Project, places

UNTYPED = "\ndef f(x): ...\n"
MEMBER = f'[project]\nname = "api"\nversion = "1"\n[tool.mypy]\n{SMALL_STDLIB}\n'


@pytest.fixture(params=["--base=main", "--baseline-at=main"])
def mode(request):
    return request.param


def branch_off(project, **settings):
    project.configure(**settings)
    project.branch_off()


def override(module, option):
    return f'[[tool.mypy.overrides]]\nmodule = "{module}"\n{option}'


def test_an_override_follows_its_module_and_no_other(project, mode):
    project.write("app/old.py", UNTYPED)
    project.write("app/b.py", "")
    strict, lax = "disallow_untyped_defs = true\n", "disallow_untyped_defs = false"
    branch_off(project, mypy=strict + override("app.old", lax))
    project.git("mv", "app/old.py", "app/legacy.py")
    project.configure(mypy=strict + override("app.legacy", lax))
    assert project.report(mode)["status"] == "passed"
    project.write("app/b.py", UNTYPED)
    project.configure(mypy=f"{strict}{override('app.legacy', lax)}\n{override('app.b', lax)}")
    assert places(project.report(mode)["new"]) == [("app/b.py", 2)]


def test_a_module_that_joins_a_package_does_not_bring_its_override_to_it(project, mode):
    project.write("app/legacy/c.py", UNTYPED)
    project.write("app/core/b.py", "")
    branch_off(project, mypy=override("app.legacy.*", "ignore_errors = true"))
    project.git("mv", "app/legacy/c.py", "app/core")
    project.write("app/core/__init__.py", "")
    project.write("app/core/b.py", NEW)
    project.configure(mypy=override("app.core.*", "ignore_errors = true"))
    assert places(project.report(mode)["new"]) == [("app/core/b.py", 2)]


def test_mypy_path_follows_its_folder(project, mode):
    project.write("app/b.py", "import vendor\n")
    project.write("stubs/vendor.pyi", "x: int\n")
    branch_off(project, mypy='mypy_path = "$MYPY_CONFIG_FILE_DIR/stubs"')
    project.git("mv", "stubs", "typings")
    project.configure(mypy='mypy_path = "$MYPY_CONFIG_FILE_DIR/typings"')
    assert project.report(mode)["status"] == "passed"


@pytest.mark.parametrize(
    ("mode", "old", "new"),
    [("--base=main", "libs/api", "libs/web"), ("--baseline-at=main", "libs", "parts")],
)
def test_a_moved_member_keeps_the_config_that_it_had(empty, mode, old, new):
    each = '[tool.mypy-gate.checks.members]\neach = ["libs/api"]'
    config = f"{MEMBER}ignore_missing_imports = true\n"
    empty.write("libs/api/pyproject.toml", f"{config}disallow_untyped_defs = true\n")
    empty.write("libs/api/api.py", "import vendor\n")
    branch_off(empty, gate=each)
    empty.git("mv", old, new)
    empty.configure(gate=each.replace(old, new))
    assert empty.report(mode)["status"] == "passed"
    member = "libs/api".replace(old, new)
    empty.write(f"{member}/pyproject.toml", config)
    empty.write(f"{member}/b.py", UNTYPED)
    assert places(empty.report(mode)["new"]) == [(f"{member}/b.py", 2)]


def test_code_that_leaves_the_checked_folder_is_checked_as_before(project, mode):
    project.write("app/cli/main.py", OLD)
    branch_off(project)
    project.git("mv", "app/cli", "cli")
    project.write("cli/b.py", NEW)
    project.configure('paths = ["app", "cli"]', 'disable_error_code = "name-defined"')
    assert places(project.report(mode)["new"]) == [("cli/b.py", 2)]


def test_a_moved_folder_keeps_what_was_excluded_and_no_more(project, mode):
    project.write("app/generated.py", UNTYPED + NEW)
    branch_off(project, mypy='exclude = "^app/generated"')
    (project.root / "src").mkdir()
    project.git("mv", "app", "src")
    project.write("src/app/b.py", NEW)
    project.configure(files="src", mypy='exclude = ["generated", "b.py"]')
    assert places(project.report(mode)["new"]) == [("src/app/b.py", 2)]


def test_the_project_itself_may_move(empty, service, mode):
    empty.git("mv", "service", "backend")
    backend = Project(empty.root / "backend")
    assert backend.report(mode)["status"] == "passed"
    backend.write("app/b.py", "".join(f"missing{n}\n" for n in range(9)))
    backend.gate("update")
    assert len(backend.report(mode)["new"]) == 9
