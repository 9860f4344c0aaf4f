"""Choosing the mypy release that checks a target."""

from __future__ import annotations

import functools
import importlib.util
import os
import re
import sys
import sysconfig
from pathlib import Path
from typing import NamedTuple

from pytest_mypy_gate.environments import releases
from pytest_mypy_gate.util import GateError, versions


class Checker(NamedTuple):
    """The mypy that checks a target."""

    release: str
    home: Path | None = None  # where the gate provisions it; None for the installed mypy
    warning: str = ""  # why it stands in for an installed mypy that accepts the target


class Installed(NamedTuple):
    release: str
    oldest_target: str | None  # None if it no longer tells


def choose(version: str, provision: bool) -> Checker:
    release, oldest = installed()
    if oldest is None:
        return stand_in(version, provision, "it does not tell which Pythons it accepts")
    if versions.minor(version) >= versions.minor(oldest):
        return Checker(release)
    return _provisioned(
        version, provision, f"the installed mypy {release} cannot check Python {version}"
    )


def stand_in(version: str, provision: bool, reason: str) -> Checker:
    """Return the checker to use where the launcher cannot drive the installed mypy."""
    problem = f"cannot rely on the installed mypy {installed().release} ({reason})"
    checker = _provisioned(version, provision, f"the gate {problem}")
    warning = f"The gate {problem}, and used its own {checker.release}. Upgrade pytest-mypy-gate."
    return Checker(checker.release, checker.home, warning)


def _provisioned(version: str, provision: bool, problem: str) -> Checker:
    release = releases.newest_tested(version)
    if not provision:
        raise GateError(
            f"{problem}, and provision = false forbids installing mypy {release}."
            " Allow it, install that release yourself, or drop that version."
        )
    abi = f"{sys.implementation.cache_tag}{getattr(sys, 'abiflags', '')}"
    return Checker(release, user_cache() / f"mypy-{release}-{abi}-{sysconfig.get_platform()}")


@functools.lru_cache(None)
def installed() -> Installed:
    """Read the installed mypy's release and oldest target, without importing it."""
    spec = importlib.util.find_spec("mypy")
    if spec is None or spec.origin is None:
        raise GateError("mypy is not installed. Run `pip install mypy`.")
    folder = Path(spec.origin).parent
    files = (folder / name for name in ("version.py", "defaults.py"))
    text = "".join(file.read_text("utf-8") for file in files if file.exists())
    release = re.search(r'^__version__\b.*= "(\d+(?:\.\d+)+(?:\+dev)?)', text, re.M)
    oldest = re.search(r"^PYTHON3_VERSION_MIN\b.*?\(3, (\d+)\)", text, re.M)
    if not release or releases.is_before(release[1], releases.OLDEST_SUPPORTED):
        raise GateError(
            f"the mypy in {folder} is not supported."
            f" Install mypy {releases.OLDEST_SUPPORTED} or later."
        )
    return Installed(release[1], f"3.{oldest[1]}" if oldest else None)


def user_cache() -> Path:
    if os.environ.get("MYPY_GATE_CACHE_DIR"):
        return Path(os.environ["MYPY_GATE_CACHE_DIR"]).expanduser().absolute()
    variable, default = {
        "win32": ("LOCALAPPDATA", "~/AppData/Local"),
        "darwin": ("XDG_CACHE_HOME", "~/Library/Caches"),
    }.get(sys.platform, ("XDG_CACHE_HOME", "~/.cache"))
    return Path(os.environ.get(variable) or default).expanduser() / "mypy-gate"
