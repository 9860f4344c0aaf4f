"""Working out the baseline that follows from a verdict, with as few changed lines as can be."""

from __future__ import annotations

import functools
from collections import Counter, defaultdict
from typing import Callable, Collection, Iterable, Mapping, Tuple

from pytest_mypy_gate.baseline.model import Baseline, Entry
from pytest_mypy_gate.findings.model import Finding, Signature
from pytest_mypy_gate.verdict.judge import Verdict
from pytest_mypy_gate.verdict.successors import ALIKE, resemblance

_Line = Tuple[Signature, int]  # an entry without its versions


def revise(
    baseline: Baseline,
    verdicts: Mapping[str, Verdict],
    releases: Mapping[str, str],
    accept: Callable[[Finding], bool],
    drop_fixed: bool = True,
    drop_targets: Collection[str] = (),
) -> Baseline:
    """Refresh the entries that moved, and add the new findings that `accept` takes.

    `releases` holds the targets whose header line is to be written; others keep theirs.
    """
    header = {v: names for v, names in baseline.releases.items() if v not in drop_targets}
    header.update({version: frozenset([release]) for version, release in releases.items()})
    lines = _Lines(baseline, drop_targets)
    pending = {}
    for version, verdict in verdicts.items():
        if version not in baseline.releases:
            lines.grant(version, (entry[:2] for entry in baseline.entries_for(version)))
        stale = [(entry, finding) for entry, finding in verdict.known if _is_stale(entry, finding)]
        lines.revoke(version, [*(entry for entry, _ in stale), *verdict.fixed * drop_fixed])
        pending[version] = [*(finding for _, finding in stale), *filter(accept, verdict.new)]
    for version, findings in pending.items():
        lines.add(version, [finding.signature for finding in findings])
    return Baseline(header, lines.entries(), baseline.comments)


def _is_stale(entry: Entry, finding: Finding) -> bool:
    """Edits around a statement leave its line alone, until a rename could not be followed."""
    old, new = entry.signature, finding.signature
    if old == new:
        return False
    drifted = finding.site.is_def and resemblance(old.fingerprint, new.fingerprint) < ALIKE
    return drifted or old.identity != new.identity


@functools.lru_cache(None)
def _toggled(versions: frozenset[str], version: str, holds: bool) -> frozenset[str]:
    """Few distinct sets exist, and a large baseline shares them."""
    return versions | {version} if holds else versions - {version}


class _Lines:
    """The lines of the baseline, and the targets that each holds for."""

    def __init__(self, baseline: Baseline, without: Collection[str]) -> None:
        self._holds: dict[_Line, frozenset[str]] = {
            (entry.signature, entry.copy): entry.versions for entry in baseline.entries
        }
        for version in without:
            self.revoke(version, baseline.entries)

    def grant(self, version: str, lines: Iterable[_Line]) -> None:
        for line in lines:
            self._holds[line] = _toggled(self._holds.get(line, frozenset()), version, True)

    def revoke(self, version: str, entries: Iterable[Entry]) -> None:
        for signature, copy, _ in entries:
            self._holds[signature, copy] = _toggled(self._holds[signature, copy], version, False)

    def add(self, version: str, signatures: list[Signature]) -> None:
        """Give each error the line that another target has for it, or else a new one."""
        keys: list[Callable[[Signature], object]] = [lambda s: s, lambda s: s.identity]
        for key in keys:
            if not signatures:
                return
            free = defaultdict(list)
            for line, versions in self._holds.items():
                if versions and version not in versions:
                    free[key(line[0])].append(line)
            for lines in free.values():
                lines.sort(reverse=True)
            homeless = []
            for signature in signatures:
                if free.get(key(signature)):
                    self.grant(version, [free[key(signature)].pop()])
                else:
                    homeless.append(signature)
            signatures = homeless
        copies: Counter[Signature] = Counter()
        for signature in signatures:
            copies[signature] += 1
            while self._holds.get((signature, copies[signature])):
                copies[signature] += 1
            self.grant(version, [(signature, copies[signature])])

    def entries(self) -> frozenset[Entry]:
        return frozenset(
            Entry(*line, versions) for line, versions in self._holds.items() if versions
        )
