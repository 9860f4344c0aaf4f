"""Choosing the interpreter whose packages mypy sees."""

from __future__ import annotations

import functools
import glob
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Collection, NoReturn

from pytest_mypy_gate.settings import Check, mypy_config
from pytest_mypy_gate.util import GateError, normalised
from pytest_mypy_gate.util.paths import relative

_HOW_TO_NAME = 'name it in [tool.mypy-gate.environments], like "3.12" = "{}"'


def interpreter(check: Check, version: str, root: Path, folder: Path) -> str | None:
    """Return an absolute path, or None to let mypy complain of its `python_executable`.

    `folder` is the check's, in the user's own checkout.
    """
    if version in check.environments:
        name = check.environments[version]
        return _located(name, root) or _refuse(name, version, root)
    setting = mypy_config.option("python_executable", check)
    if setting:
        today = check._replace(folder=folder)
        if check.config:
            beside = folder / relative(check.config.path, check.folder)
            today = today._replace(config=check.config._replace(path=beside))
        return _located(mypy_config.with_variables(setting, today), folder)
    projects = _project_environment(root) if _is_tool_environment() else None
    return str(_python_in(projects)) if projects else sys.executable


def warning(used: str | None, not_found: Collection[str], root: Path) -> str | None:
    """Say so if mypy missed modules because it looked into the gate's environment."""
    if used != sys.executable or not not_found:
        return None
    projects = _project_environment(root)
    if projects is None:
        if not _is_tool_environment():
            return None
        return (
            f"mypy-gate runs in an environment of its own, and cannot see the project's packages,"
            f" such as {min(not_found)}. Activate the project's environment, or"
            f" {_HOW_TO_NAME.format('.venv/bin/python')}."
        )
    there = [name for name in sorted(not_found) if _is_installed(name, projects)]
    if not there:
        return None
    python = relative(_python_in(projects) or "", root)
    return (
        f"mypy cannot see {there[0]}, as it is installed in another environment than mypy-gate."
        f" Install mypy-gate there too, or {_HOW_TO_NAME.format(python)}."
    )


def _located(name: str, folder: Path) -> str | None:
    """Find an interpreter by its path with or without .exe, by its environment, or on PATH."""
    path = folder / os.path.expanduser(name)
    spellings = (path, f"{path}.exe", _python_in(path) or path, name)
    found = next(filter(None, (shutil.which(str(spelling)) for spelling in spellings)), None)
    # Not resolved: a venv's python is a link, and following it would leave the venv.
    return found and _behind_shim(os.path.abspath(found), folder)


@functools.lru_cache(None)
def _behind_shim(path: str, folder: Path) -> str:
    """Return the Python that a script such as pyenv's starts, which may be another tomorrow."""
    with open(path, "rb") as file:
        if file.read(2) != b"#!":
            return path
    asked = [path, "-c", "import sys; print(sys.executable)"]
    answer = subprocess.run(asked, cwd=folder, capture_output=True).stdout
    return os.fsdecode(answer).strip() or path


def _refuse(name: str, version: str, root: Path) -> NoReturn:
    raise GateError(
        f"{root / 'pyproject.toml'}: [tool.mypy-gate] environments: the interpreter"
        f" {name!r} for Python {version} does not exist. Create it, or remove that line."
    )


def _is_tool_environment() -> bool:
    """Tell whether pipx, `uv tool` or uvx made our environment, for the gate alone."""
    prefix = Path(sys.prefix).resolve()
    has_receipt = any((prefix / n).exists() for n in ("pipx_metadata.json", "uv-receipt.toml"))
    return has_receipt or prefix.parent.name.startswith(("archive-v", "environments-v"))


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


def site_packages(python: str) -> list[Path]:
    """Return the folders into which an interpreter's packages are installed, without running it."""
    if python == sys.executable:
        return [Path(entry) for entry in sys.path if entry.endswith("-packages")]
    environments = (Path(python).parent.parent, Path(python).parent)
    patterns = ("lib/*/site-packages", "Lib/site-packages")
    return [found for top in environments for pattern in patterns for found in top.glob(pattern)]


def installed_releases(python: str) -> dict[str, str]:
    """Return the release of each package that an interpreter has, by its normalised name."""
    folders = (
        found for site in reversed(site_packages(python)) for found in site.glob("*.dist-info")
    )
    parts = (folder.stem.partition("-") for folder in folders)
    return {normalised(name): release for name, _, release in parts if release[:1].isdigit()}


def _is_installed(module: str, environment: Path) -> bool:
    folders = site_packages(str(_python_in(environment)))
    patterns = (glob.escape(module), f"{glob.escape(module)}[.-]*")
    return any(any(folder.glob(pattern)) for folder in folders for pattern in patterns)
