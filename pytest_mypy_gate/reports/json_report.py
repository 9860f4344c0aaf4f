"""The JSON report, which `combine` reads back."""

from __future__ import annotations

import json
import re
from typing import Any

from pytest_mypy_gate import versions
from pytest_mypy_gate.errors import GateError
from pytest_mypy_gate.reports.model import Report, TargetResult
from pytest_mypy_gate.verdict.merge import Error

FORMAT = 1


def dumps(value: object) -> str:
    # A CI service obeys `##[` even inside a JSON string in its log.
    return json.dumps(value).replace("##", "#\\u0023") + "\n"


def render(report: Report) -> str:
    data = {
        "format": FORMAT,
        "status": report.status,
        "targets": [_target_data(target) for target in report.targets],
        "new": [error_data(error) for error in report.new],
        "fixed": [error_data(error) for error in report.fixed],
        "known": len(report.known),
        "blockers": [error_data(error) for error in report.blockers],
        "problems": report.problems,
        "warnings": report.warnings,
        "commit": report.commit,
        "paths": report.paths,
        "baseline": report.baseline,
        "known_errors": [error_data(error._replace(source="", notes="")) for error in report.known],
    }
    if report.change:
        data["added"] = [error_data(error) for error in report.change.added]
        data["removed"] = [error_data(error) for error in report.change.removed]
    return dumps(data)


def _target_data(target: TargetResult) -> dict[str, str]:
    why = {"cause": target.cause, "remedy": target.remedy} if target.cause else {}
    return {"version": target.version, "mypy": target.mypy, "status": target.status, **why}


def error_data(error: Error) -> dict[str, Any]:
    return {name: value for name, value in error._asdict().items() if value or name == "message"}


def parse(text: str, name: str) -> Report:
    try:
        data = json.loads(text)
        if data["format"] != FORMAT:
            raise GateError(f"{name}: a report of another format. Use one release for all jobs.")
        report = Report(
            targets=tuple(map(_target, data["targets"])),
            new=tuple(map(_error, data["new"])),
            known=tuple(map(_error, data["known_errors"])),
            fixed=tuple(map(_error, data["fixed"])),
            blockers=tuple(map(_error, data["blockers"])),
            problems=tuple(map(str, data["problems"])),
            warnings=tuple(map(str, data["warnings"])),
            commit=data["commit"] and str(data["commit"]),
            paths=tuple(map(str, data["paths"])),
            baseline=str(data["baseline"]),
        )
        if data["status"] != "passed" and report.status == "passed" and not report.fixed:
            raise ValueError("its status disagrees with its content")
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise GateError(f"{name}: not a whole mypy-gate JSON report ({error!r}).") from None
    return report


def _version(value: str) -> str:
    if not re.fullmatch(versions.PATTERN, value):
        raise ValueError(value)
    return value


def _target(data: Any) -> TargetResult:
    cause = "" if data["status"] == "complete" else data.get("cause") or "its job did not finish"
    remedy = data.get("remedy", "")
    return TargetResult(_version(data["version"]), str(data["mypy"]), str(cause), str(remedy))


def _error(data: Any) -> Error:
    on = versions.ordered(map(_version, data["versions"]))
    if not on:
        raise ValueError("an error has no versions")
    line, column = int(data.get("line", 0)), int(data.get("column", 0))
    extras: dict[str, Any] = {name: str(data.get(name, "")) for name in Error._field_defaults}
    return Error(
        str(data["path"]), line, column, str(data["code"]), str(data["message"]), on, **extras
    )
