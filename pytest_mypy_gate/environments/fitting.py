"""Fitting the project's environment to a target: fetching releases in place of too new ones.

mypy's process tells which packages are wanted; see launcher/packages.py. The releases that uv
chose for them are kept in the store, so that later runs need neither uv nor the network.
"""

from __future__ import annotations

import functools
import hashlib
import re
from pathlib import Path
from typing import Collection, Mapping, NamedTuple

from pytest_mypy_gate.environments import Fitting, Folders, interpreters
from pytest_mypy_gate.environments.store import name_for
from pytest_mypy_gate.environments.uv import Failed, Uv
from pytest_mypy_gate.settings import declared
from pytest_mypy_gate.util import Target, git, versions
from pytest_mypy_gate.util.files import read_table

_PIN = re.compile(r"^([\w.-]+)\S*?==([^\s;]+)", re.M)
_LOCK_FILES = ("uv.lock", "pylock.toml", "poetry.lock", "pdm.lock")


class _Choice(NamedTuple):
    """What uv chose for a project and a target."""

    roots: list[str] = []  # the packages that it was asked for
    pins: Mapping[str, str] = {}  # the release of each of those, and of their dependencies
    pure: list[str] = []  # which of the dependencies are pure Python
    left_out: list[str] = []
    beside: list[str] = []  # the installed packages, which it did not look up
    wanted: Mapping[str, str | None] = {}  # so far, each with the installed one that it replaces


class Fitter:
    """Fits one interpreter's packages to any target."""

    def __init__(self, uv: Uv, search_path: Folders) -> None:
        self._uv, self._store, self._path, projects = uv, uv.store, search_path, uv.projects
        lists = list(declared.package_lists(projects[0], projects[1:]))
        self._declared = Fitting(
            is_on=True,
            needed=tuple(line for some in lists if some.is_needed for line in some.lines),
            optional=tuple(line for some in lists if not some.is_needed for line in some.lines),
            own=tuple(filter(None, map(declared.name, projects))),
        )
        locks = (folder / name for folder in git.upwards(projects[0]) for name in _LOCK_FILES)
        self._lock_file = next(filter(Path.is_file, locks), None)  # it may be a workspace's
        locked = self._lock_file and hashlib.sha1(self._lock_file.read_bytes()).hexdigest()
        # Not by its path, so that `prepare` may run in another place.
        self._project = self._declared.own or projects[0].name
        self._identity = (self._project, self._declared, locked)
        self._upgraded: set[Target] = set()

    @functools.cached_property
    def _installed(self) -> dict[str, str]:
        return interpreters.installed(self._path)

    def wanted_earlier(self, target: Target) -> frozenset[str]:
        """Return what earlier runs wanted, unless the installed release is another by now."""
        wanted = self._recall(target).wanted
        return frozenset(name for name in wanted if self._installed.get(name) == wanted[name])

    def fitted(self, target: Target, wanted: frozenset[str]) -> Fitting:
        if not wanted:
            return self._declared
        choice = self._recall(target)
        if not wanted <= self.wanted_earlier(target):
            with self._store.locked(self._name(target)):
                choice = self._extended(self._recall(target), target, wanted)
                self._store.remember(self._name(target), choice._asdict())
                self._upgraded.add(target)
        pins = dict(sorted(choice.pins.items()))
        return self._declared._replace(
            folders=tuple(self._fetched(n, pins[n], target) for n in pins if n in wanted),
            left_out=tuple(sorted(wanted.intersection(choice.left_out))),
            on_offer={n: n in choice.pure for n in pins if n not in {*wanted, *self._installed}},
        )

    def _name(self, target: Target) -> str:
        return name_for("fitted", self._identity, target, versions.CURRENT)

    def _recall(self, target: Target) -> _Choice:
        if self._uv.upgrade and target not in self._upgraded:
            return _Choice()
        choice = _Choice(**self._store.recall(self._name(target)))
        return choice if all(name in self._installed for name in choice.beside) else _Choice()

    def _fetched(self, name: str, release: str, target: Target) -> str:
        def fill(folder: Path) -> None:
            what = f"{name} {release} for Python {target.version}"
            self._uv.announce(what)
            with self._uv.explaining(f"could not install {what}"):
                self._uv.add(target, folder, "--no-deps", "--no-build", f"{name}=={release}")

        entry = name_for(f"{name}-{release}", self._project, target)  # another's index may differ
        return str(self._store.folder(entry, fill))

    def _extended(self, choice: _Choice, target: Target, wanted: frozenset[str]) -> _Choice:
        replaced = {**choice.wanted, **{name: self._installed.get(name) for name in wanted}}
        new = sorted(wanted - {*choice.pins, *choice.left_out})
        if not new:
            return choice._replace(wanted=replaced)
        self._uv.announce(f"releases of {', '.join(new)} that suit Python {target.version}")
        with self._uv.explaining(f"could not look up {', '.join(new)} for it"):
            # One that came as a dependency is asked for by name, or this answer might drop it.
            earlier = sorted({*choice.roots, *(name for name in choice.pins if name in replaced)})
            roots, pins = self._resolve(earlier, new, target, choice.pins)
        further = pins.keys() - {*roots, *self._installed}
        pure = sorted(name for name in further if self._uv.is_pure(f"{name}=={pins[name]}", target))
        left_out = sorted({*choice.left_out, *new} - pins.keys())
        replaced = {name: old for name, old in replaced.items() if name in (*pins, *left_out)}
        return _Choice(roots, pins, pure, left_out, sorted(self._installed), replaced)

    def _resolve(
        self, roots: list[str], new: list[str], target: Target, earlier: Mapping[str, str]
    ) -> tuple[list[str], dict[str, str]]:
        """Resolve the new packages with the others. Return those that fit, and all releases."""
        from pytest_mypy_gate.environments import suitability

        infos = interpreters.distributions(self._path).values()
        bounds = suitability.bounds(self._declared, target, self._installed)
        as_they_are = [info.name for info in infos if suitability.suits(info, target, bounds)]
        from_files = [info.name for info in infos if (info.folder / "direct_url.json").exists()]
        lock = (self._lock_file and read_table(self._lock_file)) or {}
        locked = (*lock.get("package", ()), *lock.get("packages", ()))
        preferred = [(p["name"], p["version"]) for p in locked if "version" in p]
        preferred += earlier.items()
        limits = [f"{bound.name}{bound.releases}" for bound in bounds]

        def resolve(*roots: str) -> dict[str, str] | None:
            """Return None if the indexes, having answered, have no releases that will do."""
            others = {*as_they_are, *self._declared.own}.difference(roots)
            lists = {"roots": roots, "constraints": limits, "excludes": others}
            try:
                return dict(_PIN.findall(self._uv.pins(target, ["--no-build"], preferred, **lists)))
            except Failed as failure:
                if _is_an_answer(failure, from_files):
                    return None
                raise

        if (together := resolve(*roots, *new)) is not None:
            return [*roots, *new], together
        pins = resolve(*roots) or {}
        for name in new:
            if (more := resolve(*roots, name)) is not None:
                roots, pins = [*roots, name], more
        return roots, pins


def _is_an_answer(failure: Failed, from_files: Collection[str]) -> bool:
    """Tell "no release suits" from "could not ask". uv exits with 1 for some of both."""
    words = " ".join(failure.output.split())
    if failure.status != 1 or "No solution" not in words or "network was disabled" in words:
        return False
    # A package that no index knows came from one that is out of reach, unless it came from a file.
    is_from_a_file = any(f" {name} was not found" in words for name in from_files)
    return is_from_a_file or "was not found in" not in words
