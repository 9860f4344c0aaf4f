"""Telling a statement that moved to another symbol from a like one that was written there."""

from __future__ import annotations

from functools import cached_property
from typing import Sequence

from pytest_mypy_gate.findings import MODULE, NO_NEIGHBOUR, Finding, Home, Signature
from pytest_mypy_gate.findings.outline import Sources
from pytest_mypy_gate.findings.sketch import pieces
from pytest_mypy_gate.findings.statements import HEADERS, IMPORTS
from pytest_mypy_gate.matching.edits import (
    Edits,
    follows_rename,
    neighbours,
    resemblance_to,
    shares_neighbour,
    surroundings,
)
from pytest_mypy_gate.matching.successors import ALIKE, resemblance

# The names and literals that a statement needs for its like to be no coincidence. `return None`
# has one, and is written anew every day.
_TELLING_IN_ITS_FILE, _TELLING_ANYWHERE = 2, 3


class Moves:
    """Scores the finding's statement as the entry's, which is elsewhere. A score of 0 refuses."""

    def __init__(self, entries: Sequence[Signature], sources: Sources, edits: Edits) -> None:
        self._entries, self._sources, self._edits = entries, sources, edits

    def is_gone(self, entry: Signature) -> bool:
        """Tell whether the entry's symbol no longer exists."""
        return not self._sources.has(entry.home)

    def is_fresh(self, signature: Signature) -> bool:
        """Tell whether the baseline has never seen a symbol."""
        return signature.home not in self._recorded

    def lives_on(self, gone: Signature, fresh: Signature) -> bool:
        """Tell whether a symbol kept its name in another class, and is not `fresh` renamed."""
        if gone.home.name == fresh.home.name:
            return False
        namesakes = self._sources.named(fresh.path).get(gone.home.name, [])
        needed = resemblance(gone.fingerprint, fresh.fingerprint)
        return any(
            resemblance_to(gone.fingerprint, scope) > needed
            for home in namesakes
            if home not in self._recorded
            for scope in self._sources.definitions(home)
        )

    def moved(self, entry: Signature, finding: Finding) -> float:
        """Tell whether an equal statement is the entry's own, moved."""
        if entry.home == finding.signature.home and not self._edits.is_original(entry, finding):
            return 0
        if self._is_coincidence(entry, finding) or self._edits.fixed_in_place(entry, finding):
            return 0
        old, new = entry.fingerprint, finding.signature.fingerprint
        return 1 + neighbours(old, new) + resemblance(old, new)

    def extracted(self, entry: Signature, finding: Finding) -> float:
        """Tell whether the entry's function now calls the one that the finding is in."""
        if not self._edits.is_called_from_old_place(entry, finding):
            return 0
        alike = resemblance(entry.fingerprint, finding.signature.fingerprint)
        if finding.site.kind in HEADERS and alike < ALIKE:
            return 0
        return 0 if self._edits.fixed_in_place(entry, finding) else 1 + alike

    def in_renamed_function(self, entry: Signature, finding: Finding) -> float:
        """Tell whether the entry's function was renamed, although the bodies no longer match."""
        old, new = entry.fingerprint, finding.signature.fingerprint
        if new.outline or not self.is_fresh(finding.signature) or not self.is_gone(entry):
            return 0
        shared = pieces(old.words) & pieces(new.words)
        same_shapes = surroundings(old) == surroundings(new) and old.before != NO_NEIGHBOUR
        same_place = (
            finding.site.kind not in HEADERS
            and shares_neighbour(old, new)
            and old.expression == new.expression != ""
        )
        if same_shapes or same_place or (shared and follows_rename(entry, finding.signature)):
            return 1 + len(shared)
        return 0

    @cached_property
    def _recorded(self) -> set[Home]:
        return {entry.home for entry in self._entries}

    def _is_coincidence(self, entry: Signature, finding: Finding) -> bool:
        old, new, kind = entry.fingerprint, finding.signature.fingerprint, finding.site.kind
        if resemblance(old, new) >= ALIKE:
            return False
        if kind == MODULE:
            return True  # any file may have a comment that silences it
        if kind in HEADERS:
            # Unrelated functions share headers such as `def run(self):`, and nameless messages.
            return '"' not in entry.message or not self.is_gone(entry)
        if kind in IMPORTS or entry.symbol == finding.signature.symbol == MODULE:
            return False
        if shares_neighbour(old, new) or self._edits.is_called_from_old_place(entry, finding):
            return False
        statement = self._sources.statement(finding)
        if entry.path != finding.signature.path:
            return len(statement.words) < _TELLING_ANYWHERE
        sets_attribute = statement.kind == "=" and statement.tokens[0] == "self"
        return len(statement.words) < _TELLING_IN_ITS_FILE and not sets_attribute
