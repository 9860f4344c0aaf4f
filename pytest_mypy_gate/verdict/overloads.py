"""Telling an error that went to another overload from one whose overload was edited.

Overloads differ by a word or two, which a sketch cannot show. But if the fault went from one to
another, putting it back gives the very header that the baseline has a hash of.
"""

from __future__ import annotations

from pytest_mypy_gate.findings.expressions import LAYOUT
from pytest_mypy_gate.findings.lexer import CLOSERS, OPENERS
from pytest_mypy_gate.findings.model import STATEMENT_LENGTH, Fingerprint
from pytest_mypy_gate.findings.sketch import short_hash
from pytest_mypy_gate.findings.statements import Scope


def fault_came_from(sound: Scope, faulty: Scope, old: Fingerprint) -> bool:
    """Tell whether the old header is the sound one, with one part as the faulty one has it now.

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
