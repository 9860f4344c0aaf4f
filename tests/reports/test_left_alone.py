"""What the gate never writes over, and what it shows on a terminal alone."""

import os
import subprocess
import sys

import pytest
from harness import GATE, environment

from pytest_mypy_gate.util import console, files


@pytest.mark.parametrize("name", ["mypy-gate-baseline.txt", "pyproject.toml", "app/a.py", "link"])
def test_the_stats_page_replaces_none_of_the_projects_files(adopted, name):
    (adopted.root / "link").symlink_to(adopted.baseline)
    before = (adopted.root / name).read_bytes()
    assert "another file" in adopted.gate("stats", "--html", name, expect=2).stderr
    assert (adopted.root / name).read_bytes() == before


def test_combine_does_not_replace_its_input(adopted):
    adopted.gate("check", "--report=json:job")
    before = (adopted.root / "job").read_bytes()
    adopted.gate("combine", "job", "--report=markdown:./job", expect=2)
    assert (adopted.root / "job").read_bytes() == before


def test_deeply_nested_settings_get_a_short_refusal(project):
    project.configure(f"args = {'[' * 5000}{']' * 5000}")
    assert len(project.gate("check", expect=2).stderr) < 400


def test_a_file_that_windows_holds_open_is_replaced_once_it_lets_go(tmp_path, monkeypatch):
    refusals, replace = iter([True, True, False]), type(tmp_path).replace

    def held_open(path, other):
        if next(refusals):
            raise PermissionError
        return replace(path, other)

    monkeypatch.setattr(type(tmp_path), "replace", held_open)
    monkeypatch.setattr(files, "sys", type("Windows", (), {"platform": "win32"}))
    files.write_atomically(tmp_path / "baseline", b"new")
    assert (tmp_path / "baseline").read_bytes() == b"new"


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_only_a_terminal_gets_the_first_targets_errors_early(project):
    project.configure(versions=["3.11", "3.12"], gate="jobs = 1")
    ours, theirs = os.openpty()
    command = [*GATE, "check", "--no-cache"]
    env = environment(TERM="xterm")
    shown = subprocess.run(
        command, cwd=project.root, env=env, stdout=subprocess.PIPE, stderr=theirs
    )
    assert "So far, on Python 3.11:\r\n  app/a.py:2" in os.read(ours, 65536).decode()
    logged = project.gate("check", "--no-cache", expect=1)
    assert (logged.stdout, logged.stderr) == (shown.stdout.decode(), "")


@pytest.mark.parametrize(
    ("seconds", "is_terminal", "hints"), [(11, True, 1), (9, True, 0), (11, False, 0)]
)
def test_a_long_wait_at_a_terminal_gets_one_hint(monkeypatch, capsys, seconds, is_terminal, hints):
    monkeypatch.setattr(console, "time", type("Clock", (), {"monotonic": lambda: seconds}))
    monkeypatch.setattr(console, "_is_terminal", lambda stream: is_terminal)
    console.after_a_long_wait(0, "--quick")
    assert capsys.readouterr().err.count("--quick") == hints
