"""The JSON report, and making one report of those of a CI matrix's jobs."""

from __future__ import annotations

import functools
import json
import re
from typing import Any, Iterable, Mapping

from pytest_mypy_gate.matching.merge import Error, Tally, TargetResult, merge, settle
from pytest_mypy_gate.reports import Cause, Report
from pytest_mypy_gate.util import GateError, abridged, inert, targets, versions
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
        "causes": causes_data(report.causes),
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


def causes_data(causes: Iterable[Cause]) -> list[dict[str, Any]]:
    return [
        {"count": len(c.errors), **c._asdict(), "errors": errors_data(c.errors)} for c in causes
    ]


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
    return data


def parse(text: str, name: str) -> Report:
    try:
        data = json.loads(text)
        if data["format"] != FORMAT:
            raise GateError(f"{name}: a report of another format. Use one release for all jobs.")
        report = Report(
            results=tuple(
                _result(t, data["used_ignores"][n]) for n, t in enumerate(data["targets"])
            ),
            new=tuple(map(_error, data["new"])),
            causes=tuple(map(_cause, data["causes"])),
            known=tuple(map(_error, data["known_errors"])),
            fixed=tuple(map(_error, data["fixed"])),
            unchecked=tuple(map(_error, data["unchecked"])),
            blockers=tuple(map(_error, data["blockers"])),
            exact=bool(data["exact"]),
            problems=tuple(map(str, data["problems"])),
            warnings=tuple(map(str, data["warnings"])),
            advice=tuple(map(str, data["advice"])),
            doubts_environment=bool(data["doubts_environment"]),
            allows_new=bool(data["allows_new"]),
            changed_settings=tuple(map(str, data["changed_settings"])),
            commit=data["commit"] and str(data["commit"]),
            paths=tuple(map(str, data["paths"])),
            baseline=str(data["baseline"]),
        )
        if data["status"] != "passed" and report.status == "passed" and not report.fixed:
            raise ValueError("its status disagrees with its content")
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise GateError(
            f"{name}: not a whole mypy-gate JSON report ({error!r}). Use one release for all jobs."
        ) from None
    return report


def _target(version: str, platform: str) -> Target:
    if not re.fullmatch(versions.PATTERN, version):
        raise ValueError(version)
    if not re.fullmatch(targets.PLATFORM_PATTERN, platform):
        raise ValueError(platform)
    return Target(version, platform)


def _result(data: Any, used_ignores: Any) -> TargetResult:
    cause = "" if data["status"] == "complete" else data.get("cause") or "its job did not finish"
    return TargetResult(
        _target(data["version"], data["platform"]),
        str(data["mypy"]),
        str(cause),
        str(data.get("remedy", "")),
        {path: tuple(lines) for path, lines in used_ignores.items()},
    )


def _cause(data: Any) -> Cause:
    id, kind, path, title, remedy = (
        str(data[k]) for k in ("id", "kind", "path", "title", "remedy")
    )
    return Cause(
        id, kind, path, int(data["line"]), title, remedy, tuple(map(_error, data["errors"]))
    )


def _error(data: Any) -> Error:
    if "targets" in data:
        on = [_target(item["version"], item["platform"]) for item in data["targets"]]
    else:
        on = [_target(v, platform) for v in data["versions"] for platform in data["platforms"]]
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


def combine(reports: Mapping[str, Report], expected: Iterable[Target], blank: Report) -> Report:
    """Merge reports, by file name, into `blank`. Each expected target needs a complete one."""
    parts = reports.values()
    problems = (*blank.problems, *_problems(reports))
    results = _results(parts, expected)
    tally = Tally(
        new=merge(error for report in parts for error in report.new),
        known=merge(error for report in parts for error in report.known),
        fixed=merge(error for report in parts for error in report.fixed),
        unchecked=merge(error for report in parts for error in report.unchecked),
    )
    is_complete = not problems and not any(result.cause for result in results)
    baseline = next((report.baseline for report in parts if report.results), blank.baseline)
    return blank._replace(
        **settle(tally, results, is_complete)._asdict(),
        results=results,
        blockers=merge(error for report in parts for error in report.blockers),
        causes=_causes([cause for report in parts for cause in report.causes]),
        exact=all(report.exact for report in parts),
        problems=problems,
        allows_new=is_complete and {r.allows_new for r in parts if r.new} == {True},
        changed_settings=tuple(sorted({key for r in parts for key in r.changed_settings})),
        warnings=tuple(dict.fromkeys(warning for report in parts for warning in report.warnings)),
        advice=tuple(dict.fromkeys(step for report in parts for step in report.advice)),
        doubts_environment=any(report.doubts_environment for report in parts),
        commit=_commit(reports),
        baseline=baseline,
        has_baseline=blank.has_baseline or not baseline,
        fail_on_fixed=blank.fail_on_fixed and bool(baseline),
    )


def _causes(causes: Iterable[Cause]) -> tuple[Cause, ...]:
    found: dict[tuple[str, int], Cause] = {}
    for cause in causes:
        earlier = found[cause.id, cause.line].errors if (cause.id, cause.line) in found else ()
        found[cause.id, cause.line] = cause._replace(errors=merge([*earlier, *cause.errors]))
    return tuple(sorted(found.values(), key=lambda cause: -len(cause.errors)))


def _commit(reports: Mapping[str, Report]) -> str | None:
    commits = {report.commit: name for name, report in reports.items() if report.results}
    if len(commits) > 1:
        named = ", ".join(f"{name} ({commit or 'none'})" for commit, name in commits.items())
        raise GateError(f"the reports are from different commits: {named}. Run all jobs on one.")
    return next(iter(commits), None)


def _problems(reports: Mapping[str, Report]) -> Iterable[str]:
    for name, report in reports.items():
        yield from (f"{name}: {problem}" for problem in report.problems)
        if report.paths:
            yield f"{name}: covers only {abridged(report.paths)}. Check with no paths."


def _results(reports: Iterable[Report], expected: Iterable[Target]) -> tuple[TargetResult, ...]:
    """Return one result for each target. Of two, an incomplete one stands."""
    found: dict[Target, TargetResult] = {}
    for report in reports:
        for result in report.results:
            if result.cause or result.target not in found:
                found[result.target] = result
    for target in set(expected) - found.keys():
        remedy = "Its job may have been cancelled; run it again."
        found[target] = TargetResult(target, "", "there is no report for it", remedy)
    return tuple(found[target] for target in targets.ordered(found))
