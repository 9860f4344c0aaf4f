"""The baseline in memory. The modules beside this one read and write its file."""

from __future__ import annotations

from typing import Mapping, NamedTuple

from pytest_mypy_gate.common.runs import Package
from pytest_mypy_gate.findings import Signature
from pytest_mypy_gate.util.targets import Target, platforms_of

FORMAT = 2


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

    @property
    def records_packages(self) -> bool:
        return self.format > 1 and bool(self.releases)

    def entries_for(self, target: Target) -> list[Entry]:
        """Return a target's entries. A new target inherits what all its nearest ones have."""
        nearest = self._nearest(target)
        return [entry for entry in self.entries if entry.targets >= nearest]

    def packages_for(self, target: Target) -> list[Package]:
        nearest = self._nearest(target)
        return sorted(package for package, on in self.packages.items() if on & nearest)

    def used_other_release(self, target: Target, release: str) -> bool:
        """Tell whether the target's entries may be in another mypy release's words."""
        return all(self.releases[other] != {release} for other in self._nearest(target))

    def _nearest(self, target: Target) -> set[Target]:
        """Return the target if it is recorded, else those of its version, its platform, or all."""
        if target in self.releases:
            return {target}
        same_version = {other for other in self.releases if other.version == target.version}
        same_platform = {other for other in self.releases if other.platform == target.platform}
        return same_version or same_platform or set(self.releases)
