"""Compare quick runs with cold plain mypy on generated projects, on all three releases.

Usage: random_edits.py [ROUNDS [CHAINS [SEED [GATE_COMMAND]]]]. A round edits each chain once.
"""

import sys
from pathlib import Path

from common import GATE, scratch

sys.path.insert(0, str(Path(__file__).parent.parent))
from generated import compare


def main(rounds="100", chains="10", seed="1", *gate):
    wrong = 0
    with scratch() as folder:
        root = Path(folder, "project")
        for difference in compare(root, int(rounds), int(chains), int(seed), gate or GATE):
            if difference:
                wrong += 1
                print(difference, flush=True)
    print(f"{int(rounds) * int(chains)} edits in {rounds} rounds: {wrong} rounds differed")
    return wrong > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
