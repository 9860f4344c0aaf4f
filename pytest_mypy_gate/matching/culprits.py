"""Whether mypy points at the same expression as before, given that it makes the same complaint."""

from __future__ import annotations

import functools
from collections import defaultdict
from typing import Hashable, Iterable, NamedTuple, Sequence

from pytest_mypy_gate.findings import WORDS_SIZE, Finding, Signature, messages
from pytest_mypy_gate.findings.expressions import Expression
from pytest_mypy_gate.findings.outline import Sources
from pytest_mypy_gate.findings.sketch import may_hold, piece, pieces
from pytest_mypy_gate.findings.statements import Statement

# The scores, which only rank an entry's candidates.
_SAME_IN_ITS_ROW, _SAME, _SAME_ELSEWHERE, _EDITED, _REPLACED = 6, 4, 3, 2, 1
_OPERATORS = (messages.OPERANDS, messages.NONE_ON_THE_LEFT, messages.NONE_ON_THE_RIGHT)
_FEW = 5  # statements above its use, in which an extracted variable is looked for
_TOKENS_OF_A_TABLE = 16  # in an expression this long, a small edit may well change the type


class Culprits:
    def __init__(self, sources: Sources, failing: Failing, upgraded: bool) -> None:
        self._sources, self._failing, self._upgraded = sources, failing, upgraded

    def score(self, entry: Signature, finding: Finding) -> int:
        """Return 0 if the finding is about another expression than the entry."""
        old, new = entry.fingerprint, finding.signature.fingerprint
        if is_retyped_header(entry, finding):
            return _SAME_ELSEWHERE
        if old.statement == new.statement:
            if old.expression == new.expression or old.format_1 or self._is_recut(entry, finding):
                return _SAME
            return _EDITED if self._mypy_points_elsewhere(entry, finding) else 0
        if old.format_1:
            return _REPLACED if _message_says_so(entry, finding) else 0
        if not old.expression or not new.expression:
            return _SAME if old.expression == new.expression or self._upgraded else 0
        if old.row != new.row and self._is_another_row(entry, finding):
            return 0
        if self._is_another_parameter(entry, finding) or self._is_another_operand(entry, finding):
            return 0
        if old.expression == new.expression:
            if old.row and old.row == new.row:
                return _SAME_IN_ITS_ROW  # rows come and go around it, and so change its slot
            if old.slot == new.slot:
                return _SAME
            return 0 if self._is_another_use(entry, finding) else _SAME_ELSEWHERE
        if not self._took_its_place(entry, finding):
            return 0
        return _EDITED if old.root == new.root else _REPLACED

    def _is_recut(self, entry: Signature, finding: Finding) -> bool:
        """In an unchanged statement, tell whether only the hash of a long expression changed.

        It covers a fixed number of tokens, commas included, so a formatter can move its end.
        """
        old, new = entry.fingerprint, finding.signature.fingerprint
        if not old.expression or (old.root, old.slot) != (new.root, new.slot):
            return False
        return not self._sources.statement(finding).expressions.having("digest", old.expression)

    def _mypy_points_elsewhere(self, entry: Signature, finding: Finding) -> bool:
        """In an unchanged statement, tell mypy's choice of place from a second expression."""
        statement, defect = self._sources.statement(finding), entry.defect
        olds = statement.expressions.having("digest", entry.fingerprint.expression)
        if finding.site.in_f_string and all(e.first in statement.f_string_tokens for e in olds):
            return True
        # The operand that mypy points at depends on the types.
        is_retyped = defect.kind in _OPERATORS and entry.message != finding.signature.message
        if not (self._upgraded or is_retyped):
            return False
        if not olds or not finding.signature.fingerprint.expression or defect.position:
            return True  # the statement as a whole, or an argument that the message numbers
        return defect.kind != messages.MISSING_ATTRIBUTE and any(
            statement.expressions.are_connected(old.first, finding.site.first_token) for old in olds
        )

    def _is_another_row(self, entry: Signature, finding: Finding) -> bool:
        """Tell another row of a table from the old one, edited, which stands in the old place."""
        old, new = entry.fingerprint, finding.signature.fingerprint
        if finding.signature.defect.names:
            return False  # the message says which one it is
        # Code gets wrapped into a table or out of one, but never into a parameter.
        are_comparable = (old.row and new.row) or finding.site.kind == "def"
        if are_comparable and old.slot != new.slot:
            return True
        expressions = self._sources.statement(finding).expressions
        return bool(old.row and self._sound(expressions.having("row", old.row), finding))

    def _is_another_parameter(self, entry: Signature, finding: Finding) -> bool:
        """Tell whether the call now gives a sound value to the parameter that had the wrong one."""
        old, new = entry.defect, finding.signature.defect
        if not new.callee or old.position == new.position:
            return False
        both_numbered = old.position.isdigit() and new.position.isdigit()
        if both_numbered and old.expected == new.expected:
            return False  # a parameter may have been added in front of it
        expressions = self._sources.statement(finding).expressions
        occupants = self._sound(expressions.having("slot", entry.fingerprint.slot), finding)
        return any(expressions.are_siblings(o.first, finding.site.first_token) for o in occupants)

    def _is_another_operand(self, entry: Signature, finding: Finding) -> bool:
        """Tell `2 * width` from `2 * height`, although mypy points at the `2` in both."""
        if entry.defect.kind != messages.NONE_ON_THE_RIGHT:
            return False
        statement, old_words = self._sources.statement(finding), entry.fingerprint.words
        operand = statement.expressions.right_operand(
            finding.site.first_token, entry.defect.subject
        )
        if not operand or any(may_hold(old_words, WORDS_SIZE, word) for word in operand.words):
            return False
        # A word that the statement lost is still in use: it was neither renamed nor extracted.
        parts = [statement, *feeders(statement, operand.first)]
        lost = pieces(old_words) - {piece(word) for part in parts for word in part.words}
        return bool(lost & statement.scope.pieces)

    def _is_another_use(self, entry: Signature, finding: Finding) -> bool:
        """Tell whether an equal expression in another slot is there beside the old one's fix."""
        old, new = entry.defect, finding.signature.defect
        if new.names:
            return False  # the message says which one it is
        expressions = self._sources.statement(finding).expressions
        faulty = expressions.at(finding.site.first_token)
        if expressions.is_literal(faulty.first) and old.expected != new.expected:
            return True  # a `None` that goes to another type goes to another parameter
        for other in self._sound(expressions.having("slot", entry.fingerprint.slot), finding):
            # The fix of `a.b` is around it, as in `f(a).b`, or within it, as in `(a or c).b`.
            words = other.words
            if other.root == faulty.root:
                words |= expressions.words_up_to_comma(other.first, stop=faulty.first)
            if faulty.words and faulty.words <= words:
                return True
        return False

    def _took_its_place(self, entry: Signature, finding: Finding) -> bool:
        """Tell whether a different expression is what the old one was edited into."""
        old, new = entry.fingerprint, finding.signature.fingerprint
        statement, site = self._sources.statement(finding), finding.site
        if self._sound(statement.expressions.having("digest", old.expression), finding):
            return False
        is_root_gone = old.root not in statement.scope.variables
        is_keyword = finding.signature.defect.position.isidentifier()
        if old.shape == new.shape and is_root_gone and (old.slot == new.slot or is_keyword):
            return True  # a variable was renamed
        is_table = site.last_token - site.first_token >= _TOKENS_OF_A_TABLE
        if entry.defect.found != finding.signature.defect.found and not is_table:
            return False
        within = statement.expressions.roots_within(site.first_token, site.last_token)
        is_derived = old.root in within or _is_extracted(old.root, statement, site.first_token)
        if old.slot != new.slot and self._is_beside_old_slot(entry, finding):
            return is_derived and _became_keyword(entry, finding)
        return is_root_gone or is_derived

    def _is_beside_old_slot(self, entry: Signature, finding: Finding) -> bool:
        """Tell a different expression in another slot from one whose statement was rearranged."""
        expressions = self._sources.statement(finding).expressions
        faulty = expressions.at(finding.site.first_token)
        occupants = self._sound(expressions.having("slot", entry.fingerprint.slot), finding)
        subject = finding.signature.defect.subject
        return faulty.is_item or any(subject in other.words for other in occupants)

    def _sound(self, expressions: list[Expression], finding: Finding) -> list[Expression]:
        """Keep the expressions that lie apart from the finding's, and do not have its error."""
        site = finding.site
        failing = self._failing.places(finding.signature)[site.position].first_tokens
        return [
            expression
            for expression in expressions
            if expression.first not in failing
            and (expression.last < site.first_token or expression.first > site.last_token)
        ]


