"""Choosing the mypy and the packages of a job, and installing what is not there yet."""

from __future__ import annotations

import functools
import sys
import sysconfig
import threading
from pathlib import Path
from typing import Any, Callable, TypeVar

from pytest_mypy_gate.environments import Environment, interpreters, releases
from pytest_mypy_gate.environments.dependencies import Packages, Resolver
from pytest_mypy_gate.environments.fitting import Fitter
from pytest_mypy_gate.environments.store import Store, name_for
from pytest_mypy_gate.environments.uv import Uv
from pytest_mypy_gate.settings import Check, Settings, mypy_config
from pytest_mypy_gate.util import GateError
from pytest_mypy_gate.util.console import Console
from pytest_mypy_gate.util.processes import Supervisor
from pytest_mypy_gate.util.targets import Target

T = TypeVar("T")


class Environments:
    """Serves the threads of one command. `upgrade` forgets which releases were chosen earlier."""

    def __init__(
        self, settings: Settings, console: Console, supervisor: Supervisor, upgrade: bool = False
    ) -> None:
        sysconfig.get_config_vars()  # before Python 3.12, two threads must not be the first to ask
        self._settings, self._upgrade = settings, upgrade
        self._store, self._uv = Store(supervisor), Uv(settings, console, supervisor)
        self._projects = list(dict.fromkeys([settings.root, *(c.folder for c in settings.checks)]))
        self._locks: dict[object, threading.Lock] = {}
        self._answers: dict[object, Any] = {}

    def of(
        self, check: Check, target: Target, wanted: frozenset[str] = frozenset(), distrust: str = ""
    ) -> Environment:
        """`wanted` has the packages to fit. `distrust` says why the installed mypy won't do."""
        checker = releases.choose(target.version, distrust)
        try:
            home = None if checker.is_installed else self._once(self._mypy, checker.release)
        except GateError as error:
            raise GateError(
                f"{checker.problem}, and {error}" if checker.problem else error
            ) from None
        blank = Environment(
            checker.release, home, releases.installed().release, sys.executable, (), ()
        )
        stand_in = f"mypy {checker.release} stood in, as {checker.problem}."
        warnings = (f"{stand_in} Upgrade pytest-mypy-gate.",) if checker.problem else ()
        if self._settings.resolves_for(check, target.version):
            packages = self._once(self._resolved, target)
            has_plugins = mypy_config.listed("plugins", check.config)
            return blank._replace(
                search_path=packages.search_path,
                own_path=packages.own_path,
                plugin_path=self._once(self._resolved, None).search_path if has_plugins else (),
                warnings=(*warnings, *self._once(self._resolver).warnings()),
            )
        python, path, sites = self._interpreter(check, target.version)
        found = blank._replace(
            interpreter=python, search_path=path, site_packages=sites, warnings=warnings
        )
        if target.version in check.environments:
            return found
        return found._replace(fitting=self._once(self._fitter, path).fitted(target, wanted))

    def wanted_earlier(self, check: Check, target: Target) -> frozenset[str]:
        """Name the packages that earlier runs fitted, which saves mypy from finding out again."""
        if self._settings.dependencies is not None or target.version in check.environments:
            return frozenset()
        _, path, _ = self._interpreter(check, target.version)
        return self._once(self._fitter, path).wanted_earlier(target)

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

    def _interpreter(
        self, check: Check, version: str
    ) -> tuple[str, tuple[str, ...], tuple[str, ...]]:
        python = interpreters.interpreter(check, version, self._settings.root)
        return (python, *self._once(interpreters.import_path, python, check.folder))

    def _mypy(self, release: str) -> str:
        def fill(folder: Path) -> None:
            self._uv.announce(f"mypy {release}")
            with self._uv.explaining(f"could not install mypy {release}"):
                self._uv.add(None, folder, f"mypy=={release}", is_tool=True)

        abi = (sys.implementation.cache_tag, getattr(sys, "abiflags", ""), sysconfig.get_platform())
        return str(self._store.folder(name_for(f"mypy-{release}", abi), fill))

    def _fitter(self, path: tuple[str, ...]) -> Fitter:
        return Fitter(self._projects, path, self._store, self._uv, self._upgrade)

    def _resolver(self) -> Resolver:
        assert self._settings.dependencies is not None
        installed = functools.partial(self._once, self._installed_releases)
        chosen = self._settings.dependencies
        return Resolver(self._projects, chosen, installed, self._store, self._uv, self._upgrade)

    def _resolved(self, target: Target | None) -> Packages:
        return self._once(self._resolver).packages(target)

    def _installed_releases(self) -> dict[str, str]:
        _, path, _ = self._interpreter(self._settings.top_level, version="")
        return interpreters.installed(path)
