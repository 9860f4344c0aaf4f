"""The checks that a table of settings stands for, and the targets for which each runs."""

from __future__ import annotations

import glob
import os
from pathlib import Path
from typing import Any, Callable, Collection, Iterable, Iterator, Mapping, Tuple

from pytest_mypy_gate.settings import Check, Settings, mypy_config
from pytest_mypy_gate.util import GateError, targets, versions
from pytest_mypy_gate.util.files import Reader
from pytest_mypy_gate.util.paths import has_code, relative
from pytest_mypy_gate.util.targets import Target


def of_table(
    name: str,
    own: Mapping[str, Any],
    top: Mapping[str, Any],
    root: Path,
    read: Reader,
    may_lack: bool,
) -> list[Check]:
    """Return the checks of the table `own`, whose keys replace those of `top`.

    With `may_lack`, a path that matches nothing is kept as it is written.
    """
    table = {**top, **own}
    args = tuple(mypy_config.expanded(table.get("args", ()), root, read))
    for arg in args:
        reason = mypy_config.refusal(arg)
        if reason:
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
    if "each" in table:
        matches = dict.fromkeys(_each(table["each"], root, may_lack))
        found = [_for_match(check, match, read) for match in matches]
    else:
        found = [check._replace(paths=tuple(_paths(table.get("paths", ()), root, may_lack)))]
    return found if "platforms" in table else [_on_mypys_platform(check) for check in found]


def _paths(patterns: Iterable[str], root: Path, may_lack: bool) -> Iterator[str]:
    for pattern in patterns:
        found = [pattern] if (root / pattern).exists() else code_matching(pattern, root, _is_script)
        if not found and not may_lack:
            raise GateError(f"paths: {pattern!r} does not exist")
        yield from found or [pattern]


def _each(patterns: Iterable[str], root: Path, may_lack: bool) -> Iterator[str]:
    for pattern in patterns:
        found = code_matching(pattern, root, _is_python_script)
        if not found and not may_lack:
            raise GateError(f"each: {pattern!r} matches no Python file, and no folder with one")
        yield from found or [pattern]


def code_matching(
    pattern: str, root: Path, takes_file: Callable[[Path], bool] = lambda path: False
) -> list[str]:
    """Return the matches that are Python files, folders with some, or other files to take."""
    paths = map(Path, glob.glob(os.path.join(glob.escape(str(root)), pattern), recursive=True))
    taken = (path for path in paths if has_code(path) or (path.is_file() and takes_file(path)))
    return sorted(relative(path, root) for path in taken)


def _is_script(file: Path) -> bool:
    return not file.suffix or _is_python_script(file)


def _is_python_script(file: Path) -> bool:
    """`each` mostly matches folders, and a LICENSE may lie beside them. So it needs a `#!` line."""
    with file.open("rb") as stream:
        line = stream.readline(200)
    return line.startswith(b"#!") and b"python" in line


def _for_match(check: Check, match: str, read: Reader) -> Check:
    """Return the check of a match. One that is a project is checked from its own folder."""
    folder = Path(os.path.normpath(check.folder / match))
    check = check._replace(name=f"{check.name} ({match})", is_match=True)
    config = mypy_config.own_config(folder, read)
    if not config and read(folder / "pyproject.toml") is None:
        return check._replace(paths=(match,))
    if config and mypy_config.flag_value(check.args, "--config-file") is None:
        return check._replace(folder=folder, config=config)
    return check._replace(folder=folder, discover=True)  # the root's `files` are not about it


def _on_mypys_platform(check: Check) -> Check:
    platform = mypy_config.option("platform", check)
    if platform is None:
        return check
    return check._replace(platforms=targets.parse_platforms([platform]))


Plan = Mapping[Target, Tuple[Check, ...]]  # in the order of the targets


def plan(
    settings: Settings,
    python: str | None = None,
    platform: str | None = None,
    recorded_platforms: Collection[str] = (),
) -> Plan:
    """`python` and `platform` are sets as the user typed them; the last is the baseline's."""
    asked_versions = None if python is None else versions.parse_set(python)
    asked_platforms = None if platform is None else targets.parse_platforms(platform.split(","))
    found: dict[Target, list[Check]] = {}
    usual_platforms = settings.platforms or _default_platforms(settings, recorded_platforms)
    for check in settings.checks:
        for version in _chosen(asked_versions, check.python_versions, settings.python_versions):
            for name in _chosen(asked_platforms, check.platforms, usual_platforms):
                found.setdefault(Target(version, name), []).append(check)
    if not found:
        raise GateError(
            "no check runs for the versions and platforms that were asked for."
            " See python_versions and platforms in [tool.mypy-gate.checks]."
        )
    return {target: tuple(found[target]) for target in targets.ordered(found)}


def _default_platforms(settings: Settings, recorded: Collection[str]) -> Collection[str]:
    """Return linux, with the baseline's platforms or else the host's.

    The baseline also has those that single checks name, which are left out.
    """
    named = {platform for check in settings.checks for platform in check.platforms}
    return {"linux", *(set(recorded or [targets.HOST_PLATFORM]) - named)}


def _chosen(
    asked: Collection[str] | None, own: Collection[str], usual: Collection[str]
) -> Collection[str]:
    """Choose versions or platforms. A flag replaces the usual set, but narrows a check's own."""
    if not own:
        return asked or usual
    return [item for item in own if asked is None or item in asked]
