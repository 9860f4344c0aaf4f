"""The Python versions that a project says it supports."""

from __future__ import annotations

import ast
import configparser
import re
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Iterator, NamedTuple

from pytest_mypy_gate.util import versions
from pytest_mypy_gate.util.files import read_if_present, read_table, read_text

# Where a range that is open at the top ends, unless the classifiers say.
NEWEST = "3.14"
_POSSIBLE = versions.parse_set("3.8-3.99")
_CLASSIFIER = re.compile(rf"Programming Language :: Python :: ({versions.PATTERN})\b")
_PINNED = re.compile(rf"(?<![\d.]){versions.PATTERN}\b")
_CLAUSE = re.compile(r"(\^|~=|~|[<>=!]=*)?\s*(\d+(?:\.\d+)*)(\.[*xX])?(?:[.-]?[a-z]+\d*)*")


class Declared(NamedTuple):
    versions: tuple[str, ...]
    source: str


class _Metadata(NamedTuple):
    field: str  # how to name `required` to the user
    required: object
    classifiers: object
    dependencies: tuple[str, ...] = ()


def supported(folder: Path) -> Declared | None:
    """Return None if the project names no version from 3.8 up."""
    found = list(_metadata(folder))
    listed = versions.ordered(_CLASSIFIER.findall(str([item.classifiers for item in found])))
    for item in found:
        admitted = _admitted(item.required) if isinstance(item.required, str) else []
        if not admitted:
            continue
        if admitted[-1] != _POSSIBLE[-1]:
            return Declared(tuple(admitted), item.field)
        if listed and listed[-1] in admitted:
            # Classifiers lag behind, and the project is evidently used on the running Python.
            last = max(listed[-1], versions.CURRENT, key=versions.minor)
            return Declared(_up_to(last, admitted), f"{item.field} and the classifiers")
        return Declared(_up_to(NEWEST, admitted) or (admitted[0],), item.field)
    return Declared(listed, "the classifiers") if listed else None


def pinned(folder: Path, of_mypy: str | None) -> Declared | None:
    """Return the versions that an application names: mypy's python_version, and .python-version."""
    file = read_if_present(folder / ".python-version") or ""
    named = {"mypy's python_version": of_mypy or "", ".python-version": re.sub("#.*", "", file)}
    found = {source: _PINNED.findall(text) for source, text in named.items()}
    sources = [source for source in found if found[source]]
    every = versions.ordered(version for some in found.values() for version in some)
    return Declared(every, " and ".join(sources)) if sources else None


def is_application(folder: Path) -> bool:
    """Tell whether a project says that it is no package, and so runs on one Python."""
    tool = read_table(folder / "pyproject.toml", "tool") or {}
    return False in (tool.get("uv", {}).get("package"), tool.get("poetry", {}).get("package-mode"))


def install_requires(folder: Path) -> list[str]:
    """Return the dependencies that setup.cfg and setup.py spell out."""
    return [line for item in _metadata(folder) for line in item.dependencies]


def _up_to(last: str, admitted: list[str]) -> tuple[str, ...]:
    return tuple(version for version in admitted if versions.minor(version) <= versions.minor(last))


def _metadata(folder: Path) -> Iterator[_Metadata]:
    table = read_table(folder / "pyproject.toml", "project") or {}
    yield _Metadata("requires-python", table.get("requires-python"), table.get("classifiers"))
    if (folder / "setup.cfg").is_file():
        yield _from_setup_cfg(folder / "setup.cfg")
    if (folder / "setup.py").is_file():
        yield _from_setup_py(folder / "setup.py")
    poetry = read_table(folder / "pyproject.toml", "tool", "poetry") or {}
    needs = read_table(folder / "pyproject.toml", "tool", "poetry", "dependencies") or {}
    python = needs.get("python")
    python = python.get("version") if isinstance(python, dict) else python
    yield _Metadata("Poetry's python", python, poetry.get("classifiers"))


def _from_setup_cfg(file: Path) -> _Metadata:
    parser = configparser.RawConfigParser(inline_comment_prefixes="#")
    with suppress(configparser.Error):
        parser.read_string(read_text(file))
    required = parser.get("options", "python_requires", fallback=None)
    classifiers = parser.get("metadata", "classifiers", fallback=None)
    needs = parser.get("options", "install_requires", fallback="").splitlines()
    return _Metadata("python_requires in setup.cfg", required, classifiers, tuple(needs))


def _from_setup_py(file: Path) -> _Metadata:
    """Read a setup.py. It is parsed and never run, so only what it spells out is found."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of its escape sequences
            nodes = list(ast.walk(ast.parse(file.read_bytes())))
    except (SyntaxError, ValueError):
        nodes = []
    bound = dict(pair for node in nodes for pair in _bindings(node))
    required, needs = (bound.get(name) for name in ("python_requires", "install_requires"))
    required, needs = (bound.get(n.id) if isinstance(n, ast.Name) else n for n in (required, needs))
    lines = tuple(str(n.value) for n in getattr(needs, "elts", ()) if isinstance(n, ast.Constant))
    constants = [node.value for node in nodes if isinstance(node, ast.Constant)]
    return _Metadata(
        "python_requires in setup.py", getattr(required, "value", None), constants, lines
    )


def _bindings(node: ast.AST) -> Iterator[tuple[object, ast.expr]]:
    """Yield the names to which a keyword, an assignment or a dict gives a value."""
    if isinstance(node, ast.keyword) and getattr(node.value, "id", None) != node.arg:
        yield node.arg, node.value
    elif isinstance(node, ast.Assign):
        yield from ((name.id, node.value) for name in node.targets if isinstance(name, ast.Name))
    elif isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values)
        yield from ((key.value, value) for key, value in pairs if isinstance(key, ast.Constant))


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
