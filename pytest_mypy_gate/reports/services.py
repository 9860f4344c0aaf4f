"""The formats of CI services: log commands that annotate a line, SARIF and Code Quality.

Known errors are left out, since the services would show them as findings. An incomplete run
becomes a finding of its own, since an empty list would read as a clean project. Unchecked entries
are a notice that fails nothing.
"""

from __future__ import annotations

import hashlib
from collections import Counter
from typing import Any, Iterable, Iterator
from urllib.parse import quote

from pytest_mypy_gate import __version__
from pytest_mypy_gate.findings.defects import normalise
from pytest_mypy_gate.matching.merge import Error
from pytest_mypy_gate.reports import Report, text
from pytest_mypy_gate.reports.json_report import dumps
from pytest_mypy_gate.util import as_lines, inert

MOST = 10  # both services drop the errors of a step beyond these
_LONGEST = 4000  # GitHub cuts a message at 4,096 characters, and the total must still fit
_INCOMPLETE = "mypy-gate-incomplete"
_UNCHECKED = "mypy-gate-unchecked"
_SEVERITIES = {_INCOMPLETE: "blocker", _UNCHECKED: "info"}
_MOST_SARIF_RESULTS = 25_000  # GitHub refuses a run with more

_GITHUB_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_GITHUB_PROPERTY = {**_GITHUB_DATA, **str.maketrans({":": "%3A", ",": "%2C"})}
_AZURE_DATA = str.maketrans({"%": "%AZP25", "\r": "%0D", "\n": "%0A"})
_AZURE_PROPERTY = {**_AZURE_DATA, **str.maketrans({";": "%3B", "]": "%5D"})}


def _github(level: str, message: str, error: Error | None) -> str:
    fields = {"title": "mypy-gate"}
    if error:
        fields = {"file": error.path, "line": str(error.line), "col": str(error.column)}
        fields.update(title=f"mypy [{error.code}]")
    spelled = ",".join(f"{k}={inert(v).translate(_GITHUB_PROPERTY)}" for k, v in fields.items())
    return f"::{level} {spelled}::{message.translate(_GITHUB_DATA)}\n"


def _azure(level: str, message: str, error: Error | None) -> str:
    fields = {"type": level}
    if error:
        fields.update(sourcepath=error.path, linenumber=str(error.line))
        fields.update(columnnumber=str(error.column), code=error.code)
    spelled = ";".join(f"{k}={inert(v).translate(_AZURE_PROPERTY)}" for k, v in fields.items())
    return f"##vso[task.logissue {spelled}]{message.translate(_AZURE_DATA)}\n"


def annotate(report: Report, service: str) -> str:
    command = {"github": _github, "azure": _azure}[service]

    def at_its_line(error: Error) -> tuple[str, Error | None]:
        heading = f"{error.message}  [{error.code}]  ({report.describe(error.targets)})"
        cause = error.cause and f"The cause is at {report.prefix}{error.cause}."
        lines = filter(None, (heading, *error.notes.split("\n"), cause))
        return "\n".join(map(inert, lines)), error._replace(path=report.prefix + error.path)

    # What keeps the run from an answer comes first, so that the limit never hides it.
    items = [at_its_line(error) for error in (*report.blockers, *report.new)]
    explained = {target for blocker in report.blockers for target in blocker.targets}
    if report.problems or not explained.issuperset(report.unanswered):
        items.insert(0, ("\n".join(map(inert, report.failures())), None))
    shown = [(message[:_LONGEST], error) for message, error in items[:MOST]]
    if len(items) > MOST:
        message, error = shown.pop()
        total = f"Only the first {MOST} of {len(items)} errors are annotated."
        shown.append((f"{message}\n{total}", error))
    commands = [command(report.severity, message, error) for message, error in shown]
    if report.status == "failed" and (report.allows_new or not report.new):
        commands.append(command("error", inert(" ".join(report.next_steps()))[:_LONGEST], None))
    commands += [command("warning", inert(line)[:_LONGEST], None) for line in report.omissions()]
    return "".join(commands)


