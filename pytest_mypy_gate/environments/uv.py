"""Having uv resolve a project's requirements for a target, and install the result into a folder.

Whatever the source, the resolution is a pylock.toml table, which names each file to install.
"""

from __future__ import annotations

import os
import re
import shutil
import sys
from pathlib import Path
from typing import Any, Dict, Iterable, Mapping, Sequence

from pytest_mypy_gate.environments import pip_settings, requirements
from pytest_mypy_gate.environments.requirements import Requirements, table_of
from pytest_mypy_gate.util import GateError, normalised, versions
from pytest_mypy_gate.util.files import as_toml, read_table
from pytest_mypy_gate.util.processes import Supervisor
from pytest_mypy_gate.util.targets import HOST_PLATFORM, Target

HOW_TO_GET = "Run `pip install uv`, or install the gate with its extra `uv`."

_Lock = Dict[str, Any]
_PLATFORMS = {"linux": "linux", "win32": "windows", "darwin": "macos"}
_LATEST_PATCH = 99  # uv takes 3.12 for 3.12.0, which some packages refuse
_TIMEOUT_SECONDS = 3600  # a large package may have to be built
# These are about the project's own environment, or would make uv ask for a Python.
_DROPPED_VARIABLES = ("UV_PYTHON", "UV_LOCKED", "UV_REQUIRE_HASHES", "UV_PROJECT", "UV_WORKING_DIR")
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@|(?<=\w)\?[\w-]+=[^\s`)]*")  # in a URL
_LONGEST_REASON = 900  # characters; a failed build prints pages


def executable() -> str | None:
    """Return the uv of our own environment, which need not be active, or else that on PATH."""
    try:
        from uv import find_uv_bin

        return str(find_uv_bin())
    except (ImportError, FileNotFoundError):
        return shutil.which("uv")


class Uv:
    """uv, at work for one target. No target stands for the running Python, for plugins."""

    def __init__(
        self, needs: Requirements, target: Target | None, scratch: Path, supervisor: Supervisor
    ) -> None:
        program = executable()
        if program is None:
            raise GateError(f"[tool.mypy-gate.dependencies] needs uv. {HOW_TO_GET}")
        self._program, self._needs, self._scratch = program, needs, scratch
        self._supervisor, self._target = supervisor, target
        self._for_target = ["--python", sys.executable, *_target_flags(target)]

    def resolve(self, preferred: Mapping[str, str], refresh: bool) -> _Lock:
        """Resolve the requirements. A lock file decides, and else `preferred` releases win."""
        needs = self._needs
        # uv remembers what a build tool told it, and does not know which files that came from.
        is_built = any(requirements.is_dynamic(file.parent) for file in needs.metadata_files())
        flags = ["--refresh"] if refresh or (is_built and not os.getenv("UV_OFFLINE")) else []
        files = list(map(str, needs.files))
        if needs.lock is None:
            return self._compile([*flags, *self._project_arguments(), *files], preferred)
        lock = self._export() if needs.lock.name == "uv.lock" else _read(needs.lock)
        self._require_target(lock)
        if files:
            locked = {p["name"]: p["version"] for p in lock["packages"] if "version" in p}
            more = self._compile([*flags, *files], {**preferred, **locked})["packages"]
            lock["packages"] += [package for package in more if package["name"] not in locked]
        return lock

    def install(self, lock: _Lock, folder: Path) -> list[Path]:
        """Install all but the packages in local folders, and return those folders."""
        own = {normalised(table_of(p, "project").get("name", "")) for p in self._needs.projects}
        local = [Path(p["directory"]["path"]) for p in lock["packages"] if "directory" in p]
        packages = [p for p in lock["packages"] if "directory" not in p and p["name"] not in own]
        # uv would hold `requires-python` against the running Python, and not against the target.
        rest = {key: value for key, value in lock.items() if key != "requires-python"}
        file = self._write("pylock.install.toml", {**rest, "packages": packages})
        chosen = self._needs.chosen
        flags = [f"--extra={name}" for name in chosen.extras if name in lock.get("extras", ())]
        flags += [f"--group={g}" for g in chosen.groups if g in lock.get("dependency-groups", ())]
        folder.mkdir(parents=True)
        self._run("pip", "install", *self._for_target, *flags, "--target", str(folder), "-r", file)
        return local

    def _project_arguments(self) -> list[str]:
        needs = self._needs
        arguments = list(map(str, needs.metadata_files()))
        arguments += [f"--extra={name}" for name in needs.chosen.extras]
        for group in needs.chosen.groups:
            arguments += [
                f"--group={p / 'pyproject.toml'}:{group}" for p in needs.with_group(group)
            ]
        # A member that uv does not know as one must not be looked for in the index.
        known = {needs.root, *requirements.workspace_members(needs.root)}
        others = (table_of(p, "project").get("name") for p in needs.projects if p not in known)
        names = "\n".join(filter(None, others))
        if names:
            (self._scratch / "excludes.txt").write_text(names, "utf-8")
            arguments.append(f"--excludes={self._scratch / 'excludes.txt'}")
        return arguments

    def _compile(self, arguments: Sequence[str], preferred: Mapping[str, str]) -> _Lock:
        # uv keeps the releases that its output file has already, where it can.
        packages = [{"name": name, "version": release} for name, release in preferred.items()]
        file = self._write(
            "pylock.toml", {"lock-version": "1.0", "created-by": "", "packages": packages}
        )
        (self._scratch / "empty.in").touch()  # a project may declare nothing
        nothing = str(self._scratch / "empty.in")
        self._run("pip", "compile", *self._for_target, "--output-file", file, nothing, *arguments)
        return _read(Path(file))

    def _export(self) -> _Lock:
        needs, file = self._needs, self._scratch / "pylock.export.toml"
        flags = [f"--extra={name}" for name in needs.chosen.extras]
        flags += [f"--group={name}" for name in needs.chosen.groups]
        flags += ["--all-packages"] if needs.lock == needs.root / "uv.lock" else []
        self._run("export", "--frozen", "--no-default-groups", *flags, "--output-file", str(file))
        return _read(file)

    def _require_target(self, lock: _Lock) -> None:
        required = lock.get("requires-python", "")
        if self._target and not versions.admits(required, self._target.version):
            raise GateError(f"the lock file is only for Python {required}")

    def _write(self, name: str, lock: _Lock) -> str:
        text = "".join(f"{key} = {as_toml(value)}\n" for key, value in lock.items())
        (self._scratch / name).write_text(text, "utf-8")
        return str(self._scratch / name)

    def _run(self, *arguments: str) -> None:
        """Run uv. Its output may hold credentials, so it stays in the scratch folder."""
        env = {k: v for k, v in os.environ.items() if k not in _DROPPED_VARIABLES}
        env.update(pip_settings.for_uv(self._needs.root), UV_PYTHON_DOWNLOADS="never")
        command = [self._program, *arguments, "--quiet", "--color=never"]
        log = self._scratch / "log"
        status = self._supervisor.run(command, self._needs.root, env, log, _TIMEOUT_SECONDS)
        if status != 0:
            words = _CREDENTIALS.sub("", log.read_text("utf-8", "replace")).split()
            reason = " ".join(words)[:_LONGEST_REASON].rstrip(".") or "it gave no answer in time"
            raise GateError(f"uv says: {reason}")


def _target_flags(target: Target | None) -> Iterable[str]:
    if target is None:
        return []
    if target.platform not in _PLATFORMS and target.platform != HOST_PLATFORM:
        raise GateError(f"uv resolves for {', '.join(_PLATFORMS)}, and not for {target.platform}")
    platform = (
        ["--python-platform", _PLATFORMS[target.platform]] if target.platform in _PLATFORMS else []
    )
    return ["--python-version", f"{target.version}.{_LATEST_PATCH}", *platform]


def _read(file: Path) -> _Lock:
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
