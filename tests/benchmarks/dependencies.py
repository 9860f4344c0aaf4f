"""Compare the default and `dependencies` with plain mypy in real 3.8 and 3.12 environments.

Usage: dependencies.py [REQUIREMENT...]. Needs both Pythons under pyenv or on PATH.
"""

import email
import json
import os
import shutil
import statistics
import sys
import zipfile
from pathlib import Path

from common import DOWNLOADS, GATE, lay_out, scratch, timed

sys.path.insert(0, str(Path(__file__).parent.parent))
from harness import Project, interpreters

from pytest_mypy_gate.environments.releases import NEWER_CODES, choose
from pytest_mypy_gate.environments.store import user_cache

PACKAGES = ["flask==3.0.3", "httpx==0.27.2", "nibabel==5.2.1"]
VERSIONS = ["3.8", "3.12"]
UV = [sys.executable, "-m", "uv"]
# The gate gives an old release's error the code that it has today.
FORMER = {code.name: code.former_code for code in NEWER_CODES if code.former_code}


def place(path, line, code):
    return path, line, FORMER.get(code, code)


def declared(requirement):
    with zipfile.ZipFile(next((DOWNLOADS / requirement).glob("*.whl"))) as wheel:
        (name,) = (name for name in wheel.namelist() if name.endswith(".dist-info/METADATA"))
        lines = email.message_from_bytes(wheel.read(name)).get_all("Requires-Dist")
    return [line for line in lines if "extra" not in line]


def plain_errors(project, version, needs, release):
    """Run mypy on the real Python. Its own needs stay out of the environment that it looks at."""
    packages, tool = (project.root.with_name(f"{kind}{version}") for kind in ("env", "tool"))
    for env, wanted in ((packages, needs), (tool, [f"mypy=={release}"])):
        project.run(*UV, "venv", "--python", interpreters()[version], env)
        project.run(*UV, "pip", "install", "--python", env, *wanted)
    command = [tool / "bin/mypy", "-Ojson", "--python-executable", packages / "bin/python"]
    out = project.run(*command, "--cache-dir", os.devnull, expect=1).stdout
    rows = (row for row in map(json.loads, out.splitlines()) if row["severity"] == "error")
    return {place(row["file"], row["line"], row["code"]) for row in rows}


def gate_errors(project, version, env):
    report = project.report("--python", version, "--exact", env=env)
    errors = {
        place(e["path"], e["line"], e["code"]) for e in report["known_errors"] + report["new"]
    }
    return errors, report["targets"][0]["mypy"]


def compare(folder, requirement):
    """Each real environment has what uv installs for it. The gate's default sees the 3.12 one."""
    lay_out(Project(folder / "real").root, requirement)  # which downloads it
    needs = declared(requirement)
    metadata = f'[project]\nname = "x"\nversion = "1"\ndependencies = {json.dumps(needs)}\n'
    tables = {
        "real": "".join(f'environments."{v}" = "../env{v}/bin/python"\n' for v in VERSIONS),
        "default": 'args = ["--python-executable", "../env3.12/bin/python"]\n',
        "dependencies": "[tool.mypy-gate.dependencies]\n",
    }
    projects = {name: Project(folder / name) for name in tables}
    for name, project in projects.items():
        lay_out(project.root, requirement, VERSIONS, "strict = true\nwarn_unused_ignores = false")
        with (project.root / "pyproject.toml").open("a") as file:
            file.write(tables[name] + metadata)
    real = projects.pop("real")
    expected = {v: plain_errors(real, v, needs, choose(v).release) for v in VERSIONS}
    real.gate("update")

    differing = 0
    for name, project in projects.items():
        env = {
            "MYPY_GATE_CACHE_DIR": str(folder / f"{name} cache"),
            "UV_CACHE_DIR": str(folder / f"{name} uv"),
        }
        for entry in user_cache().glob("store/mypy-*/"):
            if entry.is_dir():
                shutil.copytree(entry, Path(env["MYPY_GATE_CACHE_DIR"], "store", entry.name))
        first, cold = (
            timed([*GATE, "update", "--no-cache"], project.root, **env).wall for _ in "ab"
        )
        print(f"{requirement}, {name}: the first run takes {first / cold:.2f} of a cold one")
        for version, theirs in expected.items():
            ours, _ = gate_errors(project, version, env)
            differing += len(ours ^ theirs)
            print(f"  {version}: {len(theirs)} errors, differing {sorted(ours ^ theirs)}")
        ratios = (
            timed([*GATE, "check"], project.root, **env, UV_OFFLINE="1").wall
            / timed([*GATE, "check"], real.root).wall
            for _ in range(15)
        )
        print(
            f"  unchanged: {statistics.median(ratios):.2f} of a check with `environments`",
            flush=True,
        )
    return differing


def main(requirements):
    differing = 0
    for requirement in requirements:
        with scratch() as folder:
            differing += compare(Path(folder), requirement)
    return differing > 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or PACKAGES))
