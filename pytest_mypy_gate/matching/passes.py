"""Matching one target's findings to its entries, one to one, from strict evidence to loose.

`match` lists the passes; docs/internals/matching.md explains them. To be paired, an entry and a
finding must make the same complaint (complaints.py) about the same expression (culprits.py) in what
is plausibly the same statement (edits.py) and symbol (moves.py).
"""

from __future__ import annotations

from collections import defaultdict
from typing import Hashable, Sequence

from pytest_mypy_gate.findings import Finding, Signature, messages
from pytest_mypy_gate.findings.outline import Sources
from pytest_mypy_gate.findings.statements import HEADERS, IMPORTS
from pytest_mypy_gate.matching import culprits, edits, moves
from pytest_mypy_gate.matching.complaints import Renames, same_complaint
from pytest_mypy_gate.matching.pairing import Pair, Pairing, Score

_PATH_NAMES_COMPARED = (2, 1, 0)  # a moved file's folder and name; its name; nothing
# One such defect can turn into several messages, without growing.
_KINDS_THAT_SPLIT = (
    *(messages.MISSING_ANNOTATIONS, messages.MISSING_ARGUMENTS, messages.UNEXPECTED_KEYWORDS),
    *(messages.NONE_ON_THE_LEFT, messages.NONE_ON_THE_RIGHT),  # once for each other operand
)


def match(
    entries: Sequence[Signature], findings: Sequence[Finding], sources: Sources, upgraded: bool
) -> dict[int, int]:
    """Map the index of each known finding to its entry's.

    `upgraded`: the entries are in the words of another mypy release, or of another target.
    """
    passes = Passes(Pairing(entries, findings, sources), upgraded)
    passes.in_place()
    if not passes.pairing.is_done:
        passes.symbol_moved()
        passes.symbol_renamed()
        passes.statement_moved()
        passes.statement_reworked()
        passes.import_moved()
        passes.reworded()
    passes.message_split()
    return passes.pairing.pairs


