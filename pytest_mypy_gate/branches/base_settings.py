"""The settings of a merge base, fitted to its own code or to today's."""

from __future__ import annotations

import fnmatch
import os
from pathlib import Path
from typing import Collection, Mapping, NamedTuple

from pytest_mypy_gate.environments import requirements
from pytest_mypy_gate.settings import (
    DEFAULT_BASELINE,
    Check,
    Dependencies,
    Settings,
    checks,
    mypy_config,
    project,
)
from pytest_mypy_gate.util import GateError
from pytest_mypy_gate.util.files import Reader, read_if_present, read_table
from pytest_mypy_gate.util.paths import Places, relative, with_parents


class _Sources(NamedTuple):
    """The sources that a check names, set against the disk."""

    patterns: list[str]
    present: list[str]  # the paths that they match
    is_whole: bool  # none of them is gone


def load(today: Settings, root: Path, read: Reader) -> Settings:
    """Return the base's settings for the code in `root`, of which `read` gives the settings files.

    A base that has not adopted the gate gets today's, and today's mypy config if it has none.
    """
    table = read_table(root / "pyproject.toml", "tool", "mypy-gate", read=read)
    if table is not None or read(root / DEFAULT_BASELINE) is not None:
        settings = project.from_table(root, table or {}, read, may_lack=True)
    else:
        settings = project.from_table(root, today.table, _lending(today, root, read), may_lack=True)
        settings = settings.with_each_check(lambda check: _with_a_config(check, today, root))
    settings = settings.with_each_check(lambda check: _with_environments(check, today))
    return settings._replace(
        dependencies=_with_todays_packages(settings.dependencies, today),
        provision=today.provision,
        jobs=today.jobs,
        timeout=today.timeout,
    )


def fitted(
    base: Settings,
    today: Settings,
    todays_files: Collection[str] = (),
    moved: Mapping[str, str] = {},
) -> Settings:
    """Leave out the sources that do not exist, and follow those that went elsewhere.

    `moved` has the old path of each module that git saw move. Where sources are just gone,
    `todays_files` stand in. So after `app` has become `src/app`, the base's options still apply.
    """
    sources = [_sources(check) for check in base.checks]
    covered = Places(
        [
            relative(check.folder / path, base.root)
            for check, own in zip(base.checks, sources)
            for path in own.present
        ]
    )
    found: list[Check | None] = []
    for check, own in zip(base.checks, sources):
        added = [new for new, old in moved.items() if _takes(check, own.patterns, base.root / old)]
        if not own.is_whole:
            added += filter(_places_like(check, today).holds, todays_files)
        added = [file for file in dict.fromkeys(added) if not covered.holds(file)]
        if own.is_whole and not added:
            found.append(check)
        else:
            found.append(_with_sources(check, own.present, added, today))
    return base._replace(checks=tuple(filter(None, found)))


def _with_todays_packages(base: Dependencies | None, today: Settings) -> Dependencies | None:
    """Join both tables: today's code needs its packages, and dropping some must hide nothing."""
    if base is None:
        return today.dependencies
    both = zip(base, today.dependencies or Dependencies())
    joined = Dependencies(*(tuple(dict.fromkeys([*now, *old])) for old, now in both))
    try:
        requirements.of_project(today.root, joined)
    except GateError:  # the base names a group or a file that is gone
        return today.dependencies
    return joined


def _lending(today: Settings, root: Path, read: Reader) -> Reader:
    """Return a reader that also gives the files which today's `args` name, if the base has none."""
    tables = [today.table, *today.table.get("checks", {}).values()]
    named = {arg.lstrip("@") for table in tables for arg in table.get("args", ())}
    named |= {mypy_config.flag_value(check.args, "--config-file") for check in today.checks}

    def read_or_lend(file: Path) -> str | None:
        text, path = read(file), relative(file, root)
        return read_if_present(today.root / path) if text is None and path in named else text

    return read_or_lend


