"""Score mypy-baseline and pytest-mypy, which must be installed, on the cases in tests/cases/."""

import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

from common import scratch

sys.path.insert(0, str(Path(__file__).parent.parent))
from casebook import CASES, MYPY, lay_out, marked
from harness import Project


def output(project, command):
    return subprocess.run(
        command, shell=True, cwd=project.root, capture_output=True, text=True
    ).stdout


def main():
    right = Counter()
    for before, after in CASES.values():
        with scratch() as folder:
            project = Project(Path(folder))
            project.configure(mypy=MYPY)
            lay_out(project, before)
            output(project, "mypy --cache-dir=first | mypy-baseline sync")
            lay_out(project, after)
            filtered = output(project, "mypy | mypy-baseline filter")
            tested = output(project, "pytest --mypy --mypy-report-style=mypy app")
            for tool, text in (("mypy-baseline", filtered), ("pytest-mypy", tested)):
                found = re.findall(r"(app/\S+?):(\d+): error", text)
                right[tool] += {(path, int(line)) for path, line in found} == marked(after)
    print(f"right verdicts of {len(CASES)}: {dict(right)}")


if __name__ == "__main__":
    main()
