"""Python versions, which the gate handles as strings such as "3.10"."""

from __future__ import annotations

import re
import sys
from typing import Iterable

from pytest_mypy_gate.util import GateError

DEFAULT = ("3.8", "3.9", "3.10", "3.11", "3.12")
PATTERN = r"3\.(?:[89]|[1-9][0-9])"
CURRENT = f"{sys.version_info[0]}.{sys.version_info[1]}"
LATEST_PATCH = 99  # stands for a target's; uv takes 3.12 for 3.12.0, which some packages refuse
_MOST_PATCHES = 40  # more than any version has had


def minor(version: str) -> int:
    return int(version[2:])


def ordered(versions: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(versions), key=minor))


def parse_set(text: str) -> tuple[str, ...]:
    """Read a set as users type it: `3.8-3.12`, `3.9,3.12` or `current`."""
    found = []
    for part in text.replace("current", CURRENT).split(","):
        match = re.fullmatch(rf"\s*({PATTERN})\s*(?:-\s*({PATTERN})\s*)?", part)
        span = range(minor(match[1]), minor(match[2] or match[1]) + 1) if match else ()
        if not span:
            raise GateError(
                f"{text!r} is not a set of Python versions from 3.8 up."
                " Write it like 3.8-3.12, 3.9,3.12 or current."
            )
        found += [f"3.{number}" for number in span]
    return ordered(found)


def admits(required: str, version: str) -> bool:
    """Tell whether a specifier such as `>=3.9.2` admits any release of a version.

    It raises ValueError if the specifier is not valid.
    """
    from packaging.specifiers import SpecifierSet  # slow to import

    allowed = SpecifierSet(required)
    return any(allowed.contains(f"{version}.{patch}") for patch in range(_MOST_PATCHES))


def describe(versions: Iterable[str]) -> str:
    """Write a set for people, with three or more in a row as a range."""
    rows: list[list[str]] = []
    for version in ordered(versions):
        if rows and minor(rows[-1][-1]) + 1 == minor(version):
            rows[-1].append(version)
        else:
            rows.append([version])
    return ", ".join(f"{row[0]}-{row[-1]}" if len(row) > 2 else ", ".join(row) for row in rows)
