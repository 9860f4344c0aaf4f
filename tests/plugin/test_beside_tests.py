"""mypy works while the tests run, and neither disturbs the other."""

import json
import os
import sys
import textwrap

import pytest
from harness import NEW, PYTEST, annotations, mypy_processes, wait_until

ON_GITHUB = {"GITHUB_ACTIONS": "true"}
VERDICT = "app/b.py:2:12: error:"
# For mypy's plugin and the tests, which take turns by way of files outside the project.
SIGNALS = """
import os, time
def tell(name, text="x"):
    with open(os.path.join({folder!r}, name), "a") as file:
        file.write(text)
def wait_for(name):
    for _ in range(3000):
        if os.access(os.path.join({folder!r}, name), os.F_OK):
            return
        time.sleep(0.02)
    raise TimeoutError(name)
"""


@pytest.fixture
def race(empty, tmp_path):
    """Set up a project with a new error, from what mypy does as it starts and what a test does."""

    def set_up(mypy="", test="pass"):
        signals = SIGNALS.format(folder=str(tmp_path))
        empty.plugin(f"{signals}\ntell('started')\n{textwrap.dedent(mypy)}")
        body = textwrap.indent(textwrap.dedent(test), "    ")
        empty.write("test_it.py", f"{signals}\ndef test_it():\n{body}\n")
        empty.write("app/b.py", NEW)
        return empty

    return set_up


@pytest.mark.skipif(sys.platform == "win32", reason="needs os.nice")
@pytest.mark.parametrize("args", [["-n2"], ["-m", "not slow", "-k", "it or gate"]])
def test_mypy_starts_once_before_the_collection_and_at_the_sessions_priority(race, tmp_path, args):
    project = race(mypy="tell('niceness', str(os.nice(0)))")
    with (project.root / "test_it.py").open("a") as file:
        file.write("wait_for('started')\n")
    out = project.pytest("--mypy-gate", *args, expect=1).stdout
    assert "1 failed, 1 passed" in out
    assert VERDICT in out
    assert (tmp_path / "started").read_text() == "x"
    assert int((tmp_path / "niceness").read_text()) == os.nice(0)


def test_no_test_waits_for_the_gate_after_a_shuffle(race):
    project = race(mypy="wait_for('tested')", test="tell('tested')")
    project.write("conftest.py", "def pytest_collection_modifyitems(items): items.reverse()")
    assert VERDICT in project.pytest("--mypy-gate", expect=1).stdout


@pytest.mark.parametrize(
    ("args", "test"),
    [
        (["-x"], "def test_it(): assert 0"),
        (["-x", "-n1"], "def test_it(): assert 0"),
        ([], "missing"),
        (["-x", "-m", "not slow"], "missing"),
        (["test_it.py::test_it"], "missing"),
    ],
)
def test_the_verdict_is_given_after_a_collection_error_or_the_first_failure(project, args, test):
    project.write("app/b.py", NEW)
    project.write("test_it.py", test)
    project.write("test_later.py", "def test_later(): pass")
    process = project.start(*PYTEST, "--mypy-gate-report=json:out.json", *args, env=ON_GITHUB)
    out, _ = process.communicate()
    assert process.returncode in (1, 2, 4)
    assert out.count(VERDICT) == 1
    assert len(annotations(out)) == 2
    assert json.loads((project.root / "out.json").read_text())["status"] == "failed"


def test_the_verdict_is_given_when_a_conftest_cannot_be_imported(project):
    project.write("app/a.py", "missing\n")
    project.write("conftest.py", "import app.a")
    done = project.pytest("--mypy-gate", expect=4, env=ON_GITHUB)
    assert "ImportError while loading conftest" in done.stderr
    (annotation,) = annotations(done.stdout)
    assert annotation.startswith("::error file=app/a.py,line=1,")
    project.pytest("--mypy-gate-update", expect=4)
    assert not project.baseline.exists()


