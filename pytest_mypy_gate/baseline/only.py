"""How a line names its targets where they are not all: `3.8,3.9`, `win32` or `3.8 on win32`.

A set that takes several of these joins them with ` + `.
"""

from __future__ import annotations

import functools

from pytest_mypy_gate.util import versions
from pytest_mypy_gate.util.targets import PLATFORM_PATTERN, Target, blocks

_VERSIONS = rf"{versions.PATTERN}(?:,{versions.PATTERN})*"
PLATFORMS = rf"{PLATFORM_PATTERN}(?:,{PLATFORM_PATTERN})*"
_BLOCK = rf"(?:{_VERSIONS}(?: on {PLATFORMS})?|{PLATFORMS})"
PATTERN = rf"{_BLOCK}(?: \+ {_BLOCK})*"


@functools.lru_cache(None)
def render(targets: frozenset[Target], recorded: frozenset[Target]) -> str:
    """Return nothing for all the recorded targets."""
    if targets == recorded:
        return ""
    parts = []
    for names, platforms in blocks(targets):
        by_version, by_platform = ",".join(names), ",".join(platforms)
        in_full = f"{by_version} on {by_platform}"
        meant = parse(in_full, recorded)
        enough = [text for text in (by_version, by_platform) if parse(text, recorded) == meant]
        parts.append(enough[0] if enough else in_full)
    return " + ".join(parts)


@functools.lru_cache(None)  # also lets the many entries of one set share it
def parse(text: str | None, recorded: frozenset[Target]) -> frozenset[Target]:
    if not text:
        return recorded
    found: set[Target] = set()
    for block in text.split(" + "):
        members = set(recorded)
        for listed in block.split(" on "):
            names = listed.split(",")
            members = {t for t in members if t.version in names or t.platform in names}
        found |= members
    return frozenset(found)
