"""Finding the project, and reading its `[tool.mypy-gate]` table."""

from __future__ import annotations

import difflib
import functools
import itertools
import os
import re
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Callable, Iterator, Mapping, NamedTuple

from pytest_mypy_gate.settings import (
    DEFAULT_BASELINE,
    Check,
    Dependencies,
    Settings,
    checks,
    mypy_config,
)
from pytest_mypy_gate.util import GateError, git, targets, versions
from pytest_mypy_gate.util.files import Reader, Table, read_if_present, read_table
from pytest_mypy_gate.util.paths import Places, relative

SETTINGS_FILES = ("pyproject.toml", DEFAULT_BASELINE, "mypy.ini", ".mypy.ini", "setup.cfg")
_ROOT_MARKERS = (*SETTINGS_FILES, "setup.py", ".git", ".hg")
_SWITCHES = ("fail_on_fixed", "track_ignores", "provision", "exact", "known_in_editor")


def find_root(start: Path) -> Path:
    """Return the nearest folder at or above `start` that looks like the top of a project.

    That may be only a part of a project further up, which has adopted the gate.
    """
    start = start.resolve()
    tops = [f for f in (start, *start.parents) if any((f / n).exists() for n in _ROOT_MARKERS)]
    gated = nearest_gate(start)
    if gated and all(_is_part_of(inner, gated) for inner in tops if gated in inner.parents):
        return gated
    return tops[0] if tops else start


def nearest_gate(start: Path) -> Path | None:
    """Return the nearest folder from `start` up, in its repository, that has adopted the gate."""
    return next((folder for folder in git.upwards(start) if has_adopted_the_gate(folder)), None)


def has_adopted_the_gate(root: Path) -> bool:
    try:
        return own_table(root) is not None or (root / DEFAULT_BASELINE).exists()
    except GateError:
        return True  # so that loading it names the fault


def _is_part_of(inner: Path, root: Path) -> bool:
    """Tell whether a folder that looks like a project belongs to the one further up.

    A setup.py or setup.cfg alone makes no project, and a member is gated by its workspace.
    """
    try:
        if not (inner / "pyproject.toml").exists() and mypy_config.own_config(inner) is None:
            return True
        if "checks" not in (own_table(root) or {}):
            return False
        places = [place for check in load(root).checks for place in check.places(root)]
    except GateError:
        return True  # so that loading it names the fault
    return Places(places).overlaps([relative(inner, root)])


def own_table(root: Path) -> dict[str, Any] | None:
    return read_table(root / "pyproject.toml", "tool", "mypy-gate")


def load(root: Path) -> Settings:
    source = root / "pyproject.toml"
    if read_table(source, "tool", "mypy_gate") is not None:
        raise GateError(f"{source}: [tool.mypy_gate] is not read. Name it [tool.mypy-gate].")
    return from_table(root, own_table(root) or {})


def from_table(
    root: Path, table: Table, read: Reader = read_if_present, may_lack: bool = False
) -> Settings:
    """Make settings of a table. With `may_lack` its paths need not exist, as in another commit."""
    source = root / "pyproject.toml"
    with _naming(source, ""):
        validate(table, TOP_KEYS)
    with _naming(source, "dependencies"):
        validate(table.get("dependencies", {}), DEPENDENCIES_KEYS)
    lists = {key: tuple(names) for key, names in table.get("dependencies", {}).items()}
    found: list[Check] = []
    for name, own in table.get("checks", {"": {}}).items():
        with _naming(source, name and f"checks.{name}"):
            validate(own, CHECK_KEYS)
            found += checks.of_table(name, own, table, root, read, may_lack)
    platforms = targets.parse_platforms(table.get("platforms", ()))
    if not platforms and len({check.platforms for check in found}) == 1:
        # What all checks share is the project's own set, which --platform may replace.
        platforms = found[0].platforms
        found = [check._replace(platforms=()) for check in found]
    with _naming(source, ""):
        top_level = checks.of_table("", {}, {**table, "paths": ["."]}, root, read, may_lack)[0]
    python_versions = versions.ordered(table.get("python_versions") or _admitted(source, read))
    settings = Settings(
        root,
        tuple(found),
        top_level,
        python_versions=python_versions,
        platforms=platforms,
        dependencies=Dependencies(**lists) if "dependencies" in table else None,
        table=table,
        ignore_codes=tuple(table.get("ignore_codes", ())),
        **{key: table[key] for key in (*_SWITCHES, "baseline", "jobs", "timeout") if key in table},
    )
    return settings._replace(warnings=tuple(_without_effect(settings)))


def _without_effect(settings: Settings) -> Iterator[str]:
    for folder in sorted({check.folder for check in settings.checks} - {settings.root}):
        if own_table(folder) is not None:
            file = relative(folder / "pyproject.toml", settings.root)
            yield f"[tool.mypy-gate] in {file} does not apply from here. Move it to a check."
    version = mypy_config.option("python_version", settings.top_level) or ""
    is_other = re.fullmatch(versions.PATTERN, version) and version not in settings.python_versions
    if is_other and "python_versions" not in settings.table:
        yield (
            f"mypy's python_version, {version}, is not among the gate's default versions."
            " To check it, list it in python_versions in [tool.mypy-gate]."
        )


