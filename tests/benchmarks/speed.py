"""Time the gate beside a loop of `mypy | mypy-baseline filter`, on vllm. Usage: speed.py [ROUNDS]

Needs mypy-baseline on PATH.
"""

import shlex
import shutil
import statistics
import sys
from collections import defaultdict
from pathlib import Path

from common import ALL, GATE, lay_out, scratch, timed

sys.path.insert(0, str(Path(__file__).parent.parent))
from harness import Project, plain_command

LEAF, CORE = "vllm/model_executor/models/olmo.py", "vllm/utils.py"
# Plain mypy aborts at 3.8 and 3.9 on the gate's own filelock, so both sides see an empty venv.
PYTHON = ".venv/bin/python"


def loop(action):
    """Return a command that checks each version with the release that the gate uses."""
    steps = (
        shlex.join([*plain_command(version), "--python-executable", PYTHON])
        + f" | mypy-baseline {action} --baseline-path {version}.txt"
        for version in ALL
    )
    # The filter may fail, as mypy's own cache changes some of its messages.
    return ["sh", "-c", "; ".join([*steps, "true"])]


class Changes:
    """Each method is a case, and gets the number of the round."""

    def __init__(self, project):
        self.project = project

    def _append(self, path, text):
        with (self.project.root / path).open("a") as file:
            file.write(text)

    def cold(self, number):
        for cache in self.project.root.glob(".*_cache"):
            shutil.rmtree(cache)

    def unchanged(self, number):
        pass

    def pyproject(self, number):
        self._append("pyproject.toml", f'\n# a comment\n[tool.other{number}]\nversion = "2"\n')

    def package(self, number):
        site = next(self.project.root.glob(".venv/lib/*/site-packages"))
        for name in ("/__init__.py", "/py.typed", "-1.0.dist-info/RECORD"):
            self.project.write(site / f"unrelated{number}{name}", "")

    def leaf(self, number):
        self._append(LEAF, f"\n\ndef added_{number}() -> int:\n    return {number}\n")

    def body(self, number):
        file = self.project.root / CORE
        text, statement = file.read_text("utf-8"), "return str(uuid.uuid4().hex)"
        assert statement in text
        file.write_text(text.replace(statement, f"{statement}.strip()"), "utf-8")

    def core(self, number):
        self._append(CORE, f"\n\ndef added_{number}() -> int:\n    return {number}\n")

    def base(self, number):
        self.project.commit()
        self.project.gate("check", "--base", "main", "--quick")
        self.leaf(1000 + number)
        self.project.commit()

    def leaf_exact(self, number):
        self.leaf(2000 + number)

    def first_quick(self, number):
        """An exact run leaves no cache of mypy's, so the first quick one is cold."""
        self.leaf(3000 + number)


# After each change, the gate runs with each of these.
RUNS = {
    "cold": ["--exact"],
    **{case: ["--exact", "--quick"] for case in ("unchanged", "pyproject", "package")},
    "leaf_exact": ["--exact"],
    **{case: ["--quick"] for case in ("first_quick", "leaf", "body", "core")},
    "base": ["--base=main --quick"],
}


def main(rounds):
    results = defaultdict(list)
    with scratch() as folder:
        project = Project(Path(folder))
        project.run(sys.executable, "-m", "venv", "--without-pip", ".venv")
        project.write(".gitignore", ".venv\n")
        lay_out(project.root, "vllm==0.6.3.post1", mypy=f'python_executable = "{PYTHON}"')
        project.gate("update")
        project.run(*loop("sync"))
        for version in ALL:
            if (project.root / f"{version}.txt").read_text().count(": error: ") < 800:
                raise SystemExit(f"the loop's mypy did not finish for {version}")
        for number in range(rounds):
            for case, flags in RUNS.items():
                getattr(Changes(project), case)(number)
                ours = {f: timed([*GATE, "check", *f.split()], project.root) for f in flags}
                theirs = timed(loop("filter"), project.root)
                for flag in flags:
                    results[f"{case} {flag}"].append((ours[flag], theirs))
    print("case                      gate s  loop s  wall ratio  CPU ratio  gate MB  loop MB")
    for case, pairs in results.items():
        seconds = [statistics.median(cost.wall for cost in side) for side in zip(*pairs)]
        peaks = [max(cost.peak_mb for cost in side) for side in zip(*pairs)]
        wall = statistics.median(ours.wall / theirs.wall for ours, theirs in pairs)
        cpu = statistics.median(ours.cpu / theirs.cpu for ours, theirs in pairs)
        print(
            f"{case:24} {seconds[0]:7.2f} {seconds[1]:7.2f} {wall:11.3f} {cpu:10.3f}"
            f" {peaks[0]:8.0f} {peaks[1]:8.0f}"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 3)
