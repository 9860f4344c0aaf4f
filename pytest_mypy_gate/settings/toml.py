"""Reading a TOML file, with errors that name it."""

from __future__ import annotations

import functools
import json
import sys
from pathlib import Path
from typing import Any, Callable, Optional

from pytest_mypy_gate.common.errors import GateError
from pytest_mypy_gate.common.files import read_if_present

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

# Gives a file's text, or None if there is no such file. Settings can be read from a commit too.
Reader = Callable[[Path], Optional[str]]

_parse = functools.lru_cache(8)(tomllib.loads)  # pyproject.toml is asked about many times


def read_table(path: Path, *keys: str, read: Reader = read_if_present) -> dict[str, Any] | None:
    """Return the table under `keys`, or None where the file or the table is absent."""
    text = read(path)
    return None if text is None else parse_table(text, str(path), *keys)


def parse_table(text: str, name: str, *keys: str) -> dict[str, Any] | None:
    try:
        table: dict[str, Any] = _parse(text)
    except tomllib.TOMLDecodeError as error:
        raise GateError(f"{name}: not valid TOML: {error}") from None
    for key in keys:
        if key not in table:
            return None
        table = table[key]
        if not isinstance(table, dict):
            raise GateError(f"{name}: {'.'.join(keys)} must be a table")
    return table


def as_toml(value: Any) -> str:
    """Write a value on one line. The standard library only reads TOML."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(k)} = {as_toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(as_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)
