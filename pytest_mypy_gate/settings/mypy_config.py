"""mypy's own configuration file and flags, and what its options are about.

The gate picks the file itself and names it to every mypy: releases search in different places, and
all of them carry on with defaults when the file is malformed. tests/launcher/test_options.py
classifies every option.
"""

from __future__ import annotations

import configparser
import os
import re
from pathlib import Path
from typing import Iterable, Iterator, Sequence

from pytest_mypy_gate.settings import Check, MypyConfig
from pytest_mypy_gate.util import ON, GateError, git
from pytest_mypy_gate.util.files import Reader, Table, parse_table, read_if_present

_OWN_FILES = ("mypy.ini", ".mypy.ini")
_SHARED_FILES = ("pyproject.toml", "setup.cfg")

_REFUSED = {
    "list the versions in python_versions instead": ("--python-version",),
    "use the gate's --format or --report": ("--output", "-O", "--junit-xml", "--soft-error-limit"),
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

# The flags that the next word belongs to, besides those that end in `-report`.
FLAGS_WITH_VALUES = {
    *("--always-false", "--always-true", "--cache-dir", "--command", "--config-file"),
    *("--custom-typeshed-dir", "--custom-typing-module", "--deprecated-calls-exclude"),
    *("--disable-error-code", "--enable-error-code", "--enable-incomplete-feature"),
    *("--exclude", "--find-occurrences", "--follow-imports", "--junit-format", "--junit-xml"),
    *("--line-checking-stats", "--module", "--num-workers", "--output", "--package"),
    *("--package-root", "--platform", "--python-executable", "--python-version"),
    *("--quickstart-file", "--soft-error-limit", "--sqlite-num-shards", "--timing-stats"),
    *("--untyped-calls-exclude", "-O", "-a", "-c", "-m", "-n", "-p"),
}

NAMING_FLAGS = ("", "-p", "--package", "-m", "--module")  # of sources; "" stands for a path

# These decide only where files are found.
ABOUT_PLACES = {
    *("files", "packages", "modules", "build_type", "exclude", "exclude_gitignore"),
    *("mypy_path", "python_executable", "custom_typeshed_dir", "abs_custom_typeshed_dir"),
    *("cache_dir", "config_file", "unused_configs"),
}

# The launcher sets these, since other values would change or cut mypy's output, write files or
# weaken the cache.
_FORCED_OFF = (
    *("pretty", "show_error_context", "show_absolute_path", "show_error_end", "hide_error_codes"),
    *("show_error_code_links", "pdb", "semantic_analysis_only", "skip_version_check", "bazel"),
    *("skip_cache_mtime_checks", "cache_fine_grained", "sqlite_cache"),
)
FORCED: Table = {
    **dict.fromkeys(_FORCED_OFF, False),
    **dict.fromkeys(["show_column_numbers", "show_traceback", "incremental"], True),
    "output": "json",
    "many_errors_threshold": -1,
    "verbosity": 0,
    "quickstart_file": None,
    "report_dirs": {},
}

# No verdict depends on what a config says of these. The version and platform are the target's.
WITHOUT_EFFECT = {
    *FORCED,
    *("python_version", "platform", "cache_dir", "config_file", "color_output"),
    *("error_summary", "show_error_codes", "warn_unused_configs", "fixed_format_cache"),
}

# The error codes that a switch brings. One that is not listed, such as check_untyped_defs, can
# bring errors of any code.
CODES_OF_SWITCHES = {
    "disallow_any_explicit": ("explicit-any", "misc"),
    "disallow_any_generics": ("type-arg",),
    "disallow_any_unimported": ("no-any-unimported",),
    "disallow_incomplete_defs": ("no-untyped-def",),
    "disallow_subclassing_any": ("misc",),
    "disallow_untyped_calls": ("no-untyped-call",),
    "disallow_untyped_decorators": ("untyped-decorator",),
    "disallow_untyped_defs": ("no-untyped-def",),
    "ignore_missing_imports": ("import-not-found", "import-untyped"),
    "implicit_reexport": ("attr-defined",),
    "no_implicit_reexport": ("attr-defined",),
    "strict_equality": ("comparison-overlap",),
    "strict_equality_for_none": ("comparison-overlap",),
    "warn_redundant_casts": ("redundant-cast",),
    "warn_return_any": ("no-any-return",),
    "warn_unreachable": ("unreachable",),
    "warn_unused_ignores": ("unused-ignore",),
    "strict": (
        *("type-arg", "no-untyped-def", "no-untyped-call", "untyped-decorator", "no-any-return"),
        *("comparison-overlap", "redundant-cast", "unused-ignore"),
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
    if named is not None:
        config = _load(folder / named, read) if named else None
        if named and config is None:
            raise GateError(f"{folder / named}: named in args, but missing or not for mypy")
        return config
    return next(filter(None, (own_config(place, read) for place in git.upwards(folder))), None)


def own_config(folder: Path, read: Reader = read_if_present) -> MypyConfig | None:
    configs = (_load(folder / name, read) for name in _OWN_FILES + _SHARED_FILES)
    return next(filter(None, configs), None)


def option(name: str, check: Check) -> str | None:
    """Return the value that a global option has from its flag, or else from the config."""
    value: object = flag_value(check.args, "--" + name.replace("_", "-"))
    if value is None and check.config:
        value = check.config.options.get(name)
    return None if value is None else str(value)


def is_on(name: str, check: Check) -> bool:
    """Tell whether a global switch is set, by its flag or in the config."""
    value = check.config.options.get(name) if check.config else None
    return "--" + name.replace("_", "-") in check.args or str(value).lower() in ON


def listed(name: str, config: MypyConfig | None) -> list[str]:
    return items(config.options.get(name, [])) if config else []


def items(value: object) -> list[str]:
    """Return the items of an option such as `files`, which is a list or has commas."""
    values = value if isinstance(value, list) else str(value).split(",")
    return list(filter(None, (str(item).strip() for item in values)))


def with_variables(value: str, check: Check) -> str:
    """Expand the variables in a path of the config, as mypy does."""
    beside_config = str(check.config.path.parent if check.config else check.folder)
    value = re.sub(r"\$\{?MYPY_CONFIG_FILE_DIR\b\}?", lambda _: beside_config, value)
    return os.path.expandvars(os.path.expanduser(value))


def variables_in(config: MypyConfig | None) -> list[str]:
    """Return the environment variables that mypy reads: MYPYPATH, and those that a config names."""
    text = config.text if config else ""
    home = ["HOME", "USERPROFILE"] if "~/" in text else []
    return ["MYPYPATH", *re.findall(r"\$\{?(\w+)", text), *home]


def names_sources(config: MypyConfig | None) -> bool:
    return any(listed(name, config) for name in ("files", "packages", "modules"))


def flag_value(args: Sequence[str], flag: str) -> str | None:
    """Return the last value that is given to a flag."""
    values = [group[-1] for group in grouped(args) if group[0] == flag]
    return values[-1] if values else None


def _load(path: Path, read: Reader) -> MypyConfig | None:
    """Return None if there is no such file, or if it does not configure mypy."""
    text = read(path)
    if text is None:
        return None
    if path.suffix == ".toml":
        options = parse_table(text, str(path), "tool", "mypy")
        sections = parse_table(text, str(path), "tool") or {}
    else:
        sections = ini_sections(text, path)
        options = sections.get("mypy", None if path.name in _SHARED_FILES else {})
    return None if options is None else MypyConfig(path, text, options, sections)


def ini_sections(text: str, path: Path) -> dict[str, dict[str, str]]:
    parser = configparser.RawConfigParser()
    try:
        parser.read_string(text, path.name)
    except configparser.Error as error:
        raise GateError(f"{path}: not a valid INI file: {' '.join(str(error).split())}") from None
    return {name: dict(parser[name]) for name in parser.sections()}


def grouped(words: Iterable[str]) -> Iterator[tuple[str, ...]]:
    """Split a mypy command line into flags, each with its values, and ("", path) for each path."""
    remaining = iter(words)
    for word in remaining:
        flag, equals, value = word.partition("=")
        # mypy takes any start of a long flag, as long as no other has it.
        meant = [other for other in FLAGS_WITH_VALUES if other.startswith(flag)]
        if len(meant) == 1 and len(flag) > len("--co"):
            flag = meant[0]
        if word == "--":
            yield from (("", path) for path in remaining)
        elif not word.startswith("-"):
            yield ("", word)
        elif word == "--shadow-file":
            yield (word, next(remaining, ""), next(remaining, ""))
        elif equals and word.startswith("--"):
            yield (flag, value)
        elif flag in FLAGS_WITH_VALUES or flag.endswith("-report"):
            yield (flag, next(remaining, ""))
        elif word[:2] in FLAGS_WITH_VALUES:  # as in -Ojson
            yield (word[:2], word[2:])
        else:
            yield (word,)
