"""Recognising a statement after it was edited, and telling that from a fix."""

from __future__ import annotations

from typing import Iterator, TypeVar

from pytest_mypy_gate.findings import MODULE, hashes, lexer
from pytest_mypy_gate.findings.expressions import tokens_hash
from pytest_mypy_gate.findings.hashes import ALIKE, Fingerprint
from pytest_mypy_gate.findings.statements import HEADERS, WHOLE, Scope, Statement
from pytest_mypy_gate.matching.pairing import Pair

T = TypeVar("T")

# A statement's likeness to an old one is the share of its words, from 0 to 1, plus these per side.
_SAME_SHAPE_BESIDE = 0.1  # weak, since shapes such as `x = y` are everywhere
_SAME_BESIDE = 0.4
_ENOUGH = 0.35  # one unchanged neighbour, or about a third of the words
_MARGIN = 0.15  # less than one word of a sketch: scores this close are a tie
_REACH = 25  # statements on either side that are tried as rivals, which keeps the time linear
_FEW = 5  # statements that one is split into


def is_original(pair: Pair) -> bool:
    """Tell an equal statement with other neighbours from a copy beside the original's fix."""
    # Format 1 never asked where in its symbol a statement was, and its files must still pass.
    if pair.old.format_1:
        return True
    old, statement = pair.old, pair.statement
    if not _is_same_definition(pair):
        return False
    # In a run of equal statements, the neighbours cannot show which one went.
    if statement.kind in HEADERS or statement.as_neighbour in (old.before, old.after):
        return True
    for rival in _rivals(statement.scope, pair):
        kept = _sides_kept(old, rival)
        if rival.digest == statement.digest and kept > _sides_kept(old, statement):
            return False
        if kept == 2 and _could_be_fix(rival, pair):
            return False
    return True


def edit_score(pair: Pair) -> float:
    """Score the finding's statement as an edit or a part of the entry's, or return 0.

    It is neither if a statement without this error is nearly as good a match: then the old
    error was fixed there, and this one is new.
    """
    old, new, statement = pair.old, pair.new, pair.statement
    if old.statement == new.statement:
        return 0  # no edit; `is_original` decides
    if bool(old.outline) != bool(new.outline) and not (old.format_1 or pair.is_retyped_header):
        return 0  # only one of them is about a whole definition
    if statement.as_neighbour in (old.before, old.after) or not _is_same_definition(pair):
        return 0  # it stood beside the old one just as it is, or in a namesake
    score = _likeness(old, statement)
    may_be_header = old.before == hashes.NO_NEIGHBOUR or statement.index > 0  # after decorators
    if new.outline or (statement.kind in HEADERS and may_be_header):
        return score + _ENOUGH  # a definition has one header, however it was edited
    above = (statement.scope.neighbour(statement.index - n) for n in range(1, _FEW + 1))
    below = (statement.scope.neighbour(statement.index + n) for n in range(1, _FEW + 1))
    is_part = pair.is_same_expression and old.before in above and old.after in below
    if score < _ENOUGH and not is_part:
        return 0
    if pair.follows_rename:
        return score + _ENOUGH  # which a fix elsewhere would not explain
    for rival in _rivals(statement.scope, pair):
        if _sides_kept(old, rival) == 2 and _could_be_fix(rival, pair):
            return 0
        margin = _MARGIN if rival.kind == statement.kind else 0
        if _likeness(old, rival) >= score - margin and not _was_split_off(rival, pair):
            return 0
    return score + _ENOUGH


def is_fixed_in_place(pair: Pair) -> bool:
    """Tell whether the entry's code still stands in its symbol, and so has not moved."""
    scopes = pair.sources.definitions(pair.entry.home)[:_REACH]
    if scopes and pair.site.kind in (*HEADERS, MODULE):
        if not is_called_from_old_place(pair):
            return True  # a definition that has moved leaves nothing behind, or a wrapper
        needed = pair.old.resemblance(pair.new) - _MARGIN
        return any(scope.resemblance_to(pair.old) > needed for scope in scopes)
    rivals = (r for s in scopes for r in _rivals(s, pair) if pair.finding.home.name not in r.words)
    return any(_sides_kept(pair.old, rival) and _could_be_fix(rival, pair) for rival in rivals)


def is_called_from_old_place(pair: Pair) -> bool:
    """Tell whether the entry's function now calls the one that the finding is in."""
    helper = pair.finding.home.name
    if pair.entry.home == pair.finding.home or helper in pair.statement.words:
        return False  # the name may be there as part of the faulty code itself
    return any(helper in s.words for s in pair.sources.definitions(pair.entry.home)[:_REACH])


def neighbours(old: Fingerprint, new: Fingerprint) -> float:
    """Score the statements on either side."""
    score = 0.0
    for was, now in ((old.before, new.before), (old.after, new.after)):
        if was[: hashes.SHAPE_LENGTH] == now[: hashes.SHAPE_LENGTH]:
            score += _SAME_BESIDE if was == now else _SAME_SHAPE_BESIDE
    return score


