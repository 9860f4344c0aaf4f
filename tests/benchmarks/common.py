"""What the benchmarks share: published packages to work on, and timed commands."""

import json
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path
from typing import NamedTuple

GATE = [sys.executable, "-m", "pytest_mypy_gate"]
EDITOR = [str(Path(sys.executable).with_name("gated-mypy"))]
MYPY = [sys.executable, "-m", "mypy"]
ALL = ["3.8", "3.9", "3.10", "3.11", "3.12"]
DOWNLOADS = Path(tempfile.gettempdir()) / "mypy-gate-benchmarks"


def lay_out(root, requirement, versions=ALL, mypy=""):
    """Make a project of a wheel's .py files, and return its package folder."""
    folder = DOWNLOADS / requirement
    if not list(folder.glob("*.whl")):
        pip = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--only-binary=:all:"]
        subprocess.run(
            [*pip, "--platform=manylinux1_x86_64", "-d", folder, requirement], check=True
        )
    package = requirement.partition("==")[0]
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        names = [n for n in wheel.namelist() if n.startswith(f"{package}/") and n.endswith(".py")]
        wheel.extractall(root, names)
    (root / "pyproject.toml").write_text(
        f'[tool.mypy]\nfiles = ["{package}"]\ncheck_untyped_defs = true\n'
        f"ignore_missing_imports = true\n{mypy}\n"
        f"[tool.mypy-gate]\npython_versions = {json.dumps(versions)}\n"
    )
    return root / package


def report(root, *args, gate=GATE):
    done = subprocess.run([*gate, *args, "--format=json"], cwd=root, capture_output=True)
    return json.loads(done.stdout)


class Cost(NamedTuple):
    wall: float
    cpu: float
    peak_mb: float  # of the largest process


def timed(command, root, expect=(0,), **variables):
    """Run a command as on a developer's machine, unless the variables say otherwise."""
    env = {**os.environ, "CI": "", **variables}
    start = time.perf_counter()
    process = subprocess.Popen(
        command, cwd=root, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if not os.WIFEXITED(status) or os.WEXITSTATUS(status) not in expect:
        raise SystemExit(f"{command} ended with wait status {status}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def scratch():
    return tempfile.TemporaryDirectory(prefix="mypy-gate-")
