"""Trying drafts until mypy can check the project, then writing the settings and the baseline."""

from __future__ import annotations

import functools
import shlex
import sys
from argparse import Namespace
from pathlib import Path
from typing import Sequence

from pytest_mypy_gate.commands.import_ import adopt
from pytest_mypy_gate.commands.update import update
from pytest_mypy_gate.common.runs import Run
from pytest_mypy_gate.init import closing, layout, own_commands, proposal, remedies
from pytest_mypy_gate.init.draft import Draft, as_toml
from pytest_mypy_gate.init.shell_lines import MypyCall
from pytest_mypy_gate.reports import Report, text
from pytest_mypy_gate.settings import DEFAULT_BASELINE, Settings, mypy_options, project
from pytest_mypy_gate.settings.checks import code_matching
from pytest_mypy_gate.util import GateError, inert
from pytest_mypy_gate.util.console import Console
from pytest_mypy_gate.util.files import parse_table, read_if_present, read_table, write_atomically
from pytest_mypy_gate.util.paths import relative
from pytest_mypy_gate.workflow import gate
from pytest_mypy_gate.workflow.request import Request
from pytest_mypy_gate.workflow.selection import Selection


def main(args: Namespace) -> int:
    """Set the project up. If this raises, it is as it was."""
    root, console = project.find_root(Path.cwd()), Console(verbose=args.verbose)
    table = project.own_table(root)
    baseline = DEFAULT_BASELINE if table is None else project.load(root).baseline
    if (root / baseline).exists():
        raise GateError(
            f"{root / baseline} exists, so the gate is set up, and nothing was changed."
            " `mypy-gate update` records today's errors."
        )
    if table is not None and args.mypy_args:
        raise GateError("pyproject.toml has [tool.mypy-gate]. Put mypy's arguments there.")
    if table is not None:
        _say("pyproject.toml has [tool.mypy-gate] already, which stays as it is.")
        if not args.dry_run:
            _finish(root, _record(root, console), console, baseline)
        return 0
    files = layout.python_files(root)
    if not files:
        raise GateError(f"{root} has no Python files. Run `mypy-gate init` in the project.")
    planned = proposal.propose(root, files, args.python, _mypy_args(root, args.mypy_args))
    _settings(planned, root)  # what cannot work is refused before any wait
    _show("The plan is to add this to pyproject.toml:", planned)
    if _old_baseline(root):
        _say(f"Only the errors that {_old_baseline(root)} covers will be recorded.")
    if args.dry_run:
        return 0
    draft = _made_to_work(planned, root, files, console)
    report = _write_and_record(draft, root, console)
    if draft != planned:
        _show("mypy needed other settings. Added to pyproject.toml:", draft)
    _finish(root, report, console, "pyproject.toml", baseline)
    return 0


def _mypy_args(root: Path, typed: list[str]) -> Sequence[str] | None:
    """Return the arguments that the user typed, or else those of the project's one command."""
    if typed:
        is_program = typed[0] == "mypy" and (len(typed) > 1 or not (root / "mypy").exists())
        return typed[1:] if is_program else typed
    found = own_commands.find(root)
    for command in found:
        _say(f"Found {command}")
    calls = {command.call: command for command in reversed(found)}
    if len(calls) == 1 and not _obstacle(found[0].call, root):
        _say("That command is adopted.")
        return found[0].call.args
    if calls:
        _say("No command is adopted. To adopt one, undo this run if need be, and use its line:")
    for call, command in reversed(calls.items()):
        why = f", but {_obstacle(call, root)}" if _obstacle(call, root) else ""
        words = shlex.join(call.args or ["mypy"])
        _say(f"    mypy-gate init -- {words}  # {command.file}:{command.line}{why}")
    return None


def _obstacle(call: MypyCall, root: Path) -> str:
    """Say why a command cannot be adopted as it stands, if it cannot."""
    groups = mypy_options.grouped(call.args)
    named = (group[1].lstrip("@") for group in groups if group[0] in ("", "--config-file"))
    missing = [name for name in named if not ((root / name).exists() or code_matching(name, root))]
    return call.obstacle or (f"{missing[0]} does not exist" if missing else "")


