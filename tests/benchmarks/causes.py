"""Fix the three largest causes of three packages, and count the errors that plain mypy loses.

Each fix is one edit of the line that `causes` names. The last package is also timed.
"""

import json
import statistics
import subprocess
import sys
from collections import Counter
from pathlib import Path

from common import GATE, lay_out, scratch, timed
from published import plain_mypy

IMPORTS = """
from typing import TYPE_CHECKING, Any, Optional
if TYPE_CHECKING:
    from kombu.connection import Connection
    from kombu.utils.scheduling import FairCycle
    from paramiko.transport import Transport
"""
NOT_YET = " = None  # type: ignore[assignment]"
# For each cause, a replacement at the first match from its line on.
FIXES = {
    "kombu==5.4.2": [
        (" = None", ': "Connection"'),
        (" = None", ': "FairCycle"'),
        (" = None", ": Optional[int] = None"),
    ],
    "paramiko==3.5.0": [
        (" = None", f': "Transport"{NOT_YET}'),
        (" = None", f': "Transport"{NOT_YET}'),
        (" = None", ": Any = None"),  # its package has no types
    ],
    "vllm==0.6.3.post1": [
        (
            '*,\n        intermediate_tensors: Optional["IntermediateTensors"],',
            "*args: Any,\n        **kwargs: Any,",
        ),
        ("base: int", "base: Any"),
        ("Optional[SamplingParams]", "SamplingParams"),
    ],
}


def by_line(root):
    return Counter((error.path, error.line, error.code) for error in plain_mypy(root))


def apply(root, cause, fix):
    """Return the errors while a fix is in place. No line moves, as the imports go at the end."""
    file = root / cause["path"]
    text = file.read_text("utf-8")
    start = len("".join(text.splitlines(keepends=True)[: cause["line"] - 1]))
    assert fix[0] in text[start : start + 200]
    package = cause["path"].partition("/")[0]
    imports = "".join(
        f"{line}\n" for line in IMPORTS.splitlines() if not line.startswith(" ") or package in line
    )
    file.write_text(f"{text[:start]}{text[start:].replace(*fix, 1)}{imports}    pass\n", "utf-8")
    after = by_line(root)
    file.write_text(text, "utf-8")
    return after


def measure(root, requirement):
    lay_out(root, requirement, ["3.12"], 'no_site_packages = true\npython_version = "3.12"')
    timed([*GATE, "update"], root)
    printed = subprocess.check_output([*GATE, "causes", "--format=json"], cwd=root)
    found, before = json.loads(printed), by_line(root)
    print(f"{requirement}: causes for {found['total'] - found['rest']} of {found['total']} errors")
    shares = []
    for cause, fix in zip(found["causes"], FIXES[requirement]):
        after = apply(root, cause, fix)
        places = [(error["path"], error["line"], error["code"]) for error in cause["errors"]]
        removed = sum(after[place] < before[place] for place in places)
        shares.append(removed / cause["count"])
        print(
            f"  {cause['title']}: predicted {cause['count']}, removed {removed},"
            f" brought {sum((after - before).values())}",
            flush=True,
        )
    return min(shares)


def main():
    shares = []
    with scratch() as folder:
        for requirement in FIXES:
            root = Path(folder, requirement)
            shares.append(measure(root, requirement))
        times = [
            [timed([*GATE, *words], root).wall for words in (["check", "--no-cache"], ["causes"])]
            for _ in range(5)
        ]
    print(f"causes takes {statistics.median(b / a for a, b in times):.2f} of the cold check before")
    return min(shares) < 0.8


if __name__ == "__main__":
    sys.exit(main())
