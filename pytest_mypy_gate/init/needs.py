"""Telling whether the dependencies that a project declares are installed."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path
from typing import Iterable, Iterator, NamedTuple

from packaging.requirements import InvalidRequirement, Requirement

from pytest_mypy_gate.environments import interpreters
from pytest_mypy_gate.environments.requirements import table_of
from pytest_mypy_gate.init import declared
from pytest_mypy_gate.settings import Check, Dependencies, mypy_config
from pytest_mypy_gate.util import normalised, versions
from pytest_mypy_gate.util.paths import relative

# The extras, groups and files that have what tests import, and stubs.
_FOR_CHECKING = re.compile(
    r"dev(elop(ment)?)?|test(s|ing)?|typ(es?|ing)|type.?check(ing)?|mypy|lint"
)
_FOR_RUNNING = ("", "base", "main", "common", "prod")
_STUBS = re.compile(r"types-.*|.*-stubs")


class Needs(NamedTuple):
    names: tuple[str, ...]  # of the packages whose types matter
    missing: tuple[str, ...]
    table: Dependencies  # that would install them


def of_project(root: Path, members: Iterable[str]) -> Needs:
    projects = [root, *(root / member for member in members)]
    extras = _for_checking(projects, "project", "optional-dependencies")
    groups = _for_checking(projects, "dependency-groups")
    files = {file: _purpose(file) for file in sorted(_requirements_files(root))}
    for_running = [line for folder in projects for line in _own_requirements(folder)]
    running_files = [] if for_running else [f for f in files if is_for_running(f.name)]
    checking_files = [file for file in files if _FOR_CHECKING.fullmatch(files[file])]
    for_running += _lines(running_files)
    for_checking = [line for table in (extras, groups) for some in table.values() for line in some]
    stubs = filter(_STUBS.fullmatch, _names([*for_checking, *_lines(checking_files)]))
    own = {normalised(table_of(folder, "project").get("name", "")) for folder in projects}
    needed = {*_names(for_running), *stubs}
    check = Check("", root, mypy_config.find_config(root))
    python = interpreters.interpreter(check, versions.CURRENT, root, root)
    installed = interpreters.installed_releases(python) if python else {}
    chosen = tuple(relative(file, root) for file in (*running_files, *checking_files))
    table = Dependencies(tuple(extras), tuple(groups), chosen)
    # A member that another one imports is missing like any package, until it is installed.
    return Needs(tuple(sorted(needed - own)), tuple(sorted(needed - installed.keys())), table)


def is_for_running(file: str) -> bool:
    return _purpose(Path(file)) in _FOR_RUNNING


def _for_checking(projects: list[Path], *keys: str) -> dict[str, list[object]]:
    found: dict[str, list[object]] = {}
    for folder in projects:
        for name, lines in table_of(folder, *keys).items():
            if _FOR_CHECKING.fullmatch(name):
                found.setdefault(name, []).extend(lines)
    return found


def _requirements_files(root: Path) -> list[Path]:
    return [*root.glob("*requirements*.txt"), *root.glob("requirements/*.txt")]


def _purpose(file: Path) -> str:
    """Return `dev` for requirements-dev.txt, dev_requirements.txt and requirements/dev.txt."""
    return file.stem.replace("requirements", "").strip("-_.")


def _lines(files: Iterable[Path]) -> list[str]:
    texts = (file.read_text("utf-8-sig", "replace") for file in files)
    return [re.split(r"\s#|\s--|\\$", line)[0] for text in texts for line in text.splitlines()]


def _own_requirements(folder: Path) -> Iterator[object]:
    yield from table_of(folder, "project").get("dependencies", ())
    for name, value in table_of(folder, "tool", "poetry", "dependencies").items():
        if name != "python" and not (
            isinstance(value, dict) and value.keys() - {"version", "extras"}
        ):
            yield name
    yield from declared.install_requires(folder)


def _names(lines: Iterable[object]) -> Iterator[str]:
    """Yield the names of the requirements that apply to the running Python."""
    for line in lines:
        with suppress(InvalidRequirement):  # an option, a comment or another group
            requirement = Requirement(str(line).strip())
            if requirement.marker is None or requirement.marker.evaluate():
                yield normalised(requirement.name)
