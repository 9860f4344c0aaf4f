"""Score `mypy-gate init` on sdists: it succeeds, `check` passes, and a planted error fails.

Usage: first_runs.py [REQUIREMENT...]

Each sdist is unpacked as published, and its dependencies are installed into a new environment.
The gate runs from there, as it would for a user. The folders stay, for a look at what went wrong.
"""

import json
import os
import shlex
import shutil
import site
import subprocess
import sys
import tarfile

from common import DOWNLOADS

SDISTS = [
    *("django-model-utils==5.0.0", "cookiecutter==2.6.0", "parso==0.8.4", "python-dotenv==1.0.1"),
    *("tomlkit==0.13.2", "bottle==0.13.2", "invoke==2.2.0", "humanize==4.11.0"),
    *("zope.event==5.0", "pyserial==3.5"),
]
PIP = [sys.executable, "-m", "pip", "-q", "--disable-pip-version-check"]
# The line that `init` quotes, and mypy's arguments as a user reads them from it.
QUOTED = {
    "django-model-utils==5.0.0": ("mypy model_utils tests", "model_utils tests"),
    "python-dotenv==1.0.1": (
        "mypy --python-version=3.12 src tests",
        "--python-version=3.12 src tests",
    ),
    "humanize==4.11.0": (
        "mypy --strict --pretty --show-error-codes .",
        "--strict --pretty --show-error-codes .",
    ),
}
# What `init` reminds of, as the project's tox.ini has it.
EXTRA_PACKAGES = {"django-model-utils==5.0.0": ["django-stubs", "time-machine"]}
VARIABLES = {**os.environ, "SQLITE": "1"}
PLANTED = '\n\ndef planted_fault() -> int:\n    return "text"\n'


def unpack(requirement, folder):
    name = requirement.partition("==")[0]
    if not list(folder.glob("*.tar.gz")):
        download = ["download", "--no-deps", f"--no-binary={name}", "-d", folder, requirement]
        subprocess.run([*PIP, *download], check=True)
    shutil.rmtree(folder / "unpacked", ignore_errors=True)
    with tarfile.open(next(folder.glob("*.tar.gz"))) as archive:
        archive.extractall(folder / "unpacked", filter="data")
    return next((folder / "unpacked").iterdir())


def environment(requirement, folder):
    """Return a Python with the project's dependencies, and behind them the gate and its own."""
    python = folder / "env/bin/python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "env"], check=True)
        (packages,) = folder.glob("env/lib/*/site-packages")
        pip = [*PIP, "--python", python]
        subprocess.run(
            [*pip, "install", "--no-compile", requirement, *EXTRA_PACKAGES.get(requirement, ())],
            check=True,
        )
        subprocess.run([*pip, "uninstall", "-y", requirement.partition("==")[0]], check=True)
        packages.mkdir(parents=True, exist_ok=True)  # pip removes it with the last package
        (packages / "gate.pth").write_text(
            f"import site; site.addsitedir({site.getsitepackages()[0]!r})"
        )
    return python


def main_module(root):
    """Return the largest module of the package, which is the one outside tests, docs and so on."""
    aside = ("test", "doc", "example", "script", "bench", "setup", ".")
    modules = [
        file
        for file in root.rglob("*.py")
        if not any(part.startswith(aside) for part in file.relative_to(root).parts)
    ]
    return max(modules, key=lambda file: file.stat().st_size)


def second_command(requirement, said):
    """Return what a user would type after `init` refused: its last line, or the quoted command."""
    if requirement in QUOTED:
        line, words = QUOTED[requirement]
        assert line in said, said
        return ["init", "--", *words.split()]
    return shlex.split(said.splitlines()[-1])[1:]


def differing(python, root, words, known):
    """Count the lines on which the baseline and the project's own command disagree."""
    command = [python, "-m", "mypy", "--cache-dir", os.devnull, "-Ojson", *words.split()]
    printed = subprocess.run(
        command, cwd=root, env=VARIABLES, capture_output=True, text=True
    ).stdout
    rows = (json.loads(line) for line in printed.splitlines() if line.startswith("{"))
    theirs = {(row["file"], row["line"]) for row in rows if row["severity"] == "error"}
    return len(theirs ^ {(e["path"], e["line"]) for e in known})


def outcome(requirement):
    folder = DOWNLOADS / "sdists" / requirement
    root, python = unpack(requirement, folder), environment(requirement, folder)

    def gate(*args):
        command = [python, "-m", "pytest_mypy_gate", *args]
        return subprocess.run(
            command, cwd=root, env=VARIABLES, capture_output=True, encoding="utf-8"
        )

    init, commands = gate("init"), 1
    if init.returncode:
        (folder / "refusal.txt").write_text(init.stderr, "utf-8")
        init, commands = gate(*second_command(requirement, init.stderr)), 2
    (folder / "init.txt").write_text(init.stdout + init.stderr, "utf-8")
    if init.returncode:
        return f"init failed: {init.stderr.strip().splitlines()[-1]}"
    unchanged = json.loads(gate("check", "--format=json").stdout)
    if unchanged["status"] != "passed":
        return "check failed on the unchanged project"
    unresolved = sum(error["code"].startswith("import") for error in unchanged["known_errors"])
    counts = f"{unresolved} of {unchanged['known']} known errors are unresolved imports"
    if requirement in QUOTED:
        # On one version, since an ignore that another one needs does not count as unused.
        here = json.loads(gate("check", "--format=json", "--python=current").stdout)
        number = differing(python, root, QUOTED[requirement][1], here["known_errors"])
        if number:
            return f"{number} lines differ from those of its own command"
        counts += "; as its own command finds"
    module = main_module(root)
    module.write_bytes(module.read_bytes() + PLANTED.encode())
    place = (module.relative_to(root).as_posix(), module.read_bytes().count(b"\n"))
    report = json.loads(gate("check", "--format=json").stdout)
    new = [(error["path"], error["line"]) for error in report["new"]]
    if report["status"] != "failed" or new != [place]:
        return f"planted at {place}, but the run {report['status']} with {new}"
    return f"ok after {commands}; {counts}"


def main(requirements):
    outcomes = []
    for requirement in requirements:
        outcomes.append(outcome(requirement))
        print(f"{requirement}: {outcomes[-1]}", flush=True)
    passed = sum(text.startswith("ok") for text in outcomes)
    print(f"{passed} of {len(outcomes)}; see {DOWNLOADS / 'sdists'}")
    return passed < len(outcomes)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or SDISTS))
