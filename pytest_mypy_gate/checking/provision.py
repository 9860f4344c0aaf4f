"""Installing an older mypy into the user cache, once."""

from __future__ import annotations

import importlib.util
import json
import os
import shutil
import sys
import sysconfig
from pathlib import Path
from typing import Callable

from pytest_mypy_gate.checking.checkers import Checker
from pytest_mypy_gate.checking.processes import Supervisor
from pytest_mypy_gate.errors import GateError
from pytest_mypy_gate.files import write_atomically

_MANIFEST = "mypy-gate-manifest.json"
_TIMEOUT_SECONDS = 900


def ensure(checker: Checker, supervisor: Supervisor, say: Callable[[str], None]) -> None:
    home = checker.home
    if home is None or _is_whole(home):
        return
    try:
        home.parent.mkdir(parents=True, exist_ok=True)
        with supervisor.locked(home.with_name(home.name + ".lock")):
            if not _is_whole(home):
                say(f"Installing mypy {checker.release} into {home} (once)")
                _install(checker.release, home, supervisor)
    except OSError as error:
        raise GateError(
            f"could not install mypy {checker.release}: {error}."
            " Set MYPY_GATE_CACHE_DIR to a folder that you can write to."
        ) from None


def _is_whole(home: Path) -> bool:
    # Every file is checked: with a stub missing, mypy would not crash but answer wrongly.
    try:
        sizes = json.loads((home / _MANIFEST).read_bytes())
        return bool(sizes) and all(os.path.getsize(f"{home}/{n}") == sizes[n] for n in sizes)
    except (OSError, ValueError, TypeError):
        return False


def _install(release: str, home: Path, supervisor: Supervisor) -> None:
    # An installer outlives a gate that is killed, so each attempt has a folder of its own.
    for old in [home, *home.parent.glob(f"{home.name}.part*")]:
        shutil.rmtree(old, ignore_errors=True)
    part = home.with_name(f"{home.name}.part{os.getpid()}")
    log = home.with_name(home.name + ".log")
    # Index settings apply. Those that pin the project's own mypy, or pick a place, must not.
    env = {name: value for name, value in os.environ.items() if name != "UV_CONSTRAINT"}
    env.update(
        PIP_CONSTRAINT=os.devnull, PIP_REQUIRE_VIRTUALENV="0", PIP_USER="0", PIP_NO_INPUT="1"
    )
    command = [*_installer(), "--quiet", "--target", str(part), f"mypy=={release}"]
    if supervisor.run(command, Path.cwd(), env, log, _TIMEOUT_SECONDS) != 0:
        said = log.read_text("utf-8", "replace").strip().splitlines() or ["no answer in time"]
        raise GateError(
            f"could not install mypy {release}: {said[-1].strip()} (full output in {log})."
            " Check your network and package index settings, or run `mypy-gate prepare` where"
            " the index is reachable and keep the folder that MYPY_GATE_CACHE_DIR names."
        )
    files = (path for path in part.rglob("*") if path.is_file() and path.suffix != ".pyc")
    sizes = {path.relative_to(part).as_posix(): path.stat().st_size for path in files}
    write_atomically(part / _MANIFEST, json.dumps(sizes).encode())
    part.rename(home)


def _installer() -> list[str]:
    """Return an install command for this interpreter, whose environment may lack pip."""
    if importlib.util.find_spec("pip"):
        return [sys.executable, "-m", "pip", "install"]
    if shutil.which("uv"):
        return ["uv", "pip", "install", "--python", sys.executable]
    for wheel in Path(sysconfig.get_path("stdlib")).glob("ensurepip/_bundled/pip-*.whl"):
        return [sys.executable, str(wheel / "pip"), "install"]
    for name in filter(shutil.which, ("pip3", "pip")):
        return [name, "--python", sys.executable, "install"]
    raise GateError("an older mypy must be installed, but there is no pip or uv. Install either.")
