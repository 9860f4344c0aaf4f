"""What a branch did to the debt, as text, JSON and Markdown.

Each function takes a report against the merge base, with all the errors that the branch fixed.
"""

from __future__ import annotations

import sys
from collections import Counter
from typing import Sequence

from pytest_mypy_gate import gate
from pytest_mypy_gate.branches import with_merge_base
from pytest_mypy_gate.gate import Options
from pytest_mypy_gate.matching.merge import Error
from pytest_mypy_gate.reports import Report, markdown, text
from pytest_mypy_gate.reports.json_report import document, errors_data
from pytest_mypy_gate.settings import Settings
from pytest_mypy_gate.util import as_lines, count, git

_MOST_LISTED = 30  # of each kind, which keeps a comment within GitHub's limit; JSON has all
_LONGEST_MESSAGE = 200
_REVEALED = "Revealed on untouched lines"


def main(settings: Settings, options: Options, format: str) -> int:
    comparison = gate.run(with_merge_base, settings, options)
    report = comparison.against_base
    if report.status == "incomplete":
        sys.stderr.write(text.render(report))
        return report.exit_status
    render = {"text": as_text, "json": as_json, "markdown": as_markdown}[format]
    sys.stdout.write(render(report, comparison.base_commit))
    return 0


def as_text(report: Report, base: str) -> str:
    lines = []
    for title, errors in _sections(report).items():
        lines += [f"{title} ({len(errors)}):"]
        for error in errors[:_MOST_LISTED]:
            lines.append(f"  {text.place(error)}: {error.symbol}: {error.message}  [{error.code}]")
        lines += [f"  and {len(errors) - _MOST_LISTED} more"] if len(errors) > _MOST_LISTED else []
    if lines:
        lines += ["", " Fixed     New  Accepted  Revealed  Code"]
    for code, n in _by_code(report).items():
        lines.append(f"{n['fixed']:6}  {n['new']:6}  {n['accepted']:8}  {n['revealed']:8}  {code}")
    lines += [*report.omissions(), *(f"Warning: {warning}" for warning in report.warnings)]
    return as_lines([*lines, "", _summary(report, base)] if lines else [_summary(report, base)])


def as_json(report: Report, base: str) -> str:
    before, after = _totals(report)
    kinds = {**_kinds(report), "unchecked": report.unchecked}
    lists = {name: errors_data(errors) for name, errors in kinds.items()}
    totals = {"base": base, "exact": report.exact, "before": before, "after": after}
    remarks = {"changed_settings": report.changed_settings, "warnings": report.warnings}
    return document(**totals, **lists, by_code=_by_code(report), **remarks)


def _kinds(report: Report) -> dict[str, Sequence[Error]]:
    """Sort the errors. The accepted and the revealed are among the new."""
    return {
        "fixed": report.fixed,
        "new": report.new,
        "accepted": [error for error in report.new if error.accepted],
        "revealed": [error for error in report.new if error.revealed],
    }


def _sections(report: Report) -> dict[str, list[Error]]:
    """Sort the errors so that each is listed once."""
    sections: dict[str, list[Error]] = {}
    for error in sorted(report.new, key=lambda error: (error.revealed, error.accepted)):
        what = _REVEALED if error.revealed else "New on lines that the branch wrote"
        how = "accepted into the baseline" if error.accepted else "not in the baseline"
        sections.setdefault(f"{what}, {how}", []).append(error)
    return {**sections, "Fixed": [*report.fixed]} if report.fixed else sections


def _by_code(report: Report) -> dict[str, dict[str, int]]:
    counts = {kind: Counter(e.code for e in errors) for kind, errors in _kinds(report).items()}
    codes = (counts["fixed"] + counts["new"]).most_common()
    return {code: {kind: counts[kind][code] for kind in counts} for code, _ in codes}


def _totals(report: Report) -> tuple[int, int]:
    kept = len(report.known) + len(report.unchecked)
    return kept + len(report.fixed), kept + len(report.new)


def _summary(report: Report, base: str) -> str:
    before, after = _totals(report)
    fixed, new, accepted, revealed = (f"{len(e)} {kind}" for kind, e in _kinds(report).items())
    kinds = f"{fixed}, {new}" + (f", of which {accepted} and {revealed}" if report.new else "")
    how = f"{report.describe(report.targets)}{'' if report.exact else ', quick'}"
    totals = f"{count(before, 'error')} at {base[: git.SHORT]}, {after} now ({after - before:+})"
    return f"{totals}: {kinds} ({how})"


def as_markdown(report: Report, base: str) -> str:
    title = "Type errors: {} before, {} after".format(*_totals(report))
    lines = markdown.head(title, [_summary(report, base), *report.omissions(), *report.warnings])
    if _by_code(report):
        lines += ["\n| Code | Fixed | New | Accepted | Revealed |\n|---|--:|--:|--:|--:|"]
    for code, numbers in _by_code(report).items():
        lines.append(markdown.row([markdown.code(code), *map(str, numbers.values())]))
    for title, errors in _sections(report).items():
        lines += [f"\n### {title} ({len(errors)})"]
        lines += ["\n| Place | Symbol | Error | Code |\n|---|---|---|---|"]
        for e in errors[:_MOST_LISTED]:
            cells = (report.prefix + text.place(e), e.symbol, e.message[:_LONGEST_MESSAGE], e.code)
            lines.append(markdown.row(list(map(markdown.code, cells))))
        lines += [f"\nAnd {len(errors) - _MOST_LISTED} more."] if errors[_MOST_LISTED:] else []
    return "\n".join(lines) + "\n"
