"""Matching one target's findings to its entries, one to one, from strict evidence to loose.

`match` lists the passes; docs/internals/matching.md explains them. To be paired, an entry and a
finding must make the same complaint (complaints.py) about the same expression (culprits.py) in what
is plausibly the same statement (edits.py, moves.py) and symbol (successors.py).
"""

from __future__ import annotations

from collections import defaultdict
from typing import Hashable, Sequence

from pytest_mypy_gate.findings import SHORT_VOCABULARY_SIZE, Finding, Signature, messages
from pytest_mypy_gate.findings.outline import Sources
from pytest_mypy_gate.findings.sketch import shrunk
from pytest_mypy_gate.findings.statements import HEADERS, IMPORTS
from pytest_mypy_gate.matching.complaints import Renames, same_complaint
from pytest_mypy_gate.matching.culprits import Culprits, Failing
from pytest_mypy_gate.matching.edits import Edits, neighbours, surroundings
from pytest_mypy_gate.matching.moves import Moves
from pytest_mypy_gate.matching.pairing import Pairing, Score
from pytest_mypy_gate.matching.successors import by_home, moved_files, successors

_PATH_NAMES_COMPARED = (2, 1, 0)  # a moved file's folder and name; its name; nothing
# One such defect can turn into several messages, without growing.
_LISTS_THAT_SPLIT = (
    messages.MISSING_ANNOTATIONS,
    messages.MISSING_ARGUMENTS,
    messages.UNEXPECTED_KEYWORDS,
)
_ONCE_PER_OTHER_OPERAND = (messages.NONE_ON_THE_LEFT, messages.NONE_ON_THE_RIGHT)


def match(
    entries: Sequence[Signature], findings: Sequence[Finding], sources: Sources, upgraded: bool
) -> dict[int, int]:
    """Map the index of each known finding to its entry's.

    `upgraded`: the entries are in the words of another mypy release, or of another target.
    """
    passes = Passes(entries, findings, sources, upgraded)
    for step in (
        passes.in_place,
        passes.symbol_moved,
        passes.symbol_renamed,
        passes.statement_moved,
        passes.statement_reworked,
        passes.import_moved,
        passes.reworded,
    ):
        if not passes.pairing.is_done:
            step()
    passes.message_split()
    return passes.pairing.pairs


