"""Matching one target's findings to its entries, one to one, from strict evidence to loose.

`match` lists the passes; docs/matching.md explains them.
"""

from __future__ import annotations

import difflib
from collections import defaultdict
from typing import Sequence

from pytest_mypy_gate.findings.model import Finding, Signature
from pytest_mypy_gate.findings.sketch import pieces
from pytest_mypy_gate.findings.sources import Sources
from pytest_mypy_gate.findings.wording import defect_names
from pytest_mypy_gate.verdict.edits import fixed_in_place, heir_score, neighbours
from pytest_mypy_gate.verdict.pairing import Pairing
from pytest_mypy_gate.verdict.renames import same_defect
from pytest_mypy_gate.verdict.successors import ALIKE, moved_files, resemblance, successors


def match(
    entries: Sequence[Signature], findings: Sequence[Finding], sources: Sources, upgraded: bool
) -> dict[int, int]:
    """Map the index of each known finding to its entry's. `upgraded`: mypy's release changed."""
    passes = _Passes(entries, findings, sources, upgraded)
    for step in (
        passes.in_place,
        passes.symbol_moved,
        passes.symbol_renamed,
        passes.statement_moved,
        passes.statement_reworked,
        passes.import_moved,
    ):
        if passes.pairing.entries and passes.pairing.findings:
            step()
    return passes.pairing.pairs


