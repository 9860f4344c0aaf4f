"""What mypy knows of a checked module, but puts neither in its cache nor in its hash.

Code that is checked against the cached module can get other errors than in a cold run.
"""

from __future__ import annotations

from typing import Any, Iterator

from mypy import nodes, types
from mypy.typevars import fill_typevars

from pytest_mypy_gate.checking.launcher import trees


def details(tree: Any) -> dict[str, str]:
    """Return the symbols that the cache gets wrong, each with what it forgets of them."""
    found = {}
    for owner in (tree, *trees.classes(tree)):
        for name, symbol in owner.names.items():
            node, fullname = symbol.node, f"{owner.fullname}.{name}"
            if node is None or node.fullname != fullname:  # it is imported
                continue
            marks = list(_of_symbol(node, owner))
            if any(marks):
                found[fullname] = "|".join(marks)
            if _is_enum_member(node):  # it counts wherever the enum goes, named or not
                found[f"{fullname}.__member__"] = "member"
    return found


def _of_symbol(node: Any, owner: Any) -> Iterator[str]:
    if isinstance(node, nodes.OverloadedFuncDef):
        for item in node.items:
            yield from _of_symbol(item, owner)
    elif isinstance(node, nodes.Decorator):
        yield from _of_type(node.var.type)
        # Without its decorators, mypy takes a method's first parameter for a plain `self`.
        if getattr(node.func, "is_trivial_self", False):
            instance = fill_typevars(owner)
            plain = types.TypeType(instance) if node.func.is_class else instance
            for signature in _signatures(types.get_proper_type(node.var.type)):
                yield "" if _starts_with(signature, plain) else "other self"
    elif isinstance(node, nodes.Var) and node.is_inferred:
        yield from _of_type(node.type)


def _of_type(kind: Any) -> Iterator[str]:
    """Yield marks for a type and its parts, which are empty where the cached copy is as good."""
    if isinstance(kind, types.CallableType):
        # A common base of concrete classes, as in `[B, C]`, may be called although it is abstract.
        yield "concrete" if kind.from_type_type and _cannot_be_made(kind) else ""
        # Calls of `dict`, `tuple` and a `partial` with a ParamSpec have rules of their own.
        is_usual = kind.special_sig == "partial" and kind.param_spec() is None
        yield "" if is_usual else kind.special_sig or ""
    elif isinstance(kind, types.Overloaded):
        # A variable's overloads lose their link to the definitions, and so their deprecation.
        yield from (_deprecation(item.definition) for item in kind.items)
    elif isinstance(kind, types.UninhabitedType):
        # Code after a call that returns a real `Never` is not checked.
        yield "unsolved" if kind.ambiguous else ""
    elif isinstance(kind, types.ProperType):
        # `name or sys.exit()` is always true, which decides which branches are checked.
        truth = (kind.can_be_true, kind.can_be_false)
        is_usual = truth == (kind.can_be_true_default(), kind.can_be_false_default())
        yield "" if is_usual else str(truth)
    for part in _parts(kind):
        yield from _of_type(part)


def _parts(kind: Any) -> list[Any]:
    if isinstance(kind, types.Instance):
        return [*kind.args, *(kind.extra_attrs.attrs.values() if kind.extra_attrs else ())]
    if isinstance(kind, types.TypeAliasType):
        return list(kind.args)
    if isinstance(kind, (types.UnionType, types.TupleType, types.Overloaded)):
        return list(kind.items)
    if isinstance(kind, types.TypedDictType):
        return list(kind.items.values())
    if isinstance(kind, types.CallableType):
        return [*kind.arg_types, kind.ret_type]
    return [kind.item] if isinstance(kind, types.TypeType) else []


def _signatures(kind: Any) -> list[Any]:
    return list(kind.items) if isinstance(kind, types.FunctionLike) else []


def _starts_with(signature: Any, plain_self: Any) -> bool:
    if not signature.arg_kinds or not signature.arg_kinds[0].is_positional(star=True):
        return False
    first = types.get_proper_type(signature.arg_types[0])
    return isinstance(first, types.AnyType) or first == plain_self


def _cannot_be_made(kind: Any) -> bool:
    return bool(kind.is_type_obj()) and (
        kind.type_object().is_abstract or kind.type_object().is_protocol
    )


def _deprecation(definition: Any) -> str:
    function = definition.func if isinstance(definition, nodes.Decorator) else definition
    return getattr(function, "deprecated", None) or ""


def _is_enum_member(node: Any) -> bool:
    return isinstance(node, nodes.Decorator) and any(
        isinstance(decorator, nodes.RefExpr) and decorator.fullname == "enum.member"
        for decorator in node.decorators
    )
