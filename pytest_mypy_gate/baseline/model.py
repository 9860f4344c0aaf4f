"""A baseline in memory."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Mapping, NamedTuple

from pytest_mypy_gate.findings.model import Signature


class Entry(NamedTuple):
    signature: Signature
    copy: int  # from 1; tells apart errors whose signatures are equal
    versions: frozenset[str]


@dataclass(frozen=True)
class Baseline:
    # A target has several releases only after a merge of branches that used different ones.
    releases: Mapping[str, frozenset[str]] = field(default_factory=dict)
    entries: tuple[Entry, ...] = ()  # sorted
    comments: tuple[str, ...] = ()
    conflicted: bool = False

    def entries_for(self, version: str) -> list[Entry]:
        """A target that was never recorded inherits the entries that hold for all that were."""
        if version in self.releases:
            return [entry for entry in self.entries if version in entry.versions]
        return [entry for entry in self.entries if entry.versions >= self.releases.keys()]

    def used_other_release(self, version: str, release: str) -> bool:
        """Tell whether the target's entries may be in another mypy release's words."""
        recorded = [self.releases[version]] if version in self.releases else self.releases.values()
        return all(releases != {release} for releases in recorded)
