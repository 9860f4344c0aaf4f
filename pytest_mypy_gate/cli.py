"""The `mypy-gate` command: its command line, and which function each command is."""

from __future__ import annotations

import argparse
import atexit
import functools
import gc
import signal
import sys
import time
from pathlib import Path
from typing import Any, Sequence

from pytest_mypy_gate import __version__, gate
from pytest_mypy_gate.gate import Options, commands
from pytest_mypy_gate.reports import Report, text
from pytest_mypy_gate.reports.publish import publish
from pytest_mypy_gate.settings import Settings, project
from pytest_mypy_gate.util import GateError
from pytest_mypy_gate.util.console import after_a_long_wait, notice, utf8_streams
from pytest_mypy_gate.util.processes import Terminated, terminate_like_interrupt

_COULD_NOT_CHECK = 2
_KILLED_BY = 128  # plus the signal's number, as in a shell

_ARGUMENTS: dict[str, dict[str, Any]] = {
    "paths": {"nargs": "*", "metavar": "PATH", "help": "only these; update also takes PATH:LINE"},
    "files": {"nargs": "+", "metavar": "FILE", "help": "reports written by --report json:FILE"},
    "file": {"metavar": "FILE", "help": "a mypy-baseline.txt"},
    "--python": {"metavar": "SET", "help": "the versions: 3.8-3.12, 3.9,3.12 or current"},
    "--platform": {"metavar": "SET", "help": "the platforms: linux,win32,darwin or current"},
    "--verbose": {"action": "store_true", "help": "show each mypy command, and why it ran"},
    "--base": {"metavar": "REF", "help": "compare with the merge base of REF, not the baseline"},
    "--baseline-at": {"metavar": "REF", "help": "use the baseline of the merge base of REF"},
    "--allow-revealed": {"action": "store_true", "help": "pass recorded errors on untouched lines"},
    "--format": {"metavar": "NAME", "help": "text, json, github, azure, gitlab, sarif or markdown"},
    "--report": {"metavar": "NAME:FILE", "action": "append", "help": "also write a report file"},
    "--no-cache": {"action": "store_true", "help": "run exact, and reuse no answer either"},
    "--exact": {"action": "store_true", "help": "reuse no module, even with `exact = false`"},
    "--quick": {"action": "store_true", "help": "reuse unconcerned modules; may miss an error"},
    "--code": {"action": "append", "help": "only this error code; repeatable"},
    "mypy_args": {"nargs": "*", "metavar": "-- MYPY-ARGS", "help": "your mypy command's arguments"},
    "ref": {"metavar": "REF", "help": "the branch that this one started from"},
    "--dry-run": {"action": "store_true", "help": "print the plan, and write nothing"},
    "--cause": {"metavar": "ID", "help": "only the errors of this cause; see `causes`"},
    "--new": {"action": "store_true", "help": "the new errors, and not the known ones"},
    "--upgrade": {"action": "store_true", "help": "choose the targets' releases afresh"},
    "--history": {"action": "store_true", "help": "add the total at each commit of the baseline"},
    "--html": {"metavar": "FILE", "help": "write a page with the burn-down chart"},
}
_TARGETS = ["--python", "--platform"]
_RUNNING = [*_TARGETS, "--exact", "--quick", "--no-cache", "--verbose"]
_OUTPUT = ["--format", "--report"]
_GATE = [*_RUNNING, *_OUTPUT]
_BRANCH = ["--base", "--baseline-at", "--allow-revealed"]
_COMMANDS = {
    "init": ("write settings and a baseline", ["--python", "--dry-run", "--verbose", "mypy_args"]),
    "check": ("fail on errors that the baseline does not have", ["paths", *_BRANCH, *_GATE]),
    "update": ("record today's errors in the baseline", ["paths", "--code", *_GATE]),
    "prune": ("drop fixed entries and repair a merge conflict; never add", ["paths", *_GATE]),
    "import": ("adopt the errors that a mypy-baseline file covers", ["file", *_GATE]),
    "combine": ("one verdict from a CI matrix's JSON reports", ["files", *_TARGETS, *_OUTPUT]),
    "prepare": ("install what the targets need, for a later offline run", [*_TARGETS, "--upgrade"]),
    "list": ("show known errors at their lines", ["paths", "--code", "--cause", *_RUNNING]),
    "causes": ("group errors by the edit that would remove them", ["paths", "--new", *_RUNNING]),
    "diff": ("say what this branch did to the known errors", ["ref", *_RUNNING]),
    "stats": ("count the baseline's errors", ["--history", "--html"]),
}
_OWN_FORMATS = {
    **dict.fromkeys(["list", "stats"], ("text", "json")),
    **dict.fromkeys(["causes", "diff"], ("text", "json", "markdown")),
}


