"""Signal `update` at random moments, and check what it leaves (Linux).

Usage: kills.py [KILLS [command|pytest|xdist]]
"""

import random
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from common import GATE, report, scratch, timed

sys.path.insert(0, str(Path(__file__).parent.parent))
from harness import PYTEST, Project, mypy_processes

ERRORS = 300
UPDATES = {
    "command": [*GATE, "update"],
    "pytest": [*PYTEST, "--mypy-gate-update"],
    "xdist": [*PYTEST, "--mypy-gate-update", "-n2"],
}


def main(kills="200", way="command"):
    rng, seen, slowest = random.Random(1), Counter(), 0.0
    with scratch() as folder:
        project = Project(Path(folder))
        project.configure(versions=["3.8", "3.12"])

        def edit(number):
            project.write("app/a.py", "".join(f"missing_{number}_{n}\n" for n in range(ERRORS)))

        for number in (-2, -1):
            edit(number)
            warm = timed(UPDATES[way], project.root).wall
        for number in range(int(kills)):
            old = project.baseline.read_bytes()
            edit(number)
            sent = rng.choice([signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
            process = project.start(
                *UPDATES[way], preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
            )
            time.sleep(rng.uniform(0, 1.2 * warm))
            process.send_signal(sent)
            start = time.monotonic()
            process.communicate()
            while mypy_processes(project.root) and time.monotonic() < start + 2:
                time.sleep(0.01)
            slowest = max(slowest, time.monotonic() - start)
            seen["leftover process"] += bool(mypy_processes(project.root))

            left = project.baseline.read_bytes()
            verdict = report(project.root, "check")
            subprocess.run([*GATE, "update"], cwd=project.root, check=True, capture_output=True)
            state = {old: "old", project.baseline.read_bytes(): "new"}.get(left, "damaged")
            seen[f"{state} baseline"] += 1
            expected = (ERRORS, 0) if state == "old" else (0, ERRORS)
            seen["wrong verdict"] += (len(verdict["new"]), verdict["known"]) != expected
    faults = sum(seen[name] for name in ("damaged baseline", "wrong verdict", "leftover process"))
    print(f"{kills} kills, {faults} faults: {dict(seen)}; all gone within {slowest:.2f} s")
    return faults > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
