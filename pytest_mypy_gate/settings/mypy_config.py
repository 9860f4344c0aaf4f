"""mypy's own configuration file and flags.

The gate picks the file itself and names it to every mypy: releases search in different
places, and all of them carry on with defaults when the file is malformed.
"""

from __future__ import annotations

import configparser
from pathlib import Path
from typing import Sequence

from pytest_mypy_gate.errors import GateError
from pytest_mypy_gate.files import read_text
from pytest_mypy_gate.settings.toml import read_table

_OWN_FILES = ("mypy.ini", ".mypy.ini")
_SHARED_FILES = ("pyproject.toml", "setup.cfg")

_REFUSED = {
    "list the versions in python_versions instead": ("--python-version",),
    "the gate reads mypy's output itself; use --format or --report": (
        *("--output", "-O", "--junit-xml", "--soft-error-limit"),
    ),
    "the gate manages mypy's cache; use --no-cache to bypass it": (
        *("--cache-dir", "--cache-map", "--cache-fine-grained", "--bazel", "--quickstart-file"),
        *("--skip-version-check", "--skip-cache-mtime-checks"),
    ),
    "the gate runs targets in parallel itself; use jobs": ("--num-workers", "-n"),
    "the gate never changes your environment": ("--install-types", "--non-interactive"),
    "mypy would not check the project's files": (
        *("--help", "-h", "--version", "-V", "--command", "-c", "--shadow-file"),
        *("--semantic-analysis-only", "--ignore-errors", "--pdb"),
    ),
}


def refusal(arg: str) -> str | None:
    """Say why a mypy argument would defeat the gate, if it would."""
    name = arg.partition("=")[0]
    for reason, flags in _REFUSED.items():
        for flag in flags:
            # mypy takes any prefix of a long flag, and a value glued to a short one.
            abbreviated = name.startswith("--") and len(name) > 3 and flag.startswith(name)
            if abbreviated or (len(flag) == 2 and name.startswith(flag)):
                return reason
    return None


def find_config(root: Path, args: Sequence[str]) -> Path | None:
    """Return the config that current mypy would use in `root`, short of per-user files."""
    named = _named_in(args)
    if named == "":
        return None
    if named is not None:
        if not _configures_mypy(root / named):
            raise GateError(f"{root / named}: named in args, but missing or without mypy settings")
        return root / named
    for folder in (root, *root.parents):
        for name in _OWN_FILES + _SHARED_FILES:
            if _configures_mypy(folder / name):
                return folder / name
        if (folder / ".git").exists() or (folder / ".hg").exists():
            break
    return None


def _named_in(args: Sequence[str]) -> str | None:
    named = None
    for arg, following in zip(args, [*args[1:], ""]):
        flag, equals, value = arg.partition("=")
        if len(flag) > 4 and "--config-file".startswith(flag):
            named = value if equals else following
    return named


def _configures_mypy(path: Path) -> bool:
    if path.suffix == ".toml":
        return read_table(path, "tool", "mypy") is not None
    if not path.is_file():
        return False
    parser = configparser.RawConfigParser()
    try:
        parser.read_string(read_text(path), path.name)
    except configparser.Error as error:
        raise GateError(f"{path}: not a valid INI file: {' '.join(str(error).split())}") from None
    return parser.has_section("mypy") or path.name not in _SHARED_FILES
