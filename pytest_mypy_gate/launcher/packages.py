"""Installed packages: showing mypy those of its target, and telling them from the user's code."""

from __future__ import annotations

import functools
import glob
import os
import re
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any, Collection, Iterable, Iterator, NamedTuple

import mypy
from mypy.modulefinder import get_search_dirs

from pytest_mypy_gate.baseline import Package
from pytest_mypy_gate.environments import Fitting, interpreters
from pytest_mypy_gate.launcher import Stop
from pytest_mypy_gate.launcher.files import TrackedFiles
from pytest_mypy_gate.runs import Job, Redirect, failures
from pytest_mypy_gate.runs.inputs import read_bytes, spelled
from pytest_mypy_gate.settings import declared
from pytest_mypy_gate.util import abridged
from pytest_mypy_gate.util.paths import with_parents


def arrange(job: Job, with_own: bool) -> list[str]:
    """Put the job's import path into the lists that mypy has cached for its interpreter.

    mypy silences the errors in all that it finds there. So the folders of the project's own code,
    which this returns, are on it only while mypy looks up the `packages` that its options name.
    """
    environment, redirect = job.environment, job.redirect

    def in_the_copy(entries: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(_redirected(e, redirect) if redirect else e for e in entries))

    own = in_the_copy([*job.check.import_roots, *environment.own_path])
    fitted = environment.fitting.folders if environment.fitting else ()
    installed = in_the_copy([*environment.search_path, *fitted])
    searched, site_packages = get_search_dirs(environment.interpreter)
    site_packages[:] = environment.site_packages
    searched[:] = [*(own if with_own else ()), *(entry for entry in installed if entry not in own)]
    sys.path[:] = in_the_copy(sys.path)
    return own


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
    in_the_copy = os.path.join(redirect.copy, redirect.moved.get(inside, inside))
    return entry if is_installed or is_standard else os.path.normpath(in_the_copy)


def _holds(folder: str, path: str) -> bool:
    return not os.path.isabs(spelled(path, folder))


class Installed(NamedTuple):
    name: str
    release: str
    folder: Path  # of its metadata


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
        self._owners = functools.lru_cache(None)(_owners)

    def offer_plugins(self, own: list[str]) -> None:
        """Let Python find the plugins. A package that was installed for the target may not run."""
        environment = self._job.environment
        fitted = environment.fitting.folders if environment.fitting else ()
        # A plugin that comes with stubs, as Django's does, works with those alone.
        stubs = [home for home in fitted if any(n.endswith("-stubs") for n in os.listdir(home))]
        sys.path[1:1] = [*environment.plugin_path, *stubs]
        if not environment.plugin_path:
            own = [*own, *(path for path in self._searched if path not in fitted)]
        sys.path += [path for path in own if path not in sys.path]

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

    def owner(self, name: str) -> Installed | None:
        """Return the distribution that installed a file."""
        home = self.home_of(name)
        return self._owners(home).get(name) if home else None

    def files_of(self, packages: Collection[str]) -> tuple[set[str], set[str]]:
        """Return the files of some packages in the project's environment, and those of the rest."""
        fitted = self._job.environment.fitting.folders if self._job.environment.fitting else ()
        homes = set(self._homes) - {f"{self._files.name_of(folder)}/" for folder in fitted}
        owners = {file: owner for home in homes for file, owner in self._owners(home).items()}
        theirs = {file for file, owner in owners.items() if owner.name in packages}
        return theirs, owners.keys() - theirs

    def providing(self, names: Iterable[str]) -> tuple[Package, ...]:
        """Return the distributions that installed some files."""
        modules = defaultdict(set)
        for name in names:
            if owner := self.owner(name):
                self._files.exists(str(owner.folder))  # its release is an input
                home = self.home_of(name) or ""
                modules[owner].add(_package_of(home, name[len(home) :]))
        return tuple(
            sorted(Package(o.name, o.release, tuple(sorted(m))) for o, m in modules.items())
        )


def _owners(home: str) -> dict[str, Installed]:
    """Return the distribution of each file in a folder of packages that mypy may look at."""
    found = {}
    for name, folder in interpreters.metadata_folders([home]).items():
        owner = Installed(name, folder.stem.rpartition("-")[2], folder)
        lines = (read_bytes(str(folder / "RECORD")) or b"").decode("utf-8", "replace").splitlines()
        paths = (line.partition(",")[0] for line in lines)
        found.update({home + path: owner for path in paths if not path.endswith(".pyc")})
    return found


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


class Fit:
    """Keeps mypy from releases that its target cannot install, and learns which it would read.

    mypy finds such a release empty. Once it has followed all imports, the job stops and asks for
    replacements; see environments/fitting.py. In the next attempt the release is hidden.
    """

    def __init__(self, job: Job, files: TrackedFiles, packages: InstalledPackages) -> None:
        self._job, self._files, self._packages = job, files, packages
        self._fitting = job.environment.fitting or Fitting()
        self._suits = functools.lru_cache(None)(self._ask)
        self._too_new: set[str] = set()
        if job.environment.fitting is not None:
            files.is_withheld = self._is_too_new
        if job.wanted:
            theirs, others = packages.files_of(job.wanted)
            files.hidden = frozenset(_with_folders(theirs) - _with_folders(others))

    # The libraries for these are slow to import, and many runs read no installed package.

    @functools.cached_property
    def _installed(self) -> dict[str, str]:
        return interpreters.installed(self._job.environment.search_path)

    @functools.cached_property
    def _bounds(self) -> list[Any]:
        from pytest_mypy_gate.environments import suitability

        return suitability.bounds(self._fitting, self._job.target, self._installed)

    def _is_too_new(self, name: str) -> bool:
        owner = self._packages.owner(name)
        if owner is None or owner.name in self._job.wanted or self._suits(owner):
            return False
        self._too_new.add(owner.name)
        return True

    def _ask(self, owner: Installed) -> bool:
        from pytest_mypy_gate.environments import suitability

        self._files.depend_on(self._files.name_of(str(owner.folder / "METADATA")))
        is_own = owner.name in map(declared.canonical, self._fitting.own)
        return is_own or suitability.suits(owner.name, owner.folder, self._job.target, self._bounds)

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
