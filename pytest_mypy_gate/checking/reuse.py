"""Which of mypy's earlier results still hold.

A module's result is reused only if nothing that it can reach has changed, through any chain of
imports, installed packages included. If all that changed are function bodies, and plain functions
that it never names, it keeps its errors, provided that its skeleton still gives the same interface.

mypy's own cache is laxer, so the launcher keeps a ledger beside it. `work` applies the rule twice:
to a guess before a run, which only saves time, and afterwards to what really changed.
"""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from typing import Callable, Collection, Iterable, Mapping, NamedTuple, Optional

from pytest_mypy_gate.checking import skeletons
from pytest_mypy_gate.checking.inputs import Input
from pytest_mypy_gate.checking.model import Message
from pytest_mypy_gate.checking.skeletons import Skeleton

Read = Callable[[str], Optional[bytes]]

# mypy looks for names such as `__getattr__` by itself, and a file need not be in UTF-8.
_PLAIN_NAME = re.compile(r"(?!__)\w+", re.ASCII)
_WORD = re.compile(r"\w+")
_DEFINED_NAME = re.compile(rb"\bdef \w+")
_STAR_IMPORT = re.compile(r"import[\s\\]*\*")


class Symbols(NamedTuple):
    """Digests of the parts of an interface."""

    functions: Mapping[str, str]  # each plain function, whether defined or imported
    others: str
    # mypy numbers the variables of an inferred generic type as it goes, so its hash of such an
    # interface depends on how much it has checked before. `others` leaves those numbers out.
    has_serial_numbers: bool = False


class Module(NamedTuple):
    """A module as it was when mypy last checked it from its whole source."""

    path: str
    content: str
    salt: str  # see launcher/files.py
    imports: tuple[str, ...]  # every name that it imports, or that would be a module if it existed
    indirect: tuple[str, ...]  # other modules that mypy saw it use
    interface: str = ""  # mypy's hash of it
    surroundings: str = ""  # a digest of its path, its import cycle, and where its imports lead
    skeleton: Skeleton | None = None
    declarations: str = ""  # if it has no skeleton
    symbols: Symbols | None = None
    # The members of its protocols, which a module can implement, and what it imports under an
    # alias. Code can depend on a function of such a name without naming it.
    passes_on: frozenset[str] = frozenset()
    forgotten: Mapping[str, str] = {}  # see launcher/forgotten.py
    is_installed: bool = False
    messages: tuple[Message, ...] = ()
    silenced: str = ""  # why mypy reports no errors in it
    lacks: tuple[str, ...] = ()  # what it imports from a newer standard library than the target's


class Ledger(NamedTuple):
    plugin_inputs: Mapping[Input, str] = {}
    modules: Mapping[str, Module] = {}
    submodules: frozenset[str] = frozenset()  # those that anything imports, marked if missing
    untyped: Mapping[str, Mapping[Input, str]] = {}
    imports_of_untyped: frozenset[str] = frozenset()
    bad_skeletons: frozenset[str] = frozenset()  # contents whose skeleton gave another interface


class Changes(NamedTuple):
    """The modules that changed, from the smallest kind of change to the largest."""

    edited: set[str]
    frames: set[str]  # see skeletons.py
    functions: dict[str, set[str]]  # the plain functions that are all that changed in an interface
    interfaces: set[str]


class Work(NamedTuple):
    """The modules that mypy has to go through."""

    whole: set[str]
    as_skeleton: set[str]  # or whole


