"""Installed packages: showing mypy those of its target, and telling them from the user's code."""

from __future__ import annotations

import functools
import os
import re
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any, Collection, Iterable, Iterator

import mypy
from mypy.modulefinder import get_search_dirs

from pytest_mypy_gate.baseline import Package
from pytest_mypy_gate.environments import interpreters
from pytest_mypy_gate.environments.interpreters import Installed
from pytest_mypy_gate.launcher import Stop
from pytest_mypy_gate.launcher.files import TrackedFiles
from pytest_mypy_gate.runs import Job, Redirect
from pytest_mypy_gate.runs.failures import refused
from pytest_mypy_gate.runs.inputs import read_bytes, spelled
from pytest_mypy_gate.settings import declared
from pytest_mypy_gate.util import abridged
from pytest_mypy_gate.util.paths import absolute, relative, with_parents

_SITES = {"site-packages", "dist-packages"}


def arrange(job: Job, with_own: bool) -> list[str]:
    """Put the job's import path into the lists that mypy has cached for its interpreter.

    mypy silences the errors in all that it finds there. So the folders of the project's own code,
    which this returns, are on it only while mypy looks up the `packages` that its options name.
    """
    environment, redirect = job.environment, job.redirect

    def in_the_copy(entries: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(_redirected(e, redirect) if redirect else e for e in entries))

    own = in_the_copy([*job.check.import_roots, *environment.own_path])
    installed = in_the_copy([*environment.search_path, *environment.fitting.folders])
    searched, site_packages = get_search_dirs(environment.interpreter)
    site_packages[:] = environment.site_packages
    searched[:] = [*(own if with_own else ()), *(entry for entry in installed if entry not in own)]
    sys.path[:] = in_the_copy(sys.path)
    return own


def _redirected(entry: str, redirect: Redirect) -> str:
    """Point an editable install at the copy of the checkout that is being checked."""
    real, python = Path(entry).resolve(), Path(sys.base_prefix).resolve()
    inside = spelled(str(real), redirect.checkout)
    if not entry or os.path.isabs(inside) or Path(redirect.copy) in (real, *real.parents):
        return entry
    # An environment in the checkout has packages, but a checkout under /usr is still the user's.
    is_standard = python in (real, *real.parents) and Path(redirect.checkout) in python.parents
    if is_standard or not _SITES.isdisjoint(inside.split("/")):
        return entry
    return str(absolute(redirect.copy, redirect.moved.get(inside, inside)))


class InstalledPackages:
    """The packages that mypy finds installed, as opposed to the user's own code."""

    def __init__(self, job: Job, files: TrackedFiles, options: Any) -> None:
        self.job, self.files = job, files
        on_path, site_packages = get_search_dirs(options.python_executable)
        self._searched = list(dict.fromkeys([*on_path, *site_packages]))
        folders = map(Path, self._searched)
        full = (f for f in folders if f.name in _SITES or any(f.glob("*.dist-info")))
        homes = {f"{files.name_of(str(folder))}/" for folder in full} - {"./"}
        self._homes = sorted(homes, key=len, reverse=True)
        typeshed = options.abs_custom_typeshed_dir or os.path.join(mypy.__path__[0], "typeshed")
        self._typeshed = f"{files.name_of(typeshed)}/"
        self._owners = functools.lru_cache(None)(_owners)

    def offer_plugins(self, own: list[str]) -> None:
        """Let Python find the plugins. A package that was installed for the target may not run."""
        environment = self.job.environment
        fitted = environment.fitting.folders
        # A plugin that comes with stubs, as Django's does, works with those alone.
        stubs = [home for home in fitted if any(n.endswith("-stubs") for n in os.listdir(home))]
        sys.path[1:1] = [*environment.plugin_path, *stubs]
        if not environment.plugin_path:
            own = [*own, *(path for path in self._searched if path not in fitted)]
        sys.path += [path for path in own if path not in sys.path]

    def home_of(self, name: str) -> str | None:
        """Return the folder into which a file was installed; None for the user's and mypy's."""
        if name in self.files.scripts or name.startswith(self._typeshed):
            return None
        return next((home for home in self._homes if name.startswith(home)), None)

    def is_users(self, name: str) -> bool:
        """Tell whether a file is the user's own, and neither installed nor in typeshed."""
        return not name.startswith(self._typeshed) and self.home_of(name) is None

    def refuse_todays_code(self, names: Iterable[str]) -> None:
        """Stop if the check of a base commit read a module of the working tree."""
        if redirect := self.job.redirect:
            for name in filter(self.is_users, names):
                parents = Path(os.path.abspath(name)).parents
                is_at_the_base = Path(redirect.copy).parent in parents  # or in a folder beside it
                if Path(redirect.checkout) in parents and not is_at_the_base:
                    raise Stop(refused(f"its settings lead out of the base commit, to {name}"))

    def owner(self, name: str) -> Installed | None:
        """Return the distribution that installed a file."""
        home = self.home_of(name)
        return self._owners(home).get(name) if home else None

    def files_of(self, packages: Collection[str]) -> tuple[set[str], set[str]]:
        """Return the files of some packages in the project's environment, and those of the rest."""
        fitted = self.job.environment.fitting.folders
        homes = set(self._homes) - {f"{self.files.name_of(folder)}/" for folder in fitted}
        owners = {file: owner for home in homes for file, owner in self._owners(home).items()}
        theirs = {file for file, owner in owners.items() if owner.name in packages}
        return theirs, owners.keys() - theirs

    def providing(self, names: Iterable[str]) -> tuple[Package, ...]:
        """Return the distributions that installed some files."""
        modules = defaultdict(set)
        for name in names:
            if owner := self.owner(name):
                self.files.exists(str(owner.folder))  # its release is an input
                home = self.home_of(name) or ""
                modules[owner].add(_package_of(home, name[len(home) :]))
        return tuple(sorted(Package(o.name, o.release, (*sorted(modules[o]),)) for o in modules))


