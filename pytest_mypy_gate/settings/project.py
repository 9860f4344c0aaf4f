"""Finding the project, and reading its `[tool.mypy-gate]` table."""

from __future__ import annotations

import itertools
import os
import re
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Callable, Collection, Iterable, Iterator, Mapping, NamedTuple

from pytest_mypy_gate.settings import (
    DEFAULT_BASELINE,
    Check,
    Dependencies,
    Settings,
    checks,
    mypy_config,
)
from pytest_mypy_gate.util import GateError, targets, versions
from pytest_mypy_gate.util.files import Reader, read_if_present, read_table
from pytest_mypy_gate.util.paths import relative

SETTINGS_FILES = ("pyproject.toml", DEFAULT_BASELINE, "mypy.ini", ".mypy.ini", "setup.cfg")
_ROOT_MARKERS = (*SETTINGS_FILES, "setup.py", ".git", ".hg")
_PLAIN_KEYS = (
    "baseline",
    "fail_on_fixed",
    "track_ignores",
    "provision",
    "jobs",
    "timeout",
    "exact",
    "known_in_editor",
)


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
    for folder in (start, *start.parents):
        if has_adopted_the_gate(folder):
            return folder
        if mypy_config.is_repository(folder):
            break
    return None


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
        places = [
            check.folder / path for check in load(root).checks for path in check.paths or ["."]
        ]
    except GateError:
        return True  # so that loading it names the fault
    return any(place in (inner, *inner.parents) or inner in place.parents for place in places)


def own_table(root: Path) -> dict[str, Any] | None:
    return read_table(root / "pyproject.toml", "tool", "mypy-gate")


def load(root: Path) -> Settings:
    source = root / "pyproject.toml"
    if read_table(source, "tool", "mypy_gate") is not None:
        raise GateError(f"{source}: [tool.mypy_gate] is not read. Name it [tool.mypy-gate].")
    return from_table(root, own_table(root) or {})


def from_table(
    root: Path, table: Mapping[str, Any], read: Reader = read_if_present, may_lack: bool = False
) -> Settings:
    """Make settings of a table. With `may_lack` its paths need not exist, as in another commit."""
    source = root / "pyproject.toml"
    with _naming(source, ""):
        validate(table, TOP_KEYS)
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
    warnings = list(_ignored_tables(found, root))
    if "python_versions" not in table:
        warnings += _ignored_version(top_level, python_versions)
    return Settings(
        root,
        tuple(found),
        top_level,
        python_versions=python_versions,
        warnings=tuple(warnings),
        platforms=platforms,
        dependencies=_dependencies(table, source),
        table=table,
        ignore_codes=tuple(table.get("ignore_codes", ())),
        **{key: table[key] for key in _PLAIN_KEYS if key in table},
    )


def _dependencies(table: Mapping[str, Any], source: Path) -> Dependencies | None:
    if "dependencies" not in table:
        return None
    with _naming(source, "dependencies"):
        validate(table["dependencies"], DEPENDENCIES_KEYS)
    return Dependencies(**{key: tuple(names) for key, names in table["dependencies"].items()})


def _ignored_tables(found: Iterable[Check], root: Path) -> Iterator[str]:
    for folder in sorted({check.folder for check in found} - {root}):
        if own_table(folder) is not None:
            file = relative(folder / "pyproject.toml", root)
            yield f"[tool.mypy-gate] in {file} does not apply from here. Move it to a check."


def _ignored_version(check: Check, python_versions: Collection[str]) -> Iterator[str]:
    version = mypy_config.option("python_version", check)
    if version and re.fullmatch(versions.PATTERN, version) and version not in python_versions:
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


def relative_paths(root: Path, start: Path, paths: Iterable[str]) -> tuple[str, ...]:
    """Turn paths typed in the folder `start` into the project's own spelling."""
    start = start.resolve()
    listings: dict[str, set[str]] = {}
    found = []
    for path in paths:
        typed = Path(os.path.abspath(start / path))
        inside = _parts_below(root, typed)
        if inside is None:
            inside = _parts_below(root, typed.resolve())
        if inside is None:
            raise GateError(f"{path} is outside the project in {root}")
        found.append("/".join(_as_on_disk(str(root), inside, listings)) or ".")
    return () if set(found) == {"."} else tuple(found)


def _parts_below(root: Path, path: Path) -> tuple[str, ...] | None:
    depth = len(root.parts)
    top = Path(*path.parts[:depth])
    is_root = top == root or (str(top).lower() == str(root).lower() and top.exists())
    return path.parts[depth:] if is_root and top.samefile(root) else None


def _as_on_disk(folder: str, names: Iterable[str], listings: dict[str, set[str]]) -> Iterator[str]:
    """Spell names as the disk has them. One that ignores case also finds `App` for `app`."""
    for name in names:
        if os.path.exists(os.path.join(folder, name)):
            if folder not in listings:
                listings[folder] = set(os.listdir(folder))
            if name not in listings[folder]:
                name = next((n for n in listings[folder] if n.lower() == name.lower()), name)
        yield name
        folder = os.path.join(folder, name)


def _admitted(source: Path, read: Reader) -> list[str]:
    """Return the default versions that `requires-python` admits, or else its lowest."""
    required = (read_table(source, "project", read=read) or {}).get("requires-python")
    if required is None:
        return list(versions.DEFAULT)
    try:
        admitted = [v for v in versions.DEFAULT if versions.admits(str(required), v)]
    except ValueError:
        raise GateError(f"{source}: requires-python {required!r} is not valid") from None
    later = (v for v in versions.parse_set("3.13-3.99") if versions.admits(str(required), v))
    admitted = admitted or list(itertools.islice(later, 1))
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


def _is_tables(value: object) -> bool:
    return isinstance(value, dict) and {type(table) for table in value.values()} == {dict}


_SWITCH = _Key("true or false", lambda value: isinstance(value, bool))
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
    "fail_on_fixed": _SWITCH,
    "track_ignores": _SWITCH,
    "provision": _SWITCH,
    "exact": _SWITCH,
    "known_in_editor": _SWITCH,
    "dependencies": _Key(
        'a table, such as dependencies = {} or dependencies = {extras = ["cli"], groups = ["dev"]}',
        lambda value: isinstance(value, dict),
    ),
    "jobs": _Key("a whole number from 1 up", lambda value: type(value) is int and value > 0),
    "timeout": _Key(
        "a number of seconds above 0", lambda value: type(value) in (int, float) and value > 0
    ),
    "checks": _Key("one or more tables such as [tool.mypy-gate.checks.core]", _is_tables),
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
    import difflib  # slow to import

    return f"Did you mean {difflib.get_close_matches(key, list(keys), n=1, cutoff=0)[0]!r}?"
