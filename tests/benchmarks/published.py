"""Published packages as projects, and what plain mypy and the gate say about them."""

import json
import shutil
import subprocess
import sys
from typing import NamedTuple

from common import lay_out

# Without site-packages, the figures do not depend on what is installed.
MYPY = """disallow_untyped_defs = true
no_site_packages = true
explicit_package_bases = true
python_version = "3.12"
exclude = "/(data|vendor|tests)/"
follow_imports = "silent"
"""


class Error(NamedTuple):
    path: str
    line: int
    column: int  # from 0
    code: str
    message: str
    end: tuple


def unpack(root, requirement):
    """Put a release in the project, in place of any other, and return its files' texts."""
    shutil.rmtree(root / requirement.partition("==")[0], ignore_errors=True)
    package = lay_out(root, requirement, ["3.12"], MYPY)
    files = sorted(package.rglob("*.py"))
    return {file.relative_to(root).as_posix(): file.read_text("utf-8") for file in files}


def plain_mypy(root):
    command = [sys.executable, "-m", "mypy", "--output=json", "--cache-dir=/dev/null"]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    if done.returncode not in (0, 1):
        raise SystemExit(done.stdout + done.stderr)
    rows = (json.loads(line) for line in done.stdout.splitlines() if line.startswith("{"))
    return [
        Error(
            *(row[field] for field in ("file", "line", "column", "code", "message")),
            end=(row["end_line"], row["end_column"]),
        )
        for row in rows
        if row["severity"] == "error"
    ]