@contextmanager
def _naming(source: Path, inner: str) -> Iterator[None]:
    """Put the table at fault in front of an error."""
    try:
        yield
    except GateError as error:
        table = f"tool.mypy-gate.{inner}" if inner else "tool.mypy-gate"
        raise GateError(f"{source}: [{table}] {error}") from None


def relative_path(root: Path, start: Path, path: str) -> str:
    """Turn a path that was typed in the folder `start` into the project's own spelling."""
    typed = Path(os.path.abspath(start / path))
    for spelling in (typed, typed.resolve()):
        top = Path(*spelling.parts[: len(root.parts)])
        if top.exists() and top.samefile(root):
            found = root
            for name in spelling.parts[len(root.parts) :]:
                # A disk that ignores case also finds `App` for `app`.
                if os.path.exists(found / name) and name not in _names_in(found):
                    name = next((n for n in _names_in(found) if n.lower() == name.lower()), name)
                found /= name
            return relative(found, root)
    raise GateError(f"{path} is outside the project in {root}")


@functools.lru_cache(None)
def _names_in(folder: Path) -> set[str]:
    return set(os.listdir(folder))


def _admitted(source: Path, read: Reader) -> list[str]:
    """Return the default versions that `requires-python` admits, or else its lowest."""
    required = (read_table(source, "project", read=read) or {}).get("requires-python")
    if required is None:
        return list(versions.DEFAULT)
    try:
        admitted = [v for v in versions.DEFAULT if versions.admits(str(required), v)]
        later = (v for v in versions.parse_set("3.13-3.99") if versions.admits(str(required), v))
        admitted = admitted or list(itertools.islice(later, 1))
    except ValueError:
        raise GateError(f"{source}: requires-python {required!r} is not valid") from None
    if not admitted:
        raise GateError(
            f"{source}: requires-python {required!r} admits no version from 3.8 up."
            " Set python_versions in [tool.mypy-gate]."
        )
    return admitted


class _Key(NamedTuple):
    wanted: str
    accepts: Callable[[Any], bool]


def _is_text(value: object) -> bool:
    return isinstance(value, str) and value != "" and "\0" not in value


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and all(map(_is_text, value))


def _is_some_texts(value: object) -> bool:
    return _is_texts(value) and value != []


_SHARED = {
    "python_versions": _Key(
        'a list such as ["3.9", "3.10"]', lambda value: isinstance(value, list) and value != []
    ),
    "platforms": _Key('a list such as ["linux", "win32"]', _is_some_texts),
    "paths": _Key("a list of one or more paths", _is_some_texts),
    "args": _Key("a list of strings", _is_texts),
    "environments": _Key(
        'a table such as "3.8" = ".tox/py38/bin/python", with the version in quotes',
        lambda value: isinstance(value, dict) and all(map(_is_text, value.values())),
    ),
}
CHECK_KEYS = {**_SHARED, "each": _Key("a list of one or more patterns", _is_some_texts)}
TOP_KEYS = {
    **_SHARED,
    "baseline": _Key("a file name", _is_text),
    "ignore_codes": _Key("a list of error codes", _is_texts),
    **dict.fromkeys(_SWITCHES, _Key("true or false", lambda value: isinstance(value, bool))),
    "dependencies": _Key(
        'a table, such as dependencies = {} or dependencies = {extras = ["cli"], groups = ["dev"]}',
        lambda value: isinstance(value, dict),
    ),
    "jobs": _Key("a whole number from 1 up", lambda value: type(value) is int and value > 0),
    "timeout": _Key(
        "a number of seconds above 0", lambda value: type(value) in (int, float) and value > 0
    ),
    "checks": _Key(
        "one or more tables such as [tool.mypy-gate.checks.core]",
        lambda value: isinstance(value, dict) and set(map(type, value.values())) == {dict},
    ),
}
DEPENDENCIES_KEYS = {
    "extras": _Key("a list of the project's extras", _is_texts),
    "groups": _Key("a list of dependency groups", _is_texts),
    "requirements": _Key("a list of requirements files", _is_texts),
}


def validate(table: Mapping[str, Any], keys: Mapping[str, _Key]) -> None:
    for key, value in table.items():
        if key not in keys:
            raise GateError(f"has an unknown key {key!r}. {_advice(key, keys)}")
        if not keys[key].accepts(value):
            raise GateError(f"{key} must be {keys[key].wanted}, not {value!r:.200}")
    for key in ("python_versions", "environments"):
        for version in table.get(key, ()):
            if not isinstance(version, str):
                raise GateError(
                    f'{key}: put each version in quotes, like "3.10". Unquoted, 3.10 reads as 3.1.'
                )
            if not re.fullmatch(versions.PATTERN, version):
                raise GateError(f'{key}: {version!r} is not a version from 3.8 up, like "3.10"')
    targets.parse_platforms(table.get("platforms", ()))
    if "paths" in table and "each" in table:
        raise GateError("has both paths and each. Keep one, or make two checks.")


def _advice(key: str, keys: Mapping[str, _Key]) -> str:
    if key in DEPENDENCIES_KEYS:
        return "Put [tool.mypy-gate.dependencies] above it."
    if key in TOP_KEYS:
        return "It holds for all checks: move it to [tool.mypy-gate]."
    if key in CHECK_KEYS:
        return "It belongs to a check: put [tool.mypy-gate.checks.NAME] above it."
    return f"Did you mean {difflib.get_close_matches(key, list(keys), n=1, cutoff=0)[0]!r}?"
