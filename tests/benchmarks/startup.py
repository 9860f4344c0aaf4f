"""Time what the plugin adds to pytest's start when it is installed but not asked for."""

import math
import statistics
import sys

from common import scratch, timed

IDLE = (sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider")
DISABLED = (*IDLE, "-pno:pytest_mypy_gate")
PAIRS = 500  # one start varies by far more than the plugin adds


def added_ms(root, number):
    order = (IDLE, DISABLED) if number % 2 else (DISABLED, IDLE)
    seconds = {command: timed(command, root, (5,)).wall for command in order}
    return 1000 * (seconds[IDLE] - seconds[DISABLED])


if __name__ == "__main__":
    with scratch() as root:
        added = sorted(added_ms(root, number) for number in range(PAIRS))
    reach = math.ceil(math.sqrt(PAIRS))  # two standard deviations of the median's rank
    low, high = added[PAIRS // 2 - reach], added[PAIRS // 2 + reach]
    median = statistics.median(added)
    print(f"median of {PAIRS} pairs: {median:+.1f} ms (95% interval {low:+.1f} to {high:+.1f})")
