"""Recording what mypy reads, and making its own cache depend on content alone."""

from __future__ import annotations

import os
import stat
import sys
import sysconfig
from contextlib import contextmanager
from typing import Any, Iterator

from mypy.fscache import FileSystemCache

from pytest_mypy_gate.checking import inputs
from pytest_mypy_gate.checking.job import Job


class Tracker:
    """The inputs of this run.

    mypy trusts a cached module whose size and mtime are unchanged, wherever the file now is.
    So it is shown a size that is a hash of the module's path, content and salt. A module that
    the job has no salt for gets a new one, and so is checked again.
    """

    def __init__(self, job: Job) -> None:
        self.root = os.getcwd()
        self.inputs: dict[str, str] = {}
        self.salts: dict[str, str] = {}
        self._job = job
        self._new_salt = os.urandom(4).hex()
        self._written: set[str] = set()
        self._modules_before = set(sys.modules)
        self._quiet = False
        sys.addaudithook(self._audit)

    @contextmanager
    def quiet(self) -> Iterator[None]:
        before, self._quiet = self._quiet, True
        try:
            yield
        finally:
            self._quiet = before

    def record(self, kind: str, path: str) -> str:
        name = f"{kind}:{inputs.portable(path, self.root)}"
        if name not in self.inputs:
            with self.quiet():
                self.inputs[name] = inputs.probe(name, self.root)
        return self.inputs[name]

    def size_for(self, path: str) -> int:
        content = self.record("source", path)
        name = inputs.portable(path, self.root)
        if name not in self.salts and not inputs.is_dependency(name):
            self.salts[name] = self._job.salts.get(name, self._new_salt)
        return int(inputs.digest(ascii((path, content, self.salts.get(name))).encode())[:14], 16)

    def finish(self) -> dict[str, str]:
        """Add the code of plugins and all that they imported, and return the inputs."""
        stdlib = os.path.join(sysconfig.get_path("stdlib"), "")
        for name in set(sys.modules) - self._modules_before:
            file = getattr(sys.modules[name], "__dict__", {}).get("__file__") or ""
            standard = not file or (file.startswith(stdlib) and "site-packages" not in file)
            if not standard and name.partition(".")[0] != "mypy":
                self.record("side", file)
        return {name: value for name, value in self.inputs.items() if name not in self._written}

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        """See the files that config parsing and plugins open behind the file cache's back."""
        if event not in ("open", "glob.glob") or self._quiet or isinstance(args[0], int):
            return
        path = os.path.abspath(os.fsdecode(args[0]))
        if event == "glob.glob":
            self.record("glob", path)
        elif path.endswith(".pyc") or path.startswith((self._job.mypy_cache, "/proc/", "/dev/")):
            return
        elif args[2] & (os.O_WRONLY | os.O_RDWR):
            self._written.add(f"side:{inputs.portable(path, self.root)}")
        elif os.path.isfile(path) or not os.path.exists(path):  # reading a pipe would block
            self.record("side", path)


class TrackedFiles(FileSystemCache):
    """mypy's view of the file system, reporting to a Tracker."""

    def __init__(self, tracker: Tracker) -> None:
        super().__init__()
        self.tracker = tracker
        self.scripts: set[str] = set()  # sources that were named, whatever their suffix
        self.seen: dict[str, os.stat_result] = {}

    def stat(self, path: str) -> os.stat_result:  # before mypy 1.13
        try:
            return self._disguise(path, super().stat(path))
        except OSError:
            self.tracker.record("stat", path)
            raise

    def stat_or_none(self, path: str) -> os.stat_result | None:
        real = super().stat_or_none(path)
        if real is not None:
            return self._disguise(path, real)
        self.tracker.record("stat", path)
        return None

    def listdir(self, path: str) -> Any:
        self.tracker.record("list", path)
        return super().listdir(path)

    def read(self, path: str) -> Any:
        self.tracker.record("source", path)
        with self.tracker.quiet():
            return super().read(path)

    def _disguise(self, path: str, real: os.stat_result) -> os.stat_result:
        is_module = path.endswith((".py", ".pyi")) or path in self.scripts
        if stat.S_ISREG(real.st_mode) and not is_module and not inputs.matters(path):
            return real
        if path not in self.seen:
            self.tracker.record("stat", path)
            fields = list(real)
            fields[stat.ST_MTIME] = 1
            is_file = is_module and stat.S_ISREG(real.st_mode)
            fields[stat.ST_SIZE] = self.tracker.size_for(path) if is_file else 0
            self.seen[path] = os.stat_result(fields)
        return self.seen[path]
