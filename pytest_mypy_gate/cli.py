"""The `mypy-gate` command."""

from __future__ import annotations

import io
import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import Sequence

from pytest_mypy_gate import arguments, git
from pytest_mypy_gate.checking.processes import Terminated, terminate_like_interrupt
from pytest_mypy_gate.console import Console, wants_colour
from pytest_mypy_gate.errors import GateError
from pytest_mypy_gate.publish import Publisher, append_step_summary
from pytest_mypy_gate.reports import json_report, stats, stats_page, text
from pytest_mypy_gate.reports.escape import inert
from pytest_mypy_gate.reports.model import Report, count
from pytest_mypy_gate.settings import project
from pytest_mypy_gate.settings.model import Settings
from pytest_mypy_gate.workflow import debt, gate, matrix, prepare


def main(argv: Sequence[str] | None = None) -> int:
    args = arguments.parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    command = {"prepare": _prepare, "list": _list, "stats": _stats}.get(args.command, _gate)
    try:
        with terminate_like_interrupt():
            status = command(args)
            sys.stdout.flush()
            return status
    except KeyboardInterrupt as stop:
        print("mypy-gate: interrupted, so there is no verdict", file=sys.stderr)
        return 143 if isinstance(stop, Terminated) else 130
    except BrokenPipeError:  # as in `mypy-gate list | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (GateError, OSError) as error:
        print(inert(f"mypy-gate: {error}"), file=sys.stderr)
    except Exception:  # Python's own status would be 1, which means new errors
        sys.excepthook(*sys.exc_info())
    return 2


def _settings() -> Settings:
    return project.load(project.find_root(Path.cwd()))


def _request(args: Namespace, settings: Settings, command: str) -> gate.Request:
    return gate.Request(
        command,
        project.relative_paths(settings.root, Path.cwd(), args.paths),
        python=args.python,
        platform=args.platform,
        base=args.base,
        baseline_at=args.baseline_at,
        use_cache=not args.no_cache,
        legacy_file=Path(args.file) if args.file else None,
        verbose=args.verbose,
    )


def _gate(args: Namespace) -> int:
    publisher = Publisher(args.format, args.report or (), Path.cwd())

    def work(settings: Settings) -> Report:
        if args.command == "combine":
            return matrix.combine_files(settings, args.files, args.python, args.platform)
        return gate.run(settings, _request(args, settings, args.command))

    report = publisher.report_of(Path.cwd(), work)
    if report.problems and not report.results:
        sys.stderr.writelines(inert(f"mypy-gate: {problem}") + "\n" for problem in report.problems)
    elif publisher.format in (None, "text"):
        sys.stdout.write(text.render(report, wants_colour(sys.stdout)))
    sys.stdout.write(publisher.for_machines(report))
    sys.stderr.write(append_step_summary(publisher.step_summary(report)))
    if args.command == "import" and report.status == "failed":
        return 0  # the import itself went well; `check` fails on what the old file did not cover
    return report.exit_status


def _prepare(args: Namespace) -> int:
    for line in prepare.prepare(_settings(), args.python, Console()):
        print(inert(line))
    return 0


def _list(args: Namespace) -> int:
    settings = _settings()
    report = gate.run(settings, _request(args, settings, "check"))
    if report.status == "incomplete":
        sys.stderr.write(text.render(report))
        return 2
    codes = {code for value in args.code or () for code in value.split(",")}
    errors = [error for error in report.known if not codes or error.code in codes]
    if args.format == "json":
        known = json_report.errors_data(errors)
        sys.stdout.write(json_report.dumps({"format": json_report.FORMAT, "known": known}))
        return 0
    for error in errors:
        subset = report.subset(error)
        only = f"  ({subset} only)" if subset else ""
        print(inert(text.one_line(error) + only))
    print(count(len(errors), "known error"), file=sys.stderr)
    return 0


def _stats(args: Namespace) -> int:
    settings = _settings()
    counted = debt.debt(settings, args.history or bool(args.html and git.top(settings.root)))
    if args.html:
        Path(args.html).parent.mkdir(parents=True, exist_ok=True)
        Path(args.html).write_text(stats_page.render(counted, settings.root.name), "utf-8")
    sys.stdout.write(stats.as_json(counted) if args.format == "json" else stats.as_text(counted))
    return 0
