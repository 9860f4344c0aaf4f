"""Tracing each error to the definitions at which one edit may remove it.

An error has several origins, the likeliest first. gate/causes.py chooses among them.
"""

from __future__ import annotations

import itertools
import re
from contextlib import suppress
from typing import Any, Callable, Dict

from mypy import nodes, types
from mypy.erasetype import remove_instance_last_known_values
from mypy.join import join_types
from mypy.messages import format_type_bare

from pytest_mypy_gate.launcher.definitions import (
    Definitions,
    Origins,
    member,
    operands,
    undecorated,
)
from pytest_mypy_gate.runs import Origin

Needed = Dict[Origin, Any]  # the type that would take all that was put there
_ANY = re.compile(r"\bAny\b")
_NO_ADVICE = re.compile(r"[<(?@]|\b(object|function|overloaded|Module|Never)\b")  # or no annotation
_ADDS_AN_ITEM = ("append", "appendleft", "add")


class Tracing:
    """Traces the errors of one build. A fault only loses a trace, and never a verdict."""

    def __init__(self, manager: Any, path_of: Callable[[str], str | None]) -> None:
        self._manager, self._path_of = manager, path_of
        self._needed: Needed = {}

    def origins(self, tree: Any, typed: Any) -> dict[tuple[int, str], tuple[Origin, ...]]:
        """Return the origins of a checked module's errors, by their lines and texts."""
        found = {}
        definitions = Definitions(self._manager, typed, self._path_of)
        for e in self._manager.errors.error_info_map.get(tree.path, ()):
            # Older releases have no code for that error.
            is_decorator = e.message.startswith("Untyped decorator")
            rule = _RULES.get("untyped-decorator" if is_decorator else e.code and e.code.code)
            if rule and e.severity == "error":
                with suppress(Exception):
                    tracer = _Tracer(e, tree.fullname, definitions, self._needed)
                    found[e.line, e.message] = tuple(dict.fromkeys(rule(tracer)))
        return found

    def completed(self, origin: Origin) -> Origin:
        """Spell out the type that an origin needs, once all its uses are known."""
        spelled = ""
        if origin.needs:
            with suppress(Exception):
                spelled = format_type_bare(self._needed[origin], self._manager.options)
        is_vague = len(_ANY.findall(spelled)) > len(_ANY.findall(origin.type))
        is_useless = is_vague or _NO_ADVICE.search(spelled) or spelled in (origin.type, "Any")
        return origin._replace(needs="" if is_useless else spelled)


