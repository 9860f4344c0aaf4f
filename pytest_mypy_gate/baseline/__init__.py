"""The baseline in memory. The modules beside this one read and write its file."""

from __future__ import annotations

from collections import Counter
from typing import Mapping, NamedTuple

from pytest_mypy_gate.findings import Signature
from pytest_mypy_gate.util import Target
from pytest_mypy_gate.util.targets import platforms_of
from pytest_mypy_gate.util.versions import minor

FORMAT = 2


class Package(NamedTuple):
    """An installed distribution from which mypy took types."""

    name: str
    release: str
    modules: tuple[str, ...]  # the outermost packages that it gave types for


class Entry(NamedTuple):
    signature: Signature
    copy: int  # from 1; tells apart errors whose signatures are equal
    targets: frozenset[Target]


class Baseline(NamedTuple):
    # A target has several mypy releases only after a merge of branches that used different ones.
    releases: Mapping[Target, frozenset[str]] = {}
    entries: tuple[Entry, ...] = ()  # sorted
    comments: tuple[str, ...] = ()
    # The typed packages that the project imports, and the targets that had each release.
    packages: Mapping[Package, frozenset[Target]] = {}
    # mypy's settings, as `settings.compare.to_record` gives them. None if the file does not say.
    settings: frozenset[tuple[str, str]] | None = None
    # If the file has conflict markers, the entries that each of its two sides has.
    sides: tuple[tuple[Entry, ...], ...] = ()
    format: int = FORMAT  # of the file that it was read from

    @property
    def conflicted(self) -> bool:
        return bool(self.sides)

    @property
    def named_platforms(self) -> tuple[str, ...]:
        return () if self.format == 1 else platforms_of(self.releases)

    def entries_for(self, target: Target) -> list[Entry]:
        """Return a target's entries.

        A new target inherits, for each statement, as many as all its nearest targets have: those
        that they share, and then those of the one that is closest in version.
        """
        nearest = self._nearest(target)
        shared = [entry for entry in self.entries if entry.targets >= nearest]
        if len(nearest) <= 1:
            return shared
        others = [entry for entry in self.entries if not entry.targets >= nearest]
        counts = Counter((e.signature.statement, t) for e in others for t in e.targets)
        closest = min(nearest, key=lambda t: (abs(minor(t.version) - minor(target.version)), t))
        for entry in (entry for entry in others if closest in entry.targets):
            if all(counts[entry.signature.statement, other] > 0 for other in nearest):
                counts.subtract((entry.signature.statement, other) for other in nearest)
                shared.append(entry)
        return sorted(shared)

    def packages_for(self, target: Target) -> list[Package]:
        nearest = self._nearest(target)
        return sorted(package for package, on in self.packages.items() if on & nearest)

    def _nearest(self, target: Target) -> set[Target]:
        """Return the target if it is recorded, else those of its version, its platform, or all."""
        if target in self.releases:
            return {target}
        same_version = {other for other in self.releases if other.version == target.version}
        same_platform = {other for other in self.releases if other.platform == target.platform}
        return same_version or same_platform or set(self.releases)
