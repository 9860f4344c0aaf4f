"""Choosing the mypy release that checks a target."""

from __future__ import annotations

import importlib.util
import os
import re
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from pytest_mypy_gate import versions
from pytest_mypy_gate.errors import GateError

# What pip installs on each of these Pythons, so that a tox matrix uses the same checker.
PINNED = {"3.8": "1.14.1", "3.9": "1.19.1"}


@dataclass(frozen=True)
class Checker:
    release: str
    home: Path | None = None  # where the gate provisions it; None for the installed mypy


def choose(version: str, provision: bool) -> Checker:
    release, oldest = _installed()
    if versions.minor(version) >= oldest:
        return Checker(release)
    refused = f"the installed mypy {release} cannot check Python {version}"
    if version not in PINNED:
        raise GateError(f"{refused}. Install an older mypy, or drop that version.")
    if not provision:
        raise GateError(
            f"{refused}, and provision = false forbids installing mypy {PINNED[version]}."
            " Allow it, install that release yourself, or drop that version."
        )
    host = (
        f"{sys.implementation.cache_tag}{getattr(sys, 'abiflags', '')}-{sysconfig.get_platform()}"
    )
    return Checker(PINNED[version], _user_cache() / f"mypy-{PINNED[version]}-{host}")


def release_number(release: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", release)[:2]))


def _installed() -> tuple[str, int]:
    """Read the installed mypy's release and oldest target, without importing it."""
    spec = importlib.util.find_spec("mypy")
    if spec is None or spec.origin is None:
        raise GateError("mypy is not installed. Run `pip install mypy`.")
    folder = Path(spec.origin).parent
    text = "".join((folder / name).read_text("utf-8") for name in ("version.py", "defaults.py"))
    release = re.search(r'^__version__ = "(.+)"', text, re.M)
    oldest = re.search(r"^PYTHON3_VERSION_MIN\b.*?\(3, (\d+)\)", text, re.M)
    if not release or not oldest or release_number(release[1]) < (1, 11):
        raise GateError(f"the mypy in {folder} is not supported. Install mypy 1.11 or later.")
    return release[1], int(oldest[1])


def _user_cache() -> Path:
    if os.environ.get("MYPY_GATE_CACHE_DIR"):
        return Path(os.environ["MYPY_GATE_CACHE_DIR"]).expanduser().absolute()
    variable, default = {
        "win32": ("LOCALAPPDATA", "~/AppData/Local"),
        "darwin": ("XDG_CACHE_HOME", "~/Library/Caches"),
    }.get(sys.platform, ("XDG_CACHE_HOME", "~/.cache"))
    return Path(os.environ.get(variable) or default).expanduser() / "mypy-gate"
