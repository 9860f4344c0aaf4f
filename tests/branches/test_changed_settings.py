"""A branch cannot hide an error by changing what is checked."""

from itertools import cycle

import pytest
from harness import NEW, OLD, SMALL_STDLIB, places

SILENT = '[[tool.mypy.overrides]]\nmodule = "app.b"\nignore_errors = true'
STRICT = 'args = ["--disallow-untyped-defs"]'
BOTH = 'platforms = ["linux", "win32"]'
# The settings before, those after, the code that they hide, and the key that the report names.
CHANGES = {
    "override": ({}, {"mypy": SILENT}, NEW, "ignore_errors for app.b"),
    "exclude": ({}, {"mypy": 'exclude = "b"'}, NEW, "exclude"),
    "files": ({}, {"files": "app/a.py"}, NEW, "files"),
    "paths": ({}, {"gate": 'paths = ["app/a.py"]'}, NEW, "paths"),
    "code": ({}, {"mypy": 'disable_error_code = "name-defined"'}, NEW, "disable_error_code"),
    "ignore_codes": ({}, {"gate": 'ignore_codes = ["name-defined"]'}, NEW, "ignore_codes"),
    "flag": ({"gate": STRICT}, {}, "\ndef f(x): ...", "disallow_untyped_defs"),
    "platform": (
        {"gate": BOTH},
        {"gate": 'platforms = ["linux"]'},
        "import os\nos.fork()",
        "platforms",
    ),
    "version": ({"versions": ["3.8", "3.12"]}, {}, "\n''.removeprefix('')", "python_versions"),
    "track_ignores": ({"gate": "track_ignores = true"}, {}, "\nx  # type: ignore", "track_ignores"),
}
BOTH_MODES = ["--base=main", "--baseline-at=main"]  # they share the second check
MODES = pytest.mark.parametrize("mode", BOTH_MODES)


def branch_off(project, **settings):
    project.configure(**settings)
    project.branch_off()


@pytest.mark.parametrize(("change", "mode"), list(zip(CHANGES, cycle(BOTH_MODES))))
def test_an_error_that_the_new_settings_hide_is_new(project, mode, change):
    before, after, code, key = CHANGES[change]
    branch_off(project, **before)
    project.configure(**after)
    project.write("app/b.py", code)
    assert project.report(command="update")["added"] == []
    report = project.report(mode)
    assert (places(report["new"]), report["changed_settings"]) == ([("app/b.py", 2)], [key])


@MODES
def test_a_new_config_file_that_wins_over_the_old_hides_nothing(project, mode):
    branch_off(project)
    config = SMALL_STDLIB.replace('"', "")
    project.write("mypy.ini", f"[mypy]\nfiles = app\n{config}\n[mypy-app.b]\nignore_errors = 1\n")
    project.write("app/b.py", NEW)
    project.commit()
    assert places(project.report(mode)["new"]) == [("app/b.py", 2)]


@MODES
def test_loosening_that_hides_nothing_new_passes_and_fixes_nothing(project, mode):
    project.write("app/b.py", "def f(x): ...\n")
    branch_off(project, gate=STRICT)
    project.configure()
    report = project.report(mode)
    assert (report["status"], report["fixed"], len(report["unchecked"])) == ("passed", [], 1)


@MODES
def test_a_package_may_move_with_its_settings(project, mode):
    branch_off(project)
    project.write("src/app/__init__.py", "")
    project.write("src/app/a.py", OLD)
    project.git("rm", "-rq", "app")
    project.configure(files="src", mypy=SILENT)
    assert project.report(mode)["status"] == "passed"
    project.write("src/app/b.py", NEW)
    assert places(project.report(mode)["new"]) == [("src/app/b.py", 2)]


def test_there_is_no_second_check_for_comments_or_other_tools(project):
    branch_off(project)
    project.configure("[tool.other]\nkey = 1", "# a comment")
    assert project.gate("check", "--baseline-at=main", "--verbose").stderr.count("# mypy") == 1


@MODES
def test_a_platform_that_only_the_bases_baseline_names_is_checked(project, mode):
    project.gate("update", "--platform=linux,win32")
    project.commit()
    project.baseline.unlink()
    project.write("app/b.py", "import os\nos.fork()")
    project.gate("update", "--platform=linux")
    assert places(project.report(mode)["new"]) == [("app/b.py", 2)]


@MODES
def test_a_member_cannot_narrow_itself_with_a_copy_of_the_roots_config(empty, mode):
    empty.write("api/pyproject.toml", "")
    empty.write("api/app/a.py", "")
    branch_off(empty, gate='[tool.mypy-gate.checks.members]\neach = ["api"]')
    empty.write("api/pyproject.toml", f'[tool.mypy]\nfiles = ["app"]\n{SMALL_STDLIB}\n')
    empty.write("api/b.py", NEW)
    assert places(empty.report(mode)["new"]) == [("api/b.py", 2)]
