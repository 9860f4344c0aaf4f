"""The JSON report, and making one report of those of a CI matrix's jobs."""

from __future__ import annotations

import functools
import json
import re
from typing import Any, Iterable, Iterator, Mapping

from pytest_mypy_gate.matching.merge import Error, merge
from pytest_mypy_gate.reports import Cause, Report, TargetResult
from pytest_mypy_gate.util import GateError, Target, abridged, inert, targets, versions

FORMAT = 1
# The fields of a Report that are written as they are, and those that hold errors.
_TEXTS = ("problems", "warnings", "advice", "changed_settings", "paths")
_SWITCHES = ("exact", "doubts_environment", "allows_new")
_ERRORS = ("new", "fixed", "unchecked", "blockers")


def dumps(value: object) -> str:
    # A CI service obeys `##[` even inside a JSON string in its log.
    return json.dumps(value).replace("##", "#\\u0023") + "\n"


def document(**fields: object) -> str:
    return dumps({"format": FORMAT, **fields})


def render(report: Report) -> str:
    data = {
        "status": report.status,
        "summary": inert(report.summary()),
        "targets": [_result_data(result) for result in report.results],
        **{name: errors_data(getattr(report, name)) for name in _ERRORS},
        "causes": causes_data(report.causes),
        "known": len(report.known),
        **{name: getattr(report, name) for name in (*_TEXTS, *_SWITCHES, "commit", "baseline")},
        "used_ignores": [result.used_ignores for result in report.results],
        "known_errors": errors_data(error._replace(source="", notes="") for error in report.known),
    }
    if change := report.change:
        data.update(added=errors_data(change.added), removed=errors_data(change.removed))
        data.update(moved=change.moved, reworded=change.reworded)
    return document(**data)


def errors_data(errors: Iterable[Error]) -> list[dict[str, Any]]:
    found = []
    for error in errors:
        data = {key: value for key, value in error._asdict().items() if value or value is False}
        del data["targets"]
        found.append({**data, "message": error.message, **_targets_data(error.targets)})
    return found


def causes_data(causes: Iterable[Cause]) -> list[dict[str, Any]]:
    return [dict(c._asdict(), count=len(c.errors), errors=errors_data(c.errors)) for c in causes]


@functools.lru_cache(None)
def _targets_data(on: tuple[Target, ...]) -> dict[str, Any]:
    """Name the versions and platforms, and the pairs too if they are not all the possible ones."""
    pairs = {"targets": [t._asdict() for t in on]} if len(targets.blocks(on)) > 1 else {}
    return {"versions": targets.versions_of(on), "platforms": targets.platforms_of(on), **pairs}


def _result_data(result: TargetResult) -> dict[str, object]:
    data = {**result.target._asdict(), "mypy": result.mypy, "status": result.status}
    if result.cause:
        data.update(cause=result.cause, remedy=result.remedy)
    return data


def parse(text: str, name: str) -> Report:
    try:
        data = json.loads(text)
        if data["format"] != FORMAT:
            raise GateError(f"{name}: a report of another format. Use one release for all jobs.")
        fields: dict[str, Any] = {name: tuple(map(_error, data[name])) for name in _ERRORS}
        fields.update({name: tuple(map(str, data[name])) for name in _TEXTS})
        fields.update({name: bool(data[name]) for name in _SWITCHES})
        report = Report(
            tuple(_result(t, data["used_ignores"][n]) for n, t in enumerate(data["targets"])),
            known=tuple(map(_error, data["known_errors"])),
            causes=tuple(map(_cause, data["causes"])),
            commit=data["commit"] and str(data["commit"]),
            baseline=str(data["baseline"]),
            **fields,
        )
        if data["status"] != "passed" and report.status == "passed" and not report.fixed:
            raise ValueError("its status disagrees with its content")
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise GateError(
            f"{name}: not a whole mypy-gate JSON report ({error!r}). Use one release for all jobs."
        ) from None
    return report


