"""Finding the project and reading its `[tool.mypy-gate]` table."""

from __future__ import annotations

import difflib
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable, Iterable, Mapping

from pytest_mypy_gate import versions
from pytest_mypy_gate.errors import GateError
from pytest_mypy_gate.settings import mypy_config
from pytest_mypy_gate.settings.toml import read_table

DEFAULT_BASELINE = "mypy-gate-baseline.txt"
_ROOT_MARKERS = (
    *("pyproject.toml", DEFAULT_BASELINE, "mypy.ini", ".mypy.ini"),
    *("setup.cfg", "setup.py", ".git", ".hg"),
)


@dataclass(frozen=True)
class Settings:
    root: Path
    config_file: Path | None
    python_versions: tuple[str, ...]
    baseline: str = DEFAULT_BASELINE
    paths: tuple[str, ...] = ()
    args: tuple[str, ...] = ()
    ignore_codes: tuple[str, ...] = ()
    fail_on_fixed: bool = False
    provision: bool = True
    jobs: int | None = None
    timeout: float = 1800
    environments: Mapping[str, str] = field(default_factory=dict)


def _is_text(value: object) -> bool:
    return isinstance(value, str) and value != "" and "\0" not in value


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and all(map(_is_text, value))


_TYPES: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "python_versions": (
        'a list such as ["3.9", "3.10"]',
        lambda v: isinstance(v, list) and v != [],
    ),
    "baseline": ("a file name", _is_text),
    "paths": ("a list of one or more paths", lambda v: _is_texts(v) and v != []),
    "args": ("a list of strings", _is_texts),
    "ignore_codes": ("a list of error codes", _is_texts),
    "fail_on_fixed": ("true or false", lambda v: isinstance(v, bool)),
    "provision": ("true or false", lambda v: isinstance(v, bool)),
    "jobs": ("a whole number from 1 up", lambda v: type(v) is int and v > 0),
    "timeout": ("a number of seconds above 0", lambda v: type(v) in (int, float) and v > 0),
    "environments": (
        'a table such as "3.8" = ".tox/py38/bin/python", with the version in quotes',
        lambda v: isinstance(v, dict) and all(map(_is_text, v.values())),
    ),
}


def find_root(start: Path) -> Path:
    """Return the nearest folder at or above `start` that looks like the top of a project."""
    start = start.resolve()
    for folder in (start, *start.parents):
        if any((folder / name).exists() for name in _ROOT_MARKERS):
            return folder
    return start


def load(root: Path) -> Settings:
    source = root / "pyproject.toml"
    table = read_table(source, "tool", "mypy-gate") or {}
    if read_table(source, "tool", "mypy_gate") is not None:
        raise GateError(f"{source}: [tool.mypy_gate] is not read. Name it [tool.mypy-gate].")
    try:
        _validate(table, root)
    except GateError as error:
        raise GateError(f"{source}: [tool.mypy-gate] {error}") from None
    values: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in table.items()}
    values["python_versions"] = versions.ordered(table.get("python_versions") or _admitted(source))
    return Settings(root, mypy_config.find_config(root, table.get("args", ())), **values)


def relative_paths(root: Path, start: Path, paths: Iterable[str]) -> tuple[str, ...]:
    """Turn paths typed in the folder `start` into the project's own spelling."""
    found = []
    for path in paths:
        typed = Path(os.path.abspath(start.resolve() / path))
        inside = [p for p in (typed, typed.resolve()) if p == root or root in p.parents]
        if not inside:
            raise GateError(f"{path} is outside the project in {root}")
        found.append(inside[0].relative_to(root).as_posix())
    return () if "." in found else tuple(found)


def _validate(table: Mapping[str, Any], root: Path) -> None:
    for key, value in table.items():
        if key not in _TYPES:
            nearest = difflib.get_close_matches(key, list(_TYPES), n=1, cutoff=0)[0]
            raise GateError(f"has an unknown key {key!r}. Did you mean {nearest!r}?")
        wanted, accepts = _TYPES[key]
        if not accepts(value):
            raise GateError(f"{key} must be {wanted}, not {value!r}")
    for key in ("python_versions", "environments"):
        for version in table.get(key, ()):
            if not isinstance(version, str):
                raise GateError(
                    f'{key}: put each version in quotes, like "3.10". Unquoted, 3.10 reads as 3.1.'
                )
            if not re.fullmatch(versions.PATTERN, version):
                raise GateError(f'{key}: {version!r} is not a version from 3.8 up, like "3.10"')
    for path in table.get("paths", ()):
        if not (root / path).exists():
            raise GateError(f"paths: {path!r} does not exist")
    for arg in table.get("args", ()):
        reason = mypy_config.refusal(arg)
        if reason:
            raise GateError(f"args: remove {arg!r}: {reason}")


def _admitted(source: Path) -> list[str]:
    """Return the default versions that `requires-python` admits, or else its lowest."""
    required = (read_table(source, "project") or {}).get("requires-python")
    if required is None:
        return list(versions.DEFAULT)
    from packaging.specifiers import InvalidSpecifier, SpecifierSet  # slow to import

    try:
        allowed = SpecifierSet(str(required))
    except InvalidSpecifier:
        raise GateError(f"{source}: requires-python {required!r} is not valid") from None

    def admits(version: str) -> bool:
        return any(f"{version}.{patch}" in allowed for patch in range(40))

    admitted = list(filter(admits, versions.DEFAULT))
    admitted = admitted or [v for v in versions.parse_set("3.13-3.99") if admits(v)][:1]
    if not admitted:
        raise GateError(
            f"{source}: requires-python {required!r} admits no version from 3.8 up."
            " Set python_versions in [tool.mypy-gate]."
        )
    return admitted
