"""mypy's own configuration file and flags.

The gate picks the file itself and names it to every mypy: releases search in different
places, and all of them carry on with defaults when the file is malformed.
"""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Iterator, Sequence

from pytest_mypy_gate.settings import Check, MypyConfig, mypy_options
from pytest_mypy_gate.util import GateError
from pytest_mypy_gate.util.files import Reader, parse_table, read_if_present

_OWN_FILES = ("mypy.ini", ".mypy.ini")
_SHARED_FILES = ("pyproject.toml", "setup.cfg")
_TRUE = ("true", "yes", "on", "1")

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


def expanded(
    args: Sequence[str], folder: Path, read: Reader, within: tuple[Path, ...] = ()
) -> Iterator[str]:
    """Replace each `@file` by its lines, as mypy would, so that the flags in it are seen."""
    for arg in args:
        if not arg.startswith("@"):
            yield arg
            continue
        file = folder / arg[1:]
        text = read(file)
        if text is None:
            raise GateError(f"{file}: cannot be read: there is no such file")
        if file in within:
            raise GateError(f"{file}: includes itself. Remove its line {arg!r}.")
        lines = [line for line in text.splitlines() if line.strip()]
        yield from expanded(lines, folder, read, (*within, file))


def find_config(
    folder: Path, args: Sequence[str] = (), read: Reader = read_if_present
) -> MypyConfig | None:
    """Return the config that current mypy would use in `folder`, short of per-user files."""
    named = flag_value(args, "--config-file")
    if named == "":
        return None
    if named is not None:
        config = _load(folder / named, read)
        if config is None:
            raise GateError(
                f"{folder / named}: named in args, but missing or without mypy settings"
            )
        return config
    for place in (folder, *folder.parents):
        config = own_config(place, read)
        if config or is_repository(place):
            return config
    return None


def own_config(folder: Path, read: Reader = read_if_present) -> MypyConfig | None:
    configs = (_load(folder / name, read) for name in _OWN_FILES + _SHARED_FILES)
    return next(filter(None, configs), None)


def is_repository(folder: Path) -> bool:
    return (folder / ".git").exists() or (folder / ".hg").exists()


def option(name: str, check: Check) -> str | None:
    """Return the value that a global option has from its flag, or else from the config."""
    value: object = flag_value(check.args, "--" + name.replace("_", "-"))
    if value is None and check.config:
        value = check.config.options.get(name)
    return None if value is None else str(value)


def is_on(name: str, check: Check) -> bool:
    """Tell whether a global switch is set, by its flag or in the config."""
    value = check.config.options.get(name) if check.config else None
    return "--" + name.replace("_", "-") in check.args or str(value).lower() in _TRUE


def listed(name: str, config: MypyConfig | None) -> list[str]:
    """Return the items of an option such as `files`, which is a list or has commas."""
    value = config.options.get(name, []) if config else []
    items = value if isinstance(value, list) else str(value).split(",")
    return list(filter(None, (str(item).strip() for item in items)))


def excludes(check: Check, path: str) -> bool:
    """Tell whether `exclude` leaves out a file, whose path starts at the check's folder."""
    value = check.config.options.get("exclude", []) if check.config else []
    patterns = [*(value if isinstance(value, list) else [value])]
    patterns += [group[-1] for group in mypy_options.grouped(check.args) if group[0] == "--exclude"]
    try:
        return any(re.search(str(pattern).strip(), path) for pattern in patterns if pattern)
    except re.error:  # mypy will say so
        return False


def with_variables(value: str, check: Check) -> str:
    """Expand the variables in a path of the config, as mypy does."""
    beside_config = str(check.config.path.parent if check.config else check.folder)
    value = re.sub(r"\$\{?MYPY_CONFIG_FILE_DIR\b\}?", lambda _: beside_config, value)
    return os.path.expandvars(os.path.expanduser(value))


def variables_in(text: str) -> list[str]:
    """Return the environment variables that a config names."""
    return re.findall(r"\$\{?(\w+)", text) + (["HOME", "USERPROFILE"] if "~/" in text else [])


def names_sources(config: MypyConfig | None) -> bool:
    return any(listed(name, config) for name in ("files", "packages", "modules"))


def flag_value(args: Sequence[str], flag: str) -> str | None:
    """Return the last value that is given to a flag."""
    values = [group[-1] for group in mypy_options.grouped(args) if group[0] == flag]
    return values[-1] if values else None


def _load(path: Path, read: Reader) -> MypyConfig | None:
    """Return None if there is no such file, or if it does not configure mypy."""
    text = read(path)
    if text is None:
        return None
    if path.suffix == ".toml":
        options = parse_table(text, str(path), "tool", "mypy")
    else:
        options = ini_sections(text, path).get("mypy", None if path.name in _SHARED_FILES else {})
    return None if options is None else MypyConfig(path, text, options)


def ini_sections(text: str, path: Path) -> dict[str, dict[str, str]]:
    import configparser  # slow to import, and most projects have only TOML

    parser = configparser.RawConfigParser()
    try:
        parser.read_string(text, path.name)
    except configparser.Error as error:
        raise GateError(f"{path}: not a valid INI file: {' '.join(str(error).split())}") from None
    return {name: dict(parser[name]) for name in parser.sections()}
