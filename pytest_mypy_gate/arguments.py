"""The command line of `mypy-gate`."""

from __future__ import annotations

import argparse
from typing import Any

from pytest_mypy_gate import __version__

_ARGUMENTS: dict[str, dict[str, Any]] = {
    "paths": {"nargs": "*", "metavar": "PATH", "help": "only these; update also takes PATH:LINE"},
    "files": {"nargs": "+", "metavar": "FILE", "help": "reports written by --report json:FILE"},
    "file": {"metavar": "FILE", "help": "a mypy-baseline.txt"},
    "--python": {"metavar": "SET", "help": "the versions: 3.8-3.12, 3.9,3.12 or current"},
    "--platform": {"metavar": "SET", "help": "the platforms: linux,win32,darwin or current"},
    "--verbose": {
        "action": "store_true",
        "help": "show each mypy command, and why it ran",
    },
    "--base": {"metavar": "REF", "help": "compare with the merge base of REF, not the baseline"},
    "--baseline-at": {"metavar": "REF", "help": "use the baseline of the merge base of REF"},
    "--allow-revealed": {
        "action": "store_true",
        "help": "pass recorded errors on untouched lines, if the total does not rise",
    },
    "--format": {"metavar": "NAME", "help": "text, json, github, azure, gitlab, sarif or markdown"},
    "--report": {"metavar": "NAME:FILE", "action": "append", "help": "also write a report file"},
    "--no-cache": {"action": "store_true", "help": "run exact, and reuse no answer either"},
    "--exact": {
        "action": "store_const",
        "const": True,
        "help": "reuse no module of an earlier run; the default in CI, in tox and for writing",
    },
    "--quick": {
        "action": "store_const",
        "const": False,
        "dest": "exact",
        "help": "reuse the modules that an edit cannot concern",
    },
    "--code": {"action": "append", "help": "only this error code; repeatable"},
    "mypy_args": {"nargs": "*", "metavar": "-- MYPY-ARGS", "help": "your mypy command's arguments"},
    "ref": {"metavar": "REF", "help": "the branch that this one started from"},
    "--dry-run": {"action": "store_true", "help": "print the plan, and write nothing"},
    "--cause": {"metavar": "ID", "help": "only the errors of this cause; see `causes`"},
    "--upgrade": {"action": "store_true", "help": "resolve the dependencies again"},
    "--history": {"action": "store_true", "help": "add the total at each commit of the baseline"},
    "--html": {"metavar": "FILE", "help": "write a page with the burn-down chart"},
}
_TARGETS = ["--python", "--platform"]
_RUNNING = [*_TARGETS, "--exact", "--quick", "--no-cache", "--verbose"]
_OUTPUT = ["--format", "--report"]
_GATE = [*_RUNNING, *_OUTPUT]
_COMMANDS = {
    "init": (
        "write settings for the project, and its first baseline",
        ["--python", "--dry-run", "--verbose", "mypy_args"],
    ),
    "check": (
        "fail on errors that the baseline does not have",
        ["paths", "--base", "--baseline-at", "--allow-revealed", *_GATE],
    ),
    "update": ("record today's errors in the baseline", ["paths", "--code", *_GATE]),
    "prune": ("drop fixed entries and repair a merge conflict; never add", ["paths", *_GATE]),
    "import": ("adopt the errors that a mypy-baseline file covers", ["file", *_GATE]),
    "combine": ("one verdict from a CI matrix's JSON reports", ["files", *_TARGETS, *_OUTPUT]),
    "prepare": ("install what the targets need, for a later offline run", [*_TARGETS, "--upgrade"]),
    "list": ("show known errors at their lines", ["paths", "--code", "--cause", *_RUNNING]),
    "causes": (
        "group known errors by the edit that would remove them",
        ["paths", *_TARGETS, "--no-cache", "--verbose"],
    ),
    "diff": ("say what this branch did to the known errors", ["ref", *_RUNNING]),
    "stats": ("count the baseline's errors", ["--history", "--html"]),
}
_OWN_FORMATS = {
    **dict.fromkeys(["list", "stats"], ("text", "json")),
    **dict.fromkeys(["causes", "diff"], ("text", "json", "markdown")),
}


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="mypy-gate",
        description="Run mypy for several Python versions and fail only on new errors.",
        epilog="Exit status: 0 passed, 1 new errors, 2 could not check.",
    )
    top.add_argument("--version", action="version", version=f"mypy-gate {__version__}")
    top.set_defaults(paths=[], base=None, baseline_at=None, report=None)
    top.set_defaults(allow_revealed=False, code=None, exact=None)
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (summary, arguments) in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        kind = command.add_mutually_exclusive_group() if "--exact" in arguments else command
        for argument in arguments:
            group = kind if argument in ("--exact", "--quick") else command
            group.add_argument(argument, **_ARGUMENTS[argument])
        if name in _OWN_FORMATS:
            command.add_argument("--format", choices=_OWN_FORMATS[name], default="text")
    return top
