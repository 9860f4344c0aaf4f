"""Sending a report to where it was asked for: stdout, files and GitHub's step summary."""

from __future__ import annotations

import functools
import os
import sys
from pathlib import Path
from typing import Callable, Sequence

from pytest_mypy_gate.reports import Report, json_report, markdown, services, text
from pytest_mypy_gate.settings import Settings, project
from pytest_mypy_gate.util import GateError, as_lines, git, inert
from pytest_mypy_gate.util.console import wants_colour
from pytest_mypy_gate.util.files import write_atomically
from pytest_mypy_gate.util.paths import MODULE_SUFFIXES

FORMATS: dict[str, Callable[[Report], str]] = {
    "text": text.render,
    "json": json_report.render,
    "github": functools.partial(services.log, "github"),
    "azure": functools.partial(services.log, "azure"),
    "gitlab": services.gitlab,
    "sarif": services.sarif,
    "markdown": markdown.render,
}
_UNFINISHED = Report(problems=("The gate did not finish.",))
_STEP_SUMMARY_BYTES = 1_000_000  # GitHub drops a summary of over 1 MiB whole


def publish(
    work: Callable[[Settings], Report], format: str | None, reports: list[str], inputs: list[str]
) -> Report:
    """Do the work on the project around the working folder, and report however it ends.

    `reports` are the NAME:FILE values as they were typed. The command reads `inputs`.
    """
    service = None if format is None else _known(format)
    if format is None and os.environ.get("GITHUB_ACTIONS") == "true":
        service = "github"
    elif format is None and os.environ.get("TF_BUILD"):
        service = "azure"
    files = []
    for value in reports:
        name, _, file = value.partition(":")
        if not file:
            raise GateError(f"a report is written NAME:FILE, like json:gate.json, not {value!r}")
        files.append((FORMATS[_known(name)], Path(file)))

    root, settings = project.find_root(Path.cwd()), None
    try:
        settings = project.load(root)
        for render, path in files:  # so that a run which is killed leaves no earlier pass behind
            write_report(path, render(_UNFINISHED), settings, inputs)
        report = work(settings)
    except (GateError, OSError) as error:
        report = Report(problems=(str(error),), prefix=git.prefix(root))
    for render, path in files:
        write_report(path, render(report), settings, inputs)

    if report.problems and not report.results:
        sys.stderr.write(as_lines(f"mypy-gate: {cause}" for cause in report.problems))
    elif format in (None, "text"):
        sys.stdout.write(text.render(report, wants_colour(sys.stdout)))
    if format and format != "text":
        sys.stdout.write(FORMATS[format](report))
    elif service and not format:
        sys.stdout.write(services.annotate(report, service))
    if service == "github" and os.environ.get("GITHUB_STEP_SUMMARY"):
        _append_step_summary(Path(os.environ["GITHUB_STEP_SUMMARY"]), report)
    return report


def write_report(
    path: Path, content: str, settings: Settings | None, inputs: Sequence[str] = ()
) -> None:
    """Write a file that the user named, unless that would destroy one that the gate works from."""
    real = path.resolve()
    protected = {Path(name): "an input of this command" for name in inputs}
    if settings:
        protected.update(dict.fromkeys(settings.files(), "a file of the project's"))
        protected[settings.root / settings.baseline] = "the baseline"
    kind = next((why for file, why in protected.items() if _is_same(file, real)), None)
    if real.suffix in MODULE_SUFFIXES or real.name in project.SETTINGS_FILES:
        kind = kind or "a source or settings file"
    elif real.is_file():
        with real.open("rb") as file:
            kind = "a baseline" if b"# mypy-gate baseline, format" in file.readline(200) else kind
    if kind:
        raise GateError(f"{path} is {kind}. Write the report to another file.")
    try:
        if path.is_file() or not path.exists():
            real.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(real, content.encode())
        else:
            path.write_bytes(content.encode())  # a device or a pipe must not be replaced
    except OSError as error:
        raise GateError(f"{path}: the report cannot be written: {error.strerror}") from None


def _is_same(one: Path, other: Path) -> bool:
    """Ask the disk if it can tell, since it may ignore case."""
    return one.samefile(other) if one.exists() and other.exists() else one.resolve() == other


def _append_step_summary(path: Path, report: Report) -> None:
    """Only warn if that fails: the log has the same verdict."""
    try:
        with path.open("a", encoding="utf-8") as file:
            page = markdown.render(report, _STEP_SUMMARY_BYTES - file.tell())
            file.write(page and f"\n{page}")
    except OSError as error:
        print(inert(f"Warning: the step summary cannot be written: {error}"), file=sys.stderr)


def _known(name: str) -> str:
    if name not in FORMATS:
        raise GateError(f"there is no format {name!r}. Choose from {', '.join(FORMATS)}.")
    return name
