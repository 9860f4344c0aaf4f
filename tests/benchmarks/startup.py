"""Time what the plugin adds to pytest's start when it is installed but not asked for."""

import statistics
import sys

from common import scratch, timed

PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]

if __name__ == "__main__":
    with scratch() as root:
        added = [
            timed(PYTEST, root, (5,)).wall
            - timed([*PYTEST, "-pno:pytest_mypy_gate"], root, (5,)).wall
            for _ in range(60)
        ]
    print(f"median of {len(added)} pairs: {1000 * statistics.median(added):+.1f} ms")
