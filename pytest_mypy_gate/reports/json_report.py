"""The JSON report, which `combine` reads back."""

from __future__ import annotations

import functools
import json
import re
from typing import Any, Iterable, Iterator

from pytest_mypy_gate.matching.merge import Error, TargetResult
from pytest_mypy_gate.reports import Report
from pytest_mypy_gate.util import GateError, inert, targets, versions
from pytest_mypy_gate.util.targets import Target

FORMAT = 1


def dumps(value: object) -> str:
    # A CI service obeys `##[` even inside a JSON string in its log.
    return json.dumps(value).replace("##", "#\\u0023") + "\n"


def render(report: Report) -> str:
    data = {
        "format": FORMAT,
        "status": report.status,
        "summary": inert(report.summary()),
        "exact": report.exact,
        "targets": [_result_data(result) for result in report.results],
        "new": errors_data(report.new),
        "fixed": errors_data(report.fixed),
        "unchecked": errors_data(report.unchecked),
        "known": len(report.known),
        "blockers": errors_data(report.blockers),
        "problems": report.problems,
        "warnings": report.warnings,
        "doubts_environment": report.doubts_environment,
        "advice": report.advice,
        "allows_new": report.allows_new,
        "changed_settings": report.changed_settings,
        "used_ignores": [result.used_ignores for result in report.results],
        "commit": report.commit,
        "paths": report.paths,
        "baseline": report.baseline,
        "known_errors": errors_data(error._replace(source="", notes="") for error in report.known),
    }
    if report.change:
        data["added"] = errors_data(report.change.added)
        data["removed"] = errors_data(report.change.removed)
        data.update(moved=report.change.moved, reworded=report.change.reworded)
    return dumps(data)


def render_list(known: Iterable[Error], unchecked: Iterable[Error]) -> str:
    lists = {"known": errors_data(known), "unchecked": errors_data(unchecked)}
    return dumps({"format": FORMAT, **lists})


def errors_data(errors: Iterable[Error]) -> list[dict[str, Any]]:
    found = []
    for error in errors:
        data = {key: value for key, value in error._asdict().items() if _is_told(key, value)}
        del data["targets"]
        found.append({**data, **_targets_data(error.targets)})
    return found


def _is_told(key: str, value: object) -> bool:
    return bool(value) or value is False or key == "message"


@functools.lru_cache(None)
def _targets_data(on: tuple[Target, ...]) -> dict[str, object]:
    """Name the versions and platforms, and the pairs too if they are not all the possible ones."""
    data: dict[str, object] = {
        "versions": targets.versions_of(on),
        "platforms": targets.platforms_of(on),
    }
    if len(targets.blocks(on)) > 1:
        data["targets"] = [target._asdict() for target in on]
    return data


def _result_data(result: TargetResult) -> dict[str, object]:
    data = {**result.target._asdict(), "mypy": result.mypy, "status": result.status}
    if result.cause:
        data.update(cause=result.cause, remedy=result.remedy)
    if result.files is not None:
        data.update(files=sorted(result.files))
    return data


def parse(text: str, name: str, assumed_platform: str) -> Report:
    """Read a report. One that names no platform is taken to be for `assumed_platform`."""

    def errors(items: Any) -> tuple[Error, ...]:
        return tuple(_error(item, assumed_platform) for item in items)

    try:
        data = json.loads(text)
        if data["format"] != FORMAT:
            raise GateError(f"{name}: a report of another format. Use one release for all jobs.")
        report = Report(
            results=tuple(_results(data, assumed_platform)),
            new=errors(data["new"]),
            known=errors(data["known_errors"]),
            fixed=errors(data["fixed"]),
            unchecked=errors(data.get("unchecked", ())),
            blockers=errors(data["blockers"]),
            exact=bool(data.get("exact", True)),
            problems=tuple(map(str, data["problems"])),
            warnings=tuple(map(str, data["warnings"])),
            advice=tuple(map(str, data.get("advice", ()))),
            doubts_environment=bool(data.get("doubts_environment")),
            allows_new=bool(data.get("allows_new")),
            changed_settings=tuple(map(str, data.get("changed_settings", ()))),
            commit=data["commit"] and str(data["commit"]),
            paths=tuple(map(str, data["paths"])),
            baseline=str(data["baseline"]),
        )
        if data["status"] != "passed" and report.status == "passed" and not report.fixed:
            raise ValueError("its status disagrees with its content")
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise GateError(f"{name}: not a whole mypy-gate JSON report ({error!r}).") from None
    return report


def _target(version: str, platform: str) -> Target:
    if not re.fullmatch(versions.PATTERN, version):
        raise ValueError(version)
    if not re.fullmatch(targets.PLATFORM_PATTERN, platform):
        raise ValueError(platform)
    return Target(version, platform)


def _results(data: Any, assumed_platform: str) -> Iterator[TargetResult]:
    used_ignores = data.get("used_ignores") or [None] * len(data["targets"])
    for item, used in zip(data["targets"], used_ignores):
        lines = None if used is None else {path: tuple(used[path]) for path in used}
        yield _result(item, assumed_platform)._replace(used_ignores=lines)


def _result(data: Any, assumed_platform: str) -> TargetResult:
    cause = "" if data["status"] == "complete" else data.get("cause") or "its job did not finish"
    return TargetResult(
        _target(data["version"], data.get("platform", assumed_platform)),
        str(data["mypy"]),
        str(cause),
        str(data.get("remedy", "")),
        frozenset(data["files"]) if "files" in data else None,
    )


def _error(data: Any, assumed_platform: str) -> Error:
    if "targets" in data:
        on = [_target(item["version"], item["platform"]) for item in data["targets"]]
    else:
        platforms = data.get("platforms", [assumed_platform])
        on = [_target(version, platform) for version in data["versions"] for platform in platforms]
    if not on:
        raise ValueError("an error has no targets")
    optional: dict[str, Any] = {
        name: type(default)(data.get(name, default))
        for name, default in Error._field_defaults.items()
        if default is not None
    }
    optional.update({name: bool(data[name]) for name in ("revealed", "accepted") if name in data})
    return Error(
        path=str(data["path"]),
        line=int(data.get("line", 0)),
        column=int(data.get("column", 0)),
        code=str(data["code"]),
        message=str(data["message"]),
        targets=targets.ordered(on),
        **optional,
    )
