"""Recognising a statement after it was edited."""

from __future__ import annotations

from typing import AbstractSet

from pytest_mypy_gate.findings.model import Finding, Fingerprint, Signature
from pytest_mypy_gate.findings.outline import WORDS_SIZE, Scope
from pytest_mypy_gate.findings.sketch import pieces, similarity
from pytest_mypy_gate.findings.sources import Sources

_ENOUGH = 0.35  # one unchanged neighbour, or about a third of the words
_MARGIN = 0.15
_REACH = 25


def neighbours(old: Fingerprint, new: Fingerprint) -> float:
    """Score the statements on either side: 0.1 for each shape, 0.3 more if it is unchanged."""
    sides = ((old.before, new.before), (old.after, new.after))
    return sum(0.1 * (a[:2] == b[:2]) + 0.3 * (a == b) for a, b in sides)


def heir_score(
    entry: Signature, finding: Finding, sources: Sources, failing: AbstractSet[int]
) -> float:
    """Score the finding's statement as an edit of the entry's, or return 0.

    It is not one if a statement nearby without this error is nearly as good a match: then the
    old error was fixed there, and this one is new. `failing` holds the positions that have it.
    """
    lines = sources.outline(finding.signature.path).lines
    line = lines[finding.site.position]
    score = _likeness(entry.fingerprint, line.scope, line.index)
    if line.kind in ("def", "class"):
        return score + _ENOUGH  # a symbol has one header, however it was edited
    if score < _ENOUGH:
        return 0
    if entry.message != finding.signature.message:
        return score  # the new message follows a rename, which a fix elsewhere would not explain
    for rival in line.scope.lines[max(line.index - _REACH, 0) : line.index + _REACH]:
        competes = rival.kind == line.kind and rival.position not in failing
        if competes and _likeness(entry.fingerprint, line.scope, rival.index) > score - _MARGIN:
            return 0
    return score


def fixed_in_place(entry: Signature, finding: Finding, scope: Scope, helper: str) -> bool:
    """Tell whether the entry's statement still stands in its scope, rather than in the helper."""
    old = entry.fingerprint
    if any(line.shape == old.shape for line in scope.lines):
        return True
    needed = similarity(old.words, finding.site.fingerprint.words, WORDS_SIZE) - _MARGIN
    return not finding.site.is_def and any(
        similarity(old.words, scope.fingerprint(line.index).words, WORDS_SIZE) > needed
        for line in scope.lines
        if line.kind != "def" and helper not in line.words
    )


def _likeness(old: Fingerprint, scope: Scope, index: int) -> float:
    new = scope.fingerprint(index)
    words = similarity(old.words, new.words, WORDS_SIZE)
    if old.shape == new.shape and not (pieces(old.words) - pieces(new.words)) & scope.pieces:
        words = 1  # the same statement, and the names that it lost are gone: they were renamed
    return round(words + neighbours(old, new), 3)
