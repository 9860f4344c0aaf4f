"""Reading users' text and TOML files, and writing files that are never seen half done."""

from __future__ import annotations

import functools
import json
import os
import shutil
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Callable, Dict, Iterator, Optional

from pytest_mypy_gate.util import GateError

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

# Gives a file's text, or None if there is no such file. Settings can be read from a commit too.
Reader = Callable[[Path], Optional[str]]
Table = Dict[str, Any]
_parse = functools.lru_cache(8)(tomllib.loads)  # pyproject.toml is asked about many times
_PATIENCE_SECONDS = 5


def read_text(path: Path) -> str:
    """Return a UTF-8 file without its BOM, and with its line ends as they are."""
    try:
        return decode(path.read_bytes(), str(path))
    except OSError as error:
        raise GateError(f"{path}: cannot be read: {error.strerror}") from None


def read_if_present(path: Path) -> str | None:
    return read_text(path) if path.is_file() else None


def decode(data: bytes, name: str) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise GateError(f"{name}: not UTF-8 text ({error}). Save it as UTF-8.") from None


def write_atomically(path: Path, data: bytes, scratch: Path | None = None) -> None:
    """Replace `path` whole or not at all, by way of `scratch` on the same file system."""
    scratch = scratch or path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with scratch.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, scratch)
        # Windows refuses while another program, such as a virus scanner, has the file open.
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while sys.platform == "win32" and time.monotonic() < deadline:
            with suppress(PermissionError):
                scratch.replace(path)
                return
            time.sleep(0.05)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    import tempfile  # slow to import

    with tempfile.TemporaryDirectory(prefix="mypy-gate-") as folder:
        yield Path(folder).resolve()


def read_table(path: Path, *keys: str, read: Reader = read_if_present) -> Table | None:
    """Return the table under `keys`, or None where the file or the table is absent."""
    text = read(path)
    return None if text is None else parse_table(text, str(path), *keys)


def parse_table(text: str, name: str, *keys: str) -> Table | None:
    try:
        table: dict[str, Any] = _parse(text)
    except tomllib.TOMLDecodeError as error:
        raise GateError(f"{name}: not valid TOML: {error}") from None
    except RecursionError:
        raise GateError(f"{name}: a value is nested hundreds of levels deep. Flatten it.") from None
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
