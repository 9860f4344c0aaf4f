"""Choosing the interpreter whose packages mypy sees, and asking it where they are."""

from __future__ import annotations

import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Iterable, NamedTuple

from pytest_mypy_gate.environments import Folders, releases
from pytest_mypy_gate.settings import Check, declared, mypy_config
from pytest_mypy_gate.util import GateError
from pytest_mypy_gate.util.processes import child_environment

_METADATA = re.compile(r"(?P<name>.+)-(?P<release>\d[^-]*)(-py[\d.]+)?\.(dist|egg)-info")


def interpreter(check: Check, version: str, root: Path) -> str:
    if version in check.environments:
        return _located(check.environments[version], root, "[tool.mypy-gate] environments")
    if setting := mypy_config.option("python_executable", check):
        name = mypy_config.with_variables(setting, check)
        return _located(name, check.folder, "mypy's python_executable")
    # pipx, `uv tool` and uvx make an environment for the gate alone.
    prefix = Path(sys.prefix).resolve()
    has_receipt = any((prefix / n).exists() for n in ("pipx_metadata.json", "uv-receipt.toml"))
    is_tools = has_receipt or prefix.parent.name.startswith(("archive-v", "environments-v"))
    projects = _project_environment(root) if is_tools else None
    return str(_python_in(projects)) if projects else sys.executable


def import_path(python: str, folder: Path) -> tuple[Folders, Folders]:
    """Return an interpreter's import path and its site-packages, by mypy's own script for that."""
    command = [python, str(releases.installed().folder / "pyinfo.py"), "getsearchdirs"]
    env = {**child_environment(), "PYTHONSAFEPATH": "1", "PYTHONIOENCODING": "utf-8"}
    try:
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True, check=True)
        path, sites = ast.literal_eval(done.stdout.decode().splitlines()[-1])
    except (subprocess.CalledProcessError, OSError, ValueError, SyntaxError, IndexError):
        raise GateError(f"the interpreter {python} does not work. Create it again") from None
    return tuple(path), tuple(sites)


class Installed(NamedTuple):
    name: str  # the canonical one
    release: str
    folder: Path  # of its metadata


def distributions(path: Iterable[str]) -> dict[str, Installed]:
    """Return the installed packages by name. importlib.metadata would take longer than a check."""
    found: dict[str, Installed] = {}
    for home in filter(os.path.isdir, path):
        names = sorted(os.listdir(home), key=lambda name: name.endswith(".egg-info"))  # often stale
        for entry in filter(None, map(_METADATA.fullmatch, names)):
            name = declared.canonical(entry["name"])
            found.setdefault(name, Installed(name, entry["release"], Path(home, entry[0])))
    return found


def installed(path: Iterable[str]) -> dict[str, str]:
    return {name: info.release for name, info in distributions(path).items()}


def at_hand(root: Path) -> set[str]:
    """Name the packages in our environment and the project's, without running its interpreter."""
    home = _project_environment(root)
    patterns = ("lib/*/site-packages", "Lib/site-packages")
    path = [str(site) for pattern in patterns for site in (home.glob(pattern) if home else ())]
    return set(distributions([*filter(None, sys.path), *path]))


def _located(name: str, folder: Path, setting: str) -> str:
    """Find an interpreter by its path with or without .exe, by its environment, or on PATH."""
    path = folder / os.path.expanduser(name)
    spellings = (path, f"{path}.exe", _python_in(path) or path, name)
    found = next(filter(None, (shutil.which(str(spelling)) for spelling in spellings)), None)
    if found is None:
        raise GateError(f"{setting}: {name!r} does not exist. Create it, or remove that line")
    # Not resolved: a venv's python is a link, and following it would leave the venv.
    return os.path.abspath(found)


def _project_environment(root: Path) -> Path | None:
    """Return the active environment, or else the project's usual one, unless it is ours."""
    named = (os.environ.get(name) for name in ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"))
    # conda's base environment is active in every shell, so it comes last.
    for name in filter(None, (*named, ".venv", "venv", os.environ.get("CONDA_PREFIX"))):
        if _python_in(root / name) and not (root / name).samefile(sys.prefix):
            return root / name
    return None


def _python_in(environment: Path) -> Path | None:
    paths = (environment / name for name in ("bin/python", "Scripts/python.exe", "python.exe"))
    return next((path for path in paths if path.exists()), None)
