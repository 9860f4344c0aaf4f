"""Whether mypy points at the same expression as before, given that it makes the same complaint."""

from __future__ import annotations

from pytest_mypy_gate.findings import messages
from pytest_mypy_gate.findings.expressions import Expression
from pytest_mypy_gate.findings.hashes import piece, pieces
from pytest_mypy_gate.matching.pairing import Pair

# The scores, which only rank an entry's candidates.
_SAME_IN_ITS_ROW, _SAME, _SAME_ELSEWHERE, _EDITED, _REPLACED = 6, 4, 3, 2, 1
_OPERATORS = (messages.OPERANDS, messages.NONE_ON_THE_LEFT, messages.NONE_ON_THE_RIGHT)
_TOKENS_OF_A_TABLE = 16  # in an expression this long, a small edit may well change the type


def score(pair: Pair, upgraded: bool) -> int:
    """Return 0 if the finding is about another expression than the entry."""
    old, new = pair.old, pair.new
    if pair.is_retyped_header:
        return _SAME_ELSEWHERE
    if old.statement == new.statement:
        if old.expression == new.expression or old.format_1 or _is_recut(pair):
            return _SAME
        return _EDITED if _mypy_points_elsewhere(pair, upgraded) else 0
    if old.format_1:
        return _REPLACED if _message_says_so(pair) else 0
    if not old.expression or not new.expression:
        return _SAME if old.expression == new.expression or upgraded else 0
    if _is_another_row(pair) or _is_another_parameter(pair) or _is_another_operand(pair):
        return 0
    if old.expression == new.expression:
        if old.row and old.row == new.row:
            return _SAME_IN_ITS_ROW  # rows come and go around it, and so change its slot
        if old.slot == new.slot:
            return _SAME
        return 0 if _is_another_use(pair) else _SAME_ELSEWHERE
    if not _took_its_place(pair):
        return 0
    return _EDITED if old.root == new.root else _REPLACED


def _is_recut(pair: Pair) -> bool:
    """In an unchanged statement, tell whether only the hash of a long expression changed.

    It covers a fixed number of tokens, commas included, so a formatter can move its end.
    """
    if not pair.old.expression or (pair.old.root, pair.old.slot) != (pair.new.root, pair.new.slot):
        return False
    return not pair.statement.expressions.having("digest", pair.old.expression)


def _mypy_points_elsewhere(pair: Pair, upgraded: bool) -> bool:
    """In an unchanged statement, tell mypy's choice of place from a second expression."""
    statement = pair.statement
    olds = statement.expressions.having("digest", pair.old.expression)
    if pair.site.in_f_string and all(old.first in statement.f_string_tokens for old in olds):
        return True
    # The operand that mypy points at depends on the types.
    is_retyped = pair.was.kind in _OPERATORS and pair.entry.message != pair.finding.message
    if not (upgraded or is_retyped):
        return False
    if not olds or not pair.new.expression or pair.was.position:
        return True  # the statement as a whole, or an argument that the message numbers
    connected = (statement.expressions.are_connected(o.first, pair.site.first_token) for o in olds)
    return pair.was.kind != messages.MISSING_ATTRIBUTE and any(connected)


def _message_says_so(pair: Pair) -> bool:
    """With no expression to go by, an edited statement must keep its error's place and type."""
    was, now, only_renamed = pair.was, pair.now, pair.old.shape == pair.new.shape
    same_place = was.position == now.position or (only_renamed and now.position.isidentifier())
    return same_place and (only_renamed or was.found == now.found)


def _is_another_row(pair: Pair) -> bool:
    """Tell another row of a table from the old one, edited, which stands in the old place."""
    if pair.old.row == pair.new.row or pair.now.names:  # or the message says which one it is
        return False
    # Code gets wrapped into a table or out of one, but never into a parameter.
    are_comparable = (pair.old.row and pair.new.row) or pair.site.kind == "def"
    if are_comparable and pair.old.slot != pair.new.slot:
        return True
    return bool(pair.old.row and _sound(pair, "row", pair.old.row))


def _is_another_parameter(pair: Pair) -> bool:
    """Tell whether the call now gives a sound value to the parameter that had the wrong one."""
    was, now = pair.was, pair.now
    if not now.callee or was.position == now.position:
        return False
    if was.position.isdigit() and now.position.isdigit() and was.expected == now.expected:
        return False  # a parameter may have been added in front of it
    expressions, occupants = pair.statement.expressions, _sound(pair, "slot", pair.old.slot)
    return any(expressions.are_siblings(other.first, pair.site.first_token) for other in occupants)


def _is_another_operand(pair: Pair) -> bool:
    """Tell `2 * width` from `2 * height`, although mypy points at the `2` in both."""
    if pair.was.kind != messages.NONE_ON_THE_RIGHT:
        return False
    statement = pair.statement
    operand = statement.expressions.right_operand(pair.site.first_token, pair.was.subject)
    if not operand or any(map(pair.old.may_have_word, operand.words)):
        return False
    # A word that the statement lost is still in use: it was neither renamed nor extracted.
    parts = [statement, *statement.feeders(operand.first)]
    lost = pieces(pair.old.words) - {piece(word) for part in parts for word in part.words}
    return bool(lost & statement.scope.pieces)


def _is_another_use(pair: Pair) -> bool:
    """Tell whether an equal expression in another slot is there beside the old one's fix."""
    if pair.now.names:
        return False  # the message says which one it is
    expressions = pair.statement.expressions
    faulty = expressions.at(pair.site.first_token)
    if expressions.is_literal(faulty.first) and pair.was.expected != pair.now.expected:
        return True  # a `None` that goes to another type goes to another parameter
    for other in _sound(pair, "slot", pair.old.slot):
        # The fix of `a.b` is around it, as in `f(a).b`, or within it, as in `(a or c).b`.
        words = other.words
        if other.root == faulty.root:
            words |= expressions.words_up_to_comma(other.first, stop=faulty.first)
        if faulty.words and faulty.words <= words:
            return True
    return False


def _took_its_place(pair: Pair) -> bool:
    """Tell whether a different expression is what the old one was edited into."""
    old, new, was, now, statement = pair.old, pair.new, pair.was, pair.now, pair.statement
    first, last = pair.site.first_token, pair.site.last_token
    if _sound(pair, "digest", old.expression):
        return False
    is_root_gone, is_keyword = (
        old.root not in statement.scope.variables,
        now.position.isidentifier(),
    )
    if old.shape == new.shape and is_root_gone and (old.slot == new.slot or is_keyword):
        return True  # a variable was renamed
    if was.found != now.found and last - first < _TOKENS_OF_A_TABLE:
        return False
    is_extracted = any(old.root in feeder.variables for feeder in statement.feeders(first))
    is_derived = is_extracted or old.root in statement.expressions.roots_within(first, last)
    # It may be a different expression in another slot, or the statement may have been rearranged.
    is_beside_a_fix = any(now.subject in other.words for other in _sound(pair, "slot", old.slot))
    if old.slot != new.slot and (statement.expressions.at(first).is_item or is_beside_a_fix):
        return is_derived and was.position.isdigit() and is_keyword and was.expected == now.expected
    return is_root_gone or is_derived


def _sound(pair: Pair, part: str, value: str) -> list[Expression]:
    """Return the expressions with a hash that lie apart from the finding's, and lack its error."""
    site, found = pair.site, pair.statement.expressions.having(part, value)
    failing = pair.failing.places(pair.finding)[site.position].first_tokens
    apart = (e for e in found if e.last < site.first_token or e.first > site.last_token)
    return [expression for expression in apart if expression.first not in failing]
