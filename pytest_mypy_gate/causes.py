"""`causes` and `list`: the errors by the edit that would remove them, and one by one."""

from __future__ import annotations

import functools
import sys
from collections import Counter

from pytest_mypy_gate import gate
from pytest_mypy_gate.gate import Options, commands
from pytest_mypy_gate.reports import markdown, text
from pytest_mypy_gate.reports.json_report import causes_data, document, errors_data
from pytest_mypy_gate.settings import Settings
from pytest_mypy_gate.util import GateError, as_lines, count, inert

MOST_SHOWN = 20  # JSON has them all


def main(settings: Settings, options: Options, new: bool, format: str) -> int:
    report, causes = gate.run(functools.partial(commands.causes_of, new=new), settings, options)
    total = len(report.new if new else report.known)
    rest = total - sum(len(cause.errors) for cause in causes)
    if format == "json":
        data = causes_data(causes)
        sys.stdout.write(document(total=total, rest=rest, on_other_targets=0, causes=data))
        return 0
    share = f"{total - rest} of {count(total, 'new error' if new else 'known error')}"
    on = report.describe(report.targets)
    closing = [f"{count(len(causes), 'cause')} for {share} ({on}). The rest: {rest}."]
    if len(causes) > MOST_SHOWN:
        closing.append(f"These are the largest {MOST_SHOWN}; --format json has all.")
    if causes and not new:
        closing.append(f"`mypy-gate list --cause {causes[0].id}` shows the errors of the first.")
    if format == "markdown":
        table = markdown.causes_table(causes[:MOST_SHOWN]) if causes else ()
        print(*markdown.head("mypy-gate: causes", closing), *table, sep="\n")
        return 0
    for cause in causes[:MOST_SHOWN]:
        codes = ", ".join(code for code, _ in Counter(e.code for e in cause.errors).most_common(3))
        heading = f"{cause.path}:{cause.line}: {count(len(cause.errors), 'error')}: {cause.title}"
        sys.stdout.write(as_lines([heading, f"    {cause.remedy}  ({codes}; cause {cause.id})"]))
    sys.stdout.write(as_lines(["", *closing] if causes else closing))
    return 0


def list_errors(settings: Settings, options: Options, id: str | None, format: str) -> int:
    if id:
        report, causes = gate.run(commands.causes_of, settings, options)
        known = tuple(error for cause in causes if cause.id == id for error in cause.errors)
        if not known:
            raise GateError(f"there is no cause {id!r} now. `mypy-gate causes` lists them.")
        report = report._replace(known=known, unchecked=())
    else:
        report = gate.run(commands.check, settings, options)
    if report.unanswered:
        sys.stderr.write(text.render(report))
        return report.exit_status
    errors = [error for error in report.known if not options.codes or error.code in options.codes]
    if format == "json":
        unchecked = errors_data(report.unchecked)
        sys.stdout.write(document(known=errors_data(errors), unchecked=unchecked))
        return 0
    for error in errors:
        subset = report.subset(error)
        print(inert(text.one_line(error) + (f"  ({subset} only)" if subset else "")))
    sys.stdout.flush()  # so that a log has the count last
    sys.stderr.write(as_lines([*report.omissions(), count(len(errors), "known error")]))
    return 0
