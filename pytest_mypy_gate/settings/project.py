"""Finding the project and reading its `[tool.mypy-gate]` table."""

from __future__ import annotations

import os
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Iterable, Iterator, Mapping

from pytest_mypy_gate import targets, versions
from pytest_mypy_gate.errors import GateError
from pytest_mypy_gate.settings import checks, mypy_config, schema
from pytest_mypy_gate.settings.model import DEFAULT_BASELINE, Check, Settings
from pytest_mypy_gate.settings.toml import read_table

_ROOT_MARKERS = (
    *("pyproject.toml", DEFAULT_BASELINE, "mypy.ini", ".mypy.ini"),
    *("setup.cfg", "setup.py", ".git", ".hg"),
)
_PLAIN_KEYS = ("baseline", "fail_on_fixed", "track_ignores", "provision", "jobs", "timeout")


def find_root(start: Path) -> Path:
    """Return the nearest folder at or above `start` that looks like the top of a project.

    A member of a workspace looks like one, but belongs to the project whose `checks` gate it.
    """
    start = start.resolve()
    tops = [f for f in (start, *start.parents) if any((f / n).exists() for n in _ROOT_MARKERS)]
    for folder in tops:
        try:
            table = own_table(folder)
        except GateError:
            return folder  # loading it will name the fault
        if table is not None and "checks" in table:
            return folder
        is_gated = table is not None or (folder / DEFAULT_BASELINE).exists()
        if is_gated or mypy_config.is_repository(folder):
            break
    return tops[0] if tops else start


def own_table(root: Path) -> dict[str, Any] | None:
    return read_table(root / "pyproject.toml", "tool", "mypy-gate")


def load(root: Path) -> Settings:
    source = root / "pyproject.toml"
    if read_table(source, "tool", "mypy_gate") is not None:
        raise GateError(f"{source}: [tool.mypy_gate] is not read. Name it [tool.mypy-gate].")
    return from_table(root, own_table(root) or {})


def from_table(root: Path, table: Mapping[str, Any]) -> Settings:
    source = root / "pyproject.toml"
    with _naming(source, ""):
        schema.validate(table, schema.TOP_KEYS)
    found: list[Check] = []
    for name, own in table.get("checks", {"": {}}).items():
        with _naming(source, name):
            schema.validate(own, schema.CHECK_KEYS)
            found += checks.of_table(name, own, table, root)
    platforms = targets.parse_platforms(table.get("platforms", ()))
    if not platforms and len({check.platforms for check in found}) == 1:
        # What all checks share is the project's own set, which --platform may replace.
        platforms = found[0].platforms
        found = [replace(check, platforms=()) for check in found]
    return Settings(
        root,
        tuple(found),
        python_versions=versions.ordered(table.get("python_versions") or _admitted(source)),
        platforms=platforms,
        ignore_codes=tuple(table.get("ignore_codes", ())),
        **{key: table[key] for key in _PLAIN_KEYS if key in table},
    )


@contextmanager
def _naming(source: Path, check: str) -> Iterator[None]:
    """Put the table at fault in front of an error."""
    try:
        yield
    except GateError as error:
        table = f"tool.mypy-gate.checks.{check}" if check else "tool.mypy-gate"
        raise GateError(f"{source}: [{table}] {error}") from None


def relative_paths(root: Path, start: Path, paths: Iterable[str]) -> tuple[str, ...]:
    """Turn paths typed in the folder `start` into the project's own spelling."""
    start = start.resolve()
    listings: dict[str, set[str]] = {}
    found = []
    for path in paths:
        typed = Path(os.path.abspath(start / path))
        inside = _parts_below(root, typed)
        if inside is None:
            inside = _parts_below(root, typed.resolve())
        if inside is None:
            raise GateError(f"{path} is outside the project in {root}")
        found.append("/".join(_as_on_disk(str(root), inside, listings)))
    return () if "" in found else tuple(found)


def _parts_below(root: Path, path: Path) -> tuple[str, ...] | None:
    depth = len(root.parts)
    top = Path(*path.parts[:depth])
    is_root = top == root or (str(top).lower() == str(root).lower() and top.exists())
    return path.parts[depth:] if is_root and top.samefile(root) else None


def _as_on_disk(folder: str, names: Iterable[str], listings: dict[str, set[str]]) -> Iterator[str]:
    """A disk that ignores case finds `App/a.py`, but mypy and the baseline say `app/a.py`."""
    for name in names:
        if os.path.exists(os.path.join(folder, name)):
            if folder not in listings:
                listings[folder] = set(os.listdir(folder))
            if name not in listings[folder]:
                name = next((n for n in listings[folder] if n.lower() == name.lower()), name)
        yield name
        folder = os.path.join(folder, name)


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
