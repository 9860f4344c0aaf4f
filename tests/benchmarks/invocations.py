"""Run vLLM's twelve mypy invocations as checks: compare the errors and times with plain mypy's."""

import json
import shlex
import sys
from pathlib import Path

from common import ALL, GATE, lay_out, scratch, timed

sys.path.insert(0, str(Path(__file__).parent.parent))
from harness import Project, annotations, plain_command, snippets

from pytest_mypy_gate.settings.project import load

(SETTINGS,) = [block for block in snippets("toml", "workspaces.md") if "vllm" in block]
PLANTED = """\
class Base:
    def run(self, size: int) -> int:
        return size
class Fixed(Base):
    def run(self, size: int, rate: float) -> int:
        return undefined
"""


def plain_loop(project):
    """Return the command that runs every invocation for every version, and writes their errors."""
    steps = (
        shlex.join([*plain_command(version), "-Ojson", *check.args, *check.paths])
        + f" > {version}-{number}.out"
        for version in ALL
        for number, check in enumerate(load(project.root).checks)
    )
    return ["sh", "-c", "; ".join([*steps, "true"])]


def plain_errors(project):
    return {
        (file.name.partition("-")[0], row["file"], row["line"], row["code"])
        for file in project.root.glob("*.out")
        for row in map(json.loads, filter(None, file.read_text("utf-8").splitlines()))
        if row["severity"] == "error"
    }


def main():
    with scratch() as folder:
        project = Project(Path(folder))
        lay_out(project.root, "vllm==0.6.3.post1")
        # Plain mypy aborts at 3.8 and 3.9 on the gate's own filelock.
        project.write("pyproject.toml", SETTINGS.replace("]\n", "]\nno_site_packages = true\n", 1))
        for case, command in (("cold", "update"), ("unchanged", "check")):
            ours, plain = (timed(c, project.root) for c in ([*GATE, command], plain_loop(project)))
            print(
                f"{case}: {ours.wall:.1f} s, and the plain loop {plain.wall:.1f} s: a ratio of"
                f" {ours.wall / plain.wall:.3f}, and {ours.cpu / plain.cpu:.3f} in CPU time",
                flush=True,
            )
            if case == "cold":
                expected = plain_errors(project)
        # One by one, since releases may give one defect different lines.
        known = {version: project.report("--python", version)["known_errors"] for version in ALL}
        found = {(v, e["path"], e["line"], e["code"]) for v in ALL for e in known[v]}
        print(f"{len(expected)} errors by version, line and code; differing: {found ^ expected}")
        project.write("vllm/model_executor/planted.py", PLANTED)
        out = project.gate("check", expect=1, env={"GITHUB_ACTIONS": "true"}).stdout
        print(*annotations(out), sep="\n")
        return found != expected or len(annotations(out)) != 2


if __name__ == "__main__":
    sys.exit(main())
