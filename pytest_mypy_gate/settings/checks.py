"""Turning a table of settings into the checks that it stands for."""

from __future__ import annotations

import glob
import os
from dataclasses import replace
from pathlib import Path
from typing import Any, Iterable, Iterator, Mapping

from pytest_mypy_gate import source_tree, targets, versions
from pytest_mypy_gate.errors import GateError
from pytest_mypy_gate.settings import mypy_config
from pytest_mypy_gate.settings.model import Check
from pytest_mypy_gate.source_tree import MODULE_SUFFIXES


def of_table(name: str, own: Mapping[str, Any], top: Mapping[str, Any], root: Path) -> list[Check]:
    """`own` is the check's table, whose keys replace those of `top`."""
    table = {**top, **own}
    args = tuple(mypy_config.expanded(table.get("args", ()), root))
    for arg in args:
        reason = mypy_config.refusal(arg)
        if reason:
            raise GateError(f"args: remove {arg!r}: {reason}")
    if "platforms" in table and mypy_config.flag_value(args, "--platform") is not None:
        raise GateError("args: remove '--platform': list it in this table's platforms instead")
    check = Check(
        name,
        folder=root,
        config_file=mypy_config.find_config(root, args),
        args=args,
        python_versions=versions.ordered(own.get("python_versions", ())),
        platforms=targets.parse_platforms(own.get("platforms", ())),
        environments=table.get("environments", {}),
    )
    if "each" in table:
        found = [_for_match(check, match) for match in dict.fromkeys(_each(table["each"], root))]
    else:
        found = [replace(check, paths=tuple(_paths(table.get("paths", ()), root)))]
    return found if "platforms" in table else [_on_mypys_platform(check) for check in found]


def _paths(patterns: Iterable[str], root: Path) -> Iterator[str]:
    for pattern in patterns:
        found = [pattern] if (root / pattern).exists() else _matches(pattern, root)
        if not found:
            raise GateError(f"paths: {pattern!r} does not exist")
        yield from found


def _each(patterns: Iterable[str], root: Path) -> Iterator[str]:
    for pattern in patterns:
        found = _matches(pattern, root)
        if not found:
            raise GateError(f"each: {pattern!r} matches no Python file, and no folder with one")
        yield from found


def _matches(pattern: str, root: Path) -> list[str]:
    """Return the matches that are Python files, or folders with some."""
    paths = map(Path, glob.glob(os.path.join(glob.escape(str(root)), pattern), recursive=True))
    with_code = (path for path in paths if _has_code(path))
    return sorted(Path(os.path.relpath(path, root)).as_posix() for path in with_code)


def _has_code(path: Path) -> bool:
    return any(source_tree.files(path)) if path.is_dir() else path.suffix in MODULE_SUFFIXES


def _for_match(check: Check, match: str) -> Check:
    """A match that is a project of its own is checked as if mypy were started there."""
    folder = Path(os.path.normpath(check.folder / match))
    check = replace(check, name=f"{check.name} ({match})", is_match=True)
    config = mypy_config.own_config(folder)
    if not config and not (folder / "pyproject.toml").is_file():
        return replace(check, paths=(match,))
    if config and mypy_config.flag_value(check.args, "--config-file") is None:
        return replace(check, folder=folder, config_file=config)
    return replace(check, folder=folder, discover=True)  # the root's `files` are not about it


def _on_mypys_platform(check: Check) -> Check:
    platform = mypy_config.option("platform", check.args, check.config_file)
    if platform is None:
        return check
    return replace(check, platforms=targets.parse_platforms([platform]))
