"""Sending a report to where it was asked for: stdout, files and GitHub's step summary."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Callable, Sequence

from pytest_mypy_gate.reports import Report, json_report, markdown, services, text
from pytest_mypy_gate.settings import Settings, project
from pytest_mypy_gate.util import GateError, git, inert
from pytest_mypy_gate.util.files import write_atomically


def _summed_up(annotate: Callable[[Report], str]) -> Callable[[Report], str]:
    def render(report: Report) -> str:
        closing = [*report.warnings, *report.failures()]
        closing += [text.change_summary(report.change, report.baseline)] if report.change else []
        closing += [report.summary(), *report.next_steps()]
        return annotate(report) + "".join(inert(line) + "\n" for line in closing)

    return render


FORMATS: dict[str, Callable[[Report], str]] = {
    "text": text.render,
    "json": json_report.render,
    "github": _summed_up(services.github),
    "azure": _summed_up(services.azure),
    "gitlab": services.gitlab,
    "sarif": services.sarif,
    "markdown": markdown.render,
}
DOCUMENTS = ("json", "gitlab", "sarif", "markdown")  # these share stdout with nothing
_STEP_SUMMARY_BYTES = 1_000_000  # GitHub drops a summary of over 1 MiB whole


class Publisher:
    def __init__(self, format: str | None, reports: Sequence[str], folder: Path) -> None:
        """`reports` are the NAME:FILE values as they were typed in `folder`."""
        self.format = format and _known(format)
        self._files = []
        for value in reports:
            name, _, file = value.partition(":")
            if not file:
                raise GateError(
                    f"a report is written NAME:FILE, like json:gate.json, not {value!r}"
                )
            if _is_baseline(folder / file):
                raise GateError(f"{file} is a baseline. Write the report to another file.")
            self._files.append((_known(name), folder / file))
        self._service = format
        if format is None and os.environ.get("GITHUB_ACTIONS") == "true":
            self._service = "github"
        elif format is None and os.environ.get("TF_BUILD"):
            self._service = "azure"

    def report_of(self, start: Path, work: Callable[[Settings], Report]) -> Report:
        """Do the work on the project around `start`, and write the files however it ends."""
        root = project.find_root(start)
        try:
            settings = project.load(root)
            self.mark_unfinished()
            report = work(settings)
        except (GateError, OSError) as error:
            report = Report(problems=(str(error),), prefix=git.prefix(root))
        self._write_files(report)
        return report

    def mark_unfinished(self) -> None:
        """Overwrite the files, so that a killed run leaves no earlier pass behind."""
        self._write_files(Report(problems=("The gate did not finish.",)))

    def _write_files(self, report: Report) -> None:
        for name, path in self._files:
            data = FORMATS[name](report).encode()
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                if path.is_file() or not path.exists():
                    write_atomically(path.resolve(), data)
                else:
                    path.write_bytes(data)  # a device or a pipe must not be replaced
            except OSError as error:
                raise GateError(f"{path}: the report cannot be written: {error.strerror}") from None

    def for_machines(self, report: Report) -> str:
        """Return what goes to stdout apart from the text report."""
        if self.format and self.format != "text":
            return FORMATS[self.format](report)
        annotate = {"github": services.github, "azure": services.azure}.get(self._service or "")
        return annotate(report) if annotate else ""

    def step_summary(self, report: Report) -> str:
        """Return the Markdown for `append_step_summary`, if GitHub is to have any."""
        path = os.environ.get("GITHUB_STEP_SUMMARY")
        if self._service != "github" or not path:
            return ""
        used = os.path.getsize(path) if os.path.exists(path) else 0
        return markdown.render(report, _STEP_SUMMARY_BYTES - used)


def append_step_summary(page: str) -> str:
    """Return a warning if that fails: the log has the same verdict."""
    try:
        if page:
            with open(os.environ["GITHUB_STEP_SUMMARY"], "a", encoding="utf-8") as file:
                file.write(f"\n{page}")
    except OSError as error:
        return inert(f"Warning: the step summary cannot be written: {error}") + "\n"
    return ""


def _is_baseline(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return b"# mypy-gate baseline, format" in file.readline(200)


def _known(name: str) -> str:
    if name not in FORMATS:
        raise GateError(f"there is no format {name!r}. Choose from {', '.join(FORMATS)}.")
    return name
