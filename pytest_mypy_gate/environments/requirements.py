"""Where a project declares its dependencies. Reading and resolving them is left to uv."""

from __future__ import annotations

import glob
import hashlib
import os
import re
from pathlib import Path
from typing import Any, Iterable, Iterator, NamedTuple

from pytest_mypy_gate.settings import Dependencies, mypy_config
from pytest_mypy_gate.util import GateError, normalised
from pytest_mypy_gate.util.files import read_table

_INCLUDE = re.compile(r"^\s*(?:-[rc]|--requirement|--constraint)[\s=]*(\S.*?)\s*(?:\s#.*)?$", re.M)
_LIST_FILE = re.compile(r"[\w./-]+\.(?:txt|in)\b")
_DECLARING_KEYS = ("name", "requires-python", "dependencies", "optional-dependencies", "dynamic")
_SETUP_FILES = ("setup.py", "setup.cfg")
_HOW_TO_EXPORT = {
    "poetry.lock": "poetry export --format pylock.toml --output pylock.toml",
    "pdm.lock": "pdm export --format pylock --output pylock.toml",
}


class Requirements(NamedTuple):
    """The files that say which packages a project needs."""

    root: Path
    projects: tuple[Path, ...]  # the folders of the project and of its members
    chosen: Dependencies
    lock: Path | None  # a uv.lock or a pylock.toml

    @property
    def files(self) -> list[Path]:
        return [self.root / name for name in self.chosen.requirements]

    def metadata_files(self) -> list[Path]:
        """Return, for each project, the file from which uv can learn its dependencies."""
        found = []
        for folder in self.projects:
            # Poetry's own tables have to be built, which a file that it exported spares us.
            is_poetry = table_of(folder, "tool", "poetry") and not self.chosen.requirements
            is_modern = table_of(folder, "project") or is_poetry
            files = (folder / name for name in (["pyproject.toml"] if is_modern else _SETUP_FILES))
            found += [file for file in files if _declares_a_package(file)][:1]
        return found

    def with_group(self, group: str) -> list[Path]:
        return [folder for folder in self.projects if normalised(group) in groups_of(folder)]

    def digest(self) -> str:
        """Hash what is declared. A new version number or another tool's table changes nothing."""
        declared: list[object] = [str(self.root), self.chosen]
        files = [*filter(None, [self.lock]), self.root / "uv.toml", *_with_includes(self.files)]
        for folder in self.projects:
            project = table_of(folder, "project")
            declared += [project.get(key) for key in _DECLARING_KEYS]
            declared += [table_of(folder, "dependency-groups"), table_of(folder, "tool", "uv")]
            files += _read_by_build_tools(folder) if is_dynamic(folder) else []
        hashed = hashlib.sha256(ascii(declared).encode())
        for file in filter(Path.is_file, files):
            hashed.update(file.read_bytes())
        return hashed.hexdigest()[:24]

    def unread_lock(self) -> str:
        """Say how to export a lock file that uv cannot read, if there is one in the way."""
        for name, command in _HOW_TO_EXPORT.items():
            if (self.root / name).exists() and not (self.lock or self.chosen.requirements):
                return f"uv cannot read {name}. To have it decide the releases, run `{command}`."
        return ""


def of_project(root: Path, chosen: Dependencies, members: Iterable[Path] = ()) -> Requirements:
    """Gather a project's requirements, or raise GateError if the settings name what it lacks."""
    projects = tuple(dict.fromkeys([root, *workspace_members(root), *members]))
    found = Requirements(root, projects, chosen, _lock_file(root))
    locked = (read_table(found.lock) or {}) if found.lock and found.lock.suffix == ".toml" else {}
    groups = {*locked.get("dependency-groups", ()), *(g for p in projects for g in groups_of(p))}
    missing = [f"no group {name!r}" for name in chosen.groups if normalised(name) not in groups]
    missing += [f"no file {name!r}" for name in chosen.requirements if not (root / name).is_file()]
    if missing:
        problem = f"[tool.mypy-gate.dependencies]: the project has {' and '.join(missing)}."
        raise GateError(f"{problem} {found.unread_lock()}".strip())
    return found


