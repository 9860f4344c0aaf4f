"""The keys of `[tool.mypy-gate]`, and the values that each accepts."""

from __future__ import annotations

import re
from typing import Any, Callable, Mapping, NamedTuple

from pytest_mypy_gate.util import GateError, targets, versions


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