class _Tracer:
    """The rules for one error. Each is for some error codes."""

    def __init__(self, error: Any, module: str, definitions: Definitions, needed: Needed) -> None:
        self._text, self._module, self._definitions = error.message, module, definitions
        self._syntax, self._needed = definitions.syntax(module), needed
        self._faulty = self._syntax.expression_at(error)
        self._statement, self._owner = self._syntax.statement_at(error)

    def value(self) -> Origins:
        return self._of(self._faulty)

    def missing_attribute(self) -> Origins:
        faulty, text = self._faulty, self._text
        if not isinstance(faulty, nodes.MemberExpr) or f'attribute "{faulty.name}"' not in text:
            yield from self._of(faulty)  # as for the `__iter__` of a loop
            return
        yield from self._of(faulty.expr)
        for info in self._definitions.classes_of(faulty.expr):
            if f'"{info.name}' in self._text.partition(" of ")[0] and not info.get(faulty.name):
                lacking = self._definitions.of_node("missing", info, self._module)
                yield from (o._replace(name=f"{o.name}.{faulty.name}") for o in lacking)

    def operation(self) -> Origins:
        statement, faulty = self._statement, self._faulty
        is_update = isinstance(statement, nodes.OperatorAssignmentStmt)
        if is_update and faulty in (statement.lvalue, statement.rvalue):
            sides = [statement.lvalue, statement.rvalue]
        elif isinstance(faulty, nodes.CallExpr) and "not callable" in self._text:
            sides = [faulty.callee]
        else:
            outer = self._syntax.parent(faulty)
            is_whole = isinstance(faulty, (nodes.OpExpr, nodes.ComparisonExpr, nodes.UnaryExpr))
            is_operand = outer is not None and not (is_whole or isinstance(outer, nodes.CallExpr))
            sides = operands(outer if is_operand else faulty) or [faulty]
        for side in [side for side in sides if self._is_vague(side)] or sides:
            yield from self._of(side)

    def overload(self) -> Origins:
        is_call = isinstance(self._faulty, nodes.CallExpr)
        for value in filter(self._is_vague, self._faulty.args) if is_call else [self._faulty]:
            yield from self._of(value)

    def miscellaneous(self) -> Origins:
        if self._text.endswith("not callable"):
            yield from self.operation()
        elif self._text.endswith("object is not iterable"):
            is_unpacked = isinstance(self._statement, nodes.AssignmentStmt)
            yield from self._of(self._statement.rvalue if is_unpacked else self._faulty)

    def subscript(self) -> Origins:
        outer = self._syntax.parent(self._faulty)
        if self._text.startswith("Invalid index") and isinstance(outer, nodes.IndexExpr):
            yield from self._of(outer.index)
            yield from self._of(outer.base)
        else:
            yield from self._of(self._faulty)

    def argument(self) -> Origins:
        yield from self._of(self._faulty)
        call = self._syntax.parent(self._faulty)
        if not isinstance(call, nodes.CallExpr):
            return
        if parameter := self._parameter(call):
            variable, function = parameter
            origins = self._definitions.of_variable(variable, self._module, function)
            yield from self._taking(origins, variable.type, self._faulty)
        elif self._definitions.has_generic_receiver(call):
            adds = self._faulty if call.callee.name in _ADDS_AN_ITEM else None
            yield from self._storing(call.callee.expr, adds, as_item=True)

    def assignment(self) -> Origins:
        statement = self._statement
        if isinstance(statement, nodes.AssignmentStmt):
            target = statement.lvalues[0]
            if "base class" in self._text and isinstance(self._owner, nodes.ClassDef):
                yield from self._inherited(getattr(target, "name", ""))
                return
            is_item = isinstance(target, nodes.IndexExpr)
            yield from self._storing(target.base if is_item else target, statement.rvalue, is_item)
            yield from self._of(statement.rvalue)
        elif isinstance(statement, nodes.OperatorAssignmentStmt):
            yield from self._of(statement.lvalue)
        elif isinstance(statement, nodes.FuncDef):  # a default
            for argument in (a for a in statement.arguments if a.initializer is self._faulty):
                origins = self._definitions.of_variable(argument.variable, self._module)
                yield from self._taking(origins, argument.variable.type, self._faulty)

    def returned(self) -> Origins:
        origins = self._definitions.of_return(self._owner, self._module)
        is_plain = self._owner.type and not (self._owner.is_coroutine or self._owner.is_generator)
        value = self._statement.expr if is_plain else None
        yield from self._taking(origins, is_plain and self._owner.type.ret_type, value)
        yield from self._of(self._faulty)

    def signature(self) -> Origins:
        calls = (self._faulty, self._syntax.parent(self._faulty))
        for callee in (self._function(c) for c in calls if isinstance(c, nodes.CallExpr)):
            if callee is not None and (self._quotes(callee.name) or callee.name == "__init__"):
                return self._definitions.of_node("signature", callee, self._module)
        return iter(())

    def untyped_call(self) -> Origins:
        return (origin._replace(kind="untyped") for origin in self.signature())

    def untyped_function(self) -> Origins:
        return self._if_bare(undecorated(self._statement))

    def untyped_decorator(self) -> Origins:
        decorator = getattr(self._faulty, "callee", self._faulty)
        return self._if_bare(self._definitions.node_of(decorator))

    def _if_bare(self, node: Any) -> Origins:
        is_bare = isinstance(node, nodes.FuncDef) and node.type is None
        return self._definitions.of_node("untyped", node if is_bare else None, self._module)

    def override(self) -> Origins:
        method = undecorated(self._statement)
        return self._inherited(method.name if isinstance(method, nodes.FuncDef) else "")

    def _inherited(self, name: str) -> Origins:
        """Yield the definition of a name in the base class that the message names."""
        bases = self._owner.info.mro[1:] if isinstance(self._owner, nodes.ClassDef) else []
        node = member([b for b in bases if self._quotes(b.name) or self._quotes(b.fullname)], name)
        if isinstance(node, nodes.Var):
            return self._definitions.of_variable(node, self._module)
        return self._definitions.of_node("base", node, self._module)

    def _of(self, value: Any) -> Origins:
        about_none = "None" in self._text or "Optional[" in self._text
        for origin in self._definitions.of_value(value, self._module, about_none):
            if origin.kind != "field" or origin.name.rpartition(".")[2] in self._text:
                yield origin

    def _storing(self, place: Any, value: Any, as_item: bool) -> Origins:
        """Yield the origins of a place that refuses a value, for itself or as one of its items."""
        variable = self._definitions.node_of(place)
        if not isinstance(variable, nodes.Var):
            return self._of(place)
        return self._taking(self._of(place), variable.type, value, as_item)

    def _taking(self, found: Origins, declared: Any, value: Any, as_item: bool = False) -> Origins:
        """Note that the first of some origins, whose type is `declared`, has to take a value."""
        given = self._definitions.type_of(value)
        for origin in itertools.islice(found, 1 if given and declared else 0):
            origin = origin._replace(needs="?")  # `Tracing.completed` spells it out
            self._needed[origin] = _joined(self._needed.get(origin, declared), given, as_item)
            yield origin
        yield from found

    def _quotes(self, name: str) -> bool:
        return f'"{name}"' in self._text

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

    def _parameter(self, call: Any) -> tuple[Any, Any] | None:
        """Return the user's parameter or field that takes the faulty argument, and its function."""
        function, callee = self._function(call), self._definitions.type_of(call.callee)
        index = call.args.index(self._faulty)
        is_own = self._definitions.is_own(function, self._module)
        if not (is_own and isinstance(callee, types.CallableType)):
            return None
        is_positional = call.arg_kinds[index] == nodes.ARG_POS and index < len(callee.arg_names)
        name = callee.arg_names[index] if is_positional else call.arg_names[index]
        if isinstance(function, nodes.TypeInfo):
            field = member(function.mro, name or "")
            return (field, None) if isinstance(field, nodes.Var) else None
        arguments = function.arguments if isinstance(function, nodes.FuncDef) else []
        return next(((a.variable, function) for a in arguments if a.variable.name == name), None)


