"""Recognising a statement after it was edited, and telling that from a fix."""

from __future__ import annotations

from typing import Iterator, TypeVar

from pytest_mypy_gate.findings import (
    MODULE,
    NO_NEIGHBOUR,
    SHAPE_LENGTH,
    STATEMENT_LENGTH,
    WORDS_SIZE,
    Finding,
    Fingerprint,
    Signature,
    lexer,
)
from pytest_mypy_gate.findings.expressions import LAYOUT
from pytest_mypy_gate.findings.lexer import CLOSERS, OPENERS
from pytest_mypy_gate.findings.outline import Sources
from pytest_mypy_gate.findings.sketch import may_hold, pieces, short_hash, similarity
from pytest_mypy_gate.findings.statements import HEADERS, WHOLE, Scope, Statement
from pytest_mypy_gate.matching.culprits import Failing, feeders, is_retyped_header
from pytest_mypy_gate.matching.successors import ALIKE, resemblance

T = TypeVar("T")

# A statement's likeness to an old one is the share of its words, from 0 to 1, plus these per side.
_SAME_SHAPE_BESIDE = 0.1  # weak, since shapes such as `x = y` are everywhere
_SAME_BESIDE = 0.4
_ENOUGH = 0.35  # one unchanged neighbour, or about a third of the words
_MARGIN = 0.15  # less than one word of a sketch: scores this close are a tie
_REACH = 25  # statements on either side that are tried as rivals, which keeps the time linear
_FEW = 5  # statements that one is split into


def neighbours(old: Fingerprint, new: Fingerprint) -> float:
    """Score the statements on either side."""
    return _beside(old.before, new.before) + _beside(old.after, new.after)


def shares_neighbour(old: Fingerprint, new: Fingerprint) -> bool:
    return old.before == new.before != NO_NEIGHBOUR or old.after == new.after != NO_NEIGHBOUR


def surroundings(fingerprint: Fingerprint) -> str:
    """Return the shapes of a statement and its neighbours, which renaming variables keeps."""
    sides = (fingerprint.before, fingerprint.shape, fingerprint.after)
    return "".join(side[:SHAPE_LENGTH] for side in sides)


def follows_rename(entry: Signature, now: Signature) -> bool:
    """Of two messages for one defect, tell whether the second names a renamed thing."""
    return (entry.defect.callee, entry.defect.names) != (now.defect.callee, now.defect.names)


def resemblance_to(old: Fingerprint, scope: Scope) -> float:
    return resemblance(old, scope.statements[0].definition_fingerprint) if scope.statements else 0