def is_retyped_header(entry: Signature, finding: Finding) -> bool:
    """Tell whether a type comment came or went, which moves an error within a `def` line."""
    old, new = entry.fingerprint, finding.signature.fingerprint
    if finding.site.kind != "def" or old.format_1:
        return False
    return bool(old.outline) != bool(new.outline) and entry.defect.names_its_culprit


def feeders(statement: Statement, token: int) -> Iterable[Statement]:
    """Return the statements just above, that assign to a name in the expression at a token."""
    words = statement.expressions.at(token).words
    above = statement.scope.statements[max(statement.index - _FEW, 0) : statement.index]
    return (other for other in above if other.assigned & words)


def _is_extracted(old_root: str, statement: Statement, token: int) -> bool:
    return any(old_root in feeder.variables for feeder in feeders(statement, token))


def _became_keyword(entry: Signature, finding: Finding) -> bool:
    old, new = entry.defect, finding.signature.defect
    return old.position.isdigit() and new.position.isidentifier() and old.expected == new.expected


def _message_says_so(entry: Signature, finding: Finding) -> bool:
    """With no expression to go by, an edited statement must keep its error's place and type."""
    old, new = entry.defect, finding.signature.defect
    only_renamed = entry.fingerprint.shape == finding.signature.fingerprint.shape
    same_place = old.position == new.position or (only_renamed and new.position.isidentifier())
    return same_place and (only_renamed or old.found == new.found)


class _InStatement(NamedTuple):
    first_tokens: set[int]
    expressions: set[str]


class Failing:
    def __init__(self, findings: Sequence[Finding]) -> None:
        self._findings = findings
        self._in_file = functools.lru_cache(None)(self._index)

    def places(self, like: Signature) -> dict[int, _InStatement]:
        """Return the places in a file that have such an error, by their statement's position."""
        return self._in_file(like.path).get(_kind_of(like), {})

    @functools.cached_property
    def _by_path(self) -> dict[str, list[Finding]]:
        found = defaultdict(list)
        for finding in self._findings:
            found[finding.signature.path].append(finding)
        return found

    def _index(self, path: str) -> dict[Hashable, dict[int, _InStatement]]:
        found: dict[Hashable, dict[int, _InStatement]] = defaultdict(dict)
        for finding in self._by_path.get(path, ()):
            statements = found[_kind_of(finding.signature)]
            places = statements.setdefault(finding.site.position, _InStatement(set(), set()))
            places.first_tokens.add(finding.site.first_token)
            places.expressions.add(finding.signature.fingerprint.expression)
        return found


def _kind_of(signature: Signature) -> Hashable:
    defect = signature.defect
    return (defect.key, defect.callee, defect.names)
