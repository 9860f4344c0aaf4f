"""Tracing each error to the definitions at which one edit may remove it, for `mypy-gate causes`.

An error has several origins, the likeliest first. gate/causes.py chooses among them.
"""

from __future__ import annotations

from contextlib import suppress
from typing import Any, Callable, Iterator

from mypy import nodes, types

from pytest_mypy_gate.findings import Message
from pytest_mypy_gate.launcher.definitions import Definitions, member, operands, undecorated
from pytest_mypy_gate.runs import Origin

_Origins = Iterator[Origin]


def origins(
    tree: Any, typed: Any, manager: Any, path_of: Callable[[str], str | None]
) -> dict[tuple[int, str], tuple[Origin, ...]]:
    """Return the origins of a checked module's errors, by their lines and texts."""
    found = {}
    definitions = Definitions(manager, typed, path_of)
    for e in manager.errors.error_info_map.get(tree.path, ()):
        code = e.code.code if e.code else ""
        error = Message("", e.line, e.column, code, e.message, "", e.end_line, e.end_column)
        with suppress(Exception):  # no verdict may depend on tracing
            found[e.line, e.message] = _of_error(error, tree.fullname, definitions)
    return found


def _of_error(error: Message, module: str, definitions: Definitions) -> tuple[Origin, ...]:
    """Return an error's origins. Its columns must be as mypy gave them."""
    is_decorator = error.text.startswith("Untyped decorator")  # older releases have no code for it
    rule = _RULES.get("untyped-decorator" if is_decorator else error.code)
    return tuple(dict.fromkeys(rule(_Tracer(error, module, definitions)))) if rule else ()


