"""The project's cache folder, and the sealed JSON files in it."""

from __future__ import annotations

import json
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Iterator

from pytest_mypy_gate import __version__
from pytest_mypy_gate.checking.inputs import digest

FOLDER = ".mypy_gate_cache"


@contextmanager
def cache_folder(root: Path) -> Iterator[Path]:
    """Yield the project's cache, or a temporary one where the checkout is read-only."""
    folder = root / FOLDER
    try:
        folder.mkdir(exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        if not (folder / ".gitignore").exists():
            (folder / ".gitignore").write_text("*\n")
    except OSError:
        with tempfile.TemporaryDirectory(prefix="mypy-gate-") as temporary:
            yield Path(temporary).resolve()
    else:
        yield folder


def save(path: Path, value: object) -> None:
    """Store a value if the disk allows. The seal makes a torn write read as no value."""
    data = json.dumps(value, separators=(",", ":")).encode()
    with suppress(OSError):
        path.write_bytes(_seal(data) + b"\n" + data)


def load(path: Path) -> Any:
    """Return what this release of the gate saved, or None if it is absent or damaged."""
    try:
        seal, _, data = path.read_bytes().partition(b"\n")
    except OSError:
        return None
    return json.loads(data) if seal == _seal(data) else None


def _seal(data: bytes) -> bytes:
    return f"{__version__} {digest(data)}".encode()
