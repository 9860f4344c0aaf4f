"""What the ledger needs from the tree of a module."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from typing import Any, Iterable, Iterator, Sequence

from mypy import nodes
from mypy.errors import Errors
from mypy.parse import parse
from mypy.util import decode_python_encoding

from pytest_mypy_gate.checking import skeletons
from pytest_mypy_gate.checking.inputs import digest
from pytest_mypy_gate.checking.reuse import Symbols
from pytest_mypy_gate.checking.skeletons import Function, Lines, Skeleton

_SERIAL_NUMBER = re.compile(r'"id": [1-9]\d*, "namespace": ""')  # 0 is always `Self`
_as_text = json.JSONEncoder(check_circular=False).encode


def functions_in(source: bytes, path: str, options: Any) -> list[Function] | None:
    """Parse a file ahead of the build. What is wrong with it is for the build to say."""
    errors = Errors(options)
    at_once = {"eager": True} if getattr(options, "native_parser", False) else {}
    with suppress(Exception):
        tree = parse(decode_python_encoding(source), path, None, errors, options, **at_once)
        if not errors.is_blockers():
            return list(functions(tree.defs))
    return None


def functions(statements: Iterable[Any], prefix: str = "") -> Iterator[Function]:
    for statement in statements:
        if isinstance(statement, nodes.ClassDef):
            yield from functions(statement.defs.body, f"{prefix}{statement.name}.")
        elif isinstance(statement, nodes.OverloadedFuncDef):
            for function in functions(statement.items, prefix):
                yield function._replace(is_plain=False)
        elif isinstance(statement, (nodes.FuncDef, nodes.Decorator)):
            node = statement.func if isinstance(statement, nodes.Decorator) else statement
            body = node.body
            if body.body and body.end_line:
                yield Function(
                    name=prefix + node.name,
                    header=Lines(node.line - 1, body.line - 1),
                    body=Lines(body.line - 1, body.end_line),
                    body_column=body.column,
                    is_plain=node is statement and not prefix,
                    may_be_abstract=bool(prefix)
                    and len(body.body) <= 2
                    and _is_idle(body.body[-1]),
                )


def _is_idle(statement: Any) -> bool:
    if isinstance(statement, nodes.ExpressionStmt):
        return isinstance(statement.expr, (nodes.StrExpr, nodes.EllipsisExpr))
    return isinstance(statement, (nodes.PassStmt, nodes.RaiseStmt))


def skeleton(tree: Any, source: bytes, functions: Sequence[Function]) -> Skeleton:
    """Return the skeleton of a checked module."""
    members = (symbol for info in classes(tree) for symbol in info.names.values())
    # mypy calls an attribute implicit if an assignment such as `self.x = 0` defines it.
    lines = {symbol.node.line - 1 for symbol in members if symbol.implicit and symbol.node}
    defining = {method.name for method in functions if not lines.isdisjoint(range(*method.body))}
    found = skeletons.skeleton(source, functions, defining)
    needs_its_bodies = any(map(_is_from_a_body, tree.names))
    return found._replace(bodies=()) if needs_its_bodies else found


def protocol_members(tree: Any) -> set[str]:
    return {name for info in classes(tree) if info.is_protocol for name in info.names}


def classes(owner: Any) -> Iterator[Any]:
    """Yield the classes that a checked module or class defines, at any depth."""
    for name, symbol in owner.names.items():
        if isinstance(symbol.node, nodes.TypeInfo) and (
            symbol.node.fullname == f"{owner.fullname}.{name}" or _is_from_a_body(name)
        ):
            yield symbol.node
            yield from classes(symbol.node)


def _is_from_a_body(name: str) -> bool:
    """A module's interface also has its local classes, and those that `isinstance` makes up."""
    return "@" in name or "<" in name


def symbols(tree: Any) -> Symbols | None:
    """Hash a checked module's plain functions one by one, and all its other symbols together."""
    plain = [name for name, symbol in tree.names.items() if isinstance(symbol.node, nodes.FuncDef)]
    try:
        data = tree.serialize()
        each = {name: _as_text(data["names"].pop(name, None)) for name in plain}
        others = _as_text(data)
    except Exception:  # mypy cannot write every tree; any change of this one counts in full
        return None
    numbers: dict[str, str] = {}
    others = _SERIAL_NUMBER.sub(lambda id: numbers.setdefault(id[0], f"#{len(numbers)}"), others)
    return Symbols(
        functions={name: digest(text.encode()) for name, text in each.items()},
        others=digest(others.encode()),
        has_serial_numbers=bool(numbers),
    )