class Edits:
    def __init__(self, sources: Sources, failing: Failing) -> None:
        self._sources, self._failing = sources, failing

    def is_original(self, entry: Signature, finding: Finding) -> bool:
        """Tell an equal statement with other neighbours from a copy beside the original's fix."""
        old, statement = entry.fingerprint, self._sources.statement(finding)
        if not self._same_definition(entry, finding):
            return False
        # In a run of equal statements, the neighbours cannot show which one went.
        if statement.kind in HEADERS or statement.as_neighbour in (old.before, old.after):
            return True
        own = _sides_kept(old, statement)
        for rival in self._rivals(statement.scope, entry, finding):
            kept = _sides_kept(old, rival)
            if rival.digest == statement.digest and kept > own:
                return False
            if kept == 2 and _could_be_fix(old, rival, statement):
                return False
        return True

    def edit_score(self, entry: Signature, finding: Finding) -> float:
        """Score the finding's statement as an edit or a part of the entry's, or return 0.

        It is neither if a statement without this error is nearly as good a match: then the old
        error was fixed there, and this one is new.
        """
        old, new = entry.fingerprint, finding.signature.fingerprint
        if old.statement == new.statement:
            return 0  # no edit; `is_original` decides
        is_other_sort = bool(old.outline) != bool(new.outline) and not old.format_1
        if is_other_sort and not is_retyped_header(entry, finding):
            return 0  # only one of them is about a whole definition
        if not self._same_definition(entry, finding):
            return 0
        statement = self._sources.statement(finding)
        if statement.as_neighbour in (old.before, old.after):
            return 0  # it stood beside the old one, just as it is
        score = _likeness(old, statement)
        if new.outline or (statement.kind in HEADERS and _may_be_header(old, statement)):
            return score + _ENOUGH  # a definition has one header, however it was edited
        is_part = _same_expression(entry, finding) and _is_between_old_neighbours(old, statement)
        if score < _ENOUGH and not is_part:
            return 0
        if follows_rename(entry, finding.signature):
            return score + _ENOUGH  # which a fix elsewhere would not explain
        for rival in self._rivals(statement.scope, entry, finding):
            if _sides_kept(old, rival) == 2 and _could_be_fix(old, rival, statement):
                return 0
            margin = _MARGIN if rival.kind == statement.kind else 0
            is_as_good = _likeness(old, rival) >= score - margin
            if is_as_good and not _was_split_off(rival, entry, finding, statement):
                return 0
        return score + _ENOUGH

    def fixed_in_place(self, entry: Signature, finding: Finding) -> bool:
        """Tell whether the entry's code still stands in its symbol, and so has not moved."""
        scopes = self._sources.definitions(entry.home)
        if not scopes:
            return False
        old, new = entry.fingerprint, finding.signature.fingerprint
        if finding.site.kind in (*HEADERS, MODULE):
            if not self.is_called_from_old_place(entry, finding):
                return True  # a definition that has moved leaves nothing behind, or a wrapper
            needed = resemblance(old, new) - _MARGIN
            return any(resemblance_to(old, scope) > needed for scope in scopes[:_REACH])
        moved, helper = self._sources.statement(finding), finding.signature.home.name
        return any(
            _sides_kept(old, rival) and _could_be_fix(old, rival, moved)
            for scope in scopes[:_REACH]
            for rival in self._rivals(scope, entry, finding)
            if helper not in rival.words
        )

    def is_called_from_old_place(self, entry: Signature, finding: Finding) -> bool:
        """Tell whether the entry's function now calls the one that the finding is in."""
        helper = finding.signature.home.name
        if entry.home == finding.signature.home or helper in self._sources.statement(finding).words:
            return False  # the name may be there as part of the faulty code itself
        scopes = self._sources.definitions(entry.home)
        return any(helper in scope.words for scope in scopes[:_REACH])

    def _same_definition(self, entry: Signature, finding: Finding) -> bool:
        """Of the definitions of one name, tell whether the finding's is the entry's."""
        scopes = self._sources.definitions(finding.signature.home)
        if len(scopes) < 2:
            return True
        old, new = entry.fingerprint, finding.signature.fingerprint
        is_about_header = finding.site.kind in HEADERS
        shares_edge = is_about_header and old.before == new.before  # a decorator, or having none
        if resemblance(old, new) < ALIKE and not shares_edge and not shares_neighbour(old, new):
            return False

        def fit(scope: Scope) -> float:
            header = _likeness(old, scope.header) if scope.header and is_about_header else 0
            return resemblance_to(old, scope) + header

        own = self._sources.statement(finding).scope
        failing = self._failing.places(finding.signature)
        is_edited = is_about_header and old.statement != new.statement

        def is_likelier(scope: Scope) -> bool:
            if is_edited and fault_came_from(scope, own, old):
                return True
            return fit(scope) > fit(own) and not (is_edited and has_gained_a_parameter(own, old))

        others = (scope for scope in _around(scopes, scopes.index(own)) if scope is not own)
        sound = (
            scope for scope in others if not any(s.position in failing for s in scope.statements)
        )
        return not any(map(is_likelier, sound))

    def _rivals(self, scope: Scope, entry: Signature, finding: Finding) -> Iterator[Statement]:
        """Yield the statements of a scope that could be the entry's, with its error fixed."""
        old, own = entry.fingerprint, self._sources.statement(finding)
        is_same_scope = scope is own.scope
        failing = self._failing.places(finding.signature if is_same_scope else entry)
        nearby = _around(scope.statements, own.index) if is_same_scope else []
        faulty = _faulty_words(own, finding) if _same_expression(entry, finding) else frozenset()
        for statement in [*scope.resembling(old, _REACH), *nearby]:
            is_twin = statement.fingerprint.statement == old.statement
            was_beside = statement.as_neighbour in (old.before, old.after) and not is_twin
            if was_beside or statement.kind in HEADERS:
                continue
            errors = failing.get(statement.position)
            # One that has the error for other expressions may still have had this one fixed.
            has_it = bool(faulty) and faulty <= statement.words
            if not errors or (has_it and old.expression not in errors.expressions):
                yield statement


def _around(items: list[T], index: int) -> list[T]:
    return items[max(index - _REACH, 0) : index + _REACH]


def _same_expression(entry: Signature, finding: Finding) -> bool:
    return entry.fingerprint.expression == finding.signature.fingerprint.expression != ""


def _faulty_words(statement: Statement, finding: Finding) -> frozenset[str]:
    """Return the words of the faulty expression, and the function that it is passed to."""
    callee = statement.words & {finding.signature.defect.callee}
    return statement.expressions.at(finding.site.first_token).words | callee


def _beside(old: str, new: str) -> float:
    if old == new:
        return _SAME_BESIDE
    return _SAME_SHAPE_BESIDE if old[:SHAPE_LENGTH] == new[:SHAPE_LENGTH] else 0