class Passes:
    def __init__(
        self,
        entries: Sequence[Signature],
        findings: Sequence[Finding],
        sources: Sources,
        upgraded: bool,
    ) -> None:
        self.pairing = Pairing(entries, findings)
        self._entries, self._findings = entries, findings
        self._upgraded = upgraded
        failing = Failing(findings)
        self._renames = Renames(sources)
        self._culprits = Culprits(sources, failing, upgraded)
        self._edits = Edits(sources, failing)
        self._moves = Moves(entries, sources, self._edits)

    def in_place(self) -> None:
        with self.pairing.within_symbols():
            self.unchanged()
            self.redescribed()
            self.edited()

    def unchanged(self) -> None:
        """Pair equal messages in equal statements. Neighbours tell the original from a copy."""
        pairing = self.pairing
        pairing.by_key(lambda s: (_verbatim(s), s.fingerprint.expression, _sides(s)))
        pairing.by_key(lambda s: (_verbatim(s), _sides(s)), _is_format_1)
        pairing.by_score(lambda s: (_verbatim(s), s.fingerprint.expression), self._still_there)
        pairing.by_score(_verbatim, self._still_there)
        pairing.by_key(_verbatim, self._still_there)  # more look-alikes than can be scored

    def redescribed(self) -> None:
        """Pair equal statements of one symbol that have another message for the same defect."""
        pairing = self.pairing
        pairing.by_key(
            lambda s: (s.identity, s.fingerprint.expression, _sides(s)), self._same_defect
        )
        pairing.by_score(lambda s: (_kind_in_symbol(s), s.fingerprint.statement), self._still_there)
        if self._upgraded:
            pairing.by_key(_complaint_about_body, self._is_at_header)

    def edited(self) -> None:
        """In the same symbol, a statement that was edited or split."""
        pairing, as_edited = self.pairing, self._with_same_defect(self._edits.edit_score)
        # The narrower groups come first, so that a symbol with hundreds of errors is no obstacle.
        pairing.by_score(lambda s: (_kind_in_symbol(s), _expression_in_row(s)), as_edited)
        pairing.by_score(lambda s: (_kind_in_symbol(s), s.fingerprint.expression), as_edited)
        pairing.by_score(lambda s: (_kind_in_symbol(s), surroundings(s.fingerprint)), as_edited)
        pairing.by_score(lambda s: (s.home, s.message), as_edited)
        pairing.by_score(_kind_in_symbol, as_edited)

    def symbol_moved(self) -> None:
        """Follow an untouched symbol to another file, preferably one with a similar path."""
        for names in _PATH_NAMES_COMPARED:
            self._moved_keeping(names)

    def symbol_renamed(self) -> None:
        """Give the entries of a vanished symbol to a similar new one, and start over."""
        pairing = self.pairing
        gone = by_home(entry for entry in pairing.entries.values() if self._moves.is_gone(entry))
        signatures = (finding.signature for finding in pairing.findings.values())
        fresh = by_home(s for s in signatures if self._moves.is_fresh(s))
        moved = moved_files(
            (self._entries[entry].path, self._findings[finding].signature.path)
            for finding, entry in pairing.pairs.items()
        )
        homes = successors(gone, fresh, moved, self._moves.lives_on)
        for index, entry in pairing.entries.items():
            if home := homes.get(entry.home):
                pairing.entries[index] = entry._replace(path=home.path, symbol=home.symbol)
        if homes:
            self.in_place()

    def statement_moved(self) -> None:
        """Follow a statement with its defect to any other place, preferably in the same file."""
        pairing, moved = self.pairing, self._with_same_defect(self._moves.moved)
        pairing.by_score(lambda s: (s.path, s.defect.key, s.fingerprint.statement), moved)
        pairing.by_score(lambda s: (s.message, s.fingerprint.statement), moved)
        pairing.by_score(lambda s: (s.defect.key, s.fingerprint.statement), moved)
        pairing.by_key(lambda s: (s.message, s.fingerprint.statement), moved)  # as in `unchanged`

    def statement_reworked(self) -> None:
        """Follow a statement that both moved and changed, where the code shows the connection."""
        pairing, extracted = self.pairing, self._with_same_defect(self._moves.extracted)
        renamed = self._with_same_defect(self._moves.in_renamed_function)
        pairing.by_score(lambda s: (s.path, s.defect.key, s.fingerprint.shape), extracted)
        pairing.by_score(_expression_in_file, extracted)
        pairing.by_score(lambda s: (s.path, s.defect.key), renamed)

    def import_moved(self) -> None:
        """Follow a failing import to any other import in its file, however they are sorted."""

        def is_about_import(entry: Signature, finding: Finding) -> bool:
            was_whole = not entry.fingerprint.expression
            return finding.site.kind in IMPORTS and entry.defect.names_its_culprit and was_whole

        self.pairing.by_key(lambda s: (s.path, s.defect.undescribed()), is_about_import)

    def reworded(self) -> None:
        """After an upgrade, an unchanged statement may have as many errors as it had."""
        if self._upgraded:
            # If it now has more, these keys leave the likeliest newcomer unpaired.
            self.pairing.by_key(
                lambda s: (s.statement, _sides(s), s.fingerprint.expression, s.code)
            )
            self.pairing.by_key(lambda s: (s.statement, _sides(s), s.fingerprint.expression))
            self.pairing.by_key(lambda s: (s.statement, s.code))
            self.pairing.by_key(lambda s: s.statement)

    def message_split(self) -> None:
        """More messages for a known defect: `def f(a, b)` has one, and `def f(a: int, b)` two."""
        kinds = (*_LISTS_THAT_SPLIT, *_ONCE_PER_OTHER_OPERAND)
        unpaired = self.pairing.findings.items() if self.pairing.pairs else ()
        left = {i: f for i, f in unpaired if f.signature.defect.kind in kinds}
        paths = {finding.signature.path for finding in left.values()}
        known = defaultdict(list)
        for index, entry in self.pairing.pairs.items():
            if self._findings[index].signature.path in paths:
                known[_defect_at_place(self._findings[index])].append((entry, index))
        for index, finding in left.items():
            beside = known[_defect_at_place(finding)]
            taken = {item for _, other in beside for item in _listed(self._findings[other])}
            fitting = (
                entry
                for entry, _ in beside
                if same_complaint(self._entries[entry], finding, self._renames)
            )
            if taken.isdisjoint(_listed(finding)) and (first := next(fitting, None)) is not None:
                self.pairing.share(first, index)

    def _with_same_defect(self, score_place: Score) -> Score:
        """Add a score for the statement to that for the defect. Either can refuse."""

        def score(entry: Signature, finding: Finding) -> float:
            defect = self._same_defect(entry, finding)
            place = score_place(entry, finding) if defect else 0
            return defect + place if place else 0

        return score

    def _same_defect(self, entry: Signature, finding: Finding) -> float:
        """Score the complaint and the expression; an unchanged message is the likelier one."""
        if not same_complaint(entry, finding, self._renames):
            return 0
        score = self._culprits.score(entry, finding)
        return score + 1 if score and entry.message == finding.signature.message else score

    def _still_there(self, entry: Signature, finding: Finding) -> float:
        score = self._same_defect(entry, finding)
        # Format 1 never asked where in its symbol a statement was, and its files must still pass.
        if score and (entry.fingerprint.format_1 or self._edits.is_original(entry, finding)):
            return score + neighbours(entry.fingerprint, finding.signature.fingerprint)
        return 0

    def _is_at_header(self, entry: Signature, finding: Finding) -> bool:
        """Releases disagree on whether a decorator or the `def` below it has an error."""
        old, new = entry.fingerprint, finding.signature.fingerprint
        return finding.site.kind in ("@", *HEADERS) and old.statement != new.statement

    def _moved_keeping(self, names: int) -> None:
        """Pair equal symbols in files whose paths end in the same few names."""
        old = {entry.path for entry in self.pairing.entries.values()}
        new = {finding.signature.path for finding in self.pairing.findings.values()}
        tail = {path: tuple(reversed(path.split("/")))[:names] for path in old | new}
        if {tail[path] for path in old}.isdisjoint(tail[path] for path in new):
            return

        def untouched(s: Signature) -> Hashable:
            return (tail[s.path], s.symbol, s.message, s.fingerprint.statement, _sides(s), _body(s))

        def has_left(entry: Signature, finding: Finding) -> bool:
            old, new = entry.fingerprint, finding.signature.fingerprint
            is_same = old.expression == new.expression or bool(old.format_1)
            return is_same and self._moves.is_gone(entry)

        self.pairing.by_key(untouched, has_left)


