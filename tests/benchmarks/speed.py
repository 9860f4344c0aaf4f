"""Time the gate beside a loop of `mypy | mypy-baseline filter`, on vllm. Usage: speed.py [ROUNDS]

Needs mypy-baseline on PATH.
"""

import shlex
import shutil
import statistics
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from common import ALL, GATE, lay_out, measure, scratch

from pytest_mypy_gate.checking.checkers import choose
from pytest_mypy_gate.checking.processes import usable_cores

EDITED = {"leaf": "model_executor/models/olmo.py", "core": "utils.py"}
CASES = ["cold", "unchanged", "leaf", "core"]


def loop(action, cache, jobs):
    """Return a command that checks each version with the release that the gate uses."""
    steps = []
    for version in ALL:
        home = choose(version, provision=True).home
        # The provisioned release is imported, and then taken off the path that mypy searches.
        start = (
            f"import sys; sys.path[:0] = {[str(home)] if home else []!r}; "
            "from mypy.__main__ import console_entry; "
            f"del sys.path[:{int(bool(home))}]; console_entry()"
        )
        mypy = [sys.executable, "-c", start, "--python-version", version, "--cache-dir", cache]
        steps.append(f"{shlex.join(mypy)} | mypy-baseline {action} --baseline-path {version}.txt")
    return ["sh", "-c", f"printf '%s\\0' {shlex.join(steps)} | xargs -0 -n1 -P{jobs} sh -c"]


def main(rounds):
    tools = {
        "gate": [*GATE, "check"],
        "loop": loop("filter", ".loop_cache", 1),
        "parallel": loop("filter", ".parallel_cache", usable_cores()),
    }
    results = defaultdict(list)
    with scratch() as folder:
        root = Path(folder)
        # With site-packages, plain mypy aborts at 3.8 and 3.9 on the gate's own filelock.
        package = lay_out(root, "vllm==0.6.3.post1", mypy="no_site_packages = true")
        subprocess.run([*GATE, "update"], cwd=root, check=True, capture_output=True)
        subprocess.run(loop("sync", ".loop_cache", 2), cwd=root, check=True, capture_output=True)
        for version in ALL:
            if (root / f"{version}.txt").read_text().count(": error: ") < 800:
                raise SystemExit(f"the loop's mypy did not finish for {version}")
        for number in range(rounds):
            for cache in root.glob(".*_cache"):
                shutil.rmtree(cache)
            for case in CASES:
                if case in EDITED:
                    with (package / EDITED[case]).open("a") as file:
                        file.write(f"\n\ndef added_{number}() -> int:\n    return {number}\n")
                for name, command in tools.items():
                    # The loop may fail (123): mypy's own cache changes some of its messages.
                    results[case, name].append(
                        measure(command, root, (0,) if name == "gate" else (0, 123))
                    )
    print("case       tool      seconds  ratio  peak MB")
    for (case, name), rows in results.items():
        ratio = statistics.median(a[0] / b[0] for a, b in zip(rows, results[case, "loop"]))
        seconds, peak = statistics.median(row[0] for row in rows), max(row[1] for row in rows)
        print(f"{case:10} {name:8} {seconds:8.2f} {ratio:6.3f} {peak:8.0f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 3)