def work(modules: Mapping[str, Module], changes: Changes, read: Read) -> Work:
    imports = _imports(modules)
    importers = _reversed(imports)

    def with_cycles(names: set[str]) -> set[str]:
        """mypy checks a cycle as one. For speed, this also takes what lies between two names."""
        return _closure(names, importers) & _closure(names, imports)

    passed_on = {word for module in modules.values() for word in module.passes_on}
    by_name = {
        home: functions
        for home, functions in changes.functions.items()
        if all(_PLAIN_NAME.fullmatch(name) and name not in passed_on for name in functions)
    }
    whole = _closure(changes.interfaces | (changes.functions.keys() - by_name.keys()), importers)
    reaching = _closure(by_name, importers) - whole
    users = _users(by_name, {name: modules[name] for name in reaching}, read)
    # In these, a variable may now get its type earlier or later, which their cycle can notice.
    whole |= with_cycles((changes.frames - whole) | users)
    as_skeleton = reaching | with_cycles(changes.edited - whole)
    whole |= {*changes.edited, *by_name}

    taken: set[str] = set()
    added = whole | as_skeleton
    while added:
        taken |= added
        # mypy would see a change in these, and check their importers whole.
        more = _closure((name for name in added if _has_serial_numbers(modules[name])), importers)
        cached = {name: modules[name] for name in _closure(added, imports) - taken}
        lossy = _needed_from_source(cached, (modules[name] for name in added), passed_on, read)
        added = (more | with_cycles(lossy)) - taken
    return Work(whole, taken - whole)


def _needed_from_source(
    cached: Mapping[str, Module], readers: Iterable[Module], passed_on: set[str], read: Read
) -> set[str]:
    """Return the modules with a symbol that the readers may use, and that the cache gets wrong.

    Installed packages would take too long.
    """
    symbols = {
        name: {symbol.rpartition(".")[2] for symbol in module.forgotten}
        for name, module in cached.items()
        if module.forgotten and not module.is_installed
    }
    if not symbols:
        return set()
    used = passed_on.union(*(_WORD.findall(_text(read(module.path))) for module in readers))
    return {
        name
        for name, words in symbols.items()
        if any(word in used or not _PLAIN_NAME.fullmatch(word) for word in words)
    }


def _has_serial_numbers(module: Module) -> bool:
    return module.symbols is not None and module.symbols.has_serial_numbers


def _users(functions: Mapping[str, set[str]], among: Mapping[str, Module], read: Read) -> set[str]:
    """Return the modules that may use these functions. Where one is, only the skeleton counts."""
    names = {name for of_one_home in functions.values() for name in of_one_home}
    found = set()
    star_importers: dict[str, list[str]] = defaultdict(list)
    for name, module in among.items():
        source = read(module.path) or b""
        if name in functions and module.skeleton:
            source = _DEFINED_NAME.sub(b"", skeletons.shortened(source, module.skeleton.bodies))
        text = _text(source)
        if not names.isdisjoint(_WORD.findall(text)):
            found.add(name)
        for other in module.imports if _STAR_IMPORT.search(text) else ():
            star_importers[other].append(name)
    # A star import takes a function without naming it, and may clash with another.
    takers = [name for owner in (*functions, *found) for name in star_importers[owner]]
    return found | _closure(takers, star_importers)


def _text(source: bytes | None) -> str:
    """Spell each name as Python does."""
    return unicodedata.normalize("NFKC", (source or b"").decode("utf-8", "replace"))


def outdated(
    modules: Mapping[str, Module], needed: Work, done: Work, doubted: Collection[str] = ()
) -> set[str]:
    """Return the modules whose result cannot stand, and all that were checked against them."""
    undone = {*needed.whole, *doubted, *(needed.as_skeleton - done.as_skeleton)} - done.whole
    return _closure(undone, _reversed(_imports(modules)))


def never_imported(sources: Iterable[str], modules: Mapping[str, Module]) -> set[str]:
    """Return the modules that a cold run would not load, but that mypy's cache has brought in."""
    edges = {
        name: [other for other in (*module.imports, *_packages_above(name)) if other in modules]
        for name, module in modules.items()
    }
    return modules.keys() - _closure({*sources, "builtins"} & modules.keys(), edges)


def using_submodules(names: Iterable[str], modules: Mapping[str, Module], read: Read) -> set[str]:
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
