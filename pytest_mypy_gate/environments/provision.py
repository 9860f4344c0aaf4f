"""Installing a pinned mypy into the user cache, once."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import Callable

from pytest_mypy_gate.environments import installers
from pytest_mypy_gate.environments.checkers import Checker
from pytest_mypy_gate.util import GateError
from pytest_mypy_gate.util.files import write_atomically
from pytest_mypy_gate.util.processes import Supervisor

_MANIFEST = "mypy-gate-manifest.json"
_TIMEOUT_SECONDS = 900


def ensure(checker: Checker, supervisor: Supervisor, say: Callable[[str], None]) -> None:
    home, release = checker.home, checker.release
    if home is None or _is_whole(home, release):
        return
    try:
        home.parent.mkdir(parents=True, exist_ok=True)
        with supervisor.locked(home.with_name(home.name + ".lock")):
            if not _is_whole(home, release):
                say(f"Installing mypy {release} into {home} (once)")
                _install(release, home, supervisor)
    except OSError as error:
        raise GateError(
            f"could not install mypy {release}: {error}."
            " Set MYPY_GATE_CACHE_DIR to a folder that you can write to."
        ) from None


def _is_whole(home: Path, release: str) -> bool:
    # Every file is checked: with a stub missing, mypy would not crash but answer wrongly.
    try:
        sizes = json.loads((home / _MANIFEST).read_bytes())
        is_right = _metadata(release) in sizes
        return is_right and all(os.path.getsize(f"{home}/{n}") == sizes[n] for n in sizes)
    except (OSError, ValueError, TypeError):
        return False


def _metadata(release: str) -> str:
    return f"mypy-{release}.dist-info/METADATA"


def _install(release: str, home: Path, supervisor: Supervisor) -> None:
    # An installer outlives a gate that is killed, so each attempt has a folder of its own.
    for old in [home, *home.parent.glob(f"{home.name}.part*")]:
        shutil.rmtree(old, ignore_errors=True)
    part = home.with_name(f"{home.name}.part{os.getpid()}")
    log = home.with_name(home.name + ".log")
    with tempfile.TemporaryDirectory() as scratch:
        command = installers.command(Path(scratch, "uv.toml"))
        command += ["--quiet", "--target", str(part), f"mypy=={release}"]
        status = supervisor.run(
            command, Path.cwd(), installers.environment(), log, _TIMEOUT_SECONDS
        )
    if status != 0:
        lines = log.read_text("utf-8", "replace").strip().splitlines() or ["no answer in time"]
        raise GateError(
            f"could not install mypy {release}: {lines[-1].strip()} (full output in {log})."
            " Check your network and package index settings, or run `mypy-gate prepare` where"
            " the index is reachable and keep the folder that MYPY_GATE_CACHE_DIR names."
        )
    if not (part / _metadata(release)).exists():
        raise GateError(
            f"could not install mypy {release}: the installer put another release, or nothing, into"
            f" {part}. Look in its settings for one that overrides the release or the place."
        )
    files = (path for path in part.rglob("*") if path.is_file() and path.suffix != ".pyc")
    sizes = {path.relative_to(part).as_posix(): path.stat().st_size for path in files}
    write_atomically(part / _MANIFEST, json.dumps(sizes).encode())
    part.rename(home)
