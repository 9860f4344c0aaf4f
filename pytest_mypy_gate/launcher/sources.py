"""Finding mypy's sources, and making them acceptable: split or renamed where they must be."""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any, Collection, Iterable, Mapping

from mypy.find_sources import create_source_list
from mypy.fscache import FileSystemCache
from mypy.modulefinder import BuildSource

from pytest_mypy_gate.findings import Message
from pytest_mypy_gate.launcher import set_for_module
from pytest_mypy_gate.launcher.files import TrackedFiles
from pytest_mypy_gate.runs import Job, inputs
from pytest_mypy_gate.runs.inputs import Input, Kind
from pytest_mypy_gate.settings import Check, Moved, mypy_config
from pytest_mypy_gate.util.paths import SIGNS_OF_AN_ENVIRONMENT, is_searched

OWN_PREFIX = "__mypy_gate_"  # of the modules that the launcher adds to a build

_FOUND_TWICE = re.compile(r'found twice under different module names: "(.*)" and "(.*)"')
_RELATIVE_IMPORT = re.compile(rb"^[ \t]*from[ \t]*\.", re.M)


class Search(FileSystemCache):
    """The file system as mypy's search for sources sees it."""

    def __init__(self, files: TrackedFiles) -> None:
        super().__init__()
        self._files, self.name_of = files, files.name_of
        self.left_out: Collection[str] = ()
        self.skips_generated = False
        self._misnamed: set[str] = set()  # packages whose name is no identifier

    def misnamed_packages(self, sources: Iterable[Any]) -> dict[str, str]:
        """Name the misnamed folders that use relative imports. The others hold plain scripts."""
        found = {}
        for source in sources:
            folder = os.path.dirname(os.path.abspath(source.path or ""))
            if source.path and folder in self._misnamed:
                name = self._files.name_of(source.path)
                self._files.depend_on(name)
                if _RELATIVE_IMPORT.search(self._files.source(name) or b""):
                    found[folder] = os.path.basename(folder).replace(".", "_")
        return found

    def listdir(self, path: str) -> Any:
        folder = self._files.name_of(path)
        item = Input(Kind.SOURCES, folder)
        self._files.inputs[item] = inputs.ABSENT
        names = super().listdir(path)
        self._files.inputs[item] = inputs.source_listing(path, names)
        return [name for name in names if not self._is_left_out(folder, name)]

    def isfile(self, path: str) -> Any:
        """Hide what makes a misnamed folder a package, at which mypy would give up."""
        found = self._exists(path) and super().isfile(path)
        folder, name = os.path.split(os.path.abspath(path))
        package = re.sub("-stubs$", "", os.path.basename(folder))
        if found and name in ("__init__.py", "__init__.pyi") and not package.isidentifier():
            self._misnamed.add(folder)
            return False
        return found

    def isdir(self, path: str) -> Any:
        if Input(Kind.SOURCES, self.name_of(os.path.dirname(path))) not in self._files.inputs:
            self._exists(path)  # no listing tells of it
        return super().isdir(path)

    def _exists(self, *parts: str) -> bool:
        path = os.path.join(*parts)
        status = inputs.status(path)
        self._files.inputs[Input(Kind.TYPE, self._files.name_of(path))] = inputs.type_of(status)
        return status is not None

    def _is_left_out(self, folder: str, name: str) -> bool:
        path = os.path.join(folder, name)
        if self._files.name_of(path) in self.left_out:
            return True
        if not (self.skips_generated and is_searched(name) and os.path.isdir(path)):
            return False
        if any(self._exists(path, sign) for sign in SIGNS_OF_AN_ENVIRONMENT):
            return True
        if name not in ("build", "dist") or self._exists(path, "__init__.py"):
            return False
        return folder == "." or any(self._exists(folder, n) for n in ("pyproject.toml", "setup.py"))


def split(sources: list[Any]) -> list[list[Any]]:
    """Return parts with no module name twice.

    Each import root that has a contested name starts a part, and the others join the nearest.
    """
    sources = list({(source.path, source.module): source for source in sources}.values())
    counts = Counter(source.module for source in sources)
    if len(counts) == len(sources):
        return [sources]
    roots: dict[tuple[str, int], list[Any]] = defaultdict(list)
    seen: Counter[tuple[str, str]] = Counter()  # `a.py` and `a.pyi` may both be named
    for source in sources:
        folder = source.base_dir or os.getcwd()
        roots[folder, seen[folder, source.module]].append(source)
        seen[folder, source.module] += 1
    parts = {k: roots[k] for k in sorted(roots) if any(counts[s.module] > 1 for s in roots[k])}
    for folder, copy in sorted(roots.keys() - parts.keys()):
        nearest = max(parts, key=lambda key: _nearness(key[0], folder))
        parts[nearest] += roots[folder, copy]
    return list(parts.values())