def _joined(declared: Any, given: Any, as_item: bool) -> Any:
    """Let mypy widen a type, or that of its items. None stands for no type that would do."""
    declared, given = types.get_proper_type(declared), remove_instance_last_known_values(given)
    if isinstance(declared, types.PartialType):
        declared = types.NoneType() if declared.type is None else None
    if declared is None or not as_item:
        return declared and join_types(declared, given)
    if not (isinstance(declared, types.Instance) and declared.args):
        return None
    return declared.copy_modified(args=[*declared.args[:-1], join_types(declared.args[-1], given)])


_RULES: dict[str, Callable[[_Tracer], Origins]] = {
    "arg-type": _Tracer.argument,
    "assignment": _Tracer.assignment,
    "call-arg": _Tracer.signature,
    "call-overload": _Tracer.overload,
    "index": _Tracer.subscript,
    "misc": _Tracer.miscellaneous,
    "no-untyped-call": _Tracer.untyped_call,
    "no-untyped-def": _Tracer.untyped_function,
    "operator": _Tracer.operation,
    "override": _Tracer.override,
    "return-value": _Tracer.returned,
    "untyped-decorator": _Tracer.untyped_decorator,
    **dict.fromkeys(["attr-defined", "union-attr"], _Tracer.missing_attribute),
    **dict.fromkeys(["has-type", "list-item", "typeddict-item", "var-annotated"], _Tracer.value),
}
