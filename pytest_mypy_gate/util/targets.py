"""Sets of targets: ordering, reading and describing them."""

from __future__ import annotations

import re
import sys
from typing import Iterable, Mapping, TypeVar

from pytest_mypy_gate.util import GateError, Target, versions

T = TypeVar("T")

PLATFORM_PATTERN = r"[a-z][a-z0-9_]*"

# mypy takes any word for a platform, and would check these as a system that no code knows.
_MISNAMED = {
    **dict.fromkeys(["windows", "win", "win64", "nt"], "win32"),
    **dict.fromkeys(["mac", "macos", "macosx", "osx"], "darwin"),
    "ubuntu": "linux",
}


def ordered(targets: Iterable[Target]) -> tuple[Target, ...]:
    return tuple(sorted(set(targets), key=lambda t: (versions.minor(t.version), t.platform)))


def versions_of(targets: Iterable[Target]) -> tuple[str, ...]:
    return versions.ordered(target.version for target in targets)


def platforms_of(targets: Iterable[Target]) -> tuple[str, ...]:
    return tuple(sorted({target.platform for target in targets}))


def grouped(by_target: Mapping[Target, T]) -> list[tuple[tuple[Target, ...], T]]:
    """Gather the targets that have equal values, so that work on a value is done once."""
    groups: list[tuple[list[Target], T]] = []
    for target, value in by_target.items():
        members = next((members for members, other in groups if other == value), None)
        if members is None:
            groups.append(([target], value))
        else:
            members.append(target)
    return [(ordered(members), value) for members, value in groups]


def blocks(targets: Iterable[Target]) -> list[tuple[tuple[str, ...], tuple[str, ...]]]:
    """Split a set into versions and platforms, so that each version is on each of its platforms."""
    members = set(targets)
    by_platforms: dict[tuple[str, ...], list[str]] = {}
    for version in versions_of(members):
        platforms = platforms_of(target for target in members if target.version == version)
        by_platforms.setdefault(platforms, []).append(version)
    return [(tuple(found), platforms) for platforms, found in by_platforms.items()]


def describe(targets: Iterable[Target], among: Iterable[Target]) -> str:
    """Write a set for people, like `3.8-3.12 on win32`. The platform of all `among` goes unsaid."""
    members = set(targets)
    if len(platforms_of([*members, *among])) <= 1:
        return versions.describe(versions_of(members))
    return "; ".join(f"{versions.describe(v)} on {', '.join(on)}" for v, on in blocks(members))


def parse_platforms(names: Iterable[str]) -> tuple[str, ...]:
    """Read platforms as users type them: values of `sys.platform`, or `current`."""
    found = set()
    for typed in names:
        name = typed.strip()
        meant = _MISNAMED.get(name.lower(), name.lower())
        if not re.fullmatch(PLATFORM_PATTERN, meant):
            raise GateError(f"{typed!r} is not a platform. Use linux, win32, darwin or current.")
        if meant != name:
            raise GateError(f"{typed!r} is not a value of sys.platform. Write {meant!r}.")
        found.add(sys.platform if name == "current" else name)
    return tuple(sorted(found))