def of_part(parts: list[list[Any]], job: Job, options: Any) -> list[Any]:
    """Return a job's part, which may import from the others as if they were one invocation."""
    packages = {os.path.abspath(path): name for path, name in job.package_names.items()}
    own = in_packages(parts[job.part] if job.part < len(parts) else [], packages, options)
    everything = [source for part in parts for source in part]
    names = {source.module for source in own}
    for module in {source.module for source in everything} - names:
        set_for_module(options, module, follow_imports="silent")
    # mypy looks for imports under the root of each source, the last first.
    home = own[0].base_dir or os.getcwd() if own else ""
    others = {source.base_dir for source in everything} - {source.base_dir for source in own}
    roots: list[str] = [root for root in others if root]
    nearest_last = sorted(roots, key=lambda root: (_nearness(root, home), root))
    return [*pointers_to(nearest_last, "part"), *own]


def pointers_to(roots: Iterable[str], kind: str) -> list[Any]:
    """Return empty modules, which have mypy look for the user's code in some folders."""
    return [BuildSource(None, f"{OWN_PREFIX}{kind}_{n}", "", root) for n, root in enumerate(roots)]


def in_packages(sources: Iterable[Any], names: Mapping[str, str], options: Any) -> list[Any]:
    """Treat some folders, by absolute path, as packages of the given names."""
    for package in sorted(set(names.values())):  # the config's sections go on applying
        for pattern, section in list(options.per_module_options.items()):
            options.per_module_options.setdefault(f"{package}.{pattern}", section)
    found = []
    for source in sources:
        package = names.get(source.base_dir, "")
        if package:
            is_init = os.path.basename(source.path).startswith("__init__.")
            is_package = is_init and source.module == "__main__"
            module = package if is_package else f"{package}.{source.module}"
            above = os.path.join(source.base_dir, *[os.pardir] * len(package.split(".")))
            source = BuildSource(source.path, module, None, os.path.normpath(above))
        found.append(source)
    return found


def imported_as_package(blockers: Iterable[Message], sources: list[Any]) -> dict[str, str]:
    """Return `tests` if `tests/a.py` was taken for `a`, but is imported as `tests.a`."""
    roots = {source.module: source.base_dir for source in sources if source.base_dir}
    for match in filter(None, (_FOUND_TWICE.search(blocker.text) for blocker in blockers)):
        given, imported = match.groups()
        if given in roots and imported.endswith(f".{given}"):
            return {roots[given]: imported[: -len(given) - 1]}
    return {}


def _nearness(one: str, other: str) -> int:
    """Count the folders that two paths share."""
    return len({Path(one), *Path(one).parents} & {Path(other), *Path(other).parents})


# The rest applies the settings of a merge base to today's files, of which some have moved or are
# gone. branches/second_check.py says what became of which.


def named_by(check: Check, options: Any) -> list[list[str]]:
    """Return the arguments for each source that a check names, or else its config."""
    groups = mypy_config.grouped(check.args)
    named = [list(filter(None, group)) for group in groups if group[0] in mypy_config.NAMING_FLAGS]
    named += [[os.path.join(".", path)] for path in check.paths]
    if not named:
        named = [[os.path.join(".", path)] for path in options.files or ()]
        named += [["-p", name] for name in options.packages or ()]
        named += [["-m", name] for name in options.modules or ()]
    return named


def with_moves(found: list[Any], job: Job, options: Any, search: Search) -> list[Any]:
    """Leave out what is gone. A moved file is a source if it was one, wherever it is now."""
    moved = {file.path for file in job.check.moved}
    present = (source for source in found if source.path is None or search.isfile(source.path))
    kept = [source for source in present if os.path.abspath(source.path or "") not in moved]
    return kept + [_moved_source(f, options, search) for f in job.check.moved if f.is_source]


def follow_moves(job: Job, options: Any, search: Search) -> list[Any]:
    """Give each moved module the options of its old name, and load a plugin from its new place.

    Nothing may set options after this. Return the pointers by which mypy finds those modules.
    """
    known = {_moved_source(f, options, search): f for f in job.check.moved if f.old_module}
    if lent := {new.module: options.clone_for_module(f.old_module) for new, f in known.items()}:
        options._per_module_cache.update(lent)
    paths = {file.old_path: file.path for file in job.check.moved}
    beside_config = os.path.dirname(options.config_file or "")
    places = [os.path.abspath(os.path.join(beside_config, name)) for name in options.plugins]
    options.plugins = [paths.get(place, name) for place, name in zip(places, options.plugins)]
    roots = {source.base_dir for source in known} - {None, *job.environment.search_path}
    return pointers_to(sorted(roots), "moved")


def _moved_source(file: Moved, options: Any, search: Search) -> Any:
    """Return a moved file under the name that it has today."""
    path = search.name_of(file.path)
    if not file.module or file.module == "__main__":
        return create_source_list([path], options, search)[0]
    depth = file.module.count(".") + (Path(path).stem == "__init__")
    return BuildSource(path, file.module, None, str(Path(file.path).parents[depth]))
