"""Reading the files of the mypy-baseline tool."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import Dict, Mapping, NamedTuple, Sequence, Tuple

from pytest_mypy_gate.findings import Finding
from pytest_mypy_gate.findings.defects import normalise
from pytest_mypy_gate.util import GateError, Target
from pytest_mypy_gate.util.files import read_table

Counts = Dict[Tuple[str, str], int]
_LINE = re.compile(
    r"(?P<path>.+?)(?::\d+)*: (?P<severity>error|note|warning): (?P<message>.*?)(?:  \[[\w-]+\])?"
)


class Config(NamedTuple):
    """[tool.mypy-baseline]. Its file has no line for an error that it ignores."""

    baseline_path: str = "mypy-baseline.txt"
    ignore: tuple[re.Pattern[str], ...] = ()  # each for a whole message
    ignore_categories: tuple[str, ...] = ()  # error codes


def config(root: Path) -> Config:
    file = root / "pyproject.toml"
    tables = (read_table(file, "tool", name) for name in ("mypy-baseline", "mypy_baseline"))
    table, table_name = next(filter(None, tables), {}), f"{file}: [tool.mypy-baseline]"

    def strings(key: str) -> list[str]:
        value = table.get(key, [])
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            raise GateError(f"{table_name} {key} must be a list of strings")
        return value

    try:
        patterns = tuple(map(re.compile, strings("ignore")))
    except re.error as error:
        raise GateError(f"{table_name} ignore: {error.pattern!r} is no pattern: {error}") from None
    codes = tuple(code for code in strings("ignore_categories") if code != "note")
    return Config(str(table.get("baseline_path", Config().baseline_path)), patterns, codes)


def parse(text: str, name: str) -> Counts:
    """Count the errors by path and message. Codes are left out, as mypy may have hidden them."""
    counts: Counts = defaultdict(int)
    for number, line in enumerate(text.split("\n"), 1):
        match = _LINE.fullmatch(line.strip())
        if match and match["severity"] == "error":
            path = re.sub(r"^\./", "", match["path"].replace("\\", "/"))
            counts[path, normalise(match["message"])] += 1
        elif not match and line.strip():
            raise GateError(f"{name}:{number}: not a line of a mypy-baseline file: {line[:80]!r}")
    return counts


def covered(
    counts: Counts, findings: Mapping[Target, Sequence[Finding]], old: Config
) -> set[Finding]:
    """Return the findings that the old tool let pass. Its file has no lines, so the first win."""
    found = set()
    for of_target in findings.values():
        left, excused = Counter(counts), set()
        for finding in sorted(of_target, key=lambda finding: finding.line):
            key = (finding.signature.path, finding.signature.message)
            printed = (key, finding.line)  # mypy prints equal messages once per line
            if printed not in excused and left[key] > 0:
                left[key] -= 1
                excused.add(printed)
            is_ignored = any(pattern.fullmatch(finding.text) for pattern in old.ignore)
            if printed in excused or is_ignored or finding.signature.code in old.ignore_categories:
                found.add(finding)
    # The file has one target's words. A target that lacks them may have its own at that place.
    places = {_place(finding) for finding in found}
    for of_target in findings.values():
        unspoken = places - {_place(finding) for finding in of_target if finding in found}
        found.update([finding for finding in of_target if _place(finding) in unspoken])
    return found


def _place(finding: Finding) -> tuple[object, ...]:
    signature = finding.signature
    place = (signature.path, finding.line, finding.site.column)
    return (place, signature.code, signature.defect.subject)
