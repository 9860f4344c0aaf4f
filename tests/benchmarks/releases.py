"""Record a baseline on one release of a package, check a later one, and score the verdict.

Usage: releases.py [PACKAGE:OLD:NEW...]

Only errors whose age plain mypy and a text diff can tell are scored. See docs/accuracy.md.
"""

import ast
import difflib
import re
import sys
import warnings
from collections import defaultdict
from pathlib import Path

from common import report, scratch
from published import plain_mypy, unpack

RELEASES = [
    "vllm:0.6.2:0.6.3.post1",
    "kombu:5.2.4:5.4.2",
    "rez:3.3.0:3.4.0",
    "paramiko:2.12.0:3.5.0",
    "werkzeug:1.0.1:2.0.0",
    "redis:4.1.0:5.0.0",
    "docutils:0.20.1:0.21.2",
]
SHORTEST_UNCHANGED_RUN = 3  # lines; shorter ones are often equal by chance
QUOTED = re.compile(r'(\w+ )?"[^"]*"')
WORDS_BEFORE_A_NAME = {"Argument ", "Item ", "Name ", "argument ", "attribute ", "key ", "to "}
CODES_THAT_QUOTE_TYPES = {
    *("arg-type", "assignment", "attr-defined", "dict-item", "index", "list-item"),
    *("return-value", "union-attr"),
}


def without_types(message):
    return QUOTED.sub(lambda m: m[0] if m[1] in WORDS_BEFORE_A_NAME else f"{m[1]}TYPE", message)


def by_line(errors):
    found = defaultdict(list)
    for error in errors:
        found[error.path, error.line, error.code].append(error.message)
    return found


def unchanged_lines(old_text, new_text):
    """Map the numbers of a file's unchanged lines to the numbers that they had."""
    diff = difflib.SequenceMatcher(None, old_text.split("\n"), new_text.split("\n"), False)
    runs = (run for run in diff.get_matching_blocks() if run.size >= SHORTEST_UNCHANGED_RUN)
    return {run.b + step: run.a + step for run in runs for step in range(1, run.size + 1)}


def old_errors(old, new, before, after):
    """Return the places on unchanged lines whose messages are the same, and those retyped."""
    paths = {path for path, _, _ in after} & old.keys()
    origins = {path: unchanged_lines(old[path], new[path]) for path in paths}
    same, retyped = set(), set()
    for (path, line, code), messages in after.items():
        then = before.get((path, origins.get(path, {}).get(line), code), [])
        if sorted(messages) == sorted(then):
            same.add((path, line, code))
        elif code in CODES_THAT_QUOTE_TYPES and len(messages) == len(then) == 1:  # noqa: SIM102
            if without_types(messages[0]) == without_types(then[0]):
                retyped.add((path, line, code))
    return same, retyped


def functions(text):
    kinds = (ast.FunctionDef, ast.AsyncFunctionDef)
    return [node for node in ast.walk(ast.parse(text)) if isinstance(node, kinds)]


def new_errors(old, new, after):
    """Return the places on new lines, in functions with a new name and mostly new lines."""
    names = {node.name.strip("_") for text in old.values() for node in functions(text)}
    seen = {line.strip() for text in old.values() for line in text.split("\n")}
    fresh = set()
    for path in {path for path, _, _ in after}:
        lines = dict(enumerate(map(str.strip, new[path].split("\n")), 1))
        for node in functions(new[path]):
            written = [n for n in range(node.lineno, node.end_lineno + 1) if lines[n]]
            unseen = [number for number in written if lines[number] not in seen]
            if node.name.strip("_") not in names and len(unseen) > len(written) / 2:
                fresh.update((path, number) for number in unseen)
    return {(path, line, code) for path, line, code in after if (path, line) in fresh}


def score(root, package, first, second):
    old = unpack(root, f"{package}=={first}")
    before = by_line(plain_mypy(root))
    assert report(root, "update")["status"] == "passed"
    new = unpack(root, f"{package}=={second}")
    after = by_line(plain_mypy(root))
    reported = {(e["path"], e["line"], e["code"]) for e in report(root, "check")["new"]}
    same, retyped = old_errors(old, new, before, after)
    fresh = new_errors(old, new, after)
    print(
        f"{package} {first} to {second}: blamed {len(same & reported)} of {len(same)} unchanged and"
        f" {len(retyped & reported)} of {len(retyped)} retyped; missed {len(fresh - reported)} of"
        f" {len(fresh)} new; {len(after) - len(same | retyped | fresh)} not scored",
        flush=True,
    )
    for place in sorted((same | retyped) & reported | (fresh - reported)):
        print("   ", *place, after[place])


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # old packages have invalid escapes
    for release in sys.argv[1:] or RELEASES:
        with scratch() as folder:
            score(Path(folder), *release.split(":"))
