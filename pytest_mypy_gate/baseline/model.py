"""A baseline in memory."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Mapping, NamedTuple

from pytest_mypy_gate.checking.model import Package
from pytest_mypy_gate.findings.model import Signature
from pytest_mypy_gate.targets import Target, platforms_of

FORMAT = 2


class Entry(NamedTuple):
    signature: Signature
    copy: int  # from 1; tells apart errors whose signatures are equal
    targets: frozenset[Target]


@dataclass(frozen=True)
class Baseline:
    # A target has several mypy releases only after a merge of branches that used different ones.
    releases: Mapping[Target, frozenset[str]] = field(default_factory=dict)
    entries: tuple[Entry, ...] = ()  # sorted
    comments: tuple[str, ...] = ()
    # The typed packages that the project imports, and the targets that had each release.
    packages: Mapping[Package, frozenset[Target]] = field(default_factory=dict)
    conflicted: bool = False
    format: int = FORMAT  # of the file that it was read from

    @property
    def named_platforms(self) -> tuple[str, ...]:
        return () if self.format == 1 else platforms_of(self.releases)

    @property
    def records_packages(self) -> bool:
        return self.format > 1 and bool(self.releases)

    def entries_for(self, target: Target) -> list[Entry]:
        """A target that was never recorded inherits what holds for all its nearest ones."""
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
