"""Score mypy-baseline and pytest-mypy, which must be installed, on the cases in tests/cases/."""

import re
import subprocess
import sys
from pathlib import Path

from common import scratch

sys.path.insert(0, str(Path(__file__).parent.parent))
from casebook import CASES, MYPY, PACKAGES, lay_out_all, marked, renamed
from harness import Project


def output(project, command):
    return subprocess.run(
        command, shell=True, cwd=project.root, capture_output=True, text=True
    ).stdout


def main():
    """Neither tool looks across files, so all the cases can share a project."""
    with scratch() as folder:
        project = Project(Path(folder))
        project.configure(mypy=MYPY, files=".")
        lay_out_all(project, 0)
        output(project, "mypy --cache-dir=.first | mypy-baseline sync")
        lay_out_all(project, 1)
        outputs = {
            "mypy-baseline": output(project, "mypy | mypy-baseline filter"),
            "pytest-mypy": output(project, "pytest --mypy --mypy-report-style=mypy"),
        }
    for tool, text in outputs.items():
        if ": error" not in text:
            raise SystemExit(f"{tool} reported nothing. Is it installed?")
        right = 0
        for name, (_, after) in CASES.items():
            found = re.findall(rf"\b({PACKAGES[name]}/\S+?):(\d+): error", text)
            expected = set(marked(renamed(after, PACKAGES[name])))
            right += {(path, int(line)) for path, line in found} == expected
        print(f"{tool}: {right} right verdicts of {len(CASES)}")


if __name__ == "__main__":
    main()
