"""The gate inside pytest."""

import json
import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import NEW, Project, annotations

ON_GITHUB = {"GITHUB_ACTIONS": "true", "CI": "true"}
NO_AUTOLOAD = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}


@pytest.fixture
def failing(adopted):
    adopted.write("app/b.py", NEW)
    adopted.write("test_it.py", "def test_it(): pass\n")
    return adopted


@pytest.mark.parametrize(
    ("args", "env"),
    [
        (["-p", "pytest_mypy_gate"], {}),
        (["-p", "pytest_mypy_gate"], NO_AUTOLOAD),
        (["-p", "pytest_mypy_gate.plugin"], {}),
        (["--mypy-gate"], {}),
        (["--mypy-gate", "-n2"], {}),
        (["--mypy-gate", "--tb=no"], {}),
        (["--mypy-gate", "--no-summary"], {}),
        (["--mypy-gate-python", "3.12"], {}),
    ],
)
def test_a_new_error_fails_one_item_and_is_said_and_annotated_once(failing, args, env):
    out = failing.pytest(*args, expect=1, env={**ON_GITHUB, **env}).stdout
    assert "1 failed, 1 passed" in out
    assert out.count("app/b.py:2:12: error:") == 1
    (annotation,) = annotations(out)
    assert annotation.startswith("::error file=app/b.py,line=2,col=12,")


def test_unless_it_is_asked_for_the_plugin_does_and_imports_nothing(failing):
    failing.write(
        "test_it.py",
        """
        import sys
        def test_it():
            ours = {name for name in sys.modules if name.startswith(("pytest_mypy_gate", "mypy."))}
            assert ours == {"pytest_mypy_gate", "pytest_mypy_gate.plugin"}
        """,
    )
    assert "1 passed" in failing.pytest("-p", "no:mypy").stdout
    assert not annotations(failing.pytest("-p", "no:mypy", env=ON_GITHUB).stdout)


def test_the_verdict_is_given_without_pytests_terminal(adopted):
    assert "No new errors" in adopted.pytest("--mypy-gate", "-p", "no:terminal").stdout


def test_a_later_no_switches_it_off(failing):
    out = failing.pytest("-p", "pytest_mypy_gate", "-p", "no:pytest_mypy_gate").stdout
    assert "1 passed" in out


def test_it_passes_in_a_project_with_no_tests_from_a_subfolder(adopted):
    out = adopted.pytest("--mypy-gate", cwd="app").stdout
    assert "1 passed" in out
    assert "No new errors, 1 known" in out


@pytest.mark.parametrize("workers", ["-n0", "-n2"])
def test_only_update_and_prune_take_paths_and_need_no_tests_or_coverage(failing, workers):
    failing.write("test_it.py", "raise ImportError\n")
    failing.write("pytest.ini", "[pytest]\naddopts = --cov=app --cov-fail-under=90\n")
    assert "1 failed" in failing.pytest("--mypy-gate-only", workers, expect=1).stdout
    failing.pytest("--mypy-gate-only", "app/a.py", workers)
    failing.pytest("--mypy-gate-prune", workers, expect=1)
    assert "added 1 error" in failing.pytest("--mypy-gate-update", workers).stdout


def test_paths_in_addopts_do_not_narrow_the_gate(failing):
    failing.pytest("--mypy-gate-only", expect=1, env={"PYTEST_ADDOPTS": "test_it.py"})


def test_last_failed_runs_the_gate_if_it_failed_and_says_so_if_not(failing):
    failing.pytest("--mypy-gate", expect=1)
    assert "app/b.py:2" in failing.pytest("--mypy-gate", "--lf", expect=1).stdout
    failing.write("app/b.py", "")
    failing.write("test_it.py", "def test_it(): assert 0")
    failing.pytest("--mypy-gate", expect=1)
    assert "did not run" in failing.pytest("--mypy-gate", "--lf", expect=1).stdout


def test_a_conftest_cannot_turn_the_verdict_into_a_pass(failing):
    failing.write(
        "conftest.py",
        """
        def pytest_collection_modifyitems(items):
            for item in items:
                assert "db" not in item.fixturenames
                item.add_marker("xfail")
        """,
    )
    assert "app/b.py:2" in failing.pytest("--mypy-gate", expect=1).stdout


def test_bad_settings_fail_the_item(failing):
    failing.configure("jobz = 1")
    assert "Did you mean 'jobs'" in failing.pytest("--mypy-gate", expect=1).stdout


def test_json_has_stdout_to_itself_and_junit_has_the_whole_report(failing):
    out = failing.pytest("--mypy-gate-format=json", "--junitxml=junit.xml", expect=1).stdout
    assert json.loads(out)["status"] == "failed"
    failure = ElementTree.parse(failing.root / "junit.xml").find(".//failure")
    assert failure.text.strip() == failing.gate("check", expect=1).stdout.strip()


def test_the_flags_of_the_command_are_passed_on(failing):
    failing.commit()
    failing.write("app/c.py", "import sys\nif sys.platform == 'win32':\n    missing\n")
    failing.gate("update", "--platform=win32")
    flags = ["baseline-at=main", "platform=win32", "verbose", "format=json", "only"]
    done = failing.pytest(*(f"--mypy-gate-{flag}" for flag in flags), expect=1)
    new = [(error["path"], error["platforms"]) for error in json.loads(done.stdout)["new"]]
    assert new == [("app/b.py", ["win32"]), ("app/c.py", ["win32"])]
    assert "win32" in done.stderr  # in the mypy command


@pytest.mark.parametrize(
    ("cwd", "args"),
    [
        (".", ["-c", "../ci/pytest.ini"]),
        (".", ["tests"]),
        ("tests", []),
        ("..", ["a project/tests/test_more.py::test_more"]),
        ("../ci", ["-c", "../a project/pyproject.toml"]),
    ],
)
def test_the_project_is_checked_wherever_pytests_rootdir_is(failing, cwd, args):
    Project(failing.root.parent / "ci").write("pytest.ini", "[pytest]\n")
    failing.write("../ci/clean.py", "")
    failing.write("tests/setup.cfg", "[tool:pytest]\n")
    failing.write("tests/test_more.py", "def test_more(): pass\n")
    out = failing.pytest("--mypy-gate", *args, cwd=cwd, expect=1).stdout
    assert "1 new error, 1 known" in out


def test_a_module_of_the_projects_does_not_hide_one_that_the_gate_needs(adopted):
    for name in ("json.py", "subprocess.py", "pytest_mypy_gate/__init__.py"):
        adopted.write(name, "raise SystemExit('hidden')")
    pytest_command = shutil.which("pytest", path=Path(sys.executable).parent)
    assert "1 known" in adopted.run(pytest_command, "--mypy-gate-only").stdout


def test_a_file_name_in_another_script_is_the_same_in_an_ascii_locale(project):
    project.write("app/mód.py", NEW)
    project.gate("update")
    project.write("app/mód.py", NEW + "fresh\n")
    ascii_locale = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    for args in (["--mypy-gate"], ["--mypy-gate-only", "app/mód.py"]):
        assert "1 new error" in project.pytest(*args, expect=1, env=ascii_locale).stdout


@pytest.mark.skipif(pytest.version_tuple < (8, 2), reason="pytest reads no @file yet")
def test_paths_in_an_args_file_count_as_typed(project):
    project.write("app/b.py", NEW)
    project.write("paths.txt", "app/b.py\n")
    project.pytest("--mypy-gate-update", "@paths.txt")
    assert [line.split(":")[0] for line in project.entries()] == ["app/b.py"]
