"""Reading the files of the mypy-baseline tool."""

from __future__ import annotations

import re
from collections import Counter
from typing import Mapping, Sequence

from pytest_mypy_gate.findings import Finding
from pytest_mypy_gate.findings.wording import normalise
from pytest_mypy_gate.util import GateError
from pytest_mypy_gate.util.targets import Target

_LINE = re.compile(
    r"(?P<path>.+?)(?::\d+)*: (?P<severity>error|note|warning): (?P<message>.*?)(?:  \[[\w-]+\])?"
)


def parse(text: str, name: str) -> Counter[tuple[str, str]]:
    """Count the errors by path and message. Codes are left out, as mypy may have hidden them."""
    counts: Counter[tuple[str, str]] = Counter()
    for number, line in enumerate(text.split("\n"), 1):
        match = _LINE.fullmatch(line.strip())
        if match and match["severity"] == "error":
            path = re.sub(r"^\./", "", match["path"].replace("\\", "/"))
            counts[path, normalise(match["message"])] += 1
        elif not match and line.strip():
            raise GateError(f"{name}:{number}: not a line of a mypy-baseline file: {line[:80]!r}")
    return counts


def covered(
    counts: Counter[tuple[str, str]], findings: Mapping[Target, Sequence[Finding]]
) -> set[Finding]:
    """Return the findings that the old file excuses. It has no lines, so the first ones win."""
    found = set()
    for of_target in findings.values():
        left, excused = counts.copy(), set()
        for finding in sorted(of_target, key=lambda finding: finding.line):
            key = (finding.signature.path, finding.signature.message)
            printed = (key, finding.line)  # mypy prints equal messages once per line
            if printed not in excused and left[key] > 0:
                left[key] -= 1
                excused.add(printed)
            if printed in excused:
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
