"""Try other type checkers' baselines, and time them on vllm. They must be on PATH.

The error is one that every checker finds, so only the matching differs.
"""

import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from common import GATE, MYPY, lay_out, scratch, timed

OURS, PLAIN = shlex.join(GATE), shlex.join([*MYPY, "--cache-dir", os.devnull])
# How each records a baseline, and checks against it.
TOOLS = {
    "mypy-gate": (f"{OURS} update", f"{OURS} check"),
    "mypy-baseline": (f"{PLAIN} | mypy-baseline sync", f"{PLAIN} | mypy-baseline filter"),
    "basedpyright": ("basedpyright --writebaseline", "basedpyright"),
    "pyrefly": tuple(
        f"pyrefly check --baseline b.json {flag}" for flag in ("--update-baseline", "")
    ),
    "ty": tuple(f"ty check --baseline b.json {flag}" for flag in ("--update-baseline", "")),
}
CONFIG = """\
[tool.mypy]
files = ["app"]
[tool.mypy-gate]
python_versions = ["3.12"]
[tool.basedpyright]
typeCheckingMode = "basic"
[tool.pyrefly]
"""
OLD = "def price(text: str) -> int:\n    label = text.strip()\n    return label\n"
OTHER = (
    "def count(name: str) -> int:\n    print(name)\n    title = name.title()\n    return title\n"
)
FIXED = OLD.replace("return label", "return int(label)")
# The files after each change, and the lines that are new.
CHANGES = {
    "Lines are added above": ({"a": f"A = 1\nB = 2\n{OLD}"}, []),
    "The file is renamed": ({"b": OLD}, []),
    "The function becomes a method": (
        {"a": "class A:\n    @staticmethod\n" + re.sub("(?m)^(?=.)", "    ", OLD)},
        [],
    ),
    "The variable is renamed": ({"a": OLD.replace("label", "stripped")}, []),
    "A like error is added above": ({"a": OTHER + OLD}, [4]),
    "It is fixed, and a like error is added": ({"a": FIXED + OTHER}, [7]),
}


def write(root, files):
    shutil.rmtree(root / "app", ignore_errors=True)
    (root / "app").mkdir(parents=True)
    for name, text in files.items():
        (root / f"app/{name}.py").write_text(text)


def blamed(root, command):
    done = subprocess.run(command, shell=True, cwd=root, capture_output=True, text=True)
    return sorted({int(n) for n in re.findall(r"app/\w\.py:(\d+)", done.stdout)})


def verdicts(folder, record, check):
    for number, (files, new) in enumerate(CHANGES.values()):
        root = folder / str(number)
        write(root, {"a": OLD})
        (root / "pyproject.toml").write_text(CONFIG)
        assert blamed(root, check) == [3], check
        blamed(root, record)
        write(root, files)
        lines = blamed(root, check)
        yield "right" if lines == new else "blames it" if lines else "passes"


def cold_seconds(root):
    package = lay_out(root, "vllm==0.6.3.post1", ["3.12"], "no_site_packages = true").name
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", root / ".venv"], check=True)
    commands = {
        "mypy-gate": [*GATE, "check", "--no-cache"],
        "mypy-baseline": shlex.split(PLAIN),
        "basedpyright": ["basedpyright", package],
        "pyrefly": ["pyrefly", "check", package],
        "ty": ["ty", "check", package],
    }
    rounds = [{n: timed(c, root, (0, 1)).wall for n, c in commands.items()} for _ in range(3)]
    return {name: statistics.median(times[name] for times in rounds) for name in commands}


if __name__ == "__main__":
    with scratch() as folder:
        seconds = cold_seconds(Path(folder, "vllm"))
        print(*CHANGES, sep="; ")
        for name, commands in TOOLS.items():
            ratio = seconds[name] / seconds["mypy-baseline"]
            results = ", ".join(verdicts(Path(folder, name), *commands))
            print(f"{name}: {results}; cold {seconds[name]:.1f} s, {ratio:.2f} of plain mypy")