def log(service: str, report: Report) -> str:
    """Return the annotations, and the end of the report for people."""
    closing = [*report.warnings, *report.failures(), *text.change_summary(report), report.summary()]
    return annotate(report, service) + as_lines([*closing, *report.next_steps()])


def gitlab(report: Report) -> str:
    errors = [*_findings(report), *_about_the_run(report, _UNCHECKED, report.omissions())]
    issues = [
        {
            "description": _description(error, report),
            "check_name": error.code,
            "fingerprint": fingerprint,
            "severity": _SEVERITIES.get(error.code, "minor" if report.allows_new else "major"),
            "location": {"path": report.prefix + error.path, "lines": {"begin": error.line}},
        }
        for error, fingerprint in _fingerprinted(errors, report.prefix)
    ]
    return dumps(issues)


def sarif(report: Report) -> str:
    findings = list(_fingerprinted(_findings(report)[:_MOST_SARIF_RESULTS], report.prefix))
    notices = [("error", text) for text in report.failures()]
    notices += [("warning", text) for text in report.omissions()]
    rules = [_rule(code) for code in sorted({error.code for error, _ in findings})]
    invocation = {
        "executionSuccessful": report.status != "incomplete",
        "toolExecutionNotifications": [{"level": n, "message": _unlinked(t)} for n, t in notices],
    }
    run = {
        "tool": {"driver": {"name": "mypy-gate", "version": __version__, "rules": rules}},
        "invocations": [invocation],
        "columnKind": "unicodeCodePoints",
        "results": [_result(error, fingerprint, report) for error, fingerprint in findings],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return dumps({"$schema": schema, "version": "2.1.0", "runs": [run]})


def _findings(report: Report) -> list[Error]:
    return [*_about_the_run(report, _INCOMPLETE, report.failures()), *report.blockers, *report.new]


def _about_the_run(report: Report, code: str, messages: Iterable[str]) -> list[Error]:
    """Make errors of messages about the whole run, since both formats want a place for each."""
    anchor = report.baseline if report.baseline and report.has_baseline else "pyproject.toml"
    return [Error(anchor, 1, 1, code, message, targets=()) for message in messages]


def _fingerprinted(errors: Iterable[Error], prefix: str) -> Iterator[tuple[Error, str]]:
    """Yield each error with a fingerprint that is unique, and that its line does not affect."""
    seen: Counter[str] = Counter()
    for error in errors:
        parts = (prefix, error.path, error.symbol, error.code, error.fingerprint)
        key = ascii((*parts, normalise(error.message)))
        seen[key] += 1
        yield error, hashlib.sha256(f"{key}{seen[key]}".encode()).hexdigest()


def _description(error: Error, report: Report) -> str:
    return f"{error.message} ({report.describe(error.targets)})" if error.targets else error.message


def _unlinked(text: str) -> dict[str, str]:
    """Break up `[a](b)`, which is a link even in SARIF's plain text."""
    return {"text": text.replace("](", "] (")}


def _rule(code: str) -> dict[str, Any]:
    short, advice = f"mypy error [{code}]", "Fix the error, or accept it with `mypy-gate update`."
    if code == _INCOMPLETE:
        short, advice = "mypy-gate could not check", "Remove the cause and run the gate again."
    return {
        "id": code,
        "shortDescription": {"text": short},
        "fullDescription": {"text": f"{short}, which fails the gate."},
        "help": {"text": advice},
    }


def _result(error: Error, fingerprint: str, report: Report) -> dict[str, Any]:
    of_github = f"{fingerprint[:16]}:1"  # the only one that it reads
    location = {
        "artifactLocation": {"uri": quote(report.prefix + error.path, errors="surrogateescape")},
        "region": {"startLine": error.line, "startColumn": error.column},
    }
    return {
        "ruleId": error.code,
        "level": report.severity,
        "message": _unlinked(_description(error, report)),
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"mypyGate/v1": fingerprint, "primaryLocationLineHash": of_github},
    }
