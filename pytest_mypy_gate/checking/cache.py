"""The project's cache folder, and the sealed files in it."""

from __future__ import annotations

import functools
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Iterator, TypeVar

from pytest_mypy_gate.checking import protocol
from pytest_mypy_gate.checking.inputs import digest

FOLDER = ".mypy_gate_cache"

T = TypeVar("T")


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
    data = protocol.encode(value)
    with suppress(OSError):
        path.unlink(missing_ok=True)  # it may be a hard link, which another folder shares
        path.write_bytes(_seal(data) + b"\n" + data)


def load(path: Path, kind: type[T]) -> T | None:
    """Return what this very code saved, or None if it is absent, damaged or another's."""
    try:
        seal, _, data = path.read_bytes().partition(b"\n")
    except OSError:
        return None
    return protocol.decode(data, kind) if seal == _seal(data) else None


def _seal(data: bytes) -> bytes:
    return f"{_our_code()} {digest(data)}".encode()


@functools.lru_cache(None)
def _our_code() -> str:
    """Hash the package itself, since its version stays the same for those who install from git."""
    files = sorted(Path(__file__).parent.parent.rglob("*.py"))
    return digest(b"".join(file.read_bytes() for file in files))
