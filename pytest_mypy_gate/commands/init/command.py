"""Trying drafts until mypy can check the project, then writing the settings and the baseline."""

from __future__ import annotations

import sys
from argparse import Namespace
from pathlib import Path

from pytest_mypy_gate.commands.init import layout, proposal, remedies
from pytest_mypy_gate.commands.init.draft import Draft, as_toml
from pytest_mypy_gate.commands.update import update
from pytest_mypy_gate.common import versions
from pytest_mypy_gate.common.errors import GateError
from pytest_mypy_gate.common.files import read_if_present, write_atomically
from pytest_mypy_gate.common.prose import abridged, inert
from pytest_mypy_gate.common.runs import Run
from pytest_mypy_gate.reports import text
from pytest_mypy_gate.settings import project
from pytest_mypy_gate.settings.model import DEFAULT_BASELINE, Settings
from pytest_mypy_gate.settings.toml import parse_table
from pytest_mypy_gate.system.console import Console
from pytest_mypy_gate.workflow import gate
from pytest_mypy_gate.workflow.request import Request
from pytest_mypy_gate.workflow.selection import Selection


def main(args: Namespace) -> int:
    sys.stdout.write(run(project.find_root(Path.cwd()), args.python, Console(verbose=args.verbose)))
    return 0


def run(root: Path, python: str | None, console: Console) -> str:
    """Return what to tell the user. If this raises, the project is as it was."""
    table = project.own_table(root)
    baseline = DEFAULT_BASELINE if table is None else project.load(root).baseline
    if (root / baseline).exists():
        raise GateError(
            f"{root / baseline} exists, so the gate is set up, and nothing was changed."
            " `mypy-gate update` records today's errors."
        )
    if table is not None:
        kept = "pyproject.toml has [tool.mypy-gate] already, which stays as it is.\n"
        return f"{kept}{_record(root, console)}{_next_step(baseline)}"
    files = layout.python_files(root)
    if not files:
        raise GateError(f"{root} has no Python files. Run `mypy-gate init` in the project.")
    file = (root / "pyproject.toml").resolve()
    original = file.read_bytes() if file.exists() else None
    draft = proposal.propose(root, files, python)
    draft = _made_to_work(draft, root, files, console)
    added = as_toml(draft, _reasons(draft))
    write_atomically(file, _appended(original or b"", added))
    try:
        recorded = _record(root, console)
    except BaseException:
        if original is None:
            file.unlink()
        else:
            write_atomically(file, original)
        raise
    shown = "".join(inert(f"    {line}".rstrip()) + "\n" for line in added.splitlines())
    closing = _next_step("pyproject.toml", baseline)
    return f"Added to pyproject.toml:\n\n{shown}\n{recorded}{closing}"


def _made_to_work(draft: Draft, root: Path, files: list[str], console: Console) -> Draft:
    """The newest version goes first: what stops it is no matter of newer syntax."""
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
    text = f"{read_if_present(file) or ''}\n{as_toml(draft, ())}"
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


def _reasons(draft: Draft) -> list[str]:
    reasons = list(draft.reasons)
    if draft.unreadable:
        reasons.append(f"Not checked, since mypy stops at them: {abridged(draft.unreadable)}.")
    for lowest in versions.ordered(draft.newer.values()):
        files = sorted(file for file in draft.newer if draft.newer[file] == lowest)
        reasons.append(f"Checked only from Python {lowest}, for their syntax: {abridged(files)}.")
    return reasons


def _appended(original: bytes, added: str) -> bytes:
    newline = "\r\n" if b"\r\n" in original else "\n"
    if original:
        added = f"\n{added}" if original.endswith(b"\n") else f"\n\n{added}"
    return original + added.replace("\n", newline).encode()


def _record(root: Path, console: Console) -> str:
    report = gate.run(update, project.load(root), Request("update"), console)
    if report.status == "incomplete":
        raise GateError(f"init changed nothing. {' '.join(report.failures())}")
    return text.render(report)


def _next_step(*files: str) -> str:
    return inert(f"Commit {' and '.join(files)}. `mypy-gate check` now fails on new errors.") + "\n"
