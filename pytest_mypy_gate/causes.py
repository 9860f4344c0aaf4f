"""`causes` and `list`: the errors by the edit that would remove them, and one by one."""

from __future__ import annotations

import functools
import sys
from collections import Counter
from typing import Iterator, Sequence

from pytest_mypy_gate import gate
from pytest_mypy_gate.gate import Options, commands
from pytest_mypy_gate.reports import Cause, Report, json_report, markdown, text
from pytest_mypy_gate.settings import Settings
from pytest_mypy_gate.util import GateError, count, inert

MOST_SHOWN = 20  # JSON has them all


def main(settings: Settings, options: Options, new: bool, format: str) -> int:
    report, causes = gate.run(functools.partial(commands.causes_of, new=new), settings, options)
    total = len(report.new if new else report.known)
    rest = total - sum(len(cause.errors) for cause in causes)
    if format == "json":
        totals = {"total": total, "rest": rest, "on_other_targets": 0}
        data = {"format": json_report.FORMAT, **totals, "causes": json_report.causes_data(causes)}
        sys.stdout.write(json_report.dumps(data))
        return 0
    closing = [
        f"{count(len(causes), 'cause')} for {total - rest} of"
        f" {count(total, 'new error' if new else 'known error')}"
        f" ({report.describe(report.targets)}). The rest: {rest}."
    ]
    if len(causes) > MOST_SHOWN:
        closing.append(f"These are the largest {MOST_SHOWN}; --format json has all.")
    if causes and not new:
        closing.append(f"`mypy-gate list --cause {causes[0].id}` shows the errors of the first.")
    render = _markdown if format == "markdown" else _text
    print(*render(causes[:MOST_SHOWN], closing), sep="\n")
    return 0


def _text(causes: Sequence[Cause], closing: Sequence[str]) -> Iterator[str]:
    for cause in causes:
        codes = ", ".join(code for code, _ in Counter(e.code for e in cause.errors).most_common(3))
        yield inert(
            f"{cause.path}:{cause.line}: {count(len(cause.errors), 'error')}: {cause.title}"
        )
        yield inert(f"    {cause.remedy}  ({codes}; cause {cause.id})")
    yield from ["", *closing] if causes else closing


def _markdown(causes: Sequence[Cause], closing: Sequence[str]) -> Iterator[str]:
    yield "## mypy-gate: causes"
    yield from (f"\n{markdown.plain(line)}" for line in closing)
    yield from markdown.causes_table(causes) if causes else ()


def list_errors(settings: Settings, options: Options, cause: str | None, format: str) -> int:
    report = (
        _of_cause(settings, options, cause)
        if cause
        else gate.run(commands.check, settings, options)
    )
    if report.unanswered:
        sys.stderr.write(text.render(report))
        return report.exit_status
    errors = [error for error in report.known if not options.codes or error.code in options.codes]
    if format == "json":
        sys.stdout.write(json_report.render_list(errors, report.unchecked))
        return 0
    for error in errors:
        subset = report.subset(error)
        print(inert(text.one_line(error) + (f"  ({subset} only)" if subset else "")))
    sys.stdout.flush()  # so that a log has the count last
    for line in (*report.omissions(), count(len(errors), "known error")):
        print(inert(line), file=sys.stderr)
    return 0


def _of_cause(settings: Settings, options: Options, id: str) -> Report:
    report, causes = gate.run(commands.causes_of, settings, options)
    errors = tuple(error for cause in causes if cause.id == id for error in cause.errors)
    if not errors:
        raise GateError(f"there is no cause {id!r}, or no longer. `mypy-gate causes` lists them.")
    return report._replace(known=errors, unchecked=())
