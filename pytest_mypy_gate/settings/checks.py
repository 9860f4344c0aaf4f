"""The checks that a table of settings stands for, and the targets for which each runs."""

from __future__ import annotations

import glob
import os
import sys
from pathlib import Path
from typing import Callable, Collection

from pytest_mypy_gate.settings import Check, Plan, Settings, mypy_config
from pytest_mypy_gate.util import GateError, Target, targets, versions
from pytest_mypy_gate.util.files import Reader, Table
from pytest_mypy_gate.util.paths import absolute, has_code, relative

Names = Collection[str]  # of versions or of platforms


def of_table(
    name: str, own: Table, top: Table, root: Path, read: Reader, may_lack: bool
) -> list[Check]:
    """Return the checks of the table `own`, whose keys replace those of `top`.

    With `may_lack`, a path that matches nothing is kept as it is written.
    """
    table = {**top, **own}
    args = tuple(mypy_config.expanded(table.get("args", ()), root, read))
    for arg in args:
        if reason := mypy_config.refusal(arg):
            raise GateError(f"args: remove {arg!r}: {reason}")
    if "platforms" in table and mypy_config.flag_value(args, "--platform") is not None:
        raise GateError("args: remove '--platform': list it in this table's platforms instead")
    check = Check(
        name,
        folder=root,
        config=mypy_config.find_config(root, args, read),
        args=args,
        python_versions=versions.ordered(own.get("python_versions", ())),
        platforms=targets.parse_platforms(own.get("platforms", ())),
        environments=table.get("environments", {}),
    )
    matches = []
    for pattern in table.get("each") or table.get("paths", ()):
        if "each" in table:  # it mostly matches folders, and a LICENSE may lie beside them
            some = code_matching(pattern, root, _is_python_script)
            problem = f"each: {pattern!r} matches no Python file, and no folder with one"
        else:
            some = [pattern] if (root / pattern).exists() else []
            some = some or code_matching(pattern, root, _may_be_code)
            problem = f"paths: {pattern!r} does not exist"
        if not some and not may_lack:
            raise GateError(problem)
        matches += some or [pattern]
    found = [check._replace(paths=tuple(matches))]
    if "each" in table:
        found = [_for_match(check, match, read) for match in dict.fromkeys(matches)]
    for index, check in enumerate(found):
        if "platforms" not in table and (platform := mypy_config.option("platform", check)):
            found[index] = check._replace(platforms=targets.parse_platforms([platform]))
    return found


def code_matching(pattern: str, root: Path, also: Callable[[Path], bool] = has_code) -> list[str]:
    """Return the matches that are Python files, folders with some, or files to take `also`."""
    paths = map(Path, glob.glob(os.path.join(glob.escape(str(root)), pattern), recursive=True))
    return sorted(relative(p, root) for p in paths if has_code(p) or (p.is_file() and also(p)))


def _is_python_script(file: Path) -> bool:
    with file.open("rb") as stream:
        line = stream.readline(200)
    return line.startswith(b"#!") and b"python" in line


def _may_be_code(file: Path) -> bool:
    return not file.suffix or _is_python_script(file)


def _for_match(check: Check, match: str, read: Reader) -> Check:
    """Return the check of a match. One that is a project is checked from its own folder."""
    folder = absolute(check.folder, match)
    check = check._replace(name=f"{check.name} ({match})", is_match=True)
    config = mypy_config.own_config(folder, read)
    if not config and read(folder / "pyproject.toml") is None:
        return check._replace(paths=(match,))
    if config and mypy_config.flag_value(check.args, "--config-file") is None:
        return check._replace(folder=folder, config=config)
    return check._replace(folder=folder, discover=True)  # the root's `files` are not about it


def plan(
    settings: Settings, python: str | None = None, platform: str | None = None, recorded: Names = ()
) -> Plan:
    """`python` and `platform` are sets as the user typed them; `recorded`: the baseline's."""
    asked_versions = None if python is None else versions.parse_set(python)
    asked_platforms = None if platform is None else targets.parse_platforms(platform.split(","))
    found: dict[Target, list[Check]] = {}
    # The baseline also has the platforms that single checks name, which are no default.
    named = {platform for check in settings.checks for platform in check.platforms}
    usual = settings.platforms or {"linux", *(set(recorded or [sys.platform]) - named)}
    for check in settings.checks:
        for version in _chosen(asked_versions, check.python_versions, settings.python_versions):
            for name in _chosen(asked_platforms, check.platforms, usual):
                found.setdefault(Target(version, name), []).append(check)
    if not found:
        raise GateError(
            "no check runs for the versions and platforms that were asked for."
            " See python_versions and platforms in [tool.mypy-gate.checks]."
        )
    return {target: tuple(found[target]) for target in targets.ordered(found)}


def _chosen(asked: Names | None, own: Names, usual: Names) -> Names:
    """Choose versions or platforms. A flag replaces the usual set, but narrows a check's own."""
    return [item for item in own if asked is None or item in asked] if own else asked or usual
