"""Choosing the mypy and the packages of a job."""

from __future__ import annotations

import ast
import functools
import importlib.util
import subprocess
import threading
from pathlib import Path

from pytest_mypy_gate.environments import Environment, checkers, interpreters, provision
from pytest_mypy_gate.settings import Check, Settings
from pytest_mypy_gate.util import GateError
from pytest_mypy_gate.util.console import Console
from pytest_mypy_gate.util.processes import Supervisor, child_environment
from pytest_mypy_gate.util.targets import Target


class Environments:
    def __init__(self, settings: Settings, console: Console, supervisor: Supervisor) -> None:
        self._settings, self._console, self._supervisor = settings, console, supervisor
        self._ask, self._lock = functools.lru_cache(None)(_ask), threading.Lock()

    def of(
        self, check: Check, target: Target, wanted: frozenset[str] = frozenset(), distrust: str = ""
    ) -> Environment:
        settings, version = self._settings, target.version
        if distrust:
            checker = checkers.stand_in(version, settings.provision, distrust)
        else:
            checker = checkers.choose(version, settings.provision)
        provision.ensure(checker, self._supervisor, self._console.say)
        python = interpreters.interpreter(check, version, settings.root, check.folder)
        if python is None:
            raise GateError("mypy's python_executable does not exist")
        with self._lock:
            path, sites = self._ask(python, check.folder)
        home = str(checker.home) if checker.home else None
        warnings = (checker.warning,) if checker.warning else ()
        release = checkers.installed().release
        return Environment(checker.release, home, release, python, path, sites, (), warnings)


def release_for(version: str) -> str:
    return checkers.choose(version, provision=True).release


def _ask(python: str, folder: Path) -> tuple[tuple[str, ...], tuple[str, ...]]:
    spec = importlib.util.find_spec("mypy")
    script = Path(str(spec and spec.origin)).with_name("pyinfo.py")
    env = {**child_environment(), "PYTHONSAFEPATH": "1"}
    done = subprocess.run(
        [python, script, "getsearchdirs"], cwd=folder, env=env, capture_output=True
    )
    if done.returncode:
        raise GateError(f"the interpreter {python} does not work")
    path, sites = ast.literal_eval(done.stdout.decode().splitlines()[-1])
    return tuple(path), tuple(sites)