def _with_a_config(check: Check, today: Settings, root: Path) -> Check:
    folder = relative(check.folder, root)
    same_folder = [c for c in today.checks if relative(c.folder, today.root) == folder]
    alike = max(same_folder, key=lambda own: own.name == check.name, default=None)
    if check.config or not (alike and alike.config):
        return check
    path = Path(os.path.normpath(root / relative(alike.config.path, today.root)))
    return check._replace(config=alike.config._replace(path=path))


def _with_environments(check: Check, today: Settings) -> Check:
    """Find the base's interpreters in the checkout. For one that is gone, take today's choice."""
    found = {}
    todays = next((c for c in today.checks if c.name == check.name), today.top_level).environments
    for version, name in check.environments.items():
        is_gone = os.sep in os.path.normpath(name) and not (today.root / name).exists()
        chosen = todays.get(version) if is_gone else name
        if chosen:
            found[version] = str(today.root / chosen) if (today.root / chosen).exists() else chosen
    return check._replace(environments=found)


def _named_sources(check: Check) -> list[str]:
    """Return the paths and patterns that a check names. With none, it takes its whole folder."""
    if check.paths or check.discover:
        return list(check.paths)
    files = mypy_config.listed("files", check.config)
    patterns = [mypy_config.with_variables(pattern, check) for pattern in files]
    for kind in ("packages", "modules"):
        patterns += [_path_of(name, check) for name in mypy_config.listed(kind, check.config)]
    return patterns


def _sources(check: Check) -> _Sources:
    patterns = _named_sources(check)
    matches = [_code_at(pattern, check.folder) for pattern in patterns]
    is_whole = all(matches) if patterns else bool(_code_at(".", check.folder))
    return _Sources(patterns, [path for some in matches for path in some], is_whole)


def _takes(check: Check, patterns: list[str], file: Path) -> bool:
    """Tell whether a check's patterns would take a file, which need not exist."""
    path = relative(file, check.folder)
    spelled = (relative(check.folder / pattern, check.folder) for pattern in patterns)
    is_named = any(fnmatch.filter(with_parents(path), pattern) for pattern in spelled)
    return is_named and not mypy_config.excludes(check, path)


def _code_at(pattern: str, folder: Path) -> list[str]:
    is_present = (folder / pattern).is_file() or checks.has_code(folder / pattern)
    return [pattern] if is_present else checks.code_matching(pattern, folder)


def _path_of(module: str, check: Check) -> str:
    """Return where a module is, if that is in the folder, in `src` or on `mypy_path`."""
    stem = module.replace(".", "/")
    paths = (
        f"{top}/{stem}{end}" for top in (".", "src", *_mypy_path(check)) for end in ("", ".py")
    )
    return next((path for path in paths if (check.folder / path).exists()), stem)


def _mypy_path(check: Check) -> list[str]:
    items = (
        part for item in mypy_config.listed("mypy_path", check.config) for part in item.split(":")
    )
    return [mypy_config.with_variables(item, check) for item in items]


def _checks_like(check: Check, today: Settings) -> list[Check]:
    """Return today's checks of the same table, or all if that is gone."""
    table = check.name.partition(" (")[0]
    return [c for c in today.checks if c.name.partition(" (")[0] == table] or list(today.checks)


def _places_like(check: Check, today: Settings) -> Places:
    return Places([place for c in _checks_like(check, today) for place in c.places(today.root)])


def _with_sources(
    check: Check, present: list[str], moved: Collection[str], today: Settings
) -> Check | None:
    """Give a check its remaining sources, and the moved ones."""
    alike = _checks_like(check, today)
    added = [relative(today.root / file, check.folder) for file in moved]
    paths = (*present, *(path for path in added if not path.startswith("../")))
    if not paths:
        return None
    if added:  # they get the names that they have today
        roots = [str(alike[0].folder / path) for path in _mypy_path(alike[0])]
        roots += filter(None, [os.environ.get("MYPYPATH")])
        check = check._replace(variables={"MYPYPATH": os.pathsep.join(roots)} if roots else {})
        if mypy_config.is_on("explicit_package_bases", alike[0]):
            check = check._replace(args=(*check.args, "--explicit-package-bases"))
    return check._replace(paths=paths, discover=False)
