"""mypy's view of the file system, which records what mypy uses and decides what it may reuse."""

from __future__ import annotations

import errno
import functools
import os
import stat
from typing import Any, Callable, Iterable, Mapping

from mypy.fscache import FileSystemCache
from mypy.util import hash_digest

from pytest_mypy_gate.launcher import require_methods
from pytest_mypy_gate.runs import Job, inputs
from pytest_mypy_gate.runs.inputs import Input, Kind, read_bytes
from pytest_mypy_gate.util.paths import MODULE_SUFFIXES, relative

_SIZE_DIGITS = 14  # of a hexadecimal digest; more would not fit the field


def _stamp(path: str) -> tuple[int, ...]:
    """Return what any write to a file changes, even one that is undone again."""
    now = inputs.status(path)
    return (now.st_ctime_ns, now.st_mtime_ns, now.st_size, now.st_ino) if now else ()


class TrackedFiles(FileSystemCache):
    """The file system as mypy's build sees it.

    mypy trusts a cached module whose size and mtime are unchanged. So the size that it is shown is
    a hash of the module's content and a random nonce. A module keeps its nonce for as long as its
    result may be reused. Any other gets a new one, and so mypy checks it.
    """

    def __init__(self, job: Job, adapt: Callable[[bytes], bytes]) -> None:
        """`adapt` gives the text that mypy is shown of a source."""
        super().__init__()
        stat_method = "stat_or_none" if hasattr(FileSystemCache, "stat_or_none") else "stat"
        on_paths = [stat_method, "listdir", "read", "hash_digest", "isfile", "isdir"]
        require_methods(FileSystemCache, exists="path real_only", **dict.fromkeys(on_paths, "path"))
        self.folder = os.getcwd()
        self.inputs: dict[Input, str] = {}
        self.scripts: set[str] = set()  # sources that were named, whatever their suffix
        self.name_of = functools.lru_cache(None)(lambda path: inputs.spelled(path, self.folder))
        self.from_root = functools.lru_cache(None)(lambda name: relative(name, job.root))
        self.content = functools.lru_cache(None)(lambda name: inputs.content(self.source(name)))
        self._shown = functools.lru_cache(None)(
            lambda name: b"" if self.is_withheld(name) else adapt(self.source(name) or b"")
        )
        # For fitting.py: the files that mypy finds empty, or not at all, and which it sought.
        self.is_withheld: Callable[[str], bool] = lambda name: False
        self.hidden: frozenset[str] = frozenset()
        self.sought: set[str] = set()
        self._unsaved = {self.name_of(path): data for path, data in job.unsaved.items()}
        self.nonces: Mapping[str, str] = {}  # of the modules that may be reused
        self._new_nonce = os.urandom(8).hex()
        self._sources: dict[str, bytes | None] = dict(self._unsaved)
        self._stamps: dict[str, tuple[int, ...]] = {}
        self._statuses: dict[str, os.stat_result | None] = {}

    def nonce(self, name: str) -> str:
        return self.nonces.get(name, self._new_nonce)

    def source(self, name: str) -> bytes | None:
        """Return a file's bytes, the same ones all through the run. A folder has none."""
        if name not in self._sources:
            self._stamps[name] = _stamp(name)
            self._sources[name] = read_bytes(name)
        return self._sources[name]

    def depend_on(self, name: str) -> None:
        self.inputs[Input(Kind.SOURCE, name)] = self.content(name)

    def written_since(self, names: Iterable[str]) -> set[str]:
        """Return the files that changed after we read them. mypy's native parser reads its own."""
        files = (name for name in names if name in self._stamps and not os.path.isdir(name))
        return {name for name in files if _stamp(name) != self._stamps[name]}

    # These override mypy's methods.

    def stat(self, path: str) -> os.stat_result:  # before mypy 1.13
        status = self.stat_or_none(path)
        if status is None:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        return status

    def stat_or_none(self, path: str) -> os.stat_result | None:
        if path not in self._statuses:
            self._statuses[path] = self._disguised(path, self.name_of(path))
        return self._statuses[path]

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
        return super().read(path) if self.source(name) is None else self._shown(name)

    def hash_digest(self, path: str) -> Any:
        return hash_digest(self.read(path))

    def exists(self, path: str, real_only: bool = False) -> Any:  # `real_only` is from mypy 2.0
        """Deny that a file is real if we show other text. The native parser then calls `read`."""
        if not real_only:
            return super().exists(path)
        name = self.name_of(path)
        is_other = name in self._unsaved or self._shown(name) != (self.source(name) or b"")
        return super().exists(path, real_only) and not is_other

    def _disguised(self, path: str, name: str) -> os.stat_result | None:
        if name in self.hidden:
            self.sought.add(name)
            return None
        real = inputs.status(path)
        self.inputs[Input(Kind.TYPE, name)] = inputs.type_of(real)
        if real is None:
            return None
        content = ""
        if (name.endswith(MODULE_SUFFIXES) or name in self.scripts) and stat.S_ISREG(real.st_mode):
            self.depend_on(name)  # the native parser may read it without telling us
            content = self.content(name)
        fields, identity = list(real), inputs.digest(f"{self.nonce(name)}{content}".encode())
        fields[stat.ST_MTIME], fields[stat.ST_SIZE] = 1, int(identity[:_SIZE_DIGITS], 16)
        return os.stat_result(fields)
