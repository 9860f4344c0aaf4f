"""Where a project keeps its code."""

from __future__ import annotations

import glob
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pytest_mypy_gate.settings import project
from pytest_mypy_gate.util import GateError, git
from pytest_mypy_gate.util.files import read_table
from pytest_mypy_gate.util.paths import is_environment, is_under, relative, source_files

_WORKSPACE_TOOLS = ("uv", "rye")
# A project inside one of these is a sample or a fixture, not a member.
_HOLDS_NO_MEMBERS = {"doc", "docs", "example", "examples", "test", "testing", "tests"}
_BUILD_FOLDERS = ("build", "dist")


class Workspace(NamedTuple):
    members: tuple[str, ...] = ()  # folders, from the root
    patterns: tuple[str, ...] = ()  # for `each`; they match the members and no other code


def python_files(root: Path) -> list[str]:
    """Return the project's own modules, roughly as the gate finds them without settings."""
    ignored: set[Path] = set()
    with suppress(git.Missing):
        ignored = {root / path for path in (git.ignored(root) if git.top(root) else ())}

    def skips(folder: Path) -> bool:
        is_built = folder.name in _BUILD_FOLDERS and not (folder / "__init__.py").exists()
        return is_built or folder in ignored or is_environment(folder)

    found = set(source_files(root, skips=skips)) - ignored
    return sorted(file.relative_to(root).as_posix() for file in found)


def has_namespace_in_src(files: list[str]) -> bool:
    """Tell whether src/a lacks an __init__.py, so that mypy would take src/a/b for `b`."""
    in_src = [Path(file).parts[1:] for file in files if file.startswith("src/")]
    folders = {parts[0] for parts in in_src if len(parts) > 1 and parts[0].isidentifier()}
    packages = {parts[0] for parts in in_src if parts[1:] in (("__init__.py",), ("__init__.pyi",))}
    return bool(folders - packages) and "src/__init__.py" not in files


def workspace(root: Path, files: list[str]) -> Workspace:
    """Find the members that a tool declares, or else the projects one or two folders down."""
    tables = (read_table(root / "pyproject.toml", "tool", t, "workspace") for t in _WORKSPACE_TOOLS)
    declared = next(filter(None, tables), {})
    patterns = tuple(declared.get("members", ()))
    matches = _with_code(root, patterns or ("*", "*/*"), files)
    left_out = _with_code(root, tuple(declared.get("exclude", ())), files)
    members = [path for path in matches if path not in left_out and _is_member(root / path)]
    if not patterns:
        members = [path for path in members if _HOLDS_NO_MEMBERS.isdisjoint(path.split("/"))]
    is_exact = members == matches and all(_with_code(root, (one,), files) for one in patterns)
    return Workspace(tuple(members), patterns if patterns and is_exact else as_patterns(members))


def as_patterns(folders: list[str]) -> tuple[str, ...]:
    return tuple(map(glob.escape, folders))


def _with_code(root: Path, patterns: tuple[str, ...], files: list[str]) -> list[str]:
    folders = {
        relative(match, root)
        for pattern in patterns
        for match in glob.glob(os.path.join(glob.escape(str(root)), pattern), recursive=True)
        if os.path.isdir(match)
    }
    return sorted(path for path in folders - {"."} if any(is_under(f, path) for f in files))


def _is_member(folder: Path) -> bool:
    try:
        project.own_table(folder)
    except GateError:
        return False  # a template, which only looks like TOML
    return (folder / "pyproject.toml").is_file()
