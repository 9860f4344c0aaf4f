"""mypy's view of the file system, which records what mypy uses and decides what it may reuse."""

from __future__ import annotations

import functools
import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import Any, Callable, Iterable, Mapping

from mypy.fscache import FileSystemCache
from mypy.util import hash_digest

from pytest_mypy_gate.checking import inputs
from pytest_mypy_gate.checking.inputs import Input, Kind


def stamp(path: str) -> tuple[int, ...]:
    """Return what any write to a file changes, even one that is undone again."""
    try:
        status = os.stat(path)
    except OSError:
        return ()
    return (status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino)


class TrackedFiles(FileSystemCache):
    """mypy trusts a cached module whose size and mtime are unchanged, wherever the file now is.

    So it is shown a size that is a hash of the module's path, content and salt. A module keeps
    its salt for as long as its result may be reused. Any other gets a new one, and so is checked.
    """

    def __init__(self) -> None:
        super().__init__()
        self.folder = os.getcwd()
        self.inputs: dict[Input, str] = {}
        self.is_reading = False
        self.scripts: set[str] = set()  # sources that were named, whatever their suffix
        self.adapt: Callable[[str, bytes], bytes] = lambda name, source: source
        self.name_of = functools.lru_cache(None)(lambda path: inputs.portable(path, self.folder))
        self.skeletons: Mapping[str, bytes] = {}  # what mypy is shown in place of some sources
        self._salts: Mapping[str, str] = {}
        self._new_salt = os.urandom(8).hex()
        self._sources: dict[str, bytes | None] = {}
        self._stamps: dict[str, tuple[int, ...]] = {}
        self._disguised: dict[str, os.stat_result] = {}

    def keep_salts(self, salts: Mapping[str, str]) -> None:
        self._salts = salts

    def salt(self, name: str) -> str:
        return self._salts.get(name, self._new_salt)

    def source(self, name: str) -> bytes | None:
        """Return a file's bytes, the same ones all through the run. A folder has none."""
        if name not in self._sources:
            self._sources[name] = None
            self._stamps[name] = stamp(name)
            self.is_reading = True
            with suppress(OSError):
                self._sources[name] = b"" if os.path.isdir(name) else Path(name).read_bytes()
            self.is_reading = False
        return self._sources[name]

    def depend_on(self, name: str) -> None:
        if not os.path.isdir(name):
            source = self.source(name)
            content = inputs.ABSENT if source is None else inputs.digest(source)
            self.inputs[Input(Kind.CONTENT, name)] = content

    def written_since(self, names: Iterable[str]) -> set[str]:
        """mypy's native parser reads files by itself, so it may have seen other bytes in these."""
        files = (name for name in names if not os.path.isdir(name))
        return {name for name in files if stamp(name) != self._stamps[name]}

    # The rest overrides mypy's methods.

    def stat(self, path: str) -> os.stat_result:  # before mypy 1.13
        try:
            real = super().stat(path)
        except OSError:
            self._record_type(path, None)
            raise
        return self._disguise(path, real)

    def stat_or_none(self, path: str) -> os.stat_result | None:
        real = super().stat_or_none(path)
        if real is None:
            self._record_type(path, None)
            return None
        return self._disguise(path, real)

    def listdir(self, path: str) -> Any:
        item = Input(Kind.MODULES, self.name_of(path))
        try:
            names = super().listdir(path)
        except OSError:
            self.inputs[item] = inputs.ABSENT
            raise
        if item not in self.inputs:
            self.inputs[item] = inputs.listing(names)
        return names

    def read(self, path: str) -> Any:
        name = self.name_of(path)
        self.depend_on(name)
        source = self.source(name)
        return super().read(path) if source is None else self._shown(name, source)

    def hash_digest(self, path: str) -> Any:
        return hash_digest(self.read(path))

    def exists(self, path: str, *args: Any, **kwargs: Any) -> Any:
        """The native parser takes a source from `read` only if it is no real file."""
        found = super().exists(path, *args, **kwargs)
        if found and (any(args) or kwargs.get("real_only")):
            name = self.name_of(path)
            source = self.source(name) or b""
            return self._shown(name, source) == source
        return found

    def _shown(self, name: str, source: bytes) -> bytes:
        return self.adapt(name, self.skeletons.get(name, source))

    def _record_type(self, path: str, status: os.stat_result | None) -> None:
        self.inputs[Input(Kind.TYPE, self.name_of(path))] = inputs.type_of(status)

    def _disguise(self, path: str, real: os.stat_result) -> os.stat_result:
        if path not in self._disguised:
            self._record_type(path, real)
            name = self.name_of(path)
            is_module = name.endswith((".py", ".pyi")) or name in self.scripts
            source = self.source(name) if is_module and stat.S_ISREG(real.st_mode) else None
            identity = ascii((name, self.salt(name))).encode() + (source or b"")
            fields = list(real)
            fields[stat.ST_MTIME] = 1
            fields[stat.ST_SIZE] = int(inputs.digest(identity)[:14], 16)
            self._disguised[path] = os.stat_result(fields)
        return self._disguised[path]
