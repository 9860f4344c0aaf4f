"""The ledger, which tells a quick run which of mypy's earlier results it may reuse.

There is one rule: mypy checks again each edited module with its import cycle, and every module
that can reach a changed interface, through any chain of imports. mypy's own rule is laxer, and
misses errors that arrive through an indirect import.

The rule is applied twice: before a build to a guess, which only saves time, and after it to what
really changed.
"""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Callable, Collection, Iterable, Mapping, NamedTuple, Optional

from pytest_mypy_gate.cache.inputs import PREFIX, Inputs, digest, under_our_prefix, with_our_prefix
from pytest_mypy_gate.common.runs import Message
from pytest_mypy_gate.util.graphs import reachable, reverse

Read = Callable[[str], Optional[bytes]]

_DECLARATION = re.compile(
    rb"\n(?:[^\s#].*|[ \t]+(?:(?:async def|def|class|import|from) |@|self\.\w+ *[:=]).*)"
)


class Module(NamedTuple):
    """A module as it was when mypy last checked it."""

    path: str
    content: str  # a digest of its source
    nonce: str  # under which mypy's cache holds it; see launcher/files.py
    imports: tuple[str, ...]  # every name that it imports, or that would be a module if it existed
    indirect: tuple[str, ...]  # other modules that mypy saw it use
    interface: str = ""  # mypy's hash of it
    surroundings: str = ""  # a digest of its path, its import cycle, and where its imports lead
    declarations: str = ""  # see the function of that name
    messages: tuple[Message, ...] = ()
    used_ignores: tuple[int, ...] = ()
    checks_unannotated: bool = False
    silenced: str = ""  # why mypy reports no errors in it
    lacks: tuple[str, ...] = ()  # what it imports from a newer standard library than the target's


class Ledger(NamedTuple):
    plugin_inputs: Inputs = {}
    modules: Mapping[str, Module] = {}
    submodules: frozenset[str] = frozenset()  # those that anything imports, marked if missing
    untyped: Mapping[str, Inputs] = {}  # packages that mypy cannot read, with their files
    imports_of_untyped: frozenset[str] = frozenset()
    prefix: str = PREFIX

    def with_our_prefix(self) -> Ledger:
        if self.prefix == PREFIX:
            return self
        return self._replace(
            plugin_inputs=with_our_prefix(self.plugin_inputs, self.prefix),
            modules={
                name: module._replace(path=under_our_prefix(module.path, self.prefix))
                for name, module in self.modules.items()
            },
            untyped={n: with_our_prefix(files, self.prefix) for n, files in self.untyped.items()},
            prefix=PREFIX,
        )


class Changes(NamedTuple):
    """The names of the modules that changed."""

    edited: set[str]
    interfaces: set[str]  # those whose change other modules can notice


class ImportGraph:
    """A graph of the modules that use each other, directly or as mypy saw them do."""

    def __init__(self, modules: Mapping[str, Module]) -> None:
        self._imports = {
            name: [other for other in module.imports + module.indirect if other in modules]
            for name, module in modules.items()
        }
        self._importers = reverse(self._imports)

    def reaching(self, names: Iterable[str]) -> set[str]:
        """Return these modules, and all that can reach one of them."""
        return reachable(names, self._importers)

    def to_check(self, changes: Changes) -> set[str]:
        """Apply the rule. With several edited modules, it also takes those between two of them."""
        cycles = self.reaching(changes.edited) & reachable(changes.edited, self._imports)
        return cycles | self.reaching(changes.interfaces)


def declarations(source: bytes) -> str:
    """Hash the lines that most likely make up a module's interface."""
    return digest(b"".join(_DECLARATION.findall(b"\n" + source)))


def guessed_changes(
    modules: Mapping[str, Module], content_of: Callable[[str], str], read: Read
) -> Changes:
    """Guess from the text of the edited files. A wrong guess costs only time."""
    edited = {name for name, module in modules.items() if content_of(module.path) != module.content}
    sources = {name: read(modules[name].path) for name in edited}
    redeclared = {
        name
        for name, source in sources.items()
        if source is None or declarations(source) != modules[name].declarations
    }
    return Changes(edited, redeclared)


def actual_changes(before: Mapping[str, Module], now: Mapping[str, Module]) -> Changes:
    found = Changes(edited=set(), interfaces=set())
    for name, new in now.items():
        old = before.get(name)
        if old is None or new.content != old.content:
            found.edited.add(name)
        if old is None or (new.interface, new.surroundings) != (old.interface, old.surroundings):
            found.interfaces.add(name)
    return found


def never_imported(sources: Iterable[str], modules: Mapping[str, Module]) -> set[str]:
    """Return the modules that a cold run would not load, but that mypy's cache has brought in."""
    edges = {name: (*module.imports, *_packages_above(name)) for name, module in modules.items()}
    return modules.keys() - reachable({*sources, "builtins"}, edges)


def using_submodules(names: Collection[str], modules: Mapping[str, Module], read: Read) -> set[str]:
    """Return the modules that may name these submodules without importing them.

    After `import a`, mypy may accept `a.b` because some unrelated module imports that.
    """
    if not names:
        return set()
    children = defaultdict(list)
    for name in names:
        package, _, child = name.rpartition(".")
        children[package].append(re.escape(child.encode("utf-8", "surrogateescape")))
    graph, found = ImportGraph(modules), set()
    for package in children.keys() & modules.keys():
        use = re.compile(rb"\.[\s\\]*(?:%s)\b" % b"|".join(children[package]))
        for name in graph.reaching([package]):
            if use.search(read(modules[name].path) or b""):
                found.add(name)
    return found


def _packages_above(name: str) -> list[str]:
    parts = name.split(".")
    return [".".join(parts[:depth]) for depth in range(1, len(parts))]
