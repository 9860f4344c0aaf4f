"""Following an expression back to the definitions that gave it its type."""

from __future__ import annotations

import bisect
import functools
import sys
from collections import defaultdict
from typing import Any, Callable, Iterator

from mypy import nodes, types
from mypy.messages import format_type_bare
from mypy.server.subexpr import get_subexpressions

from pytest_mypy_gate.launcher.unchecked import blocks
from pytest_mypy_gate.runs import Origin

Origins = Iterator[Origin]
_STEPS = 6  # at most, from a use to the definition that it comes of


class Definitions:
    """Looks definitions up in a build that kept its trees and types.

    Only those in the user's own files are origins, since no edit of theirs reaches the others.
    """

    def __init__(self, manager: Any, typed: Any, path_of: Callable[[str], str | None]) -> None:
        """`path_of` gives a module's file, or None unless it is the user's."""
        self._manager, self._typed, self._path_of = manager, typed, path_of
        self.syntax = functools.lru_cache(None)(lambda module: Syntax(manager.modules[module]))

    def type_of(self, expression: Any) -> Any:
        return types.get_proper_type(self._typed.get(expression))

    def of_value(self, value: Any, module: str, about_none: bool, steps: int = _STEPS) -> Origins:
        """Yield the definitions that an expression's type comes of, the nearest first.

        After `size = config["size"]`, a use of `size` leads to `size` and then to `config`.
        """
        if steps == 0:
            return
        if isinstance(value, (nodes.AwaitExpr, nodes.StarExpr)):
            yield from self.of_value(value.expr, module, about_none, steps - 1)
        elif isinstance(value, nodes.IndexExpr):
            yield from self.of_value(value.base, module, about_none, steps - 1)
        elif isinstance(value, nodes.CallExpr):
            callee = self.node_of(value.callee)
            if self.is_own(callee, module):
                yield from self.of_return(callee, module)
            elif self.has_generic_receiver(value) and not about_none:  # `.get` makes its own None
                yield from self.of_value(value.callee.expr, module, about_none, steps - 1)
        elif isinstance(value, nodes.RefExpr):
            node = self.node_of(value)
            if isinstance(node, nodes.Var):
                yield from self.of_variable(node, module)
                home = self.module_of(node, module)
                first = self.syntax(home).values.get(node) if self._path_of(home) else None
                yield from self.of_value(first, home, about_none, steps - 1)
            elif isinstance(node, nodes.FuncDef) and node.is_property:
                yield from self.of_return(node, module)

    def of_variable(self, variable: Any, module: str, function: Any = None) -> Origins:
        """`function` is that of a parameter in another module, whose tree is gone by now."""
        home = self.module_of(function or variable, module)
        path = self._path_of(home)
        is_implicit = variable.is_self or variable.is_cls or variable.is_suppressed_import
        if not path or is_implicit or not variable.type:
            return
        spelled = self._spelled(variable.type)
        function = function or self.syntax(home).parameters.get(variable)
        if function:
            argument = next(arg for arg in function.arguments if arg.variable is variable)
            name = f"{_name(function)}({variable.name})"
            yield Origin("parameter", path, max(argument.line, function.line), name, spelled)
        elif variable.line > 0:
            kind = "attribute" if variable.info else "variable"
            yield Origin(kind, path, variable.line, _name(variable), spelled, variable.is_inferred)
            # A field such as `id = Column(Integer)` has many like it, of a library's class.
            field = types.get_proper_type(variable.type)
            is_field = variable.is_initialized_in_class and variable.is_inferred
            if is_field and isinstance(field, types.Instance):
                library = self._manager.modules[field.type.module_name]
                if not self._path_of(library.fullname) and "typeshed" not in library.path:
                    yield Origin("field", path, variable.line, field.type.fullname)

    def of_return(self, function: Any, module: str) -> Origins:
        if isinstance(function, nodes.FuncDef) and isinstance(function.type, types.CallableType):
            spelled = self._spelled(function.type.ret_type)
            yield from (o._replace(type=spelled) for o in self.of_node("return", function, module))

    def of_node(self, kind: str, node: Any, module: str) -> Origins:
        """Yield a function or a class as an origin of this kind, if it is the user's."""
        path = self._path_of(self.module_of(node, module)) if node is not None else None
        line = node.defn.line if isinstance(node, nodes.TypeInfo) else node and node.line
        if path and line > 0:
            yield Origin(kind, path, line, _name(node))

    def node_of(self, expression: Any) -> Any:
        """Return the variable, function or class that a name or an attribute stands for."""
        node = expression.node if isinstance(expression, nodes.RefExpr) else None
        if node is None and isinstance(expression, nodes.MemberExpr):
            symbols = (info.get(expression.name) for info in self.classes_of(expression.expr))
            node = next((symbol.node for symbol in symbols if symbol), None)
        elif isinstance(expression, nodes.SuperExpr) and expression.info:
            return member(expression.info.mro[1:], expression.name)
        return undecorated(node)

    def classes_of(self, expression: Any) -> Iterator[Any]:
        """Yield the classes of which an expression may be an instance, or that it may be."""
        kind = self.type_of(expression)
        items = kind.items if isinstance(kind, types.UnionType) else [kind]
        for item in types.get_proper_types(items):
            if isinstance(item, types.TypeVarType):
                item = types.get_proper_type(item.upper_bound)
            if isinstance(item, types.TypeType):
                item = item.item
            if isinstance(item, types.TupleType):
                item = item.partial_fallback
            if isinstance(item, types.Instance):
                yield item.type
            elif isinstance(item, types.FunctionLike) and item.is_type_obj():
                yield item.type_object()

    def is_own(self, node: Any, module: str) -> bool:
        return node is not None and bool(self._path_of(self.module_of(node, module)))

    def has_generic_receiver(self, call: Any) -> bool:
        """Tell whether a call is like `rows.append(x)`, where the type of `rows` decides."""
        is_method = isinstance(call.callee, nodes.MemberExpr)
        receiver = self.type_of(call.callee.expr) if is_method else None
        return isinstance(receiver, types.Instance) and bool(receiver.args)

    def module_of(self, node: Any, module: str) -> str:
        """Return the module that defines a node. A local name's is the one that uses it."""
        if isinstance(node, nodes.TypeInfo):
            return str(node.module_name)
        if isinstance(node, (nodes.Var, nodes.FuncBase)) and node.info:
            return str(node.info.module_name)
        owner = node.fullname.rpartition(".")[0]
        return owner if owner in self._manager.modules else module

    def _spelled(self, kind: Any) -> str:
        is_partial = isinstance(kind, types.PartialType)
        return "None" if is_partial else str(format_type_bare(kind, self._manager.options))


