"""Reading the before-and-after projects in cases/."""

import re
import shutil
from pathlib import Path

MARK = re.compile(r"  # NEW$", re.M)
MYPY = "disallow_untyped_defs = true"


def read_cases():
    for file in sorted(Path(__file__).with_name("cases").iterdir()):
        for block in re.split(r"^=== ", file.read_text("utf-8"), flags=re.M)[1:]:
            name, *parts = re.split(r"^--- (\w+) (.+)\n", block, flags=re.M)
            files = list(zip(parts[::3], parts[1::3], parts[2::3]))
            before = {path: text for side, path, text in files if side != "after"}
            after = {path: text for side, path, text in files if side != "before"}
            yield name.strip(), (before, after)


def renamed(files, package):
    """Give a case's package another name, so that many cases fit in one project."""
    app = re.compile(r"\bapp\b")
    return {app.sub(package, path): app.sub(package, text) for path, text in files.items()}


def lay_out(project, files):
    for package in {Path(path).parts[0] for path in files}:
        shutil.rmtree(project.root / package, ignore_errors=True)
    for path, text in files.items():
        project.write(path, MARK.sub("", text))
        for folder in list(Path(path).parents)[:-1]:
            project.write(folder / "__init__.py", "")


def marked(files):
    """Return the path and line of each new error."""
    return sorted(
        (path, number)
        for path, text in files.items()
        for number, line in enumerate(text.splitlines(), 1)
        if MARK.search(line)
    )


def lay_out_all(project, side):
    """Put one side of every case in a project: 0 for before, 1 for after."""
    for name, sides in CASES.items():
        lay_out(project, renamed(sides[side], PACKAGES[name]))


CASES = dict(read_cases())
PACKAGES = {name: f"case{number}" for number, name in enumerate(CASES)}
