"""The user cache's one store, which holds all that the gate installs.

An entry is a folder with our marker in it. The marker is written first, so that no folder without
one is ever deleted, and again last, with the size of each file. Entries never change after that.
"""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Callable, Iterator

from pytest_mypy_gate.util import GateError
from pytest_mypy_gate.util.files import Table, write_atomically
from pytest_mypy_gate.util.processes import Supervisor

MARKER = "mypy-gate-entry.json"
_UNUSED_SECONDS = 30 * 24 * 3600  # after which an entry is removed


def user_cache() -> Path:
    if os.environ.get("MYPY_GATE_CACHE_DIR"):
        return Path(os.environ["MYPY_GATE_CACHE_DIR"]).expanduser().absolute()
    variable, default = {
        "win32": ("LOCALAPPDATA", "~/AppData/Local"),
        "darwin": ("XDG_CACHE_HOME", "~/Library/Caches"),
    }.get(sys.platform, ("XDG_CACHE_HOME", "~/.cache"))
    return Path(os.environ.get(variable) or default).expanduser() / "mypy-gate"


def name_for(label: str, *facts: object) -> str:
    """Name an entry after all that decides its content."""
    return f"{label}-{hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]}"


class Store:
    def __init__(self, supervisor: Supervisor) -> None:
        self._home, self._supervisor = user_cache() / "store", supervisor
        self._whole: dict[str, Path] = {}

    def folder(self, name: str, fill: Callable[[Path], None]) -> Path:
        """Return an entry's files. If they are absent or damaged, `fill` makes them first."""
        if name not in self._whole:
            self._whole[name] = self._find(name) or self._make(name, fill)
        return self._whole[name]

    def recall(self, name: str) -> Table:
        """Return the notes of an entry that has no files."""
        return next((self._read(entry).get("notes", {}) for entry in self._entries(name)), {})

    def remember(self, name: str, notes: object) -> None:
        entry = next(iter(self._entries(name)), None) or self._new_entry(name)
        write_atomically(entry / MARKER, json.dumps({"notes": notes}).encode())

    @contextmanager
    def locked(self, name: str) -> Iterator[None]:
        try:
            self._home.mkdir(parents=True, exist_ok=True)
            with self._supervisor.locked(self._home / f"{name}.lock"):
                yield
        except OSError as error:
            raise GateError(
                f"cannot install into {self._home}: {error.strerror}."
                " Set MYPY_GATE_CACHE_DIR to a folder that you can write to."
            ) from None

    def _find(self, name: str) -> Path | None:
        # Every file is checked: with a stub missing, mypy would not crash but answer wrongly.
        for entry in self._entries(name):
            with suppress(OSError, KeyError):
                sizes, files = self._read(entry)["sizes"], entry / "files"
                if all(os.path.getsize(f"{files}/{path}") == sizes[path] for path in sizes):
                    return files
        return None

    def _make(self, name: str, fill: Callable[[Path], None]) -> Path:
        with self.locked(name):
            if made_meanwhile := self._find(name):
                return made_meanwhile
            for broken in self._entries(name):
                shutil.rmtree(broken, ignore_errors=True)
            self._remove_unused()
            entry = self._new_entry(name)
            files = entry / "files"
            files.mkdir()
            fill(files)
            paths = (path for path in files.rglob("*") if path.is_file() and path.suffix != ".pyc")
            sizes = {path.relative_to(files).as_posix(): path.stat().st_size for path in paths}
            write_atomically(entry / MARKER, json.dumps({"sizes": sizes}).encode())
            return files

    def _new_entry(self, name: str) -> Path:
        # uv outlives a gate that is killed, so each attempt has a folder of its own.
        entry = self._home / f"{name}-{os.urandom(3).hex()}"
        entry.mkdir()
        (entry / MARKER).write_text("{}")
        return entry

    def _entries(self, name: str) -> list[Path]:
        names = sorted(os.listdir(self._home)) if self._home.is_dir() else []
        entries = (self._home / other for other in names if other.startswith(f"{name}-"))
        return [entry for entry in entries if (entry / MARKER).is_file()]

    def _read(self, entry: Path) -> dict[str, Any]:
        """Return what a marker says, and note that its entry is in use."""
        with suppress(OSError):  # the cache may be read-only
            os.utime(entry / MARKER)
        with suppress(OSError, ValueError):
            return dict(json.loads((entry / MARKER).read_bytes()))
        return {}

    def _remove_unused(self) -> None:
        for marker in self._home.glob(f"*/{MARKER}"):
            with suppress(OSError):
                if time.time() - marker.stat().st_mtime > _UNUSED_SECONDS:
                    shutil.rmtree(marker.parent)
