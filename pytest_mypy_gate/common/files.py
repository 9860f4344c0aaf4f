"""Reading users' text files, and writing files that are never seen half done."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from pytest_mypy_gate.common.errors import GateError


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
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
