"""What a branch did to the debt, as text, JSON and Markdown.

Each function takes a report against the merge base, with all the errors that the branch fixed.
"""

from __future__ import annotations

import sys
from collections import Counter
from typing import Iterator, Sequence

from pytest_mypy_gate import gate
from pytest_mypy_gate.branches import with_merge_base
from pytest_mypy_gate.gate import Options
from pytest_mypy_gate.matching.merge import Error
from pytest_mypy_gate.reports import Report, json_report, markdown, text
from pytest_mypy_gate.settings import Settings
from pytest_mypy_gate.util import count, inert
from pytest_mypy_gate.util.git import short

_MOST_LISTED = 30  # of each kind, which keeps a comment within GitHub's limit; JSON has all
_LONGEST_MESSAGE = 200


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
        lines += [
            f"  {_with_symbol(error)}: {error.message}  [{error.code}]"
            for error in errors[:_MOST_LISTED]
        ]
        lines += [f"  and {len(errors) - _MOST_LISTED} more"] if len(errors) > _MOST_LISTED else []
    if lines:
        lines += ["", " Fixed     New  Accepted  Revealed  Code"]
    for code, n in _by_code(report).items():
        lines.append(f"{n['fixed']:6}  {n['new']:6}  {n['accepted']:8}  {n['revealed']:8}  {code}")
    lines += [*report.omissions(), *(f"Warning: {warning}" for warning in report.warnings)]
    return "".join(
        inert(line) + "\n" for line in (*lines, *[""] * bool(lines), _summary(report, base))
    )


def as_markdown(report: Report, base: str) -> str:
    return "".join(line + "\n" for line in _markdown_lines(report, base))


def as_json(report: Report, base: str) -> str:
    before, after = _totals(report)
    lists = {name: json_report.errors_data(errors) for name, errors in _kinds(report).items()}
    return json_report.dumps(
        {
            "format": json_report.FORMAT,
            "base": base,
            "exact": report.exact,
            "before": before,
            "after": after,
            **lists,
            "unchecked": json_report.errors_data(report.unchecked),
            "by_code": _by_code(report),
            "changed_settings": report.changed_settings,
            "warnings": report.warnings,
        }
    )


def _kinds(report: Report) -> dict[str, Sequence[Error]]:
    """Sort the errors. The accepted and the revealed are among the new."""
    return {
        "fixed": report.fixed,
        "new": report.new,
        "accepted": [error for error in report.new if error.accepted],
        "revealed": [error for error in report.new if error.revealed],
    }


def _sections(report: Report) -> dict[str, Sequence[Error]]:
    """Sort the errors so that each is listed once."""
    sections: dict[str, Sequence[Error]] = {}
    for revealed, what in (
        (False, "New on lines that the branch wrote"),
        (True, "Revealed on untouched lines"),
    ):
        for accepted, how in ((False, "not in the baseline"), (True, "accepted into the baseline")):
            errors = [e for e in report.new if (e.revealed, e.accepted) == (revealed, accepted)]
            sections[f"{what}, {how}"] = errors
    sections["Fixed"] = report.fixed
    return {title: errors for title, errors in sections.items() if errors}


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
    totals = f"{count(before, 'error')} at {short(base)}, {after} now ({after - before:+})"
    return f"{totals}: {kinds} ({how})"


def _with_symbol(error: Error) -> str:
    return f"{text.place(error)}: {error.symbol}"


def _markdown_lines(report: Report, base: str) -> Iterator[str]:
    before, after = _totals(report)
    yield f"## Type errors: {before} before, {after} after"
    for paragraph in (_summary(report, base), *report.omissions(), *report.warnings):
        yield f"\n{markdown.plain(paragraph)}"
    if _by_code(report):
        yield "\n| Code | Fixed | New | Accepted | Revealed |\n|---|--:|--:|--:|--:|"
    for code, numbers in _by_code(report).items():
        yield markdown.row([markdown.code(code), *map(str, numbers.values())])
    for title, errors in _sections(report).items():
        yield f"\n### {title} ({len(errors)})"
        yield "\n| Place | Symbol | Error | Code |\n|---|---|---|---|"
        for error in errors[:_MOST_LISTED]:
            cells = (
                report.prefix + text.place(error),
                error.symbol,
                error.message[:_LONGEST_MESSAGE],
                error.code,
            )
            yield markdown.row(list(map(markdown.code, cells)))
        if len(errors) > _MOST_LISTED:
            yield f"\nAnd {len(errors) - _MOST_LISTED} more."