@pytest.mark.parametrize(
    "args",
    [["-k", "test_it"], ["-m", "not mypy_gate"], ["--deselect=mypy-gate"], ["--setup-plan"]],
)
def test_a_deselected_gate_gives_no_verdict_and_the_summary_says_so(project, args):
    project.write("test_it.py", "def test_it(): pass")
    out = project.pytest("--mypy-gate-report=json:out.json", *args).stdout
    assert "mypy-gate did not run" in out


def test_a_test_that_waits_for_any_child_does_not_find_the_gate(race):
    project = race(
        test="import pytest; pytest.raises(ChildProcessError, os.waitpid, -1, os.WNOHANG)"
    )
    assert "1 failed, 1 passed" in project.pytest("--mypy-gate", expect=1).stdout


def test_a_gate_that_a_conftest_deselects_is_stopped(race):
    project = race(mypy="time.sleep(600)")
    project.write(
        "conftest.py",
        """
        def pytest_collection_modifyitems(items):
            import test_it
            test_it.wait_for("started")
            items[:] = [item for item in items if item.name != "mypy-gate"]
        """,
    )
    assert "mypy-gate did not run" in project.pytest("--mypy-gate").stdout
    assert not mypy_processes(project.root)


def test_tests_that_change_the_folder_the_environment_and_subprocess_do_not_disturb_it(race):
    project = race(
        mypy="wait_for('tested'); assert 'KEPT' in os.environ",
        test="""
        import subprocess
        os.chdir(os.pardir)
        os.environ.clear()
        os.environ["PYTEST_CURRENT_TEST"] = ""
        subprocess.Popen = subprocess.run = time.sleep = None
        tell("tested")
        """,
    )
    out = project.pytest("--mypy-gate", expect=1, env={"KEPT": "1", **ON_GITHUB}).stdout
    assert "1 failed, 1 passed" in out
    assert out.count(VERDICT) == len(annotations(out)) == 1


@pytest.mark.parametrize(
    ("path", "content", "undo"),
    [
        ("app/made.py", "missing", "os.remove('app/made.py')"),
        ("app/made.py", "def (", "os.remove('app/made.py')"),
        ("app/b.py", "", f"open('app/b.py', 'w').write({NEW!r})"),
    ],
    ids=["removed", "unparsable", "edited and restored"],
)
def test_python_files_that_tests_write_do_not_change_the_verdict(race, path, content, undo):
    # mypy's plugin loads after the files are listed, so the collection has to write them.
    project = race(mypy="wait_for('written')", test=f"wait_for('started'); time.sleep(1); {undo}")
    with (project.root / "test_it.py").open("a") as file:
        file.write(f"with open({path!r}, 'w') as f: f.write({content!r})\ntell('written')\n")
    done = project.pytest("--mypy-gate-format=json", expect=1)
    report = json.loads(done.stdout)
    assert (report["status"], [error["path"] for error in report["new"]]) == (
        "failed",
        ["app/b.py"],
    )


def test_the_time_limit_for_tests_does_not_apply_to_the_gate(race):
    project = race(mypy="wait_for('tested'); time.sleep(1.5)", test="tell('tested')")
    out = project.pytest("--mypy-gate", "--timeout=1", expect=1).stdout
    assert VERDICT in out
    assert "Timeout" not in out


@pytest.mark.skipif(sys.platform != "linux", reason="looks for processes in /proc")
def test_mypy_dies_with_a_session_that_is_killed_during_a_test(race, tmp_path):
    project = race(mypy="time.sleep(600)", test="time.sleep(600)")
    (tmp_path / "tmp").mkdir()
    process = project.start(*PYTEST, "--mypy-gate", env={"TMPDIR": tmp_path / "tmp"})
    wait_until((tmp_path / "started").exists)
    assert mypy_processes(project.root)
    process.kill()
    process.communicate()
    wait_until(lambda: not mypy_processes(project.root) and not os.listdir(tmp_path / "tmp"))


@pytest.mark.parametrize("workers", ["-n0", "-n1"])
def test_a_gate_whose_process_is_killed_fails(race, workers):
    project = race(mypy="os.kill(os.getppid(), 9)")
    assert "Incomplete: no answer" in project.pytest("--mypy-gate", workers, expect=1).stdout