def _owners(home: str) -> dict[str, Installed]:
    """Return the distribution of each file in a folder of packages that mypy may look at."""
    listed, by_name = {}, {}
    for owner in interpreters.distributions([home]).values():
        record, tops, shared = (
            os.fsdecode(read_bytes(str(owner.folder / name)) or b"").splitlines()
            for name in ("RECORD", "top_level.txt", "namespace_packages.txt")
        )
        listed.update({home + line.partition(",")[0]: owner for line in record})
        # Debian leaves the RECORD out, and an egg-info has none. A namespace has several owners.
        for top in () if record else {*(tops or [owner.name.replace("-", "_")])} - {*shared}:
            is_package = any(Path(home, top).glob("__init__.py*"))
            files = Path(home).glob(f"{top}/**/*.*" if is_package else f"{top}.py*")
            by_name.update({home + relative(file, home): owner for file in files})
    return {file: o for file, o in {**by_name, **listed}.items() if not file.endswith(".pyc")}


def _package_of(home: str, path: str) -> str:
    """Return the outermost package, namespaces aside, that holds an installed file."""
    parts = path.split("/")
    for depth in range(1, len(parts)):
        init = os.path.join(home, *parts[:depth], "__init__.py")
        if os.path.exists(init) or os.path.exists(f"{init}i"):
            parts = parts[:depth]
            break
    return ".".join(re.sub(r"(\.pyi?|-stubs)$", "", part) for part in parts)


class Fit:
    """Keeps mypy from releases that its target cannot install, and learns which it would read.

    mypy finds such a release empty. Once it has followed all imports, the job stops and asks for
    replacements; see environments/fitting.py. In the next attempt the release is hidden.
    """

    def __init__(self, packages: InstalledPackages) -> None:
        self._packages, self._fitting = packages, packages.job.environment.fitting
        self.job, self.files = packages.job, packages.files
        self._suits = functools.lru_cache(None)(self._ask)
        self._too_new: set[str] = set()
        if self._fitting.is_on:
            self.files.is_withheld = self._is_too_new
        if self.job.wanted:
            theirs, others = packages.files_of(self.job.wanted)
            self.files.hidden = frozenset(_with_folders(theirs) - _with_folders(others))

    # The libraries for these are slow to import, and many runs read no installed package.

    @functools.cached_property
    def _installed(self) -> dict[str, str]:
        return interpreters.installed(self.job.environment.search_path)

    @functools.cached_property
    def _bounds(self) -> list[Any]:
        from pytest_mypy_gate.environments import suitability

        return suitability.bounds(self._fitting, self.job.target, self._installed)

    def _is_too_new(self, name: str) -> bool:
        owner = self._packages.owner(name)
        if owner is None or owner.name in self.job.wanted or self._suits(owner):
            return False
        self._too_new.add(owner.name)
        return True

    def _ask(self, owner: Installed) -> bool:
        from pytest_mypy_gate.environments import suitability

        for name in ("METADATA", "PKG-INFO"):
            self.files.depend_on(self.files.name_of(str(owner.folder / name)))
        is_own = owner.name in map(declared.canonical, self._fitting.own)
        return is_own or suitability.suits(owner, self.job.target, self._bounds)

    def require_all(self, unresolved: Collection[str] = ()) -> None:
        """Stop if there are packages to fetch. `unresolved` has the imports that gave no types."""
        wanted = {*self._too_new, *self._missing(unresolved)}
        if wanted - self.job.wanted:
            raise Stop(self.job._replace(wanted=self.job.wanted | wanted))

    def _missing(self, unresolved: Collection[str]) -> Iterator[str]:
        """Yield the packages that are not installed, and may have what mypy did not find.

        Only a download tells which modules a package has, and a compiled one can be huge. So that
        is fetched only if it is named like a missing module, and so are the others at first.
        """
        fitting = self._fitting
        if unresolved and (fitting.needed or fitting.optional or fitting.on_offer):
            backports = {bound.name for bound in self._bounds if bound.is_backport}
            yield from backports - {*self._installed, *map(declared.canonical, fitting.own)}
            parts = (module.split(".") for module in unresolved)
            names = {declared.canonical(".".join(words[:n])) for words in parts for n in (1, 2)}
            pure = (name for name, is_pure in fitting.on_offer.items() if is_pure)
            yield from names & fitting.on_offer.keys() or pure

    def warnings(self) -> Iterator[str]:
        """Name the packages that are left out, if mypy looked for them."""
        names = [
            name
            for name in self._fitting.left_out
            if name not in self._installed
            or self.files.sought & _with_folders(self._packages.files_of([name])[0])
        ]
        if names:
            yield (
                f"Python {self.job.target.version} is checked without {abridged(names)}, for want"
                " of a wheel that it can install within the project's bounds."
            )


def _with_folders(files: Iterable[str]) -> set[str]:
    folders = {file.rpartition("/")[0] for file in files}
    return {*files, *(parent for folder in folders for parent in with_parents(folder))}
