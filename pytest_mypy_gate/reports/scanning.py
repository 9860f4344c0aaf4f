"""Files for code-scanning services: SARIF and GitLab Code Quality.

Known errors are left out, since both services would show them as findings. An incomplete run
becomes a finding of its own, since an empty list would read as a clean project.
Unchecked entries are a notice that fails nothing.
"""

from __future__ import annotations

import hashlib
from collections import Counter
from typing import Any, Iterable, Iterator
from urllib.parse import quote

from pytest_mypy_gate import __version__
from pytest_mypy_gate.findings.wording import normalise
from pytest_mypy_gate.reports.json_report import dumps
from pytest_mypy_gate.reports.model import Report
from pytest_mypy_gate.verdict.merge import Error

_INCOMPLETE = "mypy-gate-incomplete"
_UNCHECKED = "mypy-gate-unchecked"
_SEVERITIES = {_INCOMPLETE: "blocker", _UNCHECKED: "info"}
_MOST_SARIF_RESULTS = 25_000  # GitHub refuses a run with more


def gitlab(report: Report) -> str:
    errors = [*_findings(report), *_about_the_run(report, _UNCHECKED, report.omissions())]
    return dumps(
        [
            {
                "description": _description(error, report),
                "check_name": error.code,
                "fingerprint": fingerprint,
                "severity": _SEVERITIES.get(error.code, "minor" if report.allows_new else "major"),
                "location": {"path": report.prefix + error.path, "lines": {"begin": error.line}},
            }
            for error, fingerprint in _fingerprinted(errors, report.prefix)
        ]
    )


def sarif(report: Report) -> str:
    findings = list(_fingerprinted(_findings(report)[:_MOST_SARIF_RESULTS], report.prefix))
    notices = {"error": report.failures(), "warning": report.omissions()}
    rules = [_rule(code) for code in sorted({error.code for error, _ in findings})]
    invocation = {
        "executionSuccessful": report.status != "incomplete",
        "toolExecutionNotifications": [
            {"level": level, "message": {"text": _unlinked(text)}}
            for level, texts in notices.items()
            for text in texts
        ],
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


def _unlinked(text: str) -> str:
    """Break up `[a](b)`, which is a link even in SARIF's plain text."""
    return text.replace("](", "] (")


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
    location = {
        "artifactLocation": {"uri": quote(report.prefix + error.path, errors="surrogateescape")},
        "region": {"startLine": error.line, "startColumn": error.column},
    }
    return {
        "ruleId": error.code,
        "level": report.severity,
        "message": {"text": _unlinked(_description(error, report))},
        "locations": [{"physicalLocation": location}],
        # GitHub reads only the second.
        "partialFingerprints": {
            "mypyGate/v1": fingerprint,
            "primaryLocationLineHash": f"{fingerprint[:16]}:1",
        },
    }
