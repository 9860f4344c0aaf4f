"""Following a guide in docs/guides/ as its reader would.

A guide links to the project in which it starts. A `diff` block edits the file that its first line
names, and a `console` block has commands with their output, in which `...` stands for any lines.
"""

import os
import re
import shutil
import sys
from pathlib import Path

from harness import REPOSITORY, SMALL_STDLIB, Project, install

GUIDES = REPOSITORY / "docs/guides"
_WITH_PACKAGES = ("arrays", "site")  # these need mypy's own standard library
_BLOCK = re.compile(r"^```(diff|console)\n(.*?)^```", re.M | re.S)
_COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.M)
_VARIES = re.compile(r"\b[0-9a-f]{7,12}\b|\d+\.\d\ds\b")  # a commit, or pytest's time
_PROGRESS = re.compile(r"^(Installing .*|.*done after \d+ s)\n", re.M)  # an install, or a slow run


def copy_of(name, root):
    """Return a git repository with one of the guides' projects."""
    project = Project(shutil.copytree(GUIDES / "projects" / name, root))
    project.write(".gitignore", "__pycache__\nenv\n")
    project.commit()
    return project


def installed_site(root, package):
    """Return the Django project, with its packages installed beside the gate, and that gate."""
    site = copy_of("site", root)
    settings = (root / "pyproject.toml").read_text("utf-8")
    site.write("pyproject.toml", settings.replace("[tool.mypy-gate.dependencies]", ""))
    return site, install(site, "--compile-bytecode", package, "-r", "pyproject.toml") / "mypy-gate"


def follow(text, root):
    """Yield each command, with the output that the guide shows and the one that it gave."""
    name = re.search(r"\(projects/(\w+)\)", text)[1]
    project = copy_of(name, root)
    if name not in _WITH_PACKAGES:
        settings = (root / "pyproject.toml").read_text("utf-8")
        settings += "" if "[tool.mypy]" in settings else "[tool.mypy]\n"
        project.write(
            "pyproject.toml", settings.replace("[tool.mypy]", f"[tool.mypy]\n{SMALL_STDLIB}")
        )
        project.commit()
    if "after `mypy-gate init --python 3.12` and a commit" in " ".join(text.split()):
        project.gate("init", "--python", "3.12")
        project.commit()
    for language, block in _BLOCK.findall(text):
        if language == "diff":
            _apply(block, project)
        else:
            for command, shown in _COMMAND.findall(block):
                yield command, shown, _output(command, project)


def fits(shown, output):
    parts = re.split(r"(?m)^\.\.\.\n", _VARIES.sub("", shown))
    return re.fullmatch("(?:.*\n)*".join(map(re.escape, parts)), _VARIES.sub("", output))


def _apply(diff, project):
    heading, *lines = diff.splitlines()
    file = project.root / heading.replace("--- ", "", 1)
    old = "".join(line[1:] + "\n" for line in lines if not line.startswith("+"))
    new = "".join(line[1:] + "\n" for line in lines if not line.startswith("-"))
    text = file.read_text("utf-8")
    assert text.count(old) == 1, diff
    file.write_text(text.replace(old, new), "utf-8")


def _output(command, project):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    shell = project.start("sh", "-c", f"exec 2>&1; {command}", env={"PATH": path, "COLUMNS": 80})
    return _PROGRESS.sub("", shell.communicate(timeout=600)[0])
