"""Asking mypy which code it did not check: the statements that it skipped, and its comments."""

from __future__ import annotations

import importlib.util
from typing import Any, Container, Iterator, Optional

from mypy import nodes, types
from mypy.errors import Errors
from mypy.parse import parse
from mypy.server.subexpr import get_subexpressions
from mypy.util import get_mypy_comments

from pytest_mypy_gate.environments import releases
from pytest_mypy_gate.findings import Message, ignores
from pytest_mypy_gate.launcher import older
from pytest_mypy_gate.runs import Skipped

Typed = Container[Any]  # the expressions that mypy gave a type
Sign = Optional[bool]  # whether mypy reached some code; None if nothing tells
_UNREACHABLE = "mypy does not reach the statement"
UNANNOTATED = "mypy does not check the statement, as its function has no annotations"


def statements(tree: Any, typed: Typed) -> tuple[Skipped, ...]:
    """Return the skipped lines of a checked module."""
    skipped: list[Skipped] = []
    _was_reached(tree.defs, None, typed, skipped)
    return tuple(skipped)


def _was_reached(block: list[Any], function: Any, typed: Typed, skipped: list[Skipped]) -> Sign:
    """Note where mypy left a block, and tell whether it entered."""
    signs = [_sign(statement, function, typed, skipped) for statement in block]
    end = max((index + 1 for index, sign in enumerate(signs) if sign), default=0)
    if False in signs[end:]:
        last = block[-1].func if isinstance(block[-1], nodes.Decorator) else block[-1]
        skipped.append(Skipped(block[end].line, last.end_line or last.line, _UNREACHABLE))
    return _together(signs)


def _sign(statement: Any, function: Any, typed: Typed, skipped: list[Skipped]) -> Sign:
    """Tell whether mypy reached a statement, by whether it gave a type to any part of it."""
    if isinstance(statement, nodes.FuncDef):
        return _of_function(statement, typed, skipped)
    inner = [_was_reached(block, function, typed, skipped) for block in blocks(statement)]
    if isinstance(statement, nodes.ReturnStmt) and statement.expr is None:
        # It leaves no sign. Where it would be an error, only the error shows that it was reached.
        returns = types.get_proper_type(getattr(function and function.type, "ret_type", None))
        is_allowed = returns is None or isinstance(returns, (types.NoneType, types.AnyType))
        return None if is_allowed else False
    main = getattr(statement, "rvalue", None) or getattr(statement, "expr", None)
    main = main[0] if isinstance(main, list) else main
    if main is None or isinstance(main, nodes.TempNode):  # as in `try`, or in `x: int`
        return _together(inner)
    return main in typed or True in inner or any(e in typed for e in get_subexpressions(statement))


def _of_function(function: Any, typed: Typed, skipped: list[Skipped]) -> Sign:
    body = function.body.body
    if body and function.is_dynamic():
        skipped.append(Skipped(body[0].line, function.end_line or body[-1].line, UNANNOTATED))
    # mypy checks a copy of the function for each value of a constrained type variable.
    by_copy: list[list[Skipped]] = []
    signs = []
    for copy in function.expanded or [function]:
        by_copy.append([])
        signs.append(_was_reached(copy.body.body, copy, typed, by_copy[-1]))
    skipped += [lines for lines in by_copy[0] if all(lines in others for others in by_copy[1:])]
    return _together(signs)


def _together(signs: list[Sign]) -> Sign:
    known = [sign for sign in signs if sign is not None]
    return any(known) if known else None


def blocks(statement: Any) -> list[list[Any]]:
    """Return the lists of statements that stand directly in a statement."""
    if isinstance(statement, nodes.Decorator):
        return [[statement.func]]
    if isinstance(statement, nodes.OverloadedFuncDef):
        return [[item] for item in (*statement.items, statement.impl) if item]
    if isinstance(statement, nodes.ClassDef):
        found = [statement.defs]
    elif isinstance(statement, (nodes.FuncDef, nodes.WithStmt)):
        found = [statement.body]
    elif isinstance(statement, (nodes.ForStmt, nodes.WhileStmt)):
        found = [statement.body, statement.else_body]
    elif isinstance(statement, nodes.IfStmt):
        found = [*statement.body, statement.else_body]
    elif isinstance(statement, nodes.TryStmt):
        found = [statement.body, *statement.handlers, statement.else_body, statement.finally_body]
    else:
        found = statement.bodies if isinstance(statement, nodes.MatchStmt) else []
    return [block.body for block in found if block]


def comments(path: str, source: bytes, state: Any, is_ignored_whole: bool) -> Iterator[Message]:
    """Yield the comments that this release obeys in a module. Releases differ in that."""
    for line, codes in state.manager.errors.ignored_lines.get(state.xpath, {}).items():
        yield Message(path, line, -1, ignores.ON_A_LINE, ", ".join(sorted(set(codes))))
    if is_ignored_whole:
        yield Message(path, 1, -1, ignores.ABOVE_THE_CODE, "")
    if b"# mypy: " not in source:
        return
    text, options = importlib.util.decode_source(source), state.options
    if older.has(releases.PARSES_COMMENTS) and options.native_parser:
        found = parse(text, state.xpath, state.id, Errors(options), options).raw_data.mypy_comments
    else:
        found = get_mypy_comments(text)  # even those in a string
    yield from (Message(path, line, -1, ignores.OPTIONS, said) for line, said in found)