class _Passes:
    def __init__(
        self,
        entries: Sequence[Signature],
        findings: Sequence[Finding],
        sources: Sources,
        upgraded: bool,
    ) -> None:
        self.pairing = Pairing(entries, findings)
        self._entries, self._findings = entries, findings
        self._sources, self._upgraded = sources, upgraded

    def in_place(self) -> None:
        with self.pairing.within_symbols():
            self.unchanged()
            if self.pairing.entries and self.pairing.findings:
                self.changed_in_place()

    def unchanged(self) -> None:
        """The same statement in the same symbol. Its neighbours tell the original from a copy."""
        self.pairing.by_key(lambda s: (s.identity, s.fingerprint.before, s.fingerprint.after))
        self.pairing.by_score(
            lambda s: s.identity, lambda s, f: 1 + neighbours(s.fingerprint, f.site.fingerprint)
        )
        self.pairing.by_key(lambda s: s.identity)

    def changed_in_place(self) -> None:
        """In the same symbol: a renamed name in the message, new wording, or an edit."""
        self.pairing.by_score(
            lambda s: (s.path, s.symbol, s.code, s.fingerprint.statement), self._same_statement
        )
        if self._upgraded:
            self.pairing.by_score(lambda s: (s.path, s.symbol, s.fingerprint.statement), _reworded)
        failing = defaultdict(set)
        for finding in self._findings:
            failing[finding.signature[:4]].add(finding.site.position)

        def edited(entry: Signature, finding: Finding) -> float:
            if not same_defect(entry, finding, self._sources):
                return 0
            return heir_score(entry, finding, self._sources, failing[finding.signature[:4]])

        # The narrower groups come first, so that a symbol with hundreds of errors is no obstacle.
        self.pairing.by_score(lambda s: (s[:3], s.fingerprint.shape, _sides(s)), edited)
        self.pairing.by_score(lambda s: s[:4], edited)
        self.pairing.by_score(lambda s: s[:3], edited)
        if self._upgraded:
            # A release may report an error at another statement, such as a decorator.
            self.pairing.by_key(lambda s: (s[:4], s.fingerprint.outline, s.fingerprint.vocabulary))

    def symbol_moved(self) -> None:
        """An untouched symbol in another file, for choice one with a similar path."""
        for depth in (2, 1, 0):
            self._moved_keeping(depth)

    def _moved_keeping(self, depth: int) -> None:
        """Pair equal symbols in files whose paths end in the same `depth` names."""
        old = {entry.path for entry in self.pairing.entries.values()}
        new = {finding.signature.path for finding in self.pairing.findings.values()}
        tail = {path: "/".join(path.split("/")[::-1][:depth]) for path in old | new}
        if not {tail[path] for path in old}.isdisjoint(tail[path] for path in new):
            self.pairing.by_key(lambda s: (s[1:], tail[s.path]))

    def symbol_renamed(self) -> None:
        """A symbol is gone and a similar one has come: readdress its entries, and start over."""
        pairing = self.pairing
        recorded = {entry[:2] for entry in self._entries}
        gone = {entry[:2]: entry for entry in pairing.entries.values() if self._is_gone(entry)}
        signatures = (finding.signature for finding in pairing.findings.values())
        fresh = {s[:2]: s for s in signatures if s[:2] not in recorded}
        moved = moved_files(
            (self._entries[entry].path, self._findings[finding].signature.path)
            for finding, entry in pairing.pairs.items()
        )
        homes = successors(gone, fresh, moved)
        for index, entry in pairing.entries.items():
            path, symbol = homes.get(entry[:2], entry[:2])
            pairing.entries[index] = entry._replace(path=path, symbol=symbol)
        if homes:
            self.in_place()

    def statement_moved(self) -> None:
        """The same statement with the same defect anywhere else, for choice in the same file."""

        def moved(entry: Signature, finding: Finding) -> float:
            alike = resemblance(entry.fingerprint, finding.site.fingerprint)
            # Unrelated functions share headers such as `def run(self):`, and nameless messages.
            is_specific = '"' in entry.message and self._is_gone(entry)
            if finding.site.is_def and alike < ALIKE and not is_specific:
                return 0
            score = self._same_statement(entry, finding)
            return score and score + alike

        self.pairing.by_score(lambda s: (s.path, s.code, s.fingerprint.statement), moved)
        self.pairing.by_score(lambda s: (s.code, s.message, s.fingerprint.statement), moved)
        self.pairing.by_score(lambda s: (s.code, s.fingerprint.statement), moved)

    def statement_reworked(self) -> None:
        """A statement that both moved and changed, where the code shows the connection."""

        def extracted(entry: Signature, finding: Finding) -> float:
            """Its old function now calls the one that it is in."""
            if self._is_gone(entry) or finding.signature.symbol == entry.symbol:
                return 0
            caller = self._sources.outline(entry.path).scopes[entry.symbol]
            helper = finding.signature.symbol.rpartition(".")[2]
            if helper not in caller.words or fixed_in_place(entry, finding, caller, helper):
                return 0
            alike = resemblance(entry.fingerprint, finding.site.fingerprint)
            return 1 + alike if alike >= ALIKE or not finding.site.is_def else 0

        def renamed_twice(entry: Signature, finding: Finding) -> float:
            """Its function is gone, and its message follows another rename."""
            if entry.message == finding.signature.message or not self._is_gone(entry):
                return 0
            shared = pieces(entry.fingerprint.words) & pieces(finding.site.fingerprint.words)
            return len(shared) and len(shared) * same_defect(entry, finding, self._sources)

        self.pairing.by_score(lambda s: (s.path, s.code, s.message, s.fingerprint.shape), extracted)
        self.pairing.by_score(lambda s: (s.path, s.code), renamed_twice)

    def import_moved(self) -> None:
        """mypy reports a missing module once per file, at whichever import of it comes first."""
        self.pairing.by_key(
            lambda s: (s.path, s.code, s.message) if s.code.startswith("import") else object()
        )

    def _is_gone(self, entry: Signature) -> bool:
        return entry.symbol not in self._sources.symbols(entry.path)

    def _same_statement(self, entry: Signature, finding: Finding) -> float:
        if not same_defect(entry, finding, self._sources):
            return 0
        exact = entry.message == finding.signature.message
        return 1 + exact + neighbours(entry.fingerprint, finding.site.fingerprint)


def _sides(signature: Signature) -> str:
    return signature.fingerprint.before[:2] + signature.fingerprint.after[:2]


def _reworded(entry: Signature, finding: Finding) -> float:
    """Score two messages on one statement as two releases' words for one defect."""
    old, new = entry, finding.signature
    names = defect_names(old.message), defect_names(new.message)
    if all(names) and names[0] != names[1]:
        return 0
    alike = difflib.SequenceMatcher(None, old.message.split(), new.message.split()).ratio()
    if old.code != new.code and alike < 0.5 and "misc" not in (old.code, new.code):
        return 0
    return alike + (old.code == new.code) + neighbours(old.fingerprint, new.fingerprint) / 2 + 0.01