def _verbatim(signature: Signature) -> Hashable:
    return (signature.path, signature.symbol, signature.message, signature.fingerprint.statement)


def _sides(signature: Signature) -> str:
    return signature.fingerprint.before + signature.fingerprint.after


def _body(signature: Signature) -> str:
    """Return as much of the symbol's vocabulary as every line has."""
    return shrunk(signature.fingerprint.vocabulary, SHORT_VOCABULARY_SIZE)


def _kind_in_symbol(signature: Signature) -> Hashable:
    return (signature.path, signature.symbol, signature.defect.key)


def _expression_in_row(signature: Signature) -> Hashable:
    return (signature.fingerprint.expression, signature.fingerprint.row)


def _expression_in_file(signature: Signature) -> Hashable:
    """Return a key for an error's expression. Without one, the key matches nothing else."""
    return (signature.path, signature.defect.key, signature.fingerprint.expression or object())


def _complaint_about_body(signature: Signature) -> Hashable:
    return (signature.home, signature.defect.undescribed(), _body(signature))


def _defect_at_place(finding: Finding) -> Hashable:
    signature, site = finding.signature, finding.site
    return (signature.path, site.position, site.first_token, site.last_token, signature.defect.key)


def _listed(finding: Finding) -> frozenset[str]:
    extent = finding.signature.defect.extent
    return extent.listed if extent else frozenset()


def _is_format_1(entry: Signature, finding: Finding) -> bool:
    return bool(entry.fingerprint.format_1)
