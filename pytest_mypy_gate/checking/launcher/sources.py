"""Finding the sources, and splitting those that one invocation cannot take together."""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from typing import Any, Collection, Iterable, Mapping

from mypy.fscache import FileSystemCache
from mypy.modulefinder import BuildSource

from pytest_mypy_gate.checking import inputs
from pytest_mypy_gate.checking.inputs import Input, Kind
from pytest_mypy_gate.checking.launcher.files import TrackedFiles
from pytest_mypy_gate.checking.model import Message

OWN_PREFIX = "__mypy_gate_"  # of the modules that the launcher adds to a build

_FOUND_TWICE = re.compile(r'found twice under different module names: "(.*)" and "(.*)"')


class Search(FileSystemCache):
    """The file system as mypy's search for sources sees it."""

    def __init__(self, files: TrackedFiles) -> None:
        super().__init__()
        self._files = files
        self.left_out: Collection[str] = ()
        self.skips_generated = False
        self.misnamed: set[str] = set()  # packages whose name is no identifier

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
            self.misnamed.add(folder)
            return False
        return found

    def isdir(self, path: str) -> Any:
        found = super().isdir(path)
        if not self._is_listed(path):
            self._exists(path)
        return found

    def _is_listed(self, path: str) -> bool:
        folder = self._files.name_of(os.path.dirname(path))
        return Input(Kind.SOURCES, folder) in self._files.inputs

    def _exists(self, *parts: str) -> bool:
        path = os.path.join(*parts)
        status = os.stat(path) if os.path.exists(path) else None
        self._files.inputs[Input(Kind.TYPE, self._files.name_of(path))] = inputs.type_of(status)
        return status is not None

    def _is_left_out(self, folder: str, name: str) -> bool:
        path = os.path.join(folder, name)
        if self._files.name_of(path) in self.left_out:
            return True
        if not self.skips_generated or name.startswith((".", "__pycache__")):
            return False
        if not os.path.isdir(path):
            return False
        if self._exists(path, "pyvenv.cfg") or self._exists(path, "conda-meta"):
            return True
        if name not in ("build", "dist") or self._exists(path, "__init__.py"):
            return False
        return folder == "." or any(self._exists(folder, n) for n in ("pyproject.toml", "setup.py"))


def in_packages(sources: Iterable[Any], names: Mapping[str, str]) -> list[Any]:
    """Treat some folders, by absolute path, as packages of the given names."""
    found = []
    for source in sources:
        package = names.get(source.base_dir)
        if package:
            is_init = os.path.basename(source.path).startswith("__init__.")
            is_package = is_init and source.module == "__main__"
            module = package if is_package else f"{package}.{source.module}"
            above = os.path.normpath(
                os.path.join(source.base_dir, *[".."] * len(package.split(".")))
            )
            source = BuildSource(source.path, module, None, above)
        found.append(source)
    return found


def split(sources: list[Any]) -> list[list[Any]]:
    """Return parts with no module name twice. What lies under one import root stays together."""
    sources = list({(source.path, source.module): source for source in sources}.values())
    if len({source.module for source in sources}) == len(sources):
        return [sources]
    seen: Counter[tuple[str, str]] = Counter()
    roots: dict[tuple[str, int], list[Any]] = defaultdict(list)
    for source in sources:
        root = source.base_dir or ""
        roots[root, seen[root, source.module]].append(source)
        seen[root, source.module] += 1
    parts: list[list[Any]] = []
    for key in sorted(roots):
        names = _top_names(roots[key])
        part = next((part for part in parts if names.isdisjoint(_top_names(part))), None)
        if part is None:
            parts.append(roots[key])
        else:
            part += roots[key]
    return parts


def seeing(own: list[Any], everything: list[Any], options: Any) -> list[Any]:
    """Let one part import from the others, as it could if they were one invocation."""
    names = _top_names(own)
    for source in everything:
        if source.module.partition(".")[0] not in names:
            # Sections may be shared by several patterns, so each gets a copy.
            section = options.per_module_options.get(source.module, {})
            options.per_module_options[source.module] = {
                "enable_error_code": [],
                "disable_error_code": [],
                **section,
                "follow_imports": "silent",
            }
    # mypy looks for imports under the root of each source, the last first.
    roots = {source.base_dir for source in everything} - {source.base_dir for source in own}
    pointers = [
        BuildSource(None, f"{OWN_PREFIX}root_{number}", "", root)
        for number, root in enumerate(sorted(filter(None, roots), reverse=True))
    ]
    return [*pointers, *own]


def imported_as_package(blockers: Iterable[Message], sources: list[Any]) -> dict[str, str]:
    """Where `tests/a.py` was taken for `a` but is imported as `tests.a`, return that folder."""
    roots = {source.module: source.base_dir for source in sources if source.base_dir}
    for match in filter(None, (_FOUND_TWICE.search(blocker.text) for blocker in blockers)):
        given, imported = match.groups()
        if given in roots and imported.endswith(f".{given}"):
            return {roots[given]: imported[: -len(given) - 1]}
    return {}


def _top_names(sources: Iterable[Any]) -> set[str]:
    return {source.module.partition(".")[0] for source in sources}
