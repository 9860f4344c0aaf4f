"""Time what an editor feels, beside warm plain mypy. Usage: one_target.py [ROUNDS]

Needs pyrefly on PATH. Each tool has a copy of the project, and gets the same edits.
"""

import statistics
import sys
from collections import defaultdict
from pathlib import Path

from common import ALL, EDITOR, GATE, MYPY, lay_out, scratch, timed

LEAVES = {
    "kombu==5.4.2": "kombu/transport/zookeeper.py",
    "vllm==0.6.3.post1": "vllm/model_executor/models/olmo.py",
}
DMYPY = [sys.executable, "-m", "mypy.dmypy"]
FUNCTION = "\n\ndef edited() -> None:\n    print({})\n"


def commands(leaf):
    return {
        "mypy": MYPY,
        "mypy FILE": [*MYPY, leaf],
        "mypy-gate check": [*GATE, "check"],
        "gated-mypy FILE": [*EDITOR, leaf],
        "gated-mypy FILE, five targets": [*EDITOR, leaf],
        "dmypy run": [*DMYPY, "run"],
        "pyrefly check FILE": ["pyrefly", "check", "--python-version=3.12", leaf],
    }


def measure(folder, requirement, leaf, rounds):
    seconds, roots = defaultdict(list), {name: folder / name for name in commands(leaf)}
    for name, root in roots.items():
        config = 'no_site_packages = true\npython_version = "3.12"'
        lay_out(root, requirement, ALL if "five" in name else ["3.12"], config)
        if "gate" in name:
            timed([*GATE, "update"], root)
    text = (roots["mypy"] / leaf).read_text("utf-8")
    try:
        for number in range(2 + rounds):
            for case in ("edited", "unchanged"):
                for name, command in commands(leaf).items():
                    if case == "edited":  # the size differs each time, or mypy may miss the edit
                        edited = text + FUNCTION.format(10**number)
                        (roots[name] / leaf).write_text(edited, "utf-8")
                    expect = (0,) if "gate" in name else (0, 1)
                    seconds[case, name].append(timed(command, roots[name], expect).wall)
    finally:
        timed([*DMYPY, "kill"], roots["dmypy run"])
    return {key: values[2:] for key, values in seconds.items()}  # the first fill the caches


def main(rounds="15"):
    for requirement, leaf in LEAVES.items():
        with scratch() as folder:
            seconds = measure(Path(folder), requirement, leaf, int(rounds))
        for (case, name), own in seconds.items():
            ratio = statistics.median(a / b for a, b in zip(own, seconds[case, "mypy"]))
            print(
                f"{requirement:18} {case:10} {name:30} {statistics.median(own):5.2f} s {ratio:5.2f}"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
