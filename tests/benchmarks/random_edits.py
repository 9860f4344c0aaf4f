"""Edit a real package at random; after each edit, cached and uncached reports must be equal.

Usage: random_edits.py [EDITS [SEED [REQUIREMENT]]]
"""

import os
import random
import re
import shutil
import sys
from collections import Counter
from pathlib import Path

from common import lay_out, report, scratch


def replace_one(rng, file, pattern, replacement):
    text = file.read_text("utf-8")
    matches = list(re.finditer(pattern, text, re.M))
    if matches:
        match = rng.choice(matches)
        file.write_text(
            text[: match.start()] + match.expand(replacement) + text[match.end() :], "utf-8"
        )


def append(file, line):
    file.write_text(f"{file.read_text('utf-8')}\n{line}\n", "utf-8")


def same_size_and_time(rng, file):
    before = file.stat()
    replace_one(rng, file, r"\b(?:str|len)\b", "int")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def unless_package(action):
    return lambda rng, file: file.name == "__init__.py" or action(rng, file)


EDITS = {
    "add an error": lambda rng, file: append(file, f"wrong{rng.randrange(999)}: int = ''"),
    "rename a definition": lambda rng, file: replace_one(
        rng, file, r"^( *(?:def|class) \w+)", r"\1_"
    ),
    "annotate": lambda rng, file: replace_one(
        rng, file, r"^( *def \w+\([^()\n]*\)):", r"\1 -> int:"
    ),
    "shift lines": lambda rng, file: file.write_bytes(b"\n" + file.read_bytes()),
    "same size and time": same_size_and_time,
    "import a sibling": lambda rng, file: append(file, f"from . import extra{rng.randrange(2)}"),
    "add a sibling": lambda rng, file: file.with_name(f"extra{rng.randrange(2)}.py").write_text(
        "x = 1"
    ),
    "add a stub": unless_package(lambda rng, file: file.with_suffix(".pyi").write_text("x: int")),
    "delete": unless_package(lambda rng, file: file.unlink()),
    "move": unless_package(lambda rng, file: file.rename(file.with_name(f"moved_{file.name}"))),
}


def essence(report):
    """Leave out the notes, which mypy words differently on a warm run."""
    kinds = ("new", "fixed", "known_errors")
    return {report["status"], *(k + str({**e, "notes": ""}) for k in kinds for e in report[k])}


def main(edits="100", seed="1", requirement="kombu==5.4.2"):
    rng, different, statuses = random.Random(int(seed)), 0, Counter()
    with scratch() as folder, scratch() as other:
        root, twin = Path(folder), Path(other) / "twin"
        package = lay_out(root, requirement, versions=["3.8", "3.9", "3.12"])
        report(root, "update")
        while statuses["passed"] + statuses["failed"] < int(edits):
            name, file = rng.choice(list(EDITS)), rng.choice(sorted(package.rglob("*.py")))
            before = file.read_bytes()
            EDITS[name](rng, file)
            # The uncached run is made on a copy, so that the cache lives through every edit.
            shutil.rmtree(twin, ignore_errors=True)
            shutil.copytree(root, twin, ignore=shutil.ignore_patterns(".mypy_gate_cache"))
            cached, fresh = report(root, "check"), report(twin, "check", "--no-cache")
            statuses[fresh["status"]] += 1
            if differences := sorted(essence(cached) ^ essence(fresh)):
                different += 1
                print(f"{name}, {file.name}: {differences[:4]}", flush=True)
            if fresh["status"] == "incomplete":
                file.write_bytes(before)  # or its blocker would hide every later edit
            if statuses["incomplete"] > int(edits):
                return "most runs were incomplete, so the comparison shows nothing"
    print(f"{different} edits gave different reports; verdicts: {dict(statuses)}")
    return different > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
