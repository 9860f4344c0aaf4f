"""An index of one checked module: what stands at a place, and where each variable got its value."""

from __future__ import annotations

import sys
from collections import defaultdict
from typing import Any, Iterator

from mypy import nodes
from mypy.server.subexpr import get_subexpressions

from pytest_mypy_gate.common.runs import Message


class Syntax:
    def __init__(self, tree: Any) -> None:
        self._by_line = defaultdict(list)
        self._parents: dict[Any, Any] = {}
        for expression in get_subexpressions(tree):
            self._by_line[expression.line].append(expression)
            self._parents.update(dict.fromkeys(operands(expression), expression))
        self.values: dict[Any, Any] = {}  # variable -> what it was first assigned, or loops over
        self.parameters: dict[Any, Any] = {}  # variable -> its function
        self._statements: list[tuple[Any, Any]] = []  # each with the function or class around it
        self._add(tree.defs, None)

    def expression_at(self, error: Message) -> Any:
        """Return the expression that an error spans, or else the longest that starts there."""
        starting = [e for e in self._by_line[error.line] if e.column == error.column]
        end = (error.end_line, error.end_column)
        return max(starting, key=lambda e: (_end(e) == end, _end(e)), default=None)

    def parent(self, expression: Any) -> Any:
        """Return the call, operation or subscript of which an expression is an operand."""
        return self._parents.get(expression)

    def statement_at(self, error: Message) -> tuple[Any, Any]:
        """Return the innermost statement that has an error, and the definition around that."""
        start = (error.line, error.column if error.column >= 0 else sys.maxsize)
        around = [
            (statement, owner)
            for statement, owner in self._statements
            if (statement.line, statement.column) <= start and error.line <= _end(statement)[0]
        ]
        return around[-1] if around else (None, None)

    def _add(self, statements: list[Any], owner: Any) -> None:
        for statement in statements:
            self._statements.append((statement, owner))
            if isinstance(statement, nodes.AssignmentStmt):
                for target in statement.lvalues:
                    self._note_value(target, statement.rvalue)
            elif isinstance(statement, nodes.ForStmt):
                self._note_value(statement.index, statement.expr)
            elif isinstance(statement, nodes.FuncDef):
                self.parameters.update({arg.variable: statement for arg in statement.arguments})
            is_definition = isinstance(statement, (nodes.FuncDef, nodes.ClassDef))
            self._add(list(_inner_statements(statement)), statement if is_definition else owner)

    def _note_value(self, target: Any, value: Any) -> None:
        if isinstance(target, (nodes.TupleExpr, nodes.ListExpr)):
            for item in target.items:
                self._note_value(item, value)
        elif isinstance(target, nodes.RefExpr) and target.is_inferred_def:
            is_attribute = isinstance(target, nodes.MemberExpr)
            self.values.setdefault(target.def_var if is_attribute else target.node, value)


def operands(expression: Any) -> list[Any]:
    if isinstance(expression, nodes.CallExpr):
        return list(expression.args)
    if isinstance(expression, nodes.IndexExpr):
        return [expression.base, expression.index]
    if isinstance(expression, nodes.OpExpr):
        return [expression.left, expression.right]
    if isinstance(expression, nodes.ComparisonExpr):
        return list(expression.operands)
    return [expression.expr] if isinstance(expression, nodes.UnaryExpr) else []


def _end(node: Any) -> tuple[int, int]:
    return (node.end_line or node.line, node.end_column or 0)


def _inner_statements(statement: Any) -> Iterator[Any]:
    if isinstance(statement, nodes.Decorator):
        yield statement.func
    elif isinstance(statement, nodes.OverloadedFuncDef):
        yield from filter(None, (*statement.items, statement.impl))
    for block in _blocks(statement):
        yield from block.body if block else ()


def _blocks(statement: Any) -> list[Any]:
    if isinstance(statement, nodes.ClassDef):
        return [statement.defs]
    if isinstance(statement, (nodes.FuncDef, nodes.WithStmt)):
        return [statement.body]
    if isinstance(statement, (nodes.ForStmt, nodes.WhileStmt)):
        return [statement.body, statement.else_body]
    if isinstance(statement, nodes.IfStmt):
        return [*statement.body, statement.else_body]
    if isinstance(statement, nodes.TryStmt):
        return [statement.body, *statement.handlers, statement.else_body, statement.finally_body]
    return list(statement.bodies) if isinstance(statement, nodes.MatchStmt) else []