def main(argv: Sequence[str] | None = None) -> int:
    atexit.register(gc.freeze)  # Python's last search for garbage is a twentieth of a cached run
    with utf8_streams(restart=__name__ if argv is None else None):
        words = list(sys.argv[1:] if argv is None else argv)
        args = parser().parse_args(words)
        if args.command == "init" and not args.mypy_args and "--" not in words:
            args.mypy_args = None  # argparse does not tell a bare `--` from none
        try:
            with terminate_like_interrupt():
                status = _run(args)
                sys.stdout.flush()
                return status
        except KeyboardInterrupt as stop:
            notice("interrupted, so there is no verdict")
            return _KILLED_BY + (signal.SIGTERM if isinstance(stop, Terminated) else signal.SIGINT)
        except BrokenPipeError:  # as in `mypy-gate list | head`
            pass
        except (GateError, OSError) as error:
            notice(str(error))
        except Exception:  # Python's own status would be 1, which means new errors
            sys.excepthook(*sys.exc_info())
        return _COULD_NOT_CHECK


def _run(args: argparse.Namespace) -> int:
    """Run a command. The features are imported only when they are asked for, to start sooner."""
    if args.command in ("check", "update", "prune", "import", "combine"):
        return _publish(args)
    if args.command == "init":
        from pytest_mypy_gate import init

        return init.main(args)
    settings = project.load(project.find_root(Path.cwd()))
    options = _options(args, settings)
    if args.command == "stats":
        from pytest_mypy_gate import stats

        return stats.main(settings, args.history, args.html, args.format)
    if args.command == "diff":
        from pytest_mypy_gate.branches import diff

        return diff.main(settings, options._replace(baseline_at=args.ref), args.format)
    if args.command == "prepare":
        report = gate.run(commands.prepare, settings, options)
        if report.unanswered:
            sys.stderr.write(text.render(report))
            return _COULD_NOT_CHECK
        print(*(f"{report.describe([r.target])}: mypy {r.mypy}" for r in report.results), sep="\n")
        return 0
    from pytest_mypy_gate import causes

    if args.command == "causes":
        return causes.main(settings, options, args.new, args.format)
    return causes.list_errors(settings, options, args.cause, args.format)


def _publish(args: argparse.Namespace) -> int:
    """Run a command that gives a verdict, and send its report wherever it was asked for."""
    started, inputs = time.monotonic(), [*args.files, *filter(None, [args.file])]
    report = publish(functools.partial(_report, args), args.format, args.report or [], inputs)
    if args.command == "check" and report.exact and not (args.exact or args.quick):
        after_a_long_wait(started, "--quick is faster after small edits, and may miss an error.")
    # The import itself went well, even if `check` will fail on what the old file did not cover.
    return 0 if args.command == "import" and report.status == "failed" else report.exit_status


def _report(args: argparse.Namespace, settings: Settings) -> Report:
    options = _options(args, settings)
    if args.base is not None or args.baseline_at is not None:
        from pytest_mypy_gate import branches

        return gate.run(branches.with_merge_base, settings, options).report
    if args.command == "combine":
        return commands.combine_files(settings, options, args.files)
    if args.command == "import":
        return gate.run(functools.partial(commands.adopt, file=Path(args.file)), settings, options)
    command = {"check": commands.check, "update": commands.update, "prune": commands.prune}
    return gate.run(command[args.command], settings, options)


def _options(args: argparse.Namespace, settings: Settings) -> Options:
    paths = tuple(project.relative_path(settings.root, Path.cwd(), path) for path in args.paths)
    return Options(
        args.command,
        () if set(paths) == {"."} else paths,
        python=args.python,
        platform=args.platform,
        base=args.base,
        baseline_at=args.baseline_at,
        allow_revealed=args.allow_revealed,
        codes=tuple(code.strip() for value in args.code or () for code in value.split(",")),
        exact=args.exact if args.exact or args.quick else None,
        use_cache=not args.no_cache,
        upgrade=args.upgrade,
        verbose=args.verbose,
    )


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="mypy-gate",
        description="Run mypy for several Python versions and fail only on new errors.",
        epilog="Exit status: 0 passed, 1 new errors, 2 could not check.",
    )
    top.add_argument("--version", action="version", version=f"mypy-gate {__version__}")
    top.set_defaults(paths=[], upgrade=False, base=None, baseline_at=None, report=None)
    top.set_defaults(allow_revealed=False, code=None, exact=False, quick=False, files=[])
    top.set_defaults(python=None, platform=None, no_cache=False, verbose=False, file=None)
    parsers = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (summary, arguments) in _COMMANDS.items():
        command = parsers.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        kind = command.add_mutually_exclusive_group() if "--exact" in arguments else command
        for argument in arguments:
            group = kind if argument in ("--exact", "--quick") else command
            group.add_argument(argument, **_ARGUMENTS[argument])
        if name in _OWN_FORMATS:
            command.add_argument("--format", choices=_OWN_FORMATS[name], default="text")
    return top
