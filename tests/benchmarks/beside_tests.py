"""Time what the gate adds to tests that leave a core free, as a share of its own time.

Usage: beside_tests.py [REQUIREMENT [ROUNDS]]

The gate starts cold each time. The one test keeps a core busy with a fixed amount of work, which
lasts about as long as the gate needs on the cores that are left. Last, other programs keep every
core busy and the test does nothing: pytest should then wait no longer than the command does.
"""

import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from common import GATE, lay_out, scratch, timed

from pytest_mypy_gate.util.processes import usable_cores

PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "test_busy.py"]
STEP = "sum(range(1_000_000))"
SLACK = 1.25  # so that the tests do not end just before the gate


def steps_in(seconds):
    start = time.perf_counter()
    for _ in range(100):
        exec(STEP)
    return round(100 * seconds / (time.perf_counter() - start))


def main(requirement="rich==13.9.4", rounds="3"):
    cores = usable_cores()
    if cores < 2:
        raise SystemExit("This needs two cores.")
    with scratch() as folder:
        root = Path(folder)
        lay_out(root, requirement)
        timed([*GATE, "update"], root)

        def cold(command):
            shutil.rmtree(root / ".mypy_gate_cache", ignore_errors=True)
            return timed(command, root).wall

        steps = steps_in(SLACK * cold([*GATE, "check"]) * cores / (cores - 1))
        test = f"def test_busy():\n    for _ in range({steps}):\n        {STEP}\n"
        (root / "test_busy.py").write_text(test)
        shares = []
        for _ in range(int(rounds)):
            gate, tests, both = map(cold, ([*GATE, "check"], PYTEST, [*PYTEST, "--mypy-gate"]))
            shares.append((both - tests) / gate)
            print(f"gate {gate:.1f} s, tests {tests:.1f} s, both {both:.1f} s: {shares[-1]:.2f}")
        print(f"the gate adds {statistics.median(shares):.2f} of its own time (median)")

        (root / "test_busy.py").write_text("def test_idle():\n    pass\n")
        others = [subprocess.Popen([sys.executable, "-c", "while 1: pass"]) for _ in range(cores)]
        try:
            gate, both = map(cold, ([*GATE, "check"], [*PYTEST, "--mypy-gate"]))
        finally:
            for process in others:
                process.kill()
        print(f"on a busy machine: command {gate:.1f} s, pytest {both:.1f} s: {both / gate:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
