"""A throw-away project, and the real commands run in it."""

import json
import os
import re
import subprocess
import sys
import sysconfig
import textwrap
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pytest
from forked import forked_gate

from pytest_mypy_gate.environments.choose import Environments
from pytest_mypy_gate.environments.releases import choose, is_before
from pytest_mypy_gate.environments.uv import Uv
from pytest_mypy_gate.settings import project
from pytest_mypy_gate.util import Target
from pytest_mypy_gate.util.console import Console
from pytest_mypy_gate.util.processes import Supervisor

REPOSITORY = Path(__file__).parent.parent
GATE = [sys.executable, "-m", "pytest_mypy_gate"]
EDITOR = [Path(sysconfig.get_path("scripts"), "gated-mypy")]
PYTEST = [sys.executable, "-m", "pytest"]
ALL = ["3.8", "3.9", "3.10", "3.11", "3.12"]
OLD = 'def old() -> int:\n    return "old"\n'
NEW = "def new() -> int:\n    return missing\n"
_AT_START = re.compile("PYTHON|LC_|LANG")  # the variables that Python reads as it starts
_AMBIENT = (
    "GITHUB_",
    "GITLAB_",
    "TF_BUILD",
    "PYTEST_",
    "JENKINS_URL",
    "TOX_ENV_NAME",
    "TOX_ENV_DIR",  # with it, all sessions would share one pytest cache
    "GIT_",
    "MYPYPATH",
    "VIRTUAL_ENV",
    "PYTHONUNBUFFERED",
    "PYTHONDONTWRITEBYTECODE",  # with it, each pytest would rewrite all its plugins again
    "NO_COLOR",
    "PY_COLORS",
)
SMALL_STDLIB = f'custom_typeshed_dir = "{REPOSITORY.as_posix()}/tests/typeshed"'
# For tests that rest on what current mypy does: its parser, its cache or its hints.
CURRENT_MYPY = pytest.mark.skipif(is_before(choose("3.12").release, "2.4"), reason="needs mypy 2.4")


def environment(**extra):
    env = {k: v for k, v in os.environ.items() if not k.startswith(_AMBIENT) and k != "CI"}
    for role in ("AUTHOR", "COMMITTER"):
        env.update({f"GIT_{role}_NAME": "tests", f"GIT_{role}_EMAIL": "tests@example.invalid"})
    env["PYTEST_ADDOPTS"] = "-p no:hypothesispytest"  # a quarter of the time that pytest takes
    return {**env, "GIT_CONFIG_GLOBAL": os.devnull, **{k: str(v) for k, v in extra.items()}}


class Project:
    def __init__(self, root, has_real_stdlib=False):
        self.root, self.has_real_stdlib = root, has_real_stdlib
        self.baseline = root / "mypy-gate-baseline.txt"
        root.mkdir(parents=True, exist_ok=True)

    def configure(self, gate="", mypy="", versions=("3.12",), files="app"):
        stdlib = "" if self.has_real_stdlib else SMALL_STDLIB
        if sys.platform != "linux" and "platform" not in gate + mypy:
            mypy = f'platform = "{sys.platform}"\n{mypy}'  # or linux would be a second target
        self.write(
            "pyproject.toml",
            f'[tool.mypy]\nfiles = ["{files}"]\n{stdlib}\n{mypy}\n'
            f"[tool.mypy-gate]\npython_versions = {json.dumps(list(versions))}\n{gate}\n",
        )

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(
            content if isinstance(content, bytes) else textwrap.dedent(content).encode()
        )
        return file

    def plugin(self, code, **settings):
        """Configure a mypy plugin whose import runs `code`."""
        ending = "\nfrom mypy.plugin import Plugin\ndef plugin(version):\n    return Plugin\n"
        self.write("hook.py", "import os, sys, time\n" + textwrap.dedent(code) + ending)
        self.configure(mypy='plugins = ["hook.py"]', **settings)

    def start(self, *command, cwd=".", env=None, **options):
        return subprocess.Popen(
            [str(part) for part in command],
            cwd=self.root / cwd,
            env=environment(**(env or {})),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            **options,
        )

    def run(self, *command, expect=0, **options):
        done = self._finish(*command, **options)
        assert done.returncode == expect, f"status {done.returncode}\n{done.stdout}\n{done.stderr}"
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def _finish(self, *command, **options):
        env = options.get("env") or {}
        is_forkable = options.keys() <= {"env", "cwd"} and not any(map(_AT_START.match, env))
        if list(command[: len(GATE)]) == GATE and is_forkable and hasattr(os, "fork"):
            args = [str(word) for word in command[len(GATE) :]]
            return forked_gate(args, self.root / options.get("cwd", "."), environment(**env))
        process = self.start(*command, **options)
        out, err = process.communicate(timeout=600)
        return subprocess.CompletedProcess(command, process.returncode, out, err)

    def gate(self, *args, **options):
        return self.run(*GATE, *args, **options)

    def pytest(self, *args, **options):
        return self.run(*PYTEST, *args, **options)

    def report(self, *args, command="check", **options):
        """Return the JSON report, having checked that the exit status agrees with it."""
        done = self._finish(*GATE, command, "--format", "json", *args, **options)
        report = json.loads(done.stdout)
        statuses = ["passed", "failed", "incomplete"]
        assert done.returncode == statuses.index(report["status"]), done.stderr
        return report

    def git(self, *args, **options):
        return self.run("git", *args, **options).stdout

    def commit(self, message="change", **options):
        if not (self.root / ".git").exists():
            self.git("init", "-q")
            self.git("symbolic-ref", "HEAD", "refs/heads/main")  # git 2.25 has no `init -b`
        self.git("add", "-A")
        self.git("commit", "-qm", message, **options)

    def branch_off(self):
        """Record today's errors on main, and start a branch from there."""
        self.gate("update")
        self.commit()
        self.git("checkout", "-qb", "topic")

    def entries(self):
        lines = self.baseline.read_text("utf-8").splitlines()
        return [line for line in lines if not line.startswith("#")]


