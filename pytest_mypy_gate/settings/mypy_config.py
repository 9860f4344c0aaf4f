"""mypy's own configuration file and flags.

The gate picks the file itself and names it to every mypy: releases search in different
places, and all of them carry on with defaults when the file is malformed.
"""

from __future__ import annotations

import configparser
from pathlib import Path
from typing import Iterator, Mapping, Sequence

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


def expanded(args: Sequence[str], folder: Path, within: tuple[Path, ...] = ()) -> Iterator[str]:
    """Replace each `@file` by its lines, as mypy would, so that the flags in it are seen."""
    for arg in args:
        if not arg.startswith("@"):
            yield arg
            continue
        file = folder / arg[1:]
        if file in within:
            raise GateError(f"{file}: includes itself. Remove its line {arg!r}.")
        lines = [line for line in read_text(file).splitlines() if line.strip()]
        yield from expanded(lines, folder, (*within, file))


def find_config(folder: Path, args: Sequence[str]) -> Path | None:
    """Return the config that current mypy would use in `folder`, short of per-user files."""
    named = flag_value(args, "--config-file")
    if named == "":
        return None
    if named is not None:
        if read_section(folder / named) is None:
            raise GateError(
                f"{folder / named}: named in args, but missing or without mypy settings"
            )
        return folder / named
    for place in (folder, *folder.parents):
        config = own_config(place)
        if config or is_repository(place):
            return config
    return None


def own_config(folder: Path) -> Path | None:
    files = (folder / name for name in _OWN_FILES + _SHARED_FILES)
    return next((file for file in files if read_section(file) is not None), None)


def is_repository(folder: Path) -> bool:
    return (folder / ".git").exists() or (folder / ".hg").exists()


def option(name: str, args: Sequence[str], config: Path | None) -> str | None:
    """Return the value that a global option has from its flag, or else from the config."""
    value: object = flag_value(args, "--" + name.replace("_", "-"))
    if value is None and config:
        value = (read_section(config) or {}).get(name)
    return None if value is None else str(value)


def flag_value(args: Sequence[str], flag: str) -> str | None:
    """Return the last value that is given to a flag, which mypy lets users abbreviate."""
    found = None
    for arg, following in zip(args, [*args[1:], ""]):
        typed, equals, value = arg.partition("=")
        if len(typed) > len("--co") and flag.startswith(typed):
            found = value if equals else following
    return found


def read_section(path: Path) -> Mapping[str, object] | None:
    """Return mypy's global options from a file, or None if the file does not configure mypy."""
    if path.suffix == ".toml":
        return read_table(path, "tool", "mypy")
    if not path.is_file():
        return None
    parser = configparser.RawConfigParser()
    try:
        parser.read_string(read_text(path), path.name)
    except configparser.Error as error:
        raise GateError(f"{path}: not a valid INI file: {' '.join(str(error).split())}") from None
    if parser.has_section("mypy"):
        return parser["mypy"]
    return None if path.name in _SHARED_FILES else {}
