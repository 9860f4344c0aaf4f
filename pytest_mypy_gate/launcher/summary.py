"""Putting together the answer of a build whose results all hold."""

from __future__ import annotations

import glob
import os
from collections import defaultdict
from pathlib import Path
from typing import Any, Mapping

from pytest_mypy_gate.cache.inputs import Kind
from pytest_mypy_gate.cache.ledger import Module
from pytest_mypy_gate.common.runs import NOT_REPORTED, Package
from pytest_mypy_gate.launcher.dependencies import InstalledPackages
from pytest_mypy_gate.launcher.modules import NOT_FOUND, Graph
from pytest_mypy_gate.launcher.search_path import named_by_pth_files
from pytest_mypy_gate.launcher.watching import Watcher


class Summary:
    """The imports of the project's own files, and the packages that they lead to."""

    def __init__(
        self, modules: Mapping[str, Module], graph: Graph, dependencies: InstalledPackages
    ) -> None:
        self._modules, self._graph, self._dependencies = modules, graph, dependencies
        self.own = {name: module for name, module in modules.items() if self._is_own(name)}
        self._outside = {
            module.path: tuple(filter(self._is_outside, module.imports))
            for module in self.own.values()
        }

    def files(self) -> tuple[str, ...]:
        return tuple(sorted(m.path for m in self._modules.values() if self._is_reported(m)))

    def silenced(self) -> dict[str, str]:
        return {module.path: module.silenced for module in self.own.values() if module.silenced}

    def skips_unannotated(self) -> tuple[str, ...]:
        own = (module for module in self.own.values() if not module.silenced)
        return tuple(module.path for module in own if not module.checks_unannotated)

    def used_ignores(self) -> dict[str, tuple[int, ...]]:
        return {m.path: m.used_ignores for m in self.own.values() if m.used_ignores}

    def imports(self) -> dict[str, tuple[str, ...]]:
        return {
            module.path: tuple(self.own[name].path for name in module.imports if name in self.own)
            for module in self.own.values()
        }

    def outside_imports(self) -> dict[str, tuple[str, ...]]:
        return {path: names for path, names in self._outside.items() if names}

    def not_found(self) -> tuple[str, ...]:
        names = {*self._imported(), *(name.partition(".")[0] for name in self._imported())}
        return tuple(sorted(name for name in names if self._graph.leads_to(name) == NOT_FOUND))

    def packages(self) -> dict[str, Package]:
        """Return the distributions that the project imports types from, by .dist-info folder."""
        found = (self._modules[name] for name in self._imported() if name in self._modules)
        return dict(self._dependencies.distributions(module.path for module in found))

    def lacking(self) -> dict[str, tuple[str, ...]]:
        """Return the imported packages that are written for a newer standard library."""
        imported = {name.partition(".")[0] for name in self._imported()}
        lacking: dict[str, set[str]] = defaultdict(set)
        for name, module in self._modules.items():
            package = name.partition(".")[0]
            if module.lacks and package in imported and self._dependencies.home_of(module.path):
                lacking[package].update(module.lacks)
        return {package: tuple(sorted(names)) for package, names in lacking.items()}

    def _imported(self) -> set[str]:
        return {name for names in self._outside.values() for name in names}

    def _is_reported(self, module: Module) -> bool:
        return not module.silenced and not os.path.isdir(module.path)

    def _is_own(self, name: str) -> bool:
        module = self._modules[name]
        is_elsewhere = os.path.isabs(module.path) and module.silenced == NOT_REPORTED
        is_users = self._dependencies.is_users(module.path)
        return is_users and not is_elsewhere and not os.path.isdir(module.path)

    def _is_outside(self, name: str) -> bool:
        if name in self.own or self._graph.is_standard(name):
            return False
        if name in self._modules:
            return not os.path.isdir(self._modules[name].path)
        # `from a import b` lists `a.b`, which is mostly no module.
        package = name.rpartition(".")[0]
        is_attribute = package in self._modules and name not in self._graph.missing
        return not is_attribute and not self._graph.leads_to(name).startswith("not followed")


def record_environment(options: Any, dependencies: InstalledPackages, watcher: Watcher) -> None:
    """Record what decides where packages are found, which Python read before mypy started."""
    if options.python_executable:
        watcher.record(Kind.TYPE, options.python_executable)
        environment = os.path.dirname(os.path.dirname(options.python_executable))
        watcher.record(Kind.CONTENT, os.path.join(environment, "pyvenv.cfg"))
    for folder in dependencies.site_packages:
        pattern = os.path.join(glob.escape(folder), "*.pth")
        watcher.record(Kind.TYPE, folder)
        watcher.record(Kind.MATCHES, pattern)
        for path in glob.glob(pattern):
            watcher.record(Kind.CONTENT, path)
        for named in named_by_pth_files(folder):  # Python skips one until it exists
            watcher.record(Kind.TYPE, named)
    # From a copy of the project, an absolute path into it or a relative one out leads elsewhere.
    variables = os.pathsep.join(os.environ.get(name, "") for name in ("MYPYPATH", "PYTHONPATH"))
    for folder in [*dependencies.search_path, *options.mypy_path, *variables.split(os.pathsep)]:
        is_inside = os.path.join(folder, "").startswith(os.path.join(os.getcwd(), ""))
        if (is_inside and "site-packages" not in folder) or os.pardir in Path(folder).parts:
            watcher.record(Kind.PLACE, ".")
