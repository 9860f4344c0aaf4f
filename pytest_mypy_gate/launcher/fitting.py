"""Keeping mypy from releases that its target cannot install, and learning which it would read.

mypy finds such a release empty. Once it has followed all imports, the job stops and asks for
replacements; see environments/fitting.py. In the next attempt the release is hidden.
"""

from __future__ import annotations

import functools
from importlib.metadata import Distribution
from typing import Collection, Iterable, Iterator

from packaging.utils import canonicalize_name

from pytest_mypy_gate.environments import Fitting, interpreters, suitability
from pytest_mypy_gate.launcher import Stop
from pytest_mypy_gate.launcher.files import TrackedFiles
from pytest_mypy_gate.launcher.packages import Installed, InstalledPackages
from pytest_mypy_gate.runs import Job
from pytest_mypy_gate.util import abridged
from pytest_mypy_gate.util.paths import with_parents


class Fit:
    def __init__(self, job: Job, files: TrackedFiles, packages: InstalledPackages) -> None:
        self._job, self._files, self._packages = job, files, packages
        self._fitting = job.environment.fitting or Fitting()
        self._installed = interpreters.installed(job.environment.search_path)
        self._bounds = suitability.bounds(self._fitting, job.target, self._installed)
        self._own = set(map(canonicalize_name, self._fitting.own))
        self._suits = functools.lru_cache(None)(self._ask)
        self._too_new: set[str] = set()
        if job.environment.fitting is not None:
            files.is_withheld = self._is_too_new
        if job.wanted:
            theirs, others = packages.files_of(job.wanted)
            files.hidden = frozenset(_with_folders(theirs) - _with_folders(others))

    def _is_too_new(self, name: str) -> bool:
        owner = self._packages.owner(name)
        if owner is None or owner.name in self._job.wanted or self._suits(owner):
            return False
        self._too_new.add(owner.name)
        return True

    def _ask(self, owner: Installed) -> bool:
        self._files.depend_on(self._files.name_of(str(owner.folder / "METADATA")))
        installed = Distribution.at(owner.folder)
        is_own = owner.name in self._own
        return is_own or suitability.suits(owner.name, installed, self._job.target, self._bounds)

    def require_all(self, unresolved: Collection[str] = ()) -> None:
        """Stop if there are packages to fetch. `unresolved` has the imports that gave no types."""
        wanted = {*self._too_new, *self._missing(unresolved)}
        if wanted - self._job.wanted:
            raise Stop(self._job._replace(wanted=self._job.wanted | wanted))

    def _missing(self, unresolved: Collection[str]) -> Iterator[str]:
        """Yield the packages that are not installed, and may have what mypy did not find.

        Only a download tells which modules a package has, and a compiled one can be huge. So that
        is fetched only if it is named like a missing module, and so are the others at first.
        """
        parts = (module.split(".") for module in unresolved)
        names = {canonicalize_name(".".join(words[:n])) for words in parts for n in (1, 2)}
        if names:
            backports = {bound.name for bound in self._bounds if bound.is_backport}
            yield from backports - self._installed.keys() - self._own
            on_offer = self._fitting.on_offer
            yield from names & on_offer.keys() or (name for name in on_offer if on_offer[name])

    def warnings(self) -> Iterator[str]:
        """Name the packages that are left out, if mypy looked for them."""
        names = [
            name
            for name in self._fitting.left_out
            if name not in self._installed
            or self._files.sought & _with_folders(self._packages.files_of([name])[0])
        ]
        if names:
            yield (
                f"Python {self._job.target.version} is checked without {abridged(names)}, for want"
                " of a wheel that it can install within the project's bounds."
            )


def _with_folders(files: Iterable[str]) -> set[str]:
    folders = {file.rpartition("/")[0] for file in files}
    return {*files, *(parent for folder in folders for parent in with_parents(folder))}