def workspace_members(root: Path) -> list[Path]:
    workspace = table_of(root, "tool", "uv", "workspace")

    def matches(key: str) -> set[Path]:
        patterns = (os.path.join(glob.escape(str(root)), p) for p in workspace.get(key, ()))
        return {Path(os.path.normpath(m)) for p in patterns for m in glob.glob(p, recursive=True)}

    folders = sorted(matches("members") - matches("exclude"))
    return [folder for folder in folders if (folder / "pyproject.toml").is_file()]


def import_roots(folder: Path) -> list[Path]:
    """Return the folders that an editable install of a project would put on the import path."""
    tool = table_of(folder, "tool")
    setuptools, wheel = (
        tool.get("setuptools", {}),
        _inner(tool, "hatch", "build", "targets", "wheel"),
    )
    named = [
        *_inner(setuptools, "packages", "find").get("where", ()),
        _inner(setuptools, "package-dir").get(""),
        *(os.path.dirname(package) or "." for package in wheel.get("packages", ())),
        *(package.get("from", ".") for package in _inner(tool, "poetry").get("packages", ())),
        _inner(tool, "pdm", "build").get("package-dir"),
        _inner(tool, "maturin").get("python-source"),
        _inner(tool, "uv", "build-backend").get("module-root"),
    ]
    has_src = (folder / "src").is_dir() and not (folder / "src/__init__.py").exists()
    names = [name for name in named if isinstance(name, str)] or ["src" if has_src else "."]
    return list(dict.fromkeys(Path(os.path.normpath(folder / name)) for name in names))


def is_dynamic(folder: Path) -> bool:
    """Tell whether only a build tool can say what a project depends on."""
    project = table_of(folder, "project")
    return not project or any("dependencies" in key for key in project.get("dynamic", ()))


def table_of(folder: Path, *keys: str) -> dict[str, Any]:
    return read_table(folder / "pyproject.toml", *keys) or {}


def groups_of(folder: Path) -> set[str]:
    older = ["dev"] if "dev-dependencies" in table_of(folder, "tool", "uv") else []
    return {normalised(name) for name in (*table_of(folder, "dependency-groups"), *older)}


def _inner(table: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, dict) else {}


def _declares_a_package(file: Path) -> bool:
    """Tell a project's metadata from a setup.cfg that only configures tools."""
    return file.is_file() and (file.name != "setup.cfg" or b"[options]" in file.read_bytes())


def _read_by_build_tools(folder: Path) -> list[Path]:
    """Return a project's metadata files, the lists that they name, and those with usual names."""
    metadata = [folder / name for name in ("pyproject.toml", *_SETUP_FILES)]
    texts = (file.read_text("utf-8", "replace") for file in metadata if file.is_file())
    named = [name for text in texts for name in _LIST_FILE.findall(text) if "baseline" not in name]
    usual = sorted([*folder.glob("req*.[ti]*"), *folder.glob("requirements/*")])
    return [*metadata, *usual, *(folder / name for name in named)]


def _lock_file(root: Path) -> Path | None:
    for name in ("uv.lock", "pylock.toml"):
        if (root / name).is_file():
            return root / name
    for folder in () if mypy_config.is_repository(root) else root.parents:
        if (folder / "uv.lock").is_file() and root in workspace_members(folder):
            return folder / "uv.lock"
    return None


def _with_includes(files: list[Path]) -> Iterator[Path]:
    files = list(files)
    for file in files:  # the list grows
        yield file
        text = file.read_bytes().decode("utf-8-sig", "replace") if file.is_file() else ""
        named = (Path(os.path.normpath(file.parent / name)) for name in _INCLUDE.findall(text))
        files += [other for other in named if other not in files]
