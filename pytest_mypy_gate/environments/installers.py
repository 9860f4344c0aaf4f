"""A command that installs one mypy release into a folder.

The user's index settings apply. Those that pin the project's own mypy, pick a place or ask for
hashes are about the project's environment, and must not.
"""

from __future__ import annotations

import importlib.util
import os
import shutil
import sys
import sysconfig
from pathlib import Path
from typing import Any, Iterator

from pytest_mypy_gate.util import GateError
from pytest_mypy_gate.util.files import as_toml, read_table

_DROPPED_VARIABLES = (
    *("PIP_PREFIX", "PIP_REQUIREMENT", "PIP_ROOT", "PIP_TARGET"),
    *("UV_CONFIG_FILE", "UV_CONSTRAINT", "UV_EXCLUDE", "UV_EXCLUDE_NEWER", "UV_OVERRIDE"),
    "UV_REQUIRE_HASHES",
)
# A variable also overrides pip's config files.
_PIP_VARIABLES = {
    "PIP_CONSTRAINT": os.devnull,
    "PIP_NO_DEPS": "0",
    "PIP_NO_INPUT": "1",
    "PIP_REQUIRE_HASHES": "0",
    "PIP_REQUIRE_VIRTUALENV": "0",
    "PIP_USER": "0",
}
_UV_INDEX_KEYS = (
    *("index", "index-url", "extra-index-url", "no-index", "find-links", "index-strategy"),
    *("keyring-provider", "native-tls", "system-certs", "allow-insecure-host", "offline"),
    *("http-proxy", "https-proxy", "no-proxy", "cache-dir", "no-cache"),
)


def environment() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name not in _DROPPED_VARIABLES}
    return {**kept, **_PIP_VARIABLES}


def command(scratch: Path) -> list[str]:
    """Return an installer, although this environment may lack pip. uv needs the file `scratch`."""
    pip_install = ["install", "--prefix="]
    if importlib.util.find_spec("pip"):
        return [sys.executable, "-m", "pip", *pip_install]
    if shutil.which("uv"):
        settings = uv_index_settings(Path.cwd()).items()
        scratch.write_text("".join(f"{k} = {as_toml(v)}\n" for k, v in settings), "utf-8")
        return ["uv", "pip", "install", "--python", sys.executable, "--config-file", str(scratch)]
    bundled = sorted(Path(sysconfig.get_path("stdlib")).glob("ensurepip/_bundled/pip-*.whl"))
    if bundled:
        return [sys.executable, str(bundled[-1] / "pip"), *pip_install]
    on_path = shutil.which("pip3") or shutil.which("pip")
    if on_path:
        return [on_path, "--python", sys.executable, *pip_install]
    raise GateError("another mypy must be installed, but there is no pip or uv. Install either.")


def uv_index_settings(start: Path) -> dict[str, Any]:
    """Return uv's settings for indexes alone, since it cannot be told to skip an override."""
    found: dict[str, Any] = {}
    for folder, table in _uv_tables(start):
        for section in (table.get("pip", {}), table):
            for key in section.keys() & _UV_INDEX_KEYS:
                value = _anchored(section[key], folder)
                if isinstance(value, list):
                    found[key] = [*found.get(key, ()), *value]
                else:
                    found.setdefault(key, value)
    return found


def _uv_tables(start: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Yield the settings that uv would read, the strongest first, each with its folder."""
    if os.environ.get("UV_CONFIG_FILE"):
        file = Path(os.environ["UV_CONFIG_FILE"]).absolute()
        yield file.parent, read_table(file) or {}
        return
    for folder in (start, *start.parents):
        table = read_table(folder / "uv.toml") or read_table(
            folder / "pyproject.toml", "tool", "uv"
        )
        yield folder, table or {}
    user = os.environ.get("APPDATA") or os.environ.get("XDG_CONFIG_HOME") or "~/.config"
    for folder in (
        Path(user, "uv").expanduser(),
        Path(os.environ.get("PROGRAMDATA", "/etc"), "uv"),
    ):
        yield folder, read_table(folder / "uv.toml") or {}


def _anchored(value: Any, folder: Path) -> Any:
    """Make relative paths absolute, since the new config lies elsewhere."""
    if isinstance(value, list):
        return [_anchored(item, folder) for item in value]
    if isinstance(value, dict) and "url" in value:
        return {**value, "url": _anchored(value["url"], folder)}
    if isinstance(value, str) and (folder / value).exists():
        return str(folder / value)
    return value
