"""Time the gate's own work, and count its calls, on 10,000 and 100,000 errors and five targets.

mypy is left out: its answers are made up, and everything after them is the real workflow.
"""

import cProfile
import resource
import shutil
import statistics
import subprocess
import sys
import time
from contextlib import nullcontext
from pathlib import Path
from unittest import mock

from common import ALL, scratch

from pytest_mypy_gate.checking.model import Message, Run
from pytest_mypy_gate.checking.runner import Runner
from pytest_mypy_gate.console import Console
from pytest_mypy_gate.reports import text
from pytest_mypy_gate.settings import project
from pytest_mypy_gate.targets import HOST_PLATFORM, Target
from pytest_mypy_gate.workflow import gate

PER_FILE = 100
ROUNDS = 3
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


def step(root, command, package, size, shape, unit):
    """Run one command in this process, and print its seconds or calls, and its peak MB."""
    messages = write_project(root, package, size, shape)
    files = tuple({message.path for message in messages})
    # As in real projects, the three mypy releases agree on most errors but not on all.
    per_target = zip(ALL, (messages[1:], messages[:-1], messages, messages, messages))
    runs = (
        Run(Target(version, HOST_PLATFORM), "2.5.0", messages=found, files=files)
        for version, found in per_target
    )
    profile = cProfile.Profile() if unit == "calls" else None
    start = time.process_time()
    with mock.patch.object(Runner, "run", return_value=runs), profile or nullcontext():
        report = gate.run(project.load(root), gate.Request(command, use_cache=False), Console())
        text.render(report)
    seconds = time.process_time() - start
    cost = sum(row.callcount for row in profile.getstats()) if profile else seconds
    assert (report.status, len(report.known), report.fixed) == ("passed", size, ())
    print(cost, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)


def costs(size, shape, unit="seconds"):
    """Return the cost and peak MB of each step, each in a process of its own."""
    with scratch() as root:
        commands = (
            [sys.executable, __file__, root, *args, str(size), shape, unit]
            for args in STEPS.values()
        )
        return [tuple(map(float, subprocess.check_output(command).split())) for command in commands]


def main():
    print(f"{'':42} 10,000  100,000  growth  peak MB  growth in calls")
    for shape in SHAPES:
        small, large = zip(*((costs(10_000, shape), costs(100_000, shape)) for _ in range(ROUNDS)))
        counted = zip(costs(10_000, shape, "calls"), costs(100_000, shape, "calls"))
        calls = [many / few for (few, _), (many, _) in counted]
        for index, name in enumerate(STEPS):
            few, many = (
                statistics.median(run[index][0] for run in runs) for runs in (small, large)
            )
            peak = max(run[index][1] for run in large)
            times = f"{few:5.2f}s {many:7.2f}s {many / few:7.1f}"
            print(f"{shape:27} {name:14} {times} {peak:8.0f} {calls[index]:16.2f}", flush=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        step(Path(sys.argv[1]), sys.argv[2], sys.argv[3], int(sys.argv[4]), *sys.argv[5:])
    else:
        main()
