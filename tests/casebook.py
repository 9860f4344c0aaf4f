"""Reading the before-and-after projects in cases/."""

import re
import shutil
from pathlib import Path

MARK = "  # NEW"
MYPY = "disallow_untyped_defs = true"


def read_cases():
    for file in sorted(Path(__file__).with_name("cases").iterdir()):
        for block in re.split(r"^=== ", file.read_text("utf-8"), flags=re.M)[1:]:
            name, *parts = re.split(r"^--- (\w+) (.+)\n", block, flags=re.M)
            files = list(zip(parts[::3], parts[1::3], parts[2::3]))
            before = {path: text for side, path, text in files if side != "after"}
            after = {path: text for side, path, text in files if side != "before"}
            yield name.strip(), (before, after)


def lay_out(project, files):
    shutil.rmtree(project.root / "app", ignore_errors=True)
    for path, text in files.items():
        project.write(path, text.replace(MARK, ""))
        for folder in list(Path(path).parents)[:-1]:
            project.write(folder / "__init__.py", "")


def marked(files):
    return {
        (path, number)
        for path, text in files.items()
        for number, line in enumerate(text.splitlines(), 1)
        if line.endswith(MARK)
    }


CASES = dict(read_cases())