def undecorated(node: Any) -> Any:
    if isinstance(node, nodes.OverloadedFuncDef) and node.is_property:
        node = node.items[0]
    return node.func if isinstance(node, nodes.Decorator) else node


def member(classes: list[Any], name: str) -> Any:
    """Return the first of these classes' own definitions of a name."""
    return next((undecorated(c.names[name].node) for c in classes if name in c.names), None)


def _name(node: Any) -> str:
    is_member = isinstance(node, (nodes.Var, nodes.FuncBase)) and node.info
    return f"{node.info.name}.{node.name}" if is_member else str(node.name)


class Syntax:
    def __init__(self, tree: Any) -> None:
        self._by_line = defaultdict(list)
        for expression in get_subexpressions(tree):
            self._by_line[expression.line].append(expression)
        self.values: dict[Any, Any] = {}  # variable -> what it was first assigned, or loops over
        self.parameters: dict[Any, Any] = {}  # variable -> its function
        self._statements: list[tuple[Any, Any]] = []  # each with the function or class around it
        self._add(tree.defs, None)
        self._statements.sort(key=lambda pair: (pair[0].line, pair[0].column))
        self._starts = [(statement.line, statement.column) for statement, _ in self._statements]

    def expression_at(self, error: Any) -> Any:
        """Return the expression that an error spans, or else the longest that starts there."""
        starting = [e for e in self._by_line[error.line] if e.column == error.column]
        # Where mypy does not know the end, as for one side of a union, it spans one character.
        end = (error.end_line, error.end_column) if error.end_column != error.column + 1 else None
        return max(starting, key=lambda e: (_end(e) == end, _end(e)), default=None)

    def parent(self, expression: Any) -> Any:
        """Return the call, operation or subscript of which an expression is an operand."""
        statement = expression and self.statement_at(expression)[0]
        lines = range(expression.line, statement.line - 1, -1) if statement else ()
        near = (other for line in lines for other in self._by_line[line])
        return next((other for other in near if expression in operands(other)), None)

    def statement_at(self, place: Any) -> tuple[Any, Any]:
        """Return the innermost statement at a place, and the definition around that."""
        start = (place.line, place.column if place.column >= 0 else sys.maxsize)
        before = self._statements[: bisect.bisect_right(self._starts, start)]
        return next((p for p in reversed(before) if place.line <= _end(p[0])[0]), (None, None))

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
            for block in blocks(statement):
                self._add(block, statement if is_definition else owner)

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
