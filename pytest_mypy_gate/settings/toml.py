"""Reading a TOML file, with errors that name it."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

from pytest_mypy_gate.errors import GateError
from pytest_mypy_gate.files import read_text

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


def read_table(path: Path, *keys: str) -> dict[str, Any] | None:
    """Return the table under `keys`, or None where the file or the table is absent."""
    if not path.is_file():
        return None
    return parse_table(read_text(path), str(path), *keys)


def parse_table(text: str, name: str, *keys: str) -> dict[str, Any] | None:
    try:
        table: dict[str, Any] = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise GateError(f"{name}: not valid TOML: {error}") from None
    for key in keys:
        if key not in table:
            return None
        table = table[key]
        if not isinstance(table, dict):
            raise GateError(f"{name}: {'.'.join(keys)} must be a table")
    return table
