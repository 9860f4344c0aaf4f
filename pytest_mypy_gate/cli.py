"""The `mypy-gate` command."""

from __future__ import annotations

import atexit
import gc
import io
import os
import signal
import sys
from argparse import Namespace
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Callable, Iterator, Sequence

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

_COULD_NOT_CHECK = 2
_KILLED_BY = 128  # plus the signal's number, as in a shell


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None and sys.getfilesystemencoding() != "utf-8":
        _restart_in_utf8_mode()
    atexit.register(gc.freeze)  # Python's last search for garbage is a twentieth of a cached run
    with _writable_streams():
        args = arguments.parser().parse_args(argv)
        try:
            with terminate_like_interrupt():
                status = _COMMANDS[args.command](args)
                sys.stdout.flush()
                return status
        except KeyboardInterrupt as stop:
            print("mypy-gate: interrupted, so there is no verdict", file=sys.stderr)
            return _KILLED_BY + (signal.SIGTERM if isinstance(stop, Terminated) else signal.SIGINT)
        except BrokenPipeError:  # as in `mypy-gate list | head`
            pass
        except (GateError, OSError) as error:
            print(inert(f"mypy-gate: {error}"), file=sys.stderr)
        except Exception:  # Python's own status would be 1, which means new errors
            sys.excepthook(*sys.exc_info())
        return _COULD_NOT_CHECK


def _restart_in_utf8_mode() -> None:
    """Paths must be spelled as in the baseline, whatever the locale, and still be opened."""
    code = f"import sys; sys.path[:] = {sys.path!a}; from {__name__} import main; sys.exit(main())"
    os.execv(sys.executable, [sys.executable, "-X", "utf8", "-c", code, *sys.argv[1:]])


@contextmanager
def _writable_streams() -> Iterator[None]:
    """Keep a closed, full or ASCII-only stream from ending the command in a traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Python sets a stream to None if it was closed at the start.
    stdout, stderr = sys.stdout or io.StringIO(), sys.stderr or io.StringIO()
    with redirect_stdout(stdout), redirect_stderr(stderr):
        yield
    try:
        stdout.flush()
    except OSError:  # Python would try again as it exits, and change the status
        os.dup2(os.open(os.devnull, os.O_WRONLY), stdout.fileno())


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
    def work(settings: Settings) -> Report:
        return gate.run(settings, _request(args, settings, args.command))

    return _publish(args, work)


def _import(args: Namespace) -> int:
    # The import itself went well, even if `check` will fail on what the old file did not cover.
    return _COULD_NOT_CHECK if _gate(args) == _COULD_NOT_CHECK else 0


def _combine(args: Namespace) -> int:
    def work(settings: Settings) -> Report:
        return matrix.combine_files(settings, args.files, args.python, args.platform)

    return _publish(args, work)


def _publish(args: Namespace, work: Callable[[Settings], Report]) -> int:
    publisher = Publisher(args.format, args.report or (), Path.cwd())
    report = publisher.report_of(Path.cwd(), work)
    if report.problems and not report.results:
        sys.stderr.writelines(inert(f"mypy-gate: {problem}") + "\n" for problem in report.problems)
    elif publisher.format in (None, "text"):
        sys.stdout.write(text.render(report, wants_colour(sys.stdout)))
    sys.stdout.write(publisher.for_machines(report))
    sys.stderr.write(append_step_summary(publisher.step_summary(report)))
    return report.exit_status


def _init(args: Namespace) -> int:
    from pytest_mypy_gate.init import command  # slow to import, and needed once in a project's life

    root = project.find_root(Path.cwd())
    sys.stdout.write(command.run(root, args.python, Console(verbose=args.verbose)))
    return 0


def _prepare(args: Namespace) -> int:
    for line in prepare.prepare(_settings(), args.python, args.platform, Console()):
        print(inert(line))
    return 0


def _list(args: Namespace) -> int:
    settings = _settings()
    report = gate.run(settings, _request(args, settings, "check"))
    if report.status == "incomplete":
        sys.stderr.write(text.render(report))
        return _COULD_NOT_CHECK
    codes = {code for value in args.code or () for code in value.split(",")}
    errors = [error for error in report.known if not codes or error.code in codes]
    if args.format == "json":
        sys.stdout.write(json_report.render_list(errors, report.unchecked))
        return 0
    for error in errors:
        subset = report.subset(error)
        only = f"  ({subset} only)" if subset else ""
        print(inert(text.one_line(error) + only))
    for line in (*report.omissions(), count(len(errors), "known error")):
        print(inert(line), file=sys.stderr)
    return 0


def _stats(args: Namespace) -> int:
    settings = _settings()
    counted = debt.debt(settings, args.history or bool(args.html and git.top(settings.root)))
    if args.html:
        Path(args.html).parent.mkdir(parents=True, exist_ok=True)
        Path(args.html).write_text(stats_page.render(counted, settings.root.name), "utf-8")
    sys.stdout.write(stats.as_json(counted) if args.format == "json" else stats.as_text(counted))
    return 0


_COMMANDS: dict[str, Callable[[Namespace], int]] = {
    "init": _init,
    "check": _gate,
    "update": _gate,
    "prune": _gate,
    "import": _import,
    "combine": _combine,
    "prepare": _prepare,
    "list": _list,
    "stats": _stats,
}
