"""Which of mypy's earlier results still hold.

There is one rule: a module's result is reused only if nothing that it can reach has changed,
through any chain of imports, installed packages included. mypy's own cache is laxer, so the
launcher keeps a ledger beside it. `expected_stale` is a guess from before a run, which only
saves time. `outdated` applies the rule afterwards, to the imports that the run really had.
"""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Callable, Collection, Iterable, Mapping, NamedTuple

from pytest_mypy_gate.checking.inputs import Input, digest
from pytest_mypy_gate.checking.model import Message

_DECLARATION = re.compile(rb"^(?:[^\s#].*|[ \t]+(?:async def|def|class|import|from) .*)", re.M)


class Module(NamedTuple):
    """A module as it was when mypy last checked it from its source."""

    path: str
    content: str
    declarations: str
    salt: str  # see launcher/files.py
    imports: tuple[str, ...]  # every name that it imports, or that would be a module if it existed
    indirect: tuple[str, ...]  # other modules that mypy saw it use
    exposed: str  # a digest of all that others can see: its interface, and where its imports lead
    messages: tuple[Message, ...] = ()
    silenced: str = ""  # why mypy reports no errors in it
    lacks: tuple[str, ...] = ()  # what it imports from a newer standard library than the target's


class Ledger(NamedTuple):
    plugin_inputs: Mapping[Input, str]
    modules: Mapping[str, Module]
    submodules: frozenset[str]  # those that anything imports, marked where they are missing
    untyped: Mapping[str, Mapping[Input, str]]
    imports_of_untyped: frozenset[str]


def declarations(source: bytes) -> str:
    """Hash the lines that most likely make up a module's interface."""
    return digest(b"\n".join(_DECLARATION.findall(source)))


def expected_stale(modules: Mapping[str, Module], read: Callable[[str], bytes | None]) -> set[str]:
    """Return the edited modules, and the others that will probably have to be checked too."""
    edited, redeclared = set(), set()
    for name, module in modules.items():
        source = read(module.path)
        if source is None or digest(source) != module.content:
            edited.add(name)
            if source is None or declarations(source) != module.declarations:
                redeclared.add(name)
    imports = _imports(modules)
    importers = _reversed(imports)
    in_cycles = _closure(edited, importers) & _closure(edited, imports)  # mypy checks these as one
    return in_cycles | _closure(redeclared, importers)


def outdated(
    before: Mapping[str, Module],
    now: Mapping[str, Module],
    checked: Collection[str],
    doubted: Collection[str] = (),
) -> set[str]:
    """Return the modules whose result cannot stand, and all that were checked against them.

    `checked` are those that mypy has just checked from their source.
    """
    importers = _reversed(_imports(now))
    changed = {
        name
        for name, module in now.items()
        if name not in before or module.exposed != before[name].exposed
    }
    wrongly_reused = {*_closure(changed, importers), *doubted}.difference(checked)
    return _closure(wrongly_reused, importers)


def never_imported(sources: Iterable[str], modules: Mapping[str, Module]) -> set[str]:
    """Return the modules that a cold run would not load, but that mypy's cache has brought in."""
    edges = {
        name: [other for other in (*module.imports, *_packages_above(name)) if other in modules]
        for name, module in modules.items()
    }
    return modules.keys() - _closure({*sources, "builtins"} & modules.keys(), edges)


def using_submodules(
    names: Iterable[str], modules: Mapping[str, Module], read: Callable[[str], bytes | None]
) -> set[str]:
    """Return the modules that may name these submodules without importing them.

    After `import a`, mypy may accept `a.b` because some unrelated module imports that.
    """
    children = defaultdict(list)
    for name in names:
        package, _, child = name.rpartition(".")
        children[package].append(re.escape(child.encode("utf-8", "surrogateescape")))
    importers = _reversed(_imports(modules))
    found = set()
    for package in children.keys() & modules.keys():
        use = re.compile(rb"\.[\s\\]*(?:%s)\b" % b"|".join(children[package]))
        for name in _closure([package], importers):
            if use.search(read(modules[name].path) or b""):
                found.add(name)
    return found


def _packages_above(name: str) -> list[str]:
    parts = name.split(".")
    return [".".join(parts[:depth]) for depth in range(1, len(parts))]


def _imports(modules: Mapping[str, Module]) -> dict[str, list[str]]:
    return {
        name: [other for other in (*module.imports, *module.indirect) if other in modules]
        for name, module in modules.items()
    }


def _reversed(edges: Mapping[str, list[str]]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {name: [] for name in edges}
    for name, others in edges.items():
        for other in others:
            found[other].append(name)
    return found


def _closure(start: Iterable[str], edges: Mapping[str, list[str]]) -> set[str]:
    found = set(start)
    waiting = list(found)
    while waiting:
        new = set(edges[waiting.pop()]) - found
        found |= new
        waiting += new
    return found
