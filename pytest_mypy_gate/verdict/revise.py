"""Working out the baseline that follows from a verdict, with as few changed lines as can be."""

from __future__ import annotations

import functools
from collections import defaultdict
from typing import Callable, Collection, Iterable, Mapping, Tuple

from pytest_mypy_gate import targets
from pytest_mypy_gate.baseline.model import Baseline, Entry
from pytest_mypy_gate.findings.model import Finding, Signature
from pytest_mypy_gate.targets import Target
from pytest_mypy_gate.verdict.judge import Verdict
from pytest_mypy_gate.verdict.successors import ALIKE, resemblance

_Line = Tuple[Signature, int]  # an entry without its targets


def revise(
    baseline: Baseline,
    verdicts: Mapping[Target, Verdict],
    releases: Mapping[Target, str],
    drop_targets: Collection[Target] = (),
) -> Baseline:
    """Refresh the verdicts' known entries, add their new findings and drop their fixed entries.

    What a command must leave alone, it takes out of the verdicts. `releases` holds the targets
    whose header line is to be written; others keep theirs.
    """
    header = {t: names for t, names in baseline.releases.items() if t not in drop_targets}
    header.update({target: frozenset([release]) for target, release in releases.items()})
    lines = _Lines(baseline.entries)
    if drop_targets:
        lines.revoke(frozenset(drop_targets), baseline.entries)
    for target in verdicts.keys() - baseline.releases.keys():
        inherited = baseline.entries_for(target)
        lines.grant(frozenset([target]), ((entry.signature, entry.copy) for entry in inherited))
    pending = []
    for on, verdict in targets.grouped(verdicts):
        stale = [pair for pair in verdict.known if _is_stale(*pair)]
        lines.revoke(frozenset(on), [*(entry for entry, _ in stale), *verdict.fixed])
        pending.append((on, [*(finding for _, finding in stale), *verdict.new]))
    for on, findings in pending:
        lines.add(frozenset(on), [finding.signature for finding in findings])
    return Baseline(header, lines.entries(), baseline.comments, baseline.packages)


def _is_stale(entry: Entry, finding: Finding) -> bool:
    """Edits around a statement leave its line alone, until a rename could not be followed."""
    old, new = entry.signature, finding.signature
    if old == new:
        return False
    drifted = finding.site.is_def and resemblance(old.fingerprint, new.fingerprint) < ALIKE
    return drifted or old.identity != new.identity


@functools.lru_cache(None)
def _shared(targets: frozenset[Target]) -> frozenset[Target]:
    """Few distinct sets exist, and a large baseline holds each once."""
    return targets


class _Lines:
    """The lines of the baseline, and the targets that each holds for."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self._holds = {(entry.signature, entry.copy): entry.targets for entry in entries}

    def grant(self, targets: frozenset[Target], lines: Iterable[_Line]) -> None:
        for line in lines:
            self._holds[line] = _shared(targets.union(self._holds.get(line, ())))

    def revoke(self, targets: frozenset[Target], entries: Iterable[Entry]) -> None:
        for signature, copy, _ in entries:
            left = self._holds.pop((signature, copy), frozenset()) - targets
            if left:
                self._holds[signature, copy] = _shared(left)

    def add(self, targets: frozenset[Target], signatures: list[Signature]) -> None:
        """Give each error the line that other targets have for it, or else a new one."""
        keys: list[Callable[[Signature], object]] = [lambda s: s, lambda s: s.identity]
        for key in keys if signatures else ():
            free = defaultdict(list)
            lacking = (line for line, holds in self._holds.items() if holds.isdisjoint(targets))
            for line in sorted(lacking, reverse=True):
                free[key(line[0])].append(line)
            homeless = []
            for signature in signatures:
                if free and free.get(key(signature)):
                    self.grant(targets, [free[key(signature)].pop()])
                else:
                    homeless.append(signature)
            signatures = homeless
        copies: dict[Signature, int] = {}
        for signature in signatures:
            copy = copies.get(signature, 0) + 1
            while (signature, copy) in self._holds:
                copy += 1
            self._holds[signature, copy], copies[signature] = targets, copy

    def entries(self) -> tuple[Entry, ...]:
        return tuple(sorted(Entry(*line, holds) for line, holds in self._holds.items()))