def _sides_kept(old: Fingerprint, statement: Statement) -> int:
    new = statement.fingerprint
    return [old.before == new.before, old.after == new.after].count(True)


def _likeness(old: Fingerprint, statement: Statement) -> float:
    new = statement.fingerprint
    words = similarity(old.words, new.words, WORDS_SIZE)
    lost = pieces(old.words) - pieces(new.words)
    if old.shape == new.shape and not lost & statement.scope.pieces:
        words = 1  # the same statement, and the names that it lost are gone: they were renamed
    return round(words + neighbours(old, new), 3)


def _could_be_fix(old: Fingerprint, rival: Statement, faulty: Statement) -> bool:
    """Tell whether a statement in or beside the old one's place is the old one, put right."""
    words = similarity(old.words, rival.fingerprint.words, WORDS_SIZE)
    if _sides_kept(old, rival) == 2:
        return rival.kind == faulty.kind or words >= _ENOUGH
    return words >= ALIKE


def _may_be_header(old: Fingerprint, header: Statement) -> bool:
    """Only decorators come before a header."""
    return old.before == NO_NEIGHBOUR or header.index > 0


def _is_between_old_neighbours(old: Fingerprint, statement: Statement) -> bool:
    scope, steps = statement.scope, range(1, _FEW + 1)
    above = (scope.neighbour(statement.index - step) for step in steps)
    below = (scope.neighbour(statement.index + step) for step in steps)
    return old.before in above and old.after in below


def _was_split_off(part: Statement, entry: Signature, finding: Finding, rest: Statement) -> bool:
    """Tell whether a statement nearby is another part of the old one, and not its fix.

    A part brings no words of its own, and lacks the faulty expression or has become its value.
    """
    token = finding.site.first_token
    if token == WHOLE or abs(part.index - rest.index) > _FEW:
        return False
    if part.fingerprint.statement == entry.fingerprint.statement:
        return False  # it is the whole of it
    if part in feeders(rest, token):
        return True
    own_words = part.words - rest.words - part.assigned
    if not all(may_hold(entry.fingerprint.words, WORDS_SIZE, word) for word in own_words):
        return False
    # After `name = user.name`, a `name` in the other part is the variable and not the attribute.
    results = rest.assigned if part.index > rest.index else frozenset()
    handed_on = {name for name in results if _is_only_a_variable(name, part)}
    has_expression = _faulty_words(rest, finding) <= part.words - handed_on
    return not has_expression and (_same_expression(entry, finding) or part.kind != rest.kind)


def _is_only_a_variable(name: str, statement: Statement) -> bool:
    """Tell whether a statement has a name as neither an attribute nor a string."""
    pairs = zip(["", *statement.tokens], statement.tokens)
    uses = ((before, token) for before, token in pairs if lexer.word(token) == name)
    return all(token == name and before != "." for before, token in uses)


def fault_came_from(sound: Scope, faulty: Scope, old: Fingerprint) -> bool:
    """Tell whether the old header is the sound one, with one part as the faulty one has it now.

    Overloads differ by a word or two, which a sketch cannot show. But if the fault went from one to
    another, putting it back gives the very header that the baseline has a hash of.

    `f(a: int, b: int = 0)`, with the `b: int = None` of `f(a: str, b: int = None)`, may be.
    """
    theirs = _parts(sound)
    for index, part in enumerate(_parts(faulty)):
        with_its_name = [part if other[:1] == part[:1] else other for other in theirs]
        in_its_place = [*theirs[:index], part, *theirs[index:]]  # the fix was to remove it
        if old.statement in (_hash(with_its_name), _hash(in_its_place)):
            return True
    return False


def has_gained_a_parameter(faulty: Scope, old: Fingerprint) -> bool:
    parts = _parts(faulty)
    return any(_hash(parts[:i] + parts[i + 1 :]) == old.statement for i in range(len(parts)))


def _parts(definition: Scope) -> list[list[str]]:
    """Split a header into its start, each parameter, and from `)` on, the return type."""
    parts: list[list[str]] = [[]]
    depth = 0
    for token in definition.header.lexed.tokens if definition.header else ():
        depth += (token in OPENERS) - (token in CLOSERS)
        if (token, depth) in (("(", 1), (",", 1)) and parts[-1][:1] != [")"]:
            parts.append([])
        elif (token, depth) == (")", 0) and parts[-1][:1] != [")"]:
            parts.append([token])
        else:
            parts[-1].append(token)
    return parts


def _hash(parts: list[list[str]]) -> str:
    tokens = (token for part in parts for token in part if token not in LAYOUT)
    return short_hash(" ".join(tokens), STATEMENT_LENGTH)