class _Tracer:
    """The rules for one error. Each is for some error codes."""

    def __init__(self, error: Message, module: str, definitions: Definitions) -> None:
        self._text, self._module, self._definitions = error.text, module, definitions
        self._syntax = definitions.syntax(module)
        self._faulty = self._syntax.expression_at(error)
        self._statement, self._owner = self._syntax.statement_at(error)

    def value(self) -> _Origins:
        return self._of(self._faulty)

    def missing_attribute(self) -> _Origins:
        faulty = self._faulty
        if not (
            isinstance(faulty, nodes.MemberExpr) and f'attribute "{faulty.name}"' in self._text
        ):
            yield from self._of(faulty)  # as for the `__iter__` of a loop
            return
        yield from self._of(faulty.expr)
        for info in self._definitions.classes_of(faulty.expr):
            if f'"{info.name}' in self._text.partition(" of ")[0] and not info.get(faulty.name):
                lacking = self._definitions.of_node("missing", info, self._module)
                yield from (o._replace(name=f"{o.name}.{faulty.name}") for o in lacking)

    def operation(self) -> _Origins:
        if isinstance(self._statement, nodes.OperatorAssignmentStmt) and self._faulty in (
            self._statement.lvalue,
            self._statement.rvalue,
        ):
            sides = [self._statement.lvalue, self._statement.rvalue]
        elif isinstance(self._faulty, nodes.CallExpr) and "not callable" in self._text:
            sides = [self._faulty.callee]
        else:
            outer = self._syntax.parent(self._faulty)
            is_whole = isinstance(
                self._faulty, (nodes.OpExpr, nodes.ComparisonExpr, nodes.UnaryExpr)
            )
            is_operand = (
                outer is not None and not isinstance(outer, nodes.CallExpr) and not is_whole
            )
            sides = operands(outer if is_operand else self._faulty) or [self._faulty]
        for side in [side for side in sides if self._is_vague(side)] or sides:
            yield from self._of(side)

    def overload(self) -> _Origins:
        is_call = isinstance(self._faulty, nodes.CallExpr)
        for value in filter(self._is_vague, self._faulty.args) if is_call else [self._faulty]:
            yield from self._of(value)

    def miscellaneous(self) -> _Origins:
        if self._text.endswith("not callable"):
            yield from self.operation()
        elif self._text.endswith("object is not iterable"):
            is_unpacked = isinstance(self._statement, nodes.AssignmentStmt)
            yield from self._of(self._statement.rvalue if is_unpacked else self._faulty)

    def subscript(self) -> _Origins:
        outer = self._syntax.parent(self._faulty)
        if self._text.startswith("Invalid index") and isinstance(outer, nodes.IndexExpr):
            yield from self._of(outer.index)
            yield from self._of(outer.base)
        else:
            yield from self._of(self._faulty)

    def argument(self) -> _Origins:
        yield from self._of(self._faulty)
        call = self._syntax.parent(self._faulty)
        if not isinstance(call, nodes.CallExpr):
            return
        parameter = self._parameter(call)
        if parameter is not None:
            yield from self._definitions.of_variable(*parameter)
        elif self._definitions.has_generic_receiver(call):
            yield from self._of(call.callee.expr)

    def assignment(self) -> _Origins:
        statement = self._statement
        if isinstance(statement, nodes.AssignmentStmt):
            target = statement.lvalues[0]
            if "base class" in self._text and isinstance(self._owner, nodes.ClassDef):
                yield from self._inherited(
                    target.name if isinstance(target, nodes.NameExpr) else ""
                )
                return
            yield from self._of(target)
            yield from self._of(statement.rvalue)
        elif isinstance(statement, nodes.OperatorAssignmentStmt):
            yield from self._of(statement.lvalue)
        elif isinstance(statement, nodes.FuncDef):  # a default
            for argument in (a for a in statement.arguments if a.initializer is self._faulty):
                yield from self._definitions.of_variable(argument.variable, self._module)

    def returned(self) -> _Origins:
        yield from self._definitions.of_return(self._owner, self._module)
        yield from self._of(self._faulty)

    def signature(self) -> _Origins:
        calls = (self._faulty, self._syntax.parent(self._faulty))
        named = (self._function(call) for call in calls if isinstance(call, nodes.CallExpr))
        return self._definitions.of_node(
            "signature", next(filter(self._is_named, named), None), self._module
        )

    def untyped_call(self) -> _Origins:
        return (origin._replace(kind="untyped") for origin in self.signature())

    def untyped_function(self) -> _Origins:
        function = undecorated(self._statement)
        is_bare = isinstance(function, nodes.FuncDef) and function.type is None
        return self._definitions.of_node("untyped", function if is_bare else None, self._module)

    def untyped_decorator(self) -> _Origins:
        decorator = (
            self._faulty.callee if isinstance(self._faulty, nodes.CallExpr) else self._faulty
        )
        node = self._definitions.node_of(decorator)
        is_bare = isinstance(node, nodes.FuncDef) and node.type is None
        return self._definitions.of_node("untyped", node if is_bare else None, self._module)

    def override(self) -> _Origins:
        method = undecorated(self._statement)
        return self._inherited(method.name if isinstance(method, nodes.FuncDef) else "")

    def _inherited(self, name: str) -> _Origins:
        """Yield the definition of a name in the base class that the message names."""
        bases = self._owner.info.mro[1:] if isinstance(self._owner, nodes.ClassDef) else []
        node = member([b for b in bases if self._quotes(b.name) or self._quotes(b.fullname)], name)
        if isinstance(node, nodes.Var):
            return self._definitions.of_variable(node, self._module)
        return self._definitions.of_node("base", node, self._module)

    def _of(self, value: Any) -> _Origins:
        about_none = "None" in self._text or "Optional[" in self._text
        for origin in self._definitions.of_value(value, self._module, about_none):
            if origin.kind != "field" or origin.name.rpartition(".")[2] in self._text:
                yield origin

    def _quotes(self, name: str) -> bool:
        return f'"{name}"' in self._text

    def _is_named(self, function: Any) -> bool:
        if function is None:
            return False
        is_constructor = function.name == "__init__" and isinstance(function, nodes.FuncDef)
        return is_constructor or self._quotes(function.name)

    def _is_vague(self, value: Any) -> bool:
        """Tell whether a value is a union, None or `object`, and so likely the one at fault."""
        kind = self._definitions.type_of(value)
        is_object = isinstance(kind, types.Instance) and kind.type.fullname == "builtins.object"
        return is_object or isinstance(kind, (types.UnionType, types.NoneType))

    def _function(self, call: Any) -> Any:
        """Return the function that a call runs. For a class with fields, that is the class."""
        node = self._definitions.node_of(call.callee)
        if not isinstance(node, nodes.TypeInfo):
            return node if isinstance(node, (nodes.FuncDef, nodes.OverloadedFuncDef)) else None
        constructor = node.get("__init__")
        is_written = constructor and not constructor.plugin_generated and not node.is_named_tuple
        return undecorated(constructor.node) if is_written else node

    def _parameter(self, call: Any) -> tuple[Any, str] | None:
        """Return the user's parameter or field that the faulty argument goes to, and its module."""
        function, callee = self._function(call), self._definitions.type_of(call.callee)
        index = call.args.index(self._faulty)
        if not (
            self._definitions.is_own(function, self._module)
            and isinstance(callee, types.CallableType)
        ):
            return None
        is_positional = call.arg_kinds[index] == nodes.ARG_POS and index < len(callee.arg_names)
        name = callee.arg_names[index] if is_positional else call.arg_names[index]
        if isinstance(function, nodes.TypeInfo):
            field = member(function.mro, name or "")
            return (field, self._module) if isinstance(field, nodes.Var) else None
        arguments = function.arguments if isinstance(function, nodes.FuncDef) else []
        home = self._definitions.module_of(function, self._module)
        return next(((a.variable, home) for a in arguments if a.variable.name == name), None)


_RULES: dict[str, Callable[[_Tracer], _Origins]] = {
    "arg-type": _Tracer.argument,
    "assignment": _Tracer.assignment,
    "attr-defined": _Tracer.missing_attribute,
    "call-arg": _Tracer.signature,
    "call-overload": _Tracer.overload,
    "has-type": _Tracer.value,
    "index": _Tracer.subscript,
    "list-item": _Tracer.value,
    "misc": _Tracer.miscellaneous,
    "no-untyped-call": _Tracer.untyped_call,
    "no-untyped-def": _Tracer.untyped_function,
    "operator": _Tracer.operation,
    "override": _Tracer.override,
    "return-value": _Tracer.returned,
    "typeddict-item": _Tracer.value,
    "union-attr": _Tracer.missing_attribute,
    "untyped-decorator": _Tracer.untyped_decorator,
    "var-annotated": _Tracer.value,
}
