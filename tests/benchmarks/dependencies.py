"""Compare `dependencies` with plain mypy in real 3.8 and 3.12 environments, and time it.

Usage: dependencies.py [REQUIREMENT...]. Needs uv, and both Pythons under pyenv or on PATH.
"""

import email
import json
import os
import re
import statistics
import subprocess
import sys
import zipfile
from pathlib import Path

from common import DOWNLOADS, GATE, lay_out, scratch, timed

sys.path.insert(0, str(Path(__file__).parent.parent))
from harness import Project, interpreters

from pytest_mypy_gate.environments.checkers import user_cache
from pytest_mypy_gate.environments.interpreters import installed_releases
from pytest_mypy_gate.environments.releases import NEWER_CODES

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
    releases = installed_releases(str(packages / "bin/python"))
    return {place(row["file"], row["line"], row["code"]) for row in rows}, releases


def gate_errors(project, version, env):
    report = project.report("--python", version, "--exact", env=env)
    errors = {
        place(e["path"], e["line"], e["code"]) for e in report["known_errors"] + report["new"]
    }
    return errors, report["targets"][0]["mypy"]


def compare(folder, requirement):
    project, plain = Project(folder / "project"), Project(folder / "plain")
    env = {"MYPY_GATE_CACHE_DIR": str(folder / "cache"), "UV_CACHE_DIR": str(folder / "uv")}
    for each in (project, plain):
        lay_out(each.root, requirement, VERSIONS, "strict = true\nwarn_unused_ignores = false")
    plain.gate("update")
    (folder / "cache").mkdir()
    for release in user_cache().glob("mypy-*"):
        (folder / "cache" / release.name).symlink_to(release)
    needs = declared(requirement)
    with (project.root / "pyproject.toml").open("a") as file:
        file.write('[tool.mypy-gate.dependencies]\n[project]\nname = "x"\nversion = "1"\n')
        file.write(f"dependencies = {json.dumps(needs)}\n")
    install, cold = (timed([*GATE, c], project.root, **env).wall for c in ("prepare", "update"))
    print(f"{requirement}: the install takes {install / cold:.2f} of a cold run ({install:.1f} s)")

    differing = 0
    for version in VERSIONS:
        ours, release = gate_errors(project, version, env)
        theirs, releases = plain_errors(project, version, needs, release)
        where = re.search(
            r"packages in (.*)", project.gate("prepare", "--python", version, env=env).stdout
        )
        got = {tuple(f.stem.split("-")) for f in Path(where[1]).glob("*.dist-info")}
        same = sorted(r for _, r in got) == sorted(releases.values())
        differing += len(ours ^ theirs) + (not same)
        print(
            f"  {version}: {len(theirs)} errors, differing {ours ^ theirs}; same releases: {same}"
        )

    # The same packages, by way of `environments`, give the time without `dependencies`.
    with (plain.root / "pyproject.toml").open("a") as file:
        file.writelines(f'environments."{v}" = "../env{v}/bin/python"\n' for v in VERSIONS)
    subprocess.run([*GATE, "update"], cwd=plain.root, check=True, capture_output=True)
    offline = {**env, "UV_OFFLINE": "1"}
    ratios = (
        timed([*GATE, "check"], project.root, **offline).wall
        / timed([*GATE, "check"], plain.root).wall
        for _ in range(31)
    )
    print(f"  an unchanged check takes {statistics.median(ratios):.2f} of one without", flush=True)
    return differing


def main(requirements):
    differing = 0
    for requirement in requirements:
        with scratch() as folder:
            differing += compare(Path(folder), requirement)
    return differing > 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or PACKAGES))
