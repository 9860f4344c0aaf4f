"""Replay real changes, and test the causes of their new errors and the suggested types.

The three projects publish a release for each merged change, so two releases in a row are one
change. Each is checked against a baseline of the one before. An edit is made at the place that the
gate names, by rule, and plain mypy tells which errors it removed.
"""

import ast
import re
import shutil
import subprocess
import sys
import zipfile
from collections import Counter
from pathlib import Path

from common import DOWNLOADS, GATE, lay_out, report, scratch
from published import plain_mypy

# Each with its package, and the release at which to start.
PROJECTS = {
    "hypothesis": ("hypothesis", "6.112.0"),
    "strawberry-graphql": ("strawberry", "0.235.0"),
    "x-transformers": ("x_transformers", "1.31.0"),
}
CHANGES = 13  # that add errors, from each project at most
MOST_RELEASES = 90
FOR_SUGGESTIONS = ["docutils==0.21.2", "pygments==2.18.0", "networkx==3.3", "pyparsing==3.1.4"]
SUGGESTIONS = 20
MYPY = 'no_site_packages = true\npython_version = "3.12"'
PIP = [sys.executable, "-m", "pip", "-q"]


def releases(name, first):
    listed = subprocess.check_output([*PIP[:-1], "index", "versions", name], text=True)
    every = re.search(r"Available versions: (.*)", listed)[1].split(", ")[::-1]
    return every[every.index(first) :][:MOST_RELEASES]


def unpack(root, name, package, release):
    folder = DOWNLOADS / f"{name}=={release}"
    if not list(folder.glob("*.whl")):
        download = ["download", "--no-deps", "--only-binary=:all:", "-d", folder, folder.name]
        subprocess.run([*PIP, *download], check=True, capture_output=True)
    shutil.rmtree(root / package, ignore_errors=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(root, [n for n in wheel.namelist() if re.match(rf"{package}/.*\.py$", n)])
    (root / "pyproject.toml").write_text(
        f'[tool.mypy]\nfiles = ["{package}"]\ncheck_untyped_defs = true\n{MYPY}\n'
        'ignore_missing_imports = true\n[tool.mypy-gate]\npython_versions = ["3.12"]\n'
    )


def edited(text, cause, annotation):
    """Return a file with the cause's definition annotated, or None if there is no rule for that."""
    lines = text.encode().split(b"\n")
    name = re.search(r'"(?:[\w.]*[.(])?(\w+)\)?"', cause["title"])[1]

    def replaced(start, end, new):
        head, tail = lines[start[0] - 1][: start[1]], lines[end[0] - 1][end[1] :]
        rows = [head + new.encode() + tail] + [b""] * (end[0] - start[0])
        return b"\n".join([*lines[: start[0] - 1], *rows, *lines[end[0] :]]).decode()

    def annotated(node, old):
        if old:
            ends = (old.lineno, old.col_offset), (old.end_lineno, old.end_col_offset)
            return replaced(*ends, repr(annotation))
        end = (node.end_lineno, node.end_col_offset)
        return replaced(end, end, f": {annotation!r}")

    for node in ast.walk(ast.parse(text)):
        if getattr(node, "lineno", 0) != cause["line"]:
            continue
        if cause["kind"] == "parameter" and isinstance(node, ast.arg) and node.arg == name:
            return annotated(node, node.annotation)
        if cause["kind"] == "return" and getattr(node, "returns", None):
            return annotated(node, node.returns)
        if cause["kind"] in ("variable", "attribute") and isinstance(node, ast.AnnAssign):
            return annotated(node, node.annotation)
        is_plain = isinstance(node, ast.Assign) and not hasattr(node.targets[0], "elts")
        if cause["kind"] in ("variable", "attribute") and is_plain and len(node.targets) == 1:
            return annotated(node.targets[0], None)
    return None


def errors(root):
    return Counter((error.path, error.line, error.code) for error in plain_mypy(root))


def try_edit(root, cause, annotation, before):
    """Print and return whether all the cause's errors go, and how many others come."""
    file = root / cause["path"]
    text = file.read_text("utf-8")
    new = edited(text, cause, annotation)
    if new is None:
        print(f"    no rule to edit: {cause['title']}")
        return None
    file.write_text(f"{new}\nfrom typing import Any, Sequence, Mapping, Iterable\n", "utf-8")
    after = errors(root)
    file.write_text(text, "utf-8")
    places = [(error["path"], error["line"], error["code"]) for error in cause["errors"]]
    removed = sum(after[place] < before[place] for place in places)
    brought = sum(
        n
        for place, n in (after - before).items()
        if place[1] <= new.count("\n") or place[0] != cause["path"]
    )
    print(f"    {cause['title']} -> {annotation}: {removed} of {len(places)} go, {brought} come")
    return removed == len(places), brought


def replay(root, name):
    """Yield the report of each change that adds errors, while its code is in place."""
    package, first = PROJECTS[name]
    found = 0
    for release in releases(name, first):
        unpack(root, name, package, release)
        checked = report(root, "check")
        subprocess.run([*GATE, "update"], cwd=root, capture_output=True, check=True)
        if release != first and checked["new"]:
            print(f"{name} {release}: {len(checked['new'])} new errors", flush=True)
            yield checked
            found += 1
            if found == CHANGES:
                return


def main():
    changes, outcomes = [], []
    for name in PROJECTS:
        with scratch() as folder:
            for checked in replay(Path(folder), name):
                changes.append(checked)
                before = errors(Path(folder)) if checked["causes"] else None
                outcomes += [try_edit(Path(folder), c, "Any", before) for c in checked["causes"]]
    new = [error for checked in changes for error in checked["new"]]
    with_cause, tried = sum("cause" in error for error in new), list(filter(None, outcomes))
    print(f"{len(changes)} changes; {with_cause} of {len(new)} new errors have a cause")
    print(f"{sum(ok for ok, _ in tried)} of {len(tried)} edits removed all their errors")

    suggested = []
    for requirement in FOR_SUGGESTIONS:
        with scratch() as folder:
            root = lay_out(Path(folder), requirement, ["3.12"], MYPY).parent
            causes, before = report(root, "causes", "--new")["causes"], errors(root)
            for cause in causes:
                printed = re.fullmatch(r'Annotate it as "(.*)"\.', cause["remedy"])
                if printed and len(suggested) < SUGGESTIONS:
                    suggested += filter(None, [try_edit(root, cause, printed[1], before)])
    worked, brought = sum(ok for ok, _ in suggested), sum(n for _, n in suggested)
    print(f"{worked} of {len(suggested)} suggested types removed theirs, and brought {brought}")


if __name__ == "__main__":
    main()
