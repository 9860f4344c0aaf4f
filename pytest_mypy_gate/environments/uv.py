"""Running uv, the only resolver and installer."""

from __future__ import annotations

import functools
import os
import re
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Iterable, Iterator, Mapping, Sequence, Tuple

from pytest_mypy_gate.environments import indexes, releases
from pytest_mypy_gate.environments.store import Store
from pytest_mypy_gate.settings import Settings
from pytest_mypy_gate.util import GateError, Target, inert, versions
from pytest_mypy_gate.util.console import Console
from pytest_mypy_gate.util.files import Table, as_toml, read_table, scratch_folder
from pytest_mypy_gate.util.processes import Supervisor

Releases = Iterable[Tuple[str, str]]  # each with its package's name

PLATFORMS = {"linux": "x86_64-manylinux_2_40", "win32": "windows", "darwin": "macos"}  # its newest
PREPARE = (
    "Check the network and the index settings, or run `mypy-gate prepare` where the index can be"
    " reached and keep the folder that MYPY_GATE_CACHE_DIR names"
)
# The lists of lines that a resolution may be given. uv takes them only as files.
_FLAGS_FOR_LISTS = {"roots": "", "constraints": "--constraints=", "excludes": "--excludes="}
_OLDEST = "0.13"
_TIMEOUT_SECONDS = 3600  # a large package may have to be built
_MOST_LINES = 30  # of its output that are shown; a failed build prints pages
# These are about the project's own environment, and would change what the gate's settings name.
_NOT_FOR_US = re.compile(
    "UV_(PYTHON$|PROJECT$|WORKING_DIR|LOCKED|FROZEN|REQUIRE_HASHES|(NO_)?DEV|ONLY_|NO_GROUP"
    "|NO_DEFAULT_GROUPS|NO_EDITABLE|NO_INSTALL|NO_EMIT|MANAGED_PYTHON|COMPILE_BYTECODE)"
)
_FOR_RESOLVING = ("UV_CONSTRAINT", "UV_OVERRIDE", "UV_EXCLUDE")  # uv refuses them beside a lock
_NOT_FOR_TOOLS = ("UV_CONFIG_FILE", "UV_EXCLUDE_NEWER")


class Failed(Exception):
    """uv gave up. Its output may hold credentials, and only `Uv.explaining` may show it."""

    def __init__(self, status: int | None, output: str) -> None:
        super().__init__()
        self.status, self.output = status, output