def _target(version: str, platform: str) -> Target:
    if not re.fullmatch(f"{versions.PATTERN} {targets.PLATFORM_PATTERN}", f"{version} {platform}"):
        raise ValueError(version, platform)
    return Target(str(version), platform)


def _result(data: Any, used_ignores: Any) -> TargetResult:
    cause = "" if data["status"] == "complete" else data.get("cause") or "its job did not finish"
    target, remedy = _target(data["version"], data["platform"]), str(data.get("remedy", ""))
    lines = {path: tuple(lines) for path, lines in used_ignores.items()}
    return TargetResult(target, str(data["mypy"]), str(cause), remedy, lines)


def _cause(data: Any) -> Cause:
    texts: dict[str, Any] = {k: str(data[k]) for k in ("id", "kind", "path", "title", "remedy")}
    return Cause(**texts, line=int(data["line"]), errors=tuple(map(_error, data["errors"])))


def _error(data: Any) -> Error:
    if "targets" in data:
        on = [_target(item["version"], item["platform"]) for item in data["targets"]]
    else:
        on = [_target(v, platform) for v in data["versions"] for platform in data["platforms"]]
    if not on:
        raise ValueError("an error has no targets")
    fields: dict[str, Any] = {name: str(data[name]) for name in ("path", "code", "message")}
    fields.update({name: int(data.get(name, 0)) for name in ("line", "column")})
    for name, default in Error._field_defaults.items():
        if name in data:
            fields[name] = bool(data[name]) if default is None else type(default)(data[name])
    return Error(**fields, targets=targets.ordered(on))


def combine(reports: Mapping[str, Report], expected: Iterable[Target], blank: Report) -> Report:
    """Merge reports, by file name, into `blank`. Each expected target needs a complete one."""
    parts, problems = reports.values(), list(blank.problems)
    commits = {report.commit: name for name, report in reports.items() if report.results}
    if len(commits) > 1:
        named = ", ".join(f"{name} ({commit or 'none'})" for commit, name in commits.items())
        raise GateError(f"the reports are from different commits: {named}. Run all jobs on one.")
    results: dict[Target, TargetResult] = {}
    for name, report in reports.items():
        problems += [f"{name}: {problem}" for problem in report.problems]
        if report.paths:
            problems.append(f"{name}: covers only {abridged(report.paths)}. Check with no paths.")
        # Of two results for a target, an incomplete one stands.
        results.update({r.target: r for r in report.results if r.cause or r.target not in results})
    for target in set(expected) - results.keys():
        remedy = "Its job may have been cancelled; run it again."
        results[target] = TargetResult(target, "", "there is no report for it", remedy)
    causes: dict[tuple[str, int], Cause] = {}
    for cause in (cause for report in parts for cause in report.causes):
        earlier = causes.get((cause.id, cause.line), cause).errors
        causes[cause.id, cause.line] = cause._replace(errors=merge([*earlier, *cause.errors]))

    def of_all(name: str) -> Iterator[Any]:
        return (item for report in parts for item in getattr(report, name))

    baseline = next((report.baseline for report in parts if report.results), blank.baseline)
    lists: dict[str, Any] = {name: merge(of_all(name)) for name in (*_ERRORS, "known")}
    whole = blank._replace(
        **lists,
        results=tuple(results[target] for target in targets.ordered(results)),
        causes=tuple(sorted(causes.values(), key=lambda cause: -len(cause.errors))),
        exact=all(report.exact for report in parts),
        problems=tuple(problems),
        changed_settings=tuple(sorted(set(of_all("changed_settings")))),
        warnings=tuple(dict.fromkeys(of_all("warnings"))),
        advice=tuple(dict.fromkeys(of_all("advice"))),
        doubts_environment=any(report.doubts_environment for report in parts),
        commit=next(iter(commits), None),
        baseline=baseline,
        has_baseline=blank.has_baseline or not baseline,
        fail_on_fixed=blank.fail_on_fixed and bool(baseline),
    )
    is_allowed = {report.allows_new for report in parts if report.new} == {True}
    return whole.settled()._replace(allows_new=is_allowed and whole.status != "incomplete")
