"""The file system as mypy's search for sources sees it."""

from __future__ import annotations

import os
import re
from typing import Any, Collection, Iterable

from mypy.fscache import FileSystemCache

from pytest_mypy_gate.cache import inputs
from pytest_mypy_gate.cache.inputs import Input, Kind
from pytest_mypy_gate.launcher.files import TrackedFiles
from pytest_mypy_gate.util.paths import SIGNS_OF_AN_ENVIRONMENT, is_searched

_RELATIVE_IMPORT = re.compile(rb"^[ \t]*from[ \t]*\.", re.M)


class Search(FileSystemCache):
    def __init__(self, files: TrackedFiles) -> None:
        super().__init__()
        self._files = files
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
        if not self.skips_generated or not is_searched(name):
            return False
        if not os.path.isdir(path):
            return False
        if any(self._exists(path, sign) for sign in SIGNS_OF_AN_ENVIRONMENT):
            return True
        if name not in ("build", "dist") or self._exists(path, "__init__.py"):
            return False
        return folder == "." or any(self._exists(folder, n) for n in ("pyproject.toml", "setup.py"))