def _is_same_definition(pair: Pair) -> bool:
    """Of the definitions of one name, tell whether the finding's is the entry's."""
    old, new, scopes = pair.old, pair.new, pair.sources.definitions(pair.finding.home)
    if len(scopes) < 2:
        return True
    is_about_header = pair.site.kind in HEADERS
    shares_edge = is_about_header and old.before == new.before  # a decorator, or having none
    if old.resemblance(new) < ALIKE and not shares_edge and not old.shares_neighbour(new):
        return False

    def fit(scope: Scope) -> float:
        header = _likeness(old, scope.header) if scope.header and is_about_header else 0
        return scope.resemblance_to(old) + header

    own, failing = pair.statement.scope, pair.failing.places(pair.finding)
    is_edited = is_about_header and old.statement != new.statement
    for other in _around(scopes, scopes.index(own)):
        if other is own or any(statement.position in failing for statement in other.statements):
            continue
        if is_edited and _fault_came_from(other, own, old):
            return False
        if fit(other) > fit(own) and not (is_edited and _has_gained_a_parameter(own, old)):
            return False
    return True


def _rivals(scope: Scope, pair: Pair) -> Iterator[Statement]:
    """Yield the statements of a scope that could be the entry's, with its error fixed."""
    old, own = pair.old, pair.statement
    failing = pair.failing.places(pair.finding if scope is own.scope else pair.entry)
    nearby = _around(scope.statements, own.index) if scope is own.scope else []
    faulty = _faulty_words(pair) if pair.is_same_expression else frozenset()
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


def _faulty_words(pair: Pair) -> frozenset[str]:
    """Return the words of the faulty expression, and the function that it is passed to."""
    callee = pair.statement.words & {pair.now.callee}
    return pair.statement.expressions.at(pair.site.first_token).words | callee


def _sides_kept(old: Fingerprint, statement: Statement) -> int:
    return (old.before == statement.fingerprint.before) + (old.after == statement.fingerprint.after)


def _likeness(old: Fingerprint, statement: Statement) -> float:
    new = statement.fingerprint
    words = hashes.similarity(old.words, new.words, hashes.WORDS_SIZE)
    lost = hashes.pieces(old.words) - hashes.pieces(new.words)
    if old.shape == new.shape and not lost & statement.scope.pieces:
        words = 1  # the same statement, and the names that it lost are gone: they were renamed
    return round(words + neighbours(old, new), 3)


def _could_be_fix(rival: Statement, pair: Pair) -> bool:
    """Tell whether a statement in or beside the old one's place is the old one, put right."""
    words = hashes.similarity(pair.old.words, rival.fingerprint.words, hashes.WORDS_SIZE)
    if _sides_kept(pair.old, rival) == 2:
        return rival.kind == pair.statement.kind or words >= _ENOUGH
    return words >= ALIKE


def _was_split_off(part: Statement, pair: Pair) -> bool:
    """Tell whether a statement nearby is another part of the old one, and not its fix.

    A part brings no words of its own, and lacks the faulty expression or has become its value.
    """
    rest, token = pair.statement, pair.site.first_token
    if token == WHOLE or abs(part.index - rest.index) > _FEW:
        return False
    if part.fingerprint.statement == pair.old.statement:
        return False  # it is the whole of it
    if part in rest.feeders(token):
        return True
    if not all(map(pair.old.may_have_word, part.words - rest.words - part.assigned)):
        return False
    # After `name = user.name`, a `name` in the other part is the variable, unless it is spelled
    # as an attribute or a string.
    tokens = zip(["", *part.tokens], part.tokens)
    spelled_otherwise = {lexer.word(t) for before, t in tokens if before == "." or t[0] == '"'}
    handed_on = rest.assigned - spelled_otherwise if part.index > rest.index else frozenset()
    has_expression = _faulty_words(pair) <= part.words - handed_on
    return not has_expression and (pair.is_same_expression or part.kind != rest.kind)


def _fault_came_from(sound: Scope, faulty: Scope, old: Fingerprint) -> bool:
    """Tell whether the old header is the sound one, with one part as the faulty one has it now.

    Overloads differ by a word or two, which a sketch cannot show. But if the fault went from one to
    another, putting it back gives the very header that the baseline has a hash of.
    """
    theirs = _parts(sound)
    for index, part in enumerate(_parts(faulty)):
        with_its_name = [part if other[:1] == part[:1] else other for other in theirs]
        in_its_place = [*theirs[:index], part, *theirs[index:]]  # the fix was to remove it
        if old.statement in (_hash(with_its_name), _hash(in_its_place)):
            return True
    return False


def _has_gained_a_parameter(faulty: Scope, old: Fingerprint) -> bool:
    parts = _parts(faulty)
    return any(_hash(parts[:i] + parts[i + 1 :]) == old.statement for i in range(len(parts)))


def _parts(definition: Scope) -> list[list[str]]:
    """Split a header into its start, each parameter, and from `)` on, the return type."""
    parts: list[list[str]] = [[]]
    depth = 0
    for token in definition.header.lexed.tokens if definition.header else ():
        depth += (token in lexer.OPENERS) - (token in lexer.CLOSERS)
        if (token, depth) in (("(", 1), (",", 1), (")", 0)) and parts[-1][:1] != [")"]:
            parts.append([token] if token == ")" else [])
        else:
            parts[-1].append(token)
    return parts


def _hash(parts: list[list[str]]) -> str:
    return tokens_hash([token for part in parts for token in part], hashes.STATEMENT_LENGTH)