class Uv:
    """Resolves and installs for a project. `upgrade` forgets which releases were chosen earlier."""

    def __init__(
        self, settings: Settings, console: Console, supervisor: Supervisor, upgrade: bool = False
    ) -> None:
        self.settings, self.store, self.upgrade = settings, Store(supervisor), upgrade
        self.projects = list(dict.fromkeys([settings.root, *(c.folder for c in settings.checks)]))
        self._console, self._supervisor = console, supervisor
        self._shown: set[str] = set()

    @contextmanager
    def explaining(self, problem: str, remedy: str = PREPARE) -> Iterator[None]:
        """Turn uv's failure into ours. Its own words go to stderr, and never into a report."""
        try:
            yield
        except Failed as failure:
            root, chosen = self.settings.root, self.settings.dependencies
            lists = [root / name for name in chosen.requirements] if chosen else []
            text = indexes.without_credentials(failure.output, root, lists)
            if text not in self._shown:
                self._shown.add(text)
                lines = list(filter(str.strip, text.splitlines()))[-_MOST_LINES:]
                self._console.say("\n".join(inert(f"uv: {line}") for line in lines))
            raise GateError(f"{problem}; uv's reason is on stderr. {remedy}.") from None

    def announce(self, what: str) -> None:
        """Say what is about to be fetched, unless the settings forbid it."""
        if not self.settings.provision:
            raise GateError(
                f"it needs {what}, and provision = false forbids installing. Run"
                " `mypy-gate prepare` first, or leave that version out."
            )
        self._console.say(inert(f"Installing {what}"))

    def resolve(
        self, target: Target | None, words: Sequence[str], preferred: Releases, **lists: Any
    ) -> list[Table]:
        """Resolve for a target, or for the running Python, into the packages of a pylock.toml."""
        with scratch_folder() as folder:
            # uv keeps the releases that its output file has already, where it can.
            packages = [{"name": name, "version": release} for name, release in preferred]
            file = _write_lock({"packages": packages}, folder)
            self._compile(target, file, words, lists)
            return list(read_lock(file)["packages"])

    def pins(
        self, target: Target | None, words: Sequence[str], preferred: Releases, **lists: Any
    ) -> str:
        """Resolve into lines such as `six==1.17.0`. That downloads no file just to hash it."""
        with scratch_folder() as folder:
            file = folder / "pins.txt"
            file.write_text("".join(f"{name}=={release}\n" for name, release in preferred), "utf-8")
            plain = ("--no-header", "--no-annotate", "--no-generate-hashes")
            self._compile(target, file, [*words, *plain], lists)
            return file.read_text("utf-8")

    def _compile(
        self, target: Target | None, file: Path, words: Sequence[str], lists: Mapping[str, Any]
    ) -> None:
        flags = [*_for(target), f"--output-file={file}", *(["--refresh"] if self.upgrade else [])]
        for name, lines in {"roots": (), **lists}.items():  # a project may declare nothing
            file.with_name(f"{name}.in").write_text("\n".join(lines), "utf-8")
            flags.append(f"{_FLAGS_FOR_LISTS[name]}{file.with_name(name)}.in")
        self.run("pip", "compile", *flags, *words)

    def is_pure(self, pin: str, target: Target) -> bool:
        """Tell whether a release has a wheel for any platform, by asking for an unlikely one."""
        with suppress(Failed):
            flags = ["--python-platform=wasm32-pyodide2024", "--no-deps", "--no-build"]
            return bool(self.pins(target._replace(platform=""), flags, (), roots=[pin]))
        return False

    def export(self, *arguments: str) -> Table:
        with scratch_folder() as folder:
            self.run("export", f"--output-file={folder / 'pylock.toml'}", *arguments)
            return read_lock(folder / "pylock.toml")

    def install(self, target: Target | None, lock: Table, into: Path, *flags: str) -> None:
        with scratch_folder() as folder:
            self.add(target, into, *flags, "-r", str(_write_lock(lock, folder)))

    def add(self, target: Target | None, into: Path, *words: str, is_tool: bool = False) -> None:
        flags = [*_for(target), "--no-require-hashes", f"--target={into}"]
        self.run("pip", "install", *flags, *words, is_tool=is_tool)

    def run(self, *arguments: str, is_tool: bool = False) -> str:
        """Return uv's output. A tool gets the user's indexes, but none of the project's pins."""
        import tempfile  # slow to import

        root = self.settings.root
        own = {k: v for k, v in os.environ.items() if v and not _NOT_FOR_US.match(k)}
        left_out = (*_FOR_RESOLVING, *(_NOT_FOR_TOOLS if is_tool else ()))
        own = {k: v for k, v in own.items() if arguments[1] != "install" or k not in left_out}
        # uv would take a lock for stale if it were made with other indexes.
        asks_indexes = arguments[0] == "pip"
        env = {
            **indexes.variables(root, is_tool, asks_indexes),
            **own,
            "UV_PYTHON_DOWNLOADS": "never",
        }
        command = [_program(), *arguments, "--color=never", "--no-progress"]
        command += ["--no-config"] if is_tool else []
        command += ["--no-index"] if asks_indexes and "UV_NO_INDEX" in env else []
        command += ["--quiet"] if arguments[0] != "workspace" else []
        with tempfile.TemporaryFile() as log:  # it has no name, so no credential stays on disk
            status = self._supervisor.run(command, root, env, log, _TIMEOUT_SECONDS)
            log.seek(0)
            output = log.read().decode("utf-8", "replace")
        if status != 0:
            raise Failed(status, output or "no answer in time")
        return output


def read_lock(file: Path) -> Table:
    """Read a pylock.toml, such that it can be written again in another folder."""

    def movable(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(movable, value))
        if not isinstance(value, dict):
            return value
        kept = {k: movable(v) for k, v in value.items() if k not in ("upload-time", "tool")}
        if isinstance(kept.get("path"), str):
            kept["path"] = os.path.normpath(file.parent / kept["path"])
        return kept

    return {"packages": [], **movable(read_table(file) or {})}


def _write_lock(lock: Table, folder: Path) -> Path:
    # uv would hold `requires-python` against the running Python, and not against the target.
    lock = {"lock-version": "1.0", "created-by": "mypy-gate", **lock}
    lines = (f"{k} = {as_toml(v)}\n" for k, v in lock.items() if k != "requires-python")
    (folder / "pylock.toml").write_text("".join(lines), "utf-8")
    return folder / "pylock.toml"


def _for(target: Target | None) -> list[str]:
    flags = [f"--python={sys.executable}"]
    if target:
        flags += [f"--python-version={target.version}.{versions.LATEST_PATCH}"]
    if target and target.platform in PLATFORMS:
        flags += [f"--python-platform={PLATFORMS[target.platform]}"]
    return flags


@functools.lru_cache(None)
def _program() -> str:
    """Return the uv that was installed with the gate, whose environment need not be active."""
    remedy = f"Install uv {_OLDEST} or later beside the gate."
    try:
        from uv import find_uv_bin

        program = str(find_uv_bin())
    except (ImportError, FileNotFoundError):
        raise GateError(f"uv is missing. {remedy}") from None
    words = subprocess.run([program, "--version"], capture_output=True, text=True).stdout.split()
    if len(words) < 2 or releases.is_before(words[1], _OLDEST):
        raise GateError(f"{' '.join(words[:2]) or program} is too old. {remedy}")
    return program
