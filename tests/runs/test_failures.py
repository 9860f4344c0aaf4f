"""A run that did not finish never passes, fixes nothing and writes nothing."""

import os
import signal
import sys

import pytest
from harness import GATE, NEW, PYTEST, annotations, mypy_processes, places, wait_until

from pytest_mypy_gate.baseline.store import MAX_BYTES

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

BREAKAGES = {
    "syntax error": lambda p: p.write("app/b.py", "def broken(:\n"),
    "imported under two names": lambda p: [
        p.write("app/b.py", "import a\n"),
        p.configure(mypy='mypy_path = "app"'),
    ],
    "is full": lambda p: p.plugin(
        "from mypy import plugin as api\n"
        "class Writer(api.Plugin):\n"
        "    def get_additional_deps(self, file): raise OSError(28, os.strerror(28))\n"
        "api.Plugin = Writer"
    ),
    "plugin that it cannot load": lambda p: p.configure(mypy='plugins = ["nowhere"]'),
    "crashed: RuntimeError: boom": lambda p: p.plugin(
        "from mypy import plugin as api\n"
        "class Boom(api.Plugin):\n"
        "    def get_additional_deps(self, file): raise RuntimeError('boom')\n"
        "api.Plugin = Boom"
    ),
    "killed by signal 9": lambda p: p.plugin("os.kill(os.getpid(), 9)"),
    "exited with status 0": lambda p: p.plugin("os._exit(0)"),
    "exited with status 1": lambda p: p.plugin("os._exit(1)"),
    "crashed": lambda p: p.plugin("sys.exit(0)"),
    "timed out after 0.5 seconds": lambda p: p.plugin("time.sleep(600)", gate="timeout = 0.5"),
    "no files to check": lambda p: p.configure(mypy='exclude = ["."]'),
    "unrecognized arguments: --nonsense": lambda p: p.configure('args = ["--nonsense"]'),
}


@pytest.mark.parametrize("cause", BREAKAGES)
def test_an_incomplete_run_is_no_answer(adopted, cause):
    recorded = adopted.baseline.read_bytes()
    BREAKAGES[cause](adopted)
    report = adopted.report()
    (target,) = report["targets"]
    assert (report["status"], target["status"], report["fixed"]) == ("incomplete", "incomplete", [])
    assert cause in target["cause"]
    assert target["remedy"]
    assert "Could not check Python 3.12" in adopted.gate("update", expect=2).stdout
    assert adopted.baseline.read_bytes() == recorded


def test_a_blocker_is_annotated_and_fails_pytest_and_prune(adopted):
    adopted.write("app/b.py", "x = 1\ndef broken(:\n")
    out = adopted.pytest("--mypy-gate", expect=1, env={"GITHUB_ACTIONS": "true"}).stdout
    (annotation,) = annotations(out)
    assert annotation.startswith("::error file=app/b.py,line=2,")
    adopted.gate("prune", expect=2)
    assert len(adopted.entries()) == 1


def test_only_the_errors_that_stop_mypy_are_blockers(project):
    project.write("app/a.py", "import absent\nimport broken\n")
    project.write("broken.py", "def (\n")
    assert places(project.report("--python", "3.9")["blockers"]) == [("broken.py", 1)]


@pytest.mark.skipif(sys.version_info < (3, 10), reason="the host must parse `match`")
def test_syntax_too_new_for_one_target_leaves_the_others_their_say(adopted):
    adopted.write("app/a.py", NEW + "match 1:\n    case 1: pass\n")
    report = adopted.report("--python", "3.8,3.12")
    assert [target["status"] for target in report["targets"]] == ["incomplete", "complete"]
    assert "narrow python_versions" in report["targets"][0]["remedy"]
    assert (places(report["new"]), report["fixed"]) == ([("app/a.py", 2)], [])


@on_linux
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGKILL", 9)])
@pytest.mark.parametrize(
    "command",
    [[*GATE, "update"], [*PYTEST, "--mypy-gate"], [*PYTEST, "--mypy-gate", "-n1"]],
    ids=["command", "pytest", "xdist"],
)
def test_a_signal_ends_every_mypy_and_nothing_is_annotated(project, command, number):
    project.plugin(
        "open(f'started{os.getpid()}', 'w'); time.sleep(600)",
        gate="jobs = 2",
        versions=["3.11", "3.12"],
    )
    process = project.start(
        *command,
        env={"GITHUB_ACTIONS": "true"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until(lambda: len(list(project.root.glob("started*"))) == 2)
    assert len(mypy_processes(project.root)) == 2
    process.send_signal(number)
    wait_until(lambda: not mypy_processes(project.root), seconds=30)
    out, _ = process.communicate()
    assert process.returncode not in (0, 1)
    assert annotations(out) == []
    assert not project.baseline.exists()


def test_a_full_disk_leaves_the_old_baseline_whole(adopted):
    recorded = adopted.baseline.read_bytes()
    adopted.write("app/b.py", "".join(f"x{n}: int = ''\n" for n in range(50)))
    adopted.gate("check", "--exact", expect=1)

    def no_room():
        import resource  # not on Windows

        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    assert "cannot be written" in adopted.gate("update", expect=2, preexec_fn=no_room).stderr
    assert adopted.baseline.read_bytes() == recorded
    assert not list(adopted.root.glob(".*.tmp"))


def test_a_file_edited_during_the_run_is_checked_again(project):
    project.plugin(
        """
        from mypy import plugin as api
        class Editor(api.Plugin):
            def get_additional_deps(self, file):
                if file.fullname == "app.a" and "late" not in open("app/a.py").read():
                    with open("app/a.py", "w") as source:
                        source.write("late: str = 1\\n")
                return []
        api.Plugin = Editor
        """
    )
    assert [error["code"] for error in project.report()["new"]] == ["assignment"]


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda data: b"app/a.py:0: error: Something  [misc]\n", "not a mypy-gate baseline"),
        (lambda data: data[:-9], "baseline.txt:4: this line is damaged"),
        (lambda data: data.replace(b"format 2", b"format 3"), "upgrade pytest-mypy-gate"),
        (lambda data: data.decode().encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_baseline_is_refused_and_kept(adopted, damage, said):
    damaged = damage(adopted.baseline.read_bytes())
    adopted.baseline.write_bytes(damaged)
    for command in ("check", "update", "prune", "stats"):
        message = adopted.gate(command, expect=2).stderr
        assert said in message
        assert "mypy-gate-baseline.txt" in message
    assert adopted.baseline.read_bytes() == damaged


def test_an_oversized_baseline_is_refused(project):
    with project.baseline.open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    assert "the limit for a baseline is 128 MiB" in project.gate("check", expect=2).stderr


@pytest.mark.parametrize("pattern", ["*", "*.data.*"])
def test_a_corrupt_cache_heals(project, pattern):
    project.configure(versions=["3.8", "3.12"])
    project.gate("update")
    project.write("app/b.py", "")
    project.gate("check", "--quick")
    files = [path for path in (project.root / ".mypy_gate_cache").rglob(pattern) if path.is_file()]
    assert len(files) > 15
    for path in files:
        start, before = path.read_bytes()[:40], path.stat()
        path.unlink()
        path.write_bytes(start)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))  # or mypy would not open it
    project.write("app/b.py", NEW)
    report = project.report("--quick")
    assert (places(report["new"]), report["known"]) == ([("app/b.py", 2)], 1)
