"""The `#` lines of a baseline: its format, targets, packages and settings, and users' comments.

Each line stands alone, so that any mix of two branches' lines can be read.
"""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Iterator, Sequence
from urllib.parse import quote, unquote

from pytest_mypy_gate.baseline import FORMAT, Baseline, Package, only
from pytest_mypy_gate.util import GateError, versions
from pytest_mypy_gate.util.targets import Target, ordered

_TITLE = re.compile(r"# mypy-gate baseline, format (?P<format>\d{1,9})")
# A reader of format 1 takes any other `# Python 3.` line for damage, and not for a newer format.
_TARGET = re.compile(
    rf"# Target Python (?P<version>{versions.PATTERN}) on (?P<platforms>{only.PLATFORMS}):"
    r" mypy (?P<release>\S+)"
)
_FORMAT_1_TARGET = re.compile(rf"# Python (?P<version>{versions.PATTERN}): mypy (?P<release>\S+)")
_PACKAGE = re.compile(
    r"# Package (?P<name>\S+) (?P<release>\S+): types for (?P<modules>\S+)"
    rf"(?: \{{only (?P<only>{only.PATTERN})\}})?"
)
# Release 0.2.0 takes this line for a comment, and keeps it.
_SETTINGS = re.compile(r"# Recorded with mypy settings: (?P<pairs>none|\S+=\S+(?: \S+=\S+)*)")
_DAMAGED_TARGET = re.compile(r"# (Target Python 3\.\d* on |(Target )?Python 3\.\d*:? *mypy\b)")
_OWN_LINES = (_TITLE, _TARGET, _FORMAT_1_TARGET, _PACKAGE, _SETTINGS)


def render(baseline: Baseline) -> Iterator[str]:
    yield f"# mypy-gate baseline, format {FORMAT}"
    platforms = defaultdict(list)
    for target in ordered(baseline.releases):
        for release in sorted(baseline.releases[target]):
            platforms[target.version, release].append(target.platform)
    for (version, release), names in platforms.items():
        yield f"# Target Python {version} on {','.join(names)}: mypy {release}"
    for package, on in sorted(baseline.packages.items()):
        modules = ",".join(map(quote, package.modules))
        release = quote(package.release, safe="+!")
        line = f"# Package {quote(package.name)} {release}: types for {modules}"
        some = only.render(on, frozenset(baseline.releases))
        yield f"{line} {{only {some}}}" if some else line
    if baseline.settings is not None:
        pairs = " ".join(f"{quote(name)}={value}" for name, value in sorted(baseline.settings))
        yield f"# Recorded with mypy settings: {pairs or 'none'}"
    yield from baseline.comments


def parse(lines: Sequence[str], name: str, assumed_platform: str) -> Baseline:
    """Return a baseline without its entries."""
    format = _format(lines, name)
    releases = _releases(lines, assumed_platform)
    comments = [
        line
        for line in dict.fromkeys(lines)
        if not any(kind.fullmatch(line) for kind in _OWN_LINES)
    ]
    damaged = [line for line in comments if _DAMAGED_TARGET.match(line)]
    if damaged:
        raise GateError(f"{name}: this header line is damaged: {damaged[0]!r:.80}. Restore it.")
    if not releases:
        raise GateError(f"{name}: its 'Python 3.N ...: mypy ...' lines are missing. Restore them.")
    packages = _packages(lines, frozenset(releases))
    return Baseline(
        releases,
        comments=tuple(comments),
        packages=packages,
        settings=_settings(lines),
        format=format,
    )


def _format(lines: Sequence[str], name: str) -> int:
    """Return the newest format named. A merge with an older branch leaves two titles."""
    formats = {int(title["format"]) for title in filter(None, map(_TITLE.fullmatch, lines))}
    if not formats:
        raise GateError(
            f"{name}: not a mypy-gate baseline, as it has no '# mypy-gate baseline' line. Set"
            " `baseline` to another name; `mypy-gate import FILE` adopts a mypy-baseline file."
        )
    if not 1 <= max(formats) <= FORMAT:
        raise GateError(
            f"{name}: written in format {max(formats)}, and this release reads up to {FORMAT}."
            " A newer format needs a newer release: upgrade pytest-mypy-gate."
        )
    return max(formats)


def _releases(lines: Sequence[str], assumed_platform: str) -> dict[Target, frozenset[str]]:
    found: dict[Target, frozenset[str]] = defaultdict(frozenset)
    for match in filter(None, map(_TARGET.fullmatch, lines)):
        for platform in match["platforms"].split(","):
            found[Target(match["version"], platform)] |= {match["release"]}
    platforms = {target.platform for target in found} or {assumed_platform}
    for match in filter(None, map(_FORMAT_1_TARGET.fullmatch, lines)):
        for platform in platforms:
            found[Target(match["version"], platform)] |= {match["release"]}
    return dict(found)


def _settings(lines: Sequence[str]) -> frozenset[tuple[str, str]] | None:
    found = [match["pairs"] for match in filter(None, map(_SETTINGS.fullmatch, lines))]
    pairs = (pair.partition("=") for line in found for pair in line.split() if pair != "none")
    return frozenset((unquote(name), value) for name, _, value in pairs) if found else None


def _packages(
    lines: Sequence[str], recorded: frozenset[Target]
) -> dict[Package, frozenset[Target]]:
    found: dict[Package, frozenset[Target]] = defaultdict(frozenset)
    for match in filter(None, map(_PACKAGE.fullmatch, lines)):
        modules = tuple(map(unquote, match["modules"].split(",")))
        package = Package(unquote(match["name"]), unquote(match["release"]), modules)
        found[package] |= only.parse(match["only"], recorded)
    return {package: on for package, on in found.items() if on}
