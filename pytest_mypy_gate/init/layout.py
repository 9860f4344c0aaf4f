"""The Python versions and the members that a project declares."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, Iterable, NamedTuple

from pytest_mypy_gate.settings import checks, declared
from pytest_mypy_gate.util import git, versions
from pytest_mypy_gate.util.files import read_if_present

# Where a range that is open at the top ends, unless the classifiers say.
NEWEST = "3.14"
_POSSIBLE = versions.parse_set("3.8-3.99")
_CLASSIFIER = re.compile(rf"Programming Language :: Python :: ({versions.PATTERN})\b")
_PINNED = re.compile(rf"(?<![\d.]){versions.PATTERN}\b")
_CLAUSE = re.compile(r"(\^|~=|~|[<>=!]=*)?\s*(\d+(?:\.\d+)*)(\.[*xX])?(?:[.-]?[a-z]+\d*)*")
# A project inside one of these is a sample, a fixture or a template.
_HOLDS_NO_MEMBERS = re.compile(r"(^|/)(docs?|examples?|test(s|ing)?|build|dist)(/|$)|\{\{")


class Versions(NamedTuple):
    versions: tuple[str, ...]
    source: str


class Members(NamedTuple):
    folders: tuple[str, ...] = ()  # from the root
    patterns: tuple[str, ...] = ()  # the workspace's own, if they match the members and no more


def python_versions(root: Path, members: Iterable[Path], of_mypy: str | None) -> Versions:
    """Choose the versions to check. `of_mypy` is the one that mypy is told to."""
    named = re.sub("#.*", "", read_if_present(root / ".python-version") or "")
    pinned = versions.ordered(_PINNED.findall(f"{of_mypy} {named}"))
    of_members = (found.versions for found in map(supported, members) if found)
    of_application = Versions(pinned, "mypy's python_version or .python-version")
    is_application = False in (
        declared.table(root, "tool", "uv").get("package"),
        declared.table(root, "tool", "poetry").get("package-mode"),
    )
    choices = [
        of_application if is_application else None,
        supported(root),
        Versions(versions.ordered(v for some in of_members for v in some), "the members"),
        of_application,
        Versions(versions.DEFAULT, "the defaults, as the project declares none from 3.8 up"),
    ]
    return next(choice for choice in choices if choice and choice.versions)


def supported(folder: Path) -> Versions | None:
    """Return None if a package names no version from 3.8 up."""
    found = list(declared.metadata(folder))
    listed = versions.ordered(_CLASSIFIER.findall(str([item.classifiers for item in found])))
    for item in found:
        admitted = _admitted(item.required) if isinstance(item.required, str) else []
        if not admitted:
            continue
        if admitted[-1] != _POSSIBLE[-1]:
            return Versions(tuple(admitted), item.field)
        if listed and listed[-1] in admitted:
            # Classifiers lag behind, and the project is evidently used on the running Python.
            last = max(listed[-1], versions.CURRENT, key=versions.minor)
            return Versions(_up_to(last, admitted), f"{item.field} and the classifiers")
        return Versions(_up_to(NEWEST, admitted) or (admitted[0],), item.field)
    return Versions(listed, "the classifiers") if listed else None


def _up_to(last: str, admitted: list[str]) -> tuple[str, ...]:
    return tuple(version for version in admitted if versions.minor(version) <= versions.minor(last))


def _admitted(required: str) -> list[str]:
    choices = [_standard(choice) for choice in re.split(r"\|\|?", required)]
    try:
        return [v for v in _POSSIBLE if any(versions.admits(choice, v) for choice in choices)]
    except ValueError:
        return []


def _standard(required: str) -> str:
    """Rewrite Poetry's operators, `3.x`, and the `>=3.6.*` that old tools let pass."""
    clauses = []
    for operator, release, star in _CLAUSE.findall(required):
        major, _, rest = release.partition(".")
        minor = rest.partition(".")[0]
        if operator == "^" or (operator == "~" and not minor):
            clauses += [f">={release}", f"=={major}.*"]
        elif operator == "~":
            clauses += [f">={release}", f"=={major}.{minor}.*"]
        elif operator in ("", "=", "==", "!="):
            clauses.append(f"{'!=' if operator == '!=' else '=='}{release}{star and '.*'}")
        else:
            clauses.append(f"{operator}{release}")
    return ",".join(clauses)


def members(root: Path) -> Members:
    """Find the members that a tool declares, or else the projects one or two folders down."""
    tables = (declared.table(root, "tool", tool, "workspace") for tool in ("uv", "rye"))
    workspace: dict[str, Any] = next(filter(None, tables), {})
    patterns = tuple(workspace.get("members", ()))

    def matching(some: Iterable[str]) -> set[str]:
        return {path for pattern in some for path in checks.code_matching(pattern, root)} - {"."}

    matches = matching(patterns or ("*/", "*/*/"))
    found = matches - matching(workspace.get("exclude", ())) - git.ignored_among(root, matches)
    if not patterns:
        found = {path for path in found if not _HOLDS_NO_MEMBERS.search(path)}
    folders = sorted(path for path in found if (root / path / "pyproject.toml").is_file())
    is_exact = set(folders) == matches and all(matching([pattern]) for pattern in patterns)
    return Members(tuple(folders), patterns if is_exact else ())