class PlainError(NamedTuple):
    path: str
    line: int
    code: str


def mypy_home(version):
    """Return where the gate installed the mypy for a version, or None if it uses the host's."""
    settings = project.from_table(REPOSITORY, {})
    environments = Environments(Uv(settings, Console(), Supervisor()))
    return environments.of(settings.top_level, Target(version, "linux")).mypy_home


def plain_command(version):
    """Return the command of the mypy release that checks a version, with nothing of the gate's."""
    home = mypy_home(version)
    # A provisioned release is imported, and then taken off the path that mypy searches.
    start = (
        f"import sys; sys.path[:0] = {[str(home)] if home else []!r}; "
        "from mypy.__main__ import console_entry; "
        f"del sys.path[:{int(bool(home))}]; console_entry()"
    )
    executable = ["--python-executable", sys.executable]
    return [sys.executable, "-c", start, "--python-version", version, *executable]


def plain_mypy(root, version, *args, env=None):
    """Return the errors of plain mypy with an empty cache: the reference for every verdict."""
    command = [*plain_command(version), "--cache-dir", os.devnull, "--output=json", *args]
    done = subprocess.run(command, cwd=root, env=env, capture_output=True, encoding="utf-8")
    assert done.returncode in (0, 1), done.stdout + done.stderr
    rows = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
    errors = (row for row in rows if row["severity"] == "error")
    return {PlainError(Path(e["file"]).as_posix(), e["line"], e["code"]) for e in errors}


def places(errors):
    return [(error["path"], error["line"]) for error in errors]


def annotations(output):
    return [line for line in output.splitlines() if line.startswith("::")]


def wait_until(condition, seconds=60):
    """Wait for a condition that must come; the limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def mypy_processes(root):
    """Return the ids of the live mypy processes of a project (Linux only)."""
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            line = (entry / "cmdline").read_bytes()
            if b"start.py" in line and os.fsencode(root) in line:
                found.append(int(entry.name))
    return found


def interpreters():
    """Return the Pythons from 3.8 up that pyenv or PATH has, by version."""
    pyenv = Path(os.environ.get("PYENV_ROOT", "~/.pyenv")).expanduser()
    folders = [*pyenv.glob("versions/*/bin"), *map(Path, os.get_exec_path())]
    found = {}
    for version in [*ALL, "3.13"]:
        paths = (folder / f"python{version}" for folder in folders if folder.name != "shims")
        found[version] = next((path for path in paths if path.exists()), None)
    return {version: path for version, path in found.items() if path}


def snippets(language, page="*.md"):
    """Return the code blocks of one language from the README and the docs."""
    pages = sorted([*REPOSITORY.glob(page), *REPOSITORY.glob(f"docs/**/{page}")])
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.M | re.S)
    return [block for path in pages for block in pattern.findall(path.read_text("utf-8"))]


def install(project, *packages, python=sys.executable):
    """Make the environment `env` in a project, with the locked releases. Return its bin folder."""
    uv = [sys.executable, "-m", "uv"]
    project.run(*uv, "venv", "--python", python, "env")
    locked = REPOSITORY / "tests/constraints.txt"
    project.run(*uv, "pip", "install", "--python", "env", "-c", locked, *packages)
    return project.root / "env/bin"
