"""Installed packages: showing mypy those of its job, and telling them from the user's code."""

from __future__ import annotations

import glob
import os
import re
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any, Iterable

import mypy
from mypy.modulefinder import get_search_dirs

from pytest_mypy_gate.baseline import Package
from pytest_mypy_gate.launcher import Stop
from pytest_mypy_gate.launcher.files import TrackedFiles
from pytest_mypy_gate.runs import Job, Redirect, failures
from pytest_mypy_gate.runs.inputs import spelled
from pytest_mypy_gate.util import normalised


def arrange(job: Job) -> None:
    """Put the job's import path into the lists that mypy has cached for its interpreter."""
    searched, site_packages = get_search_dirs(job.environment.interpreter)
    site_packages[:] = job.environment.site_packages
    searched[:] = [*job.check.import_roots, *job.environment.search_path]
    if job.redirect:
        for path in (searched, sys.path):
            path[:] = (_redirected(entry, job.redirect) for entry in path)
    searched[:] = dict.fromkeys(searched)


def _redirected(entry: str, redirect: Redirect) -> str:
    """Point an editable install at the copy of the checkout that is being checked."""
    real = os.path.realpath(entry)
    inside = spelled(real, redirect.checkout)
    if not entry or os.path.isabs(inside) or _holds(redirect.copy, real):
        return entry
    # An environment in the checkout has packages, but a checkout under /usr is still the user's.
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(inside.split("/"))
    python = os.path.realpath(sys.base_prefix)
    is_standard = _holds(python, real) and not _holds(python, redirect.checkout)
    return entry if is_installed or is_standard else os.path.normpath(f"{redirect.copy}/{inside}")


def _holds(folder: str, path: str) -> bool:
    return not os.path.isabs(spelled(path, folder))


class InstalledPackages:
    """The packages that mypy finds installed, as opposed to the user's own code."""

    def __init__(self, job: Job, files: TrackedFiles, options: Any) -> None:
        self._job, self._files = job, files
        on_path, site_packages = get_search_dirs(options.python_executable)
        self._searched = list(dict.fromkeys([*on_path, *site_packages]))
        homes = (files.name_of(folder) for folder in self._searched if _holds_installs(folder))
        self._homes = sorted((f"{home}/" for home in homes if home != "."), key=len, reverse=True)
        typeshed = options.abs_custom_typeshed_dir or os.path.join(mypy.__path__[0], "typeshed")
        self._typeshed = f"{files.name_of(typeshed)}/"

    def offer_plugins(self) -> None:
        """Let Python find the plugins, which may be installed only beside the project."""
        sys.path[1:1] = self._job.environment.plugin_path
        sys.path += [path for path in self._searched if path not in sys.path]

    def home_of(self, name: str) -> str | None:
        """Return the folder into which a file was installed; None for the user's and mypy's."""
        if name in self._files.scripts or name.startswith(self._typeshed):
            return None
        return next((home for home in self._homes if name.startswith(home)), None)

    def is_users(self, name: str) -> bool:
        """Tell whether a file is the user's own, and neither installed nor in typeshed."""
        return not name.startswith(self._typeshed) and self.home_of(name) is None

    def refuse_todays_code(self, names: Iterable[str]) -> None:
        """Stop if the check of a base commit read a module of the working tree."""
        redirect = self._job.redirect
        if redirect is None:
            return
        for name in filter(self.is_users, names):
            parents = Path(os.path.abspath(name)).parents
            is_at_the_base = Path(redirect.copy).parent in parents  # or in a folder beside it
            if Path(redirect.checkout) in parents and not is_at_the_base:
                raise Stop(failures.refused(f"its settings lead out of the base commit, to {name}"))

    def providing(self, names: Iterable[str]) -> tuple[Package, ...]:
        """Return the distributions that installed some files."""
        wanted = defaultdict(set)
        for name in names:
            if home := self.home_of(name):
                wanted[home].add(name[len(home) :])
        found = []
        for home, paths in wanted.items():
            for record in sorted(Path(home).glob("*.dist-info/RECORD")):
                lines = record.read_text("utf-8", "replace").splitlines()
                installed = paths & {line.partition(",")[0] for line in lines}
                if installed:
                    self._files.exists(str(record.parent))  # its release is an input
                    name, _, release = record.parent.stem.rpartition("-")
                    modules = sorted({_package_of(home, path) for path in installed})
                    found.append(Package(normalised(name), release, tuple(modules)))
        return tuple(found)


def _package_of(home: str, path: str) -> str:
    """Return the outermost package, namespaces aside, that holds an installed file."""
    parts = path.split("/")
    for depth in range(1, len(parts)):
        init = os.path.join(home, *parts[:depth], "__init__.py")
        if os.path.exists(init) or os.path.exists(f"{init}i"):
            parts = parts[:depth]
            break
    return ".".join(re.sub(r"(\.pyi?|-stubs)$", "", part) for part in parts)


def _holds_installs(folder: str) -> bool:
    is_site = os.path.basename(folder) in ("site-packages", "dist-packages")
    return is_site or bool(glob.glob(os.path.join(glob.escape(folder), "*.dist-info")))
