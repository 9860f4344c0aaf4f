"""Time the gate's own work on 10,000 and 100,000 errors and five targets.

mypy is left out: its answers are made up, and everything after them is the real command.
"""

import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

from common import ALL, scratch

from pytest_mypy_gate import gate
from pytest_mypy_gate.findings import Message
from pytest_mypy_gate.gate import typed_paths
from pytest_mypy_gate.gate.commands import check, update
from pytest_mypy_gate.reports import text
from pytest_mypy_gate.runs import Run
from pytest_mypy_gate.settings import project
from pytest_mypy_gate.util import Target

PER_FILE = 100
STEPS = {
    "record": ("update", "app"),
    "check": ("check", "app"),
    "check, moved": ("check", "new"),
    "update, moved": ("update", "new"),
}
SHAPES = ["distinct messages", "one message", "one message and statement"]


def write_project(root, package, size, shape):
    messages = []
    shutil.rmtree(root / "app", ignore_errors=True)
    (root / package).mkdir(exist_ok=True)
    for file in range(size // PER_FILE):
        path, lines = f"{package}/m{file}.py", []
        for index in range(PER_FILE):
            number = file * PER_FILE + index
            if index % 5 == 0:
                lines.append(f"def f{index}(a: int) -> None:")
            lines.append(f"    send(a, {0 if shape == SHAPES[2] else number})")
            name = f"send{number}" if shape == SHAPES[0] else "send"
            words = f'Argument 2 to "{name}" has incompatible type "int"; expected "str"'
            messages.append(Message(path, len(lines), 12, "arg-type", words))
        (root / path).write_text("\n".join(lines))
    return tuple(messages)


def step(root, command, package, size, shape):
    """Run one command in this process, and print its CPU seconds and its peak MB."""
    messages = write_project(root, package, size, shape)
    files = tuple({message.path for message in messages})
    # As in real projects, the three mypy releases agree on most errors but not on all.
    per_target = zip(ALL, (messages[1:], messages[:-1], messages, messages, messages))
    runs = (
        Run(Target(version, sys.platform), "2.5.0", messages=found, files=files)
        for version, found in per_target
    )
    start = time.process_time()
    with mock.patch.object(typed_paths, "run_all", return_value=runs):
        options = gate.Options(command, use_cache=False)
        report = gate.run({"check": check, "update": update}[command], project.load(root), options)
        text.render(report)
    seconds = time.process_time() - start
    assert (report.status, len(report.known), report.fixed) == ("passed", size, ())
    print(seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)


def costs(size, shape):
    """Return the seconds and peak MB of each step, each in a process of its own."""
    with scratch() as root:
        commands = (
            [sys.executable, __file__, root, *args, str(size), shape] for args in STEPS.values()
        )
        return [tuple(map(float, subprocess.check_output(command).split())) for command in commands]


def main():
    print(f"{'CPU seconds':42} 10,000  100,000  growth  peak MB")
    for shape in SHAPES:
        rows = zip(STEPS, costs(10_000, shape), costs(100_000, shape))
        for name, (few, _), (many, peak) in rows:
            times = f"{few:5.2f}s {many:7.2f}s {many / few:7.1f}"
            print(f"{shape:27} {name:14} {times} {peak:8.0f}", flush=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        root, command, package, size, shape = sys.argv[1:]
        step(Path(root), command, package, int(size), shape)
    else:
        main()