def _write_and_record(draft: Draft, root: Path, console: Console) -> Report:
    file = (root / "pyproject.toml").resolve()
    original = file.read_bytes() if file.exists() else None
    write_atomically(file, _appended(original or b"", as_toml(draft)))
    try:
        return _record(root, console)
    except BaseException:
        if original is None:
            file.unlink()
        else:
            write_atomically(file, original)
        raise


def _made_to_work(draft: Draft, root: Path, files: list[str], console: Console) -> Draft:
    """Try drafts until one works. The newest version goes first, to tell bad syntax from new."""
    python: str | None = draft.versions[-1]
    while True:
        request = Request("update", python=python)
        runs = gate.run(_trial, _settings(draft, root), request, console)
        failed = [run for run in runs if run.failure]
        if failed:
            draft = _remedied(draft, failed[-1], root, files)
        elif python is not None:
            python = None
        else:
            return draft


def _trial(attempt: gate.Gate) -> tuple[Run, ...]:
    return attempt.survey(attempt.plan(()), Selection()).runs


def _settings(draft: Draft, root: Path) -> Settings:
    """Return the settings that the project would have with the draft in its pyproject.toml."""
    file = root / "pyproject.toml"
    text = _appended((read_if_present(file) or "").encode(), as_toml(draft)).decode()
    table = parse_table(text, f"{file} with [tool.mypy-gate] at its end", "tool", "mypy-gate")
    return project.from_table(
        root, table or {}, lambda f: text if f == file else read_if_present(f)
    )


def _remedied(draft: Draft, failed: Run, root: Path, files: list[str]) -> Draft:
    failure, version = failed.failure, failed.target.version
    assert failure is not None
    better = remedies.remedy(draft, remedies.Obstacle(root, files, version, failure))
    if better is not None:
        return better
    places = "".join(f" {error.path}:{error.line}: {error.text}." for error in failure.blockers)
    remedy = failure.remedy
    if any(error.path in draft.unreadable for error in failure.blockers):
        remedy = 'Other code imports it: fix it, or set `follow_imports = "skip"` for that module.'
    raise GateError(
        f"init found no settings that work, and changed nothing. On Python {version},"
        f" {failure.cause}.{places} {remedy}"
    )


def _appended(original: bytes, added: str) -> bytes:
    newline = "\r\n" if b"\r\n" in original else "\n"
    if original:
        added = f"\n{added}" if original.endswith(b"\n") else f"\n\n{added}"
    return original + added.replace("\n", newline).encode()


def _old_baseline(root: Path) -> str:
    """Return the name of the file of the mypy-baseline tool, if the project has one."""
    table = read_table(root / "pyproject.toml", "tool", "mypy-baseline") or {}
    name = str(table.get("baseline_path", "mypy-baseline.txt"))
    return name if (root / name).is_file() else ""


def _record(root: Path, console: Console) -> Report:
    old = _old_baseline(root)
    command = (
        functools.partial(adopt, file=Path(relative(root / old, Path.cwd()))) if old else update
    )
    report = gate.run(command, project.load(root), Request("update"), console)
    if report.status == "incomplete":
        raise GateError(f"init changed nothing. {' '.join(report.failures())}")
    return report if report.new else report._replace(advice=())


def _finish(root: Path, report: Report, console: Console, *to_commit: str) -> None:
    sys.stdout.write(text.render(report))
    newest = Request(python=report.targets[-1].version, exact=False)  # its answer is at hand
    for line in closing.blind_spots(gate.run(_trial, project.load(root), newest, console)[0], root):
        _say(line)
    _say(closing.next_step(report.known, *to_commit))


def _show(heading: str, draft: Draft) -> None:
    _say(heading)
    for line in ("", *as_toml(draft).splitlines(), ""):
        _say(f"    {line}".rstrip())


def _say(line: str) -> None:
    print(inert(line), flush=True)
