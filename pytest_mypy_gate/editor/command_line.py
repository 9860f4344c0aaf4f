"""Reading mypy's command line for what to check and how to show it. Other flags are passed over."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Mapping, NamedTuple, Sequence

from pytest_mypy_gate.settings import mypy_config, mypy_options
from pytest_mypy_gate.util.files import read_if_present

# With one of these, the question is not about the files of a project.
_FOR_MYPY_ITSELF = (
    *("-V", "--version", "-h", "--help", "-c", "--command", "-m", "--module", "-p", "--package"),
)
_SWITCHES = {
    "--show-column-numbers": ("columns", True),
    "--hide-column-numbers": ("columns", False),
    "--show-error-end": ("ends", True),
    "--hide-error-end": ("ends", False),
    "--show-absolute-path": ("absolute_paths", True),
    "--hide-absolute-path": ("absolute_paths", False),
    "--show-error-codes": ("codes", True),
    "--hide-error-codes": ("codes", False),
    "--error-summary": ("summary", True),
    "--no-error-summary": ("summary", False),
}


class Display(NamedTuple):
    columns: bool = False
    ends: bool = False
    absolute_paths: bool = False
    codes: bool = True
    summary: bool = True
    json: bool = False


class CommandLine(NamedTuple):
    paths: tuple[str, ...]  # absolute
    shadows: Mapping[str, str]  # a file, and the one that has its unsaved text
    display: Display
    flags: tuple[str, ...]  # all but the paths, for plain mypy
    is_for_mypy_itself: bool


def parse(argv: Sequence[str]) -> CommandLine:
    flags: list[str] = []
    paths, shadows, switches = [], {}, {}
    follows_a_flag = False
    for flag, *values in mypy_options.grouped(mypy_config.expanded(argv, Path(), read_if_present)):
        # After a flag that we do not know, a word that is no source may be its value.
        if not flag and (_is_source(values[0]) or not follows_a_flag):
            paths.append(os.path.abspath(values[0]))
        else:
            flags += [flag, *values] if flag else values
        follows_a_flag = bool(flag) and not values and flag not in _SWITCHES
        if flag == "--shadow-file":
            shadows[os.path.abspath(values[0])] = values[1]
        elif flag in ("--output", "-O"):
            switches["json"] = values == ["json"]
        elif flag in _SWITCHES:
            switches.update([_SWITCHES[flag]])
    is_for_mypy_itself = any(flag in _FOR_MYPY_ITSELF for flag in flags)
    return CommandLine(tuple(paths), shadows, Display(**switches), tuple(flags), is_for_mypy_itself)


def _is_source(word: str) -> bool:
    return os.path.exists(word) or word.endswith((".py", ".pyi"))
