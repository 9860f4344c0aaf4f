"""Log commands that make GitHub Actions and Azure Pipelines annotate a line."""

from __future__ import annotations

from typing import Callable

from pytest_mypy_gate.common.prose import inert
from pytest_mypy_gate.reports import text
from pytest_mypy_gate.reports.model import Report
from pytest_mypy_gate.verdict.merge import Error

MOST = 10  # both services drop the errors of a step beyond these
_LONGEST = 4000  # GitHub cuts a message at 4,096 characters, and the total must still fit

_GITHUB_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_GITHUB_PROPERTY = {**_GITHUB_DATA, **str.maketrans({":": "%3A", ",": "%2C"})}
_AZURE_DATA = str.maketrans({"%": "%AZP25", "\r": "%0D", "\n": "%0A"})
_AZURE_PROPERTY = {**_AZURE_DATA, **str.maketrans({";": "%3B", "]": "%5D"})}


def github(report: Report) -> str:
    def command(level: str, message: str, error: Error | None) -> str:
        fields = {"title": "mypy-gate"}
        if error:
            fields = {"file": report.prefix + error.path, "line": str(error.line)}
            fields.update(col=str(error.column), title=f"mypy [{error.code}]")
        spelled = ",".join(f"{k}={inert(v).translate(_GITHUB_PROPERTY)}" for k, v in fields.items())
        return f"::{level} {spelled}::{message.translate(_GITHUB_DATA)}"

    return _render(report, command)


def azure(report: Report) -> str:
    def command(level: str, message: str, error: Error | None) -> str:
        fields = {"type": level}
        if error:
            fields.update(sourcepath=report.prefix + error.path, linenumber=str(error.line))
            fields.update(columnnumber=str(error.column), code=error.code)
        spelled = ";".join(f"{k}={inert(v).translate(_AZURE_PROPERTY)}" for k, v in fields.items())
        return f"##vso[task.logissue {spelled}]{message.translate(_AZURE_DATA)}"

    return _render(report, command)


def _render(report: Report, command: Callable[[str, str, Error | None], str]) -> str:
    def at_lines(errors: tuple[Error, ...]) -> list[tuple[str, Error | None]]:
        return [("\n".join(text.annotation(error, report)), error) for error in errors]

    # What keeps the run from an answer comes first, so that the limit never hides it.
    items = at_lines(report.blockers)
    explained = {target for blocker in report.blockers for target in blocker.targets}
    if report.problems or not explained.issuperset(report.unanswered):
        items.insert(0, ("\n".join(map(inert, report.failures())), None))
    items += at_lines(report.new)
    shown = [(message[:_LONGEST], error) for message, error in items[:MOST]]
    if len(items) > MOST:
        message, error = shown.pop()
        total = f"Only the first {MOST} of {len(items)} errors are annotated."
        shown.append((f"{message}\n{total}", error))
    commands = [command(report.severity, message, error) for message, error in shown]
    if report.status == "failed" and (report.allows_new or not report.new):
        commands.append(command("error", inert(" ".join(report.next_steps()))[:_LONGEST], None))
    commands += [command("warning", inert(line)[:_LONGEST], None) for line in report.omissions()]
    return "".join(line + "\n" for line in commands)