class Passes:
    def __init__(self, pairing: Pairing, upgraded: bool) -> None:
        self.pairing, self._upgraded, self._renames = pairing, upgraded, Renames(pairing.sources)

    def in_place(self) -> None:
        with self.pairing.within_symbols():
            self.unchanged()
            self.redescribed()
            self.edited()

    def unchanged(self) -> None:
        """Pair equal messages in equal statements. Neighbours tell the original from a copy."""
        pairing = self.pairing
        pairing.by_key(lambda s: (_verbatim(s), _in_place(s)))
        pairing.by_key(lambda s: (_verbatim(s), s.fingerprint.sides), lambda p: p.old.format_1)
        pairing.by_score(lambda s: (_verbatim(s), s.fingerprint.expression), self._still_there)
        pairing.by_score(_verbatim, self._still_there)
        pairing.by_key(_verbatim, self._still_there)  # more look-alikes than can be scored

    def redescribed(self) -> None:
        """Pair equal statements of one symbol that have another message for the same defect."""
        pairing = self.pairing
        pairing.by_key(lambda s: (s.identity, _in_place(s)), self._same_defect)
        pairing.by_score(lambda s: (_kind_in_symbol(s), s.fingerprint.statement), self._still_there)
        if self._upgraded:  # releases disagree on whether a decorator or its `def` has an error
            pairing.by_key(
                lambda s: (s.home, s.defect.undescribed(), s.fingerprint.body),
                lambda p: p.site.kind in ("@", *HEADERS) and p.old.statement != p.new.statement,
            )

    def edited(self) -> None:
        """In the same symbol, a statement that was edited or split."""
        pairing, as_edited = self.pairing, self._with_same_defect(edits.edit_score)
        # The narrower groups come first, so that a symbol with hundreds of errors is no obstacle.
        pairing.by_score(lambda s: (_kind_in_symbol(s), _in_row(s)), as_edited)
        pairing.by_score(lambda s: (_kind_in_symbol(s), s.fingerprint.expression), as_edited)
        pairing.by_score(lambda s: (_kind_in_symbol(s), s.fingerprint.surroundings), as_edited)
        pairing.by_score(lambda s: (s.home, s.message), as_edited)
        pairing.by_score(_kind_in_symbol, as_edited)

    def symbol_moved(self) -> None:
        """Follow an untouched symbol to another file, preferably one with a similar path."""

        def has_left(pair: Pair) -> bool:
            is_same = pair.old.expression == pair.new.expression or bool(pair.old.format_1)
            return is_same and not pair.sources.has(pair.entry.home)

        def untouched(s: Signature) -> Hashable:
            was = s.fingerprint
            return (tail[s.path], s.symbol, s.message, was.statement, was.sides, was.body)

        old = {entry.path for entry in self.pairing.entries.values()}
        new = {finding.signature.path for finding in self.pairing.findings.values()}
        for names in _PATH_NAMES_COMPARED:
            tail = {path: tuple(reversed(path.split("/")))[:names] for path in old | new}
            if {tail[path] for path in old} & {tail[path] for path in new}:
                self.pairing.by_key(untouched, has_left)

    def symbol_renamed(self) -> None:
        """Give the entries of a vanished symbol to a similar new one, and start over."""
        pairing = self.pairing
        homes = {} if pairing.is_done else moves.successors(pairing)
        for index, entry in pairing.entries.items():
            if home := homes.get(entry.home):
                pairing.entries[index] = entry._replace(path=home.path, symbol=home.symbol)
        if homes:
            self.in_place()

    def statement_moved(self) -> None:
        """Follow a statement with its defect to any other place, preferably in the same file."""
        pairing, moved = self.pairing, self._with_same_defect(moves.moved)
        pairing.by_score(lambda s: (s.path, s.defect.key, s.fingerprint.statement), moved)
        pairing.by_score(lambda s: (s.message, s.fingerprint.statement), moved)
        pairing.by_score(lambda s: (s.defect.key, s.fingerprint.statement), moved)
        pairing.by_key(lambda s: (s.message, s.fingerprint.statement), moved)  # as in `unchanged`

    def statement_reworked(self) -> None:
        """Follow a statement that both moved and changed, where the code shows the connection."""
        pairing, extracted = self.pairing, self._with_same_defect(moves.extracted)
        renamed = self._with_same_defect(
            lambda p: moves.in_renamed_function(p, self.pairing.recorded)
        )
        pairing.by_score(lambda s: (s.path, s.defect.key, s.fingerprint.shape), extracted)
        pairing.by_score(_expression_in_file, extracted)
        pairing.by_score(lambda s: (s.path, s.defect.key), renamed)

    def import_moved(self) -> None:
        """Follow a failing import to any other import in its file, however they are sorted."""
        self.pairing.by_key(
            lambda s: (s.path, s.defect.undescribed()),
            lambda p: p.site.kind in IMPORTS and p.was.names_its_culprit and not p.old.expression,
        )

    def reworded(self) -> None:
        """After an upgrade, an unchanged statement may have as many errors as it had."""
        if self._upgraded:
            # If it now has more, these keys leave the likeliest newcomer unpaired.
            self.pairing.by_key(lambda s: (s.statement, _in_place(s), s.code))
            self.pairing.by_key(lambda s: (s.statement, _in_place(s)))
            self.pairing.by_key(lambda s: (s.statement, s.code), edits.is_original)
            self.pairing.by_key(lambda s: s.statement, edits.is_original)

    def message_split(self) -> None:
        """More messages for a known defect: `def f(a, b)` has one, and `def f(a: int, b)` two."""
        pairing, findings = self.pairing, self.pairing.all_findings
        unpaired = pairing.findings.items() if pairing.pairs else ()
        left = {i: f for i, f in unpaired if f.signature.defect.kind in _KINDS_THAT_SPLIT}
        paths = {finding.signature.path for finding in left.values()}
        known = defaultdict(list)
        for index in (index for index in pairing.pairs if findings[index].signature.path in paths):
            known[_defect_at_place(findings[index])].append(index)
        for index, finding in left.items():
            beside = known[_defect_at_place(finding)]
            if any(_listed(findings[other]) & _listed(finding) for other in beside):
                continue
            for entry in (pairing.pairs[other] for other in beside):
                if same_complaint(pairing.pair(pairing.all_entries[entry], finding), self._renames):
                    pairing.share(entry, index)
                    break

    def _with_same_defect(self, score_place: Score) -> Score:
        """Add a score for the statement to that for the defect. Either can refuse."""

        def score(pair: Pair) -> float:
            defect = self._same_defect(pair)
            place = score_place(pair) if defect else 0
            return defect + place if place else 0

        return score

    def _same_defect(self, pair: Pair) -> float:
        """Score the complaint and the expression; an unchanged message is the likelier one."""
        score = culprits.score(pair, self._upgraded) if same_complaint(pair, self._renames) else 0
        return score + 1 if score and pair.entry.message == pair.finding.message else score

    def _still_there(self, pair: Pair) -> float:
        score = self._same_defect(pair)
        is_there = score and edits.is_original(pair)
        return score + edits.neighbours(pair.old, pair.new) if is_there else 0


def _verbatim(signature: Signature) -> Hashable:
    return (signature.path, signature.symbol, signature.message, signature.fingerprint.statement)


def _in_place(signature: Signature) -> Hashable:
    return (signature.fingerprint.expression, signature.fingerprint.sides)


def _in_row(signature: Signature) -> Hashable:
    return (signature.fingerprint.expression, signature.fingerprint.row)


def _kind_in_symbol(signature: Signature) -> Hashable:
    return (signature.path, signature.symbol, signature.defect.key)


def _expression_in_file(signature: Signature) -> Hashable:
    """Return a key for an error's expression. Without one, the key matches nothing else."""
    return (signature.path, signature.defect.key, signature.fingerprint.expression or object())


def _defect_at_place(finding: Finding) -> Hashable:
    signature, site = finding.signature, finding.site
    return (signature.path, site.position, site.first_token, site.last_token, signature.defect.key)


def _listed(finding: Finding) -> frozenset[str]:
    extent = finding.signature.defect.extent
    return extent.listed if extent else frozenset()
