"""Choosing the mypy and the packages of a job, and installing what is not there yet."""

from __future__ import annotations

import sys
import sysconfig
import threading
from pathlib import Path
from typing import Any, Callable, TypeVar

from pytest_mypy_gate.environments import Environment, Folders, interpreters, releases
from pytest_mypy_gate.environments.dependencies import Resolver
from pytest_mypy_gate.environments.fitting import Fitter
from pytest_mypy_gate.environments.store import name_for
from pytest_mypy_gate.environments.uv import Uv
from pytest_mypy_gate.settings import Check, mypy_config
from pytest_mypy_gate.util import GateError, Target

T = TypeVar("T")


class Environments:
    """Serves the threads of one command."""

    def __init__(self, uv: Uv) -> None:
        sysconfig.get_config_vars()  # before Python 3.12, two threads must not be the first to ask
        self._uv, self._settings = uv, uv.settings
        self._locks: dict[object, threading.Lock] = {}
        self._answers: dict[object, Any] = {}

    def of(
        self, check: Check, target: Target, wanted: frozenset[str] = frozenset(), distrust: str = ""
    ) -> Environment:
        """`wanted` has the packages to fit. `distrust` says why the installed mypy won't do."""
        release, is_installed, problem = releases.choose(target.version, distrust)
        try:
            home = None if is_installed else self._once(self._mypy, release)
        except GateError as error:
            raise GateError(f"{problem}, and {error}" if problem else error) from None
        found = Environment(release, home, config_release=releases.installed().release)
        if problem:
            warning = f"mypy {release} stood in, as {problem}. Upgrade pytest-mypy-gate."
            found = found._replace(warnings=(warning,))
        if self._settings.dependencies is not None and target.version not in check.environments:
            resolver = self._once(Resolver, self._uv, self._installed)
            search_path, own_path = self._once(resolver.packages, target)
            if mypy_config.listed("plugins", check.config):
                found = found._replace(plugin_path=self._once(resolver.packages, None)[0])
            warnings = (*found.warnings, *resolver.warnings())
            return found._replace(search_path=search_path, own_path=own_path, warnings=warnings)
        python, path, sites = self._interpreter(check, target.version)
        found = found._replace(interpreter=python, search_path=path, site_packages=sites)
        if target.version in check.environments:
            return found
        return found._replace(fitting=self._once(Fitter, self._uv, path).fitted(target, wanted))

    def wanted_earlier(self, check: Check, target: Target) -> frozenset[str]:
        """Name the packages that earlier runs fitted, which saves mypy from finding out again."""
        if self._settings.dependencies is not None or target.version in check.environments:
            return frozenset()
        _, path, _ = self._interpreter(check, target.version)
        return self._once(Fitter, self._uv, path).wanted_earlier(target)

    def _once(self, work: Callable[..., T], *arguments: object) -> T:
        """Do some work once for all threads. If it fails, it fails for all."""
        key = (work, *arguments)
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._answers:
                try:
                    self._answers[key] = work(*arguments)
                except GateError as error:
                    self._answers[key] = error
        answer: T | GateError = self._answers[key]
        if isinstance(answer, GateError):
            raise answer
        return answer

    def _interpreter(self, check: Check, version: str) -> tuple[str, Folders, Folders]:
        python = interpreters.interpreter(check, version, self._settings.root)
        return (python, *self._once(interpreters.import_path, python, check.folder))

    def _mypy(self, release: str) -> str:
        def fill(folder: Path) -> None:
            self._uv.announce(f"mypy {release}")
            with self._uv.explaining(f"could not install mypy {release}"):
                self._uv.add(None, folder, f"mypy=={release}", is_tool=True)

        abi = (sys.implementation.cache_tag, getattr(sys, "abiflags", ""), sysconfig.get_platform())
        return str(self._uv.store.folder(name_for(f"mypy-{release}", abi), fill))

    def _installed(self) -> dict[str, str]:
        _, path, _ = self._interpreter(self._settings.top_level, version="")
        return self._once(interpreters.installed, path)
