"""The project's cache folder, the sealed files in it, and the codec of their values."""

from __future__ import annotations

import enum
import functools
import io
import os
import pickle
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Iterator, TypeVar

from pytest_mypy_gate.cache.inputs import digest

FOLDER = ".mypy_gate_cache"

T = TypeVar("T")


@contextmanager
def cache_folder(root: Path) -> Iterator[Path]:
    """Yield the project's cache, or a temporary one where the checkout is read-only."""
    folder = root / FOLDER
    try:
        folder.mkdir(exist_ok=True)
        (folder / ".gitignore").open("a").close()  # fails where nothing may be written
        if not (folder / ".gitignore").stat().st_size:
            (folder / ".gitignore").write_text("*\n")
    except OSError:
        import tempfile  # slow to import

        with tempfile.TemporaryDirectory(prefix="mypy-gate-") as temporary:
            yield Path(temporary).resolve()
    else:
        yield folder


def save(path: Path, value: object) -> None:
    """Store a value if the disk allows. The seal makes a torn write read as no value."""
    data = encode(value)
    draft = path.with_name(f"{path.name}.draft")
    with suppress(OSError):
        draft.write_bytes(_seal(data) + b"\n" + data)
        draft.replace(path)  # a run that is killed before this leaves the old value


def load(path: Path, kind: type[T]) -> T | None:
    """Return what this very code saved, or None if it is absent, damaged or another's."""
    try:
        seal, _, data = path.read_bytes().partition(b"\n")
    except OSError:
        return None
    return decode(data, kind) if seal == _seal(data) else None


def encode(value: object) -> bytes:
    return pickle.dumps(value, protocol=4)


def decode(data: bytes, kind: type[T]) -> T:
    value = _Decoder(io.BytesIO(data)).load()
    if not isinstance(value, kind):
        raise pickle.UnpicklingError(f"expected {kind}, but found {type(value)}")
    return value


class _Decoder(pickle.Unpickler):
    """Builds plain values and our own records, so that a cache from elsewhere can run no code."""

    def find_class(self, module: str, name: str) -> type:
        ours = sys.modules.get(module) if module.startswith("pytest_mypy_gate.") else None
        found = getattr(ours, name, None)
        if not (isinstance(found, type) and issubclass(found, (tuple, enum.Enum))):
            raise pickle.UnpicklingError(f"{module}.{name} is not one of the gate's records")
        return found


def _seal(data: bytes) -> bytes:
    return f"{_our_code()} {digest(data)}".encode()


@functools.lru_cache(None)
def _our_code() -> str:
    """Hash the package itself, since its version stays the same for those who install from git."""
    texts = []
    for folder, inner, names in os.walk(Path(__file__).parent.parent):
        inner[:] = sorted(name for name in inner if name != "__pycache__")
        for name in sorted(names):
            with open(os.path.join(folder, name), "rb", buffering=0) as file:
                texts.append(file.read())
    return digest(b"".join(texts))
