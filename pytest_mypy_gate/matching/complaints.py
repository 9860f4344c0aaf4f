"""Whether two messages are one complaint: the same but for description, renames or shrinking."""

from __future__ import annotations

import functools
import re
from typing import Iterator

from pytest_mypy_gate.findings import Home, messages
from pytest_mypy_gate.findings.defects import Defect
from pytest_mypy_gate.findings.expressions import root_hash
from pytest_mypy_gate.findings.outline import Sources
from pytest_mypy_gate.findings.statements import HEADERS
from pytest_mypy_gate.matching.pairing import Pair

_COMPOUND_TYPE = re.compile(r"\w\[.*\]| \| ")


class Renames:
    """Tells a name that was renamed from another name.

    A rename leaves nothing under the old name. If both exist, the code now uses another thing. Each
    kind of name is looked for only where it can live, so a namesake of another kind proves nothing.
    """

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        # A name may be defined in every file, and asked about from every file.
        self._homes = functools.lru_cache(None)(self._find_homes)
        self._top_level = functools.lru_cache(None)(self._find_top_level)
        self._still_mentioned = functools.lru_cache(None)(
            lambda old, new: any(sources.mentions(path, old) for path in self._top_level(new))
        )
        self._parameter = functools.lru_cache(None)(self._is_parameter_renamed)
        self.method = functools.lru_cache(None)(self._is_method_renamed)

    def is_or_was(self, old: str, new: str, path: str) -> bool:
        """Tell whether two names are one function or class. Many modules may have a `Config`."""
        if old == new or not self._sources.defining[new] or self._sources.mentions(path, old):
            return old == new
        if new in self._sources.named(path):
            return True
        # With several of the old name, there is no telling which was meant. A lone one was.
        is_lone = len(self._top_level(old)) == 1
        return bool(self._top_level(new)) and not is_lone and not self._still_mentioned(old, new)

    def parameter(self, old: str, new: str, call: Defect, path: str) -> bool:
        """Tell whether a parameter of the called function, or a field of a class, was renamed."""
        symbol = f"{call.owner}.{call.callee}" if call.owner else call.callee
        is_local = self._sources.has(Home(path, symbol))
        return self._parameter(old, new, symbol, path if is_local else None)

    def _is_method_renamed(self, old: str, new: str, owner: str = "") -> bool:
        """Tell whether classes, of this name if one is given, have `new` and no `old` beside it."""
        classes = [home.owner for home in self._homes(new) if home.owner.symbol]
        classes = [home for home in classes if not owner or home.name == owner]
        beside = (Home(home.path, f"{home.symbol}.{old}") for home in classes)
        return bool(classes) and not any(map(self._sources.has, beside))

    def _is_parameter_renamed(self, old: str, new: str, symbol: str, path: str | None) -> bool:
        if path is None:
            named = self._homes(symbol.rpartition(".")[2])
            homes = [home for home in named if f".{home.symbol}".endswith(f".{symbol}")]
        else:
            homes = [Home(path, symbol)]
        having_new = [names for home in homes for names in self._parameters(home) if new in names]
        return bool(having_new) and not any(old in names for names in having_new)

    def _parameters(self, home: Home) -> Iterator[frozenset[str]]:
        """Yield the names in a function's header, or in a class's body and its constructor's."""
        constructors = self._sources.definitions(Home(home.path, f"{home.symbol}.__init__"))
        for scope in constructors or self._sources.definitions(home):
            yield scope.header.words if scope.header and scope.header.kind == "def" else scope.words

    def _find_homes(self, name: str) -> list[Home]:
        paths = self._sources.defining[name]
        return [home for path in paths for home in self._sources.named(path).get(name, [])]

    def _find_top_level(self, name: str) -> list[str]:
        """Return the files from which it can be imported: those where it is not just a method."""
        is_method = {home.path for home in self._homes(name) if home.owner.symbol}
        paths = self._sources.defining[name]
        return [p for p in paths if p not in is_method or self._sources.has(Home(p, name))]


def same_complaint(pair: Pair, renames: Renames) -> bool:
    if pair.entry.message == pair.finding.message:
        return True
    was, now, modules = pair.was, pair.now, pair.sources.modules
    if was.key != now.key or len(was.names) != len(now.names) or not _same_call(pair, renames):
        return False
    if was.module != now.module and (now.module not in modules or was.module in modules):
        return False
    # `"None" has no attribute` turns into `Item "None" of ...` when its variable is annotated.
    old, new = was.member or was.owner, now.member or now.owner
    if (was.member or now.member) and not renames.is_or_was(old, new, pair.finding.path):
        return False
    same_names = (_same_name(*names, pair, renames) for names in zip(was.names, now.names))
    return all(same_names) and _has_not_grown(pair, renames)


def _same_call(pair: Pair, renames: Renames) -> bool:
    was, now, path = pair.was, pair.now, pair.finding.path
    if pair.old.statement == pair.new.statement:
        # The same code calls the same thing, whatever mypy now takes it for, and nothing moved.
        return was.position == now.position
    if was.callee != now.callee and (was.owner or now.owner):
        same_class = renames.is_or_was(was.owner, now.owner, path)
        if not (same_class and renames.method(was.callee, now.callee, now.owner)):
            return False
    elif not renames.is_or_was(was.callee, now.callee, path):
        return False
    # An argument may change its position or become a keyword. Another keyword is another one.
    if was.position.isidentifier() and now.position.isidentifier() and was.position != now.position:
        return renames.parameter(was.position, now.position, now, path)
    return True


def _same_name(old: str, new: str, pair: Pair, renames: Renames) -> bool:
    if old == new or _is_variable_renamed(old, new, pair):
        return True
    if pair.was.kind in messages.WORDINGS:
        return False
    # An unlisted message may quote a class, or a type that is no name at all.
    is_type = _COMPOUND_TYPE.search(old) or _COMPOUND_TYPE.search(new)
    return bool(is_type) or renames.is_or_was(old, new, pair.finding.path)


def _is_variable_renamed(old: str, new: str, pair: Pair) -> bool:
    """Tell whether a name that the statement uses or defines was renamed."""
    statement, is_mentioned = pair.statement, pair.sources.mentions(pair.finding.path, old)
    if statement.kind in HEADERS and pair.finding.home.name == new:
        return not is_mentioned
    same_slot = pair.old.slot == pair.new.slot or bool(pair.old.format_1)
    if root_hash(new) in statement.variables:
        is_gone = root_hash(old) not in statement.scope.variables
        return is_gone and (pair.old.shape == pair.new.shape or (same_slot and bool(pair.old.slot)))
    # A key is part of its value's slot.
    return new in statement.words and (same_slot or pair.is_same_expression) and not is_mentioned


def _has_not_grown(pair: Pair, renames: Renames) -> bool:
    """Tell whether no more is wrong than was."""
    old, new, kind, path = pair.was.extent, pair.now.extent, pair.now.kind, pair.finding.path
    if old is None or new is None:
        return old == new

    def was_renamed(gone: str, item: str) -> bool:
        """Keys, unexpected keywords and error codes have no definition that could be renamed."""
        if kind == messages.MISSING_ARGUMENTS:
            return renames.parameter(gone, item, pair.now, path)
        if kind == messages.ABSTRACT_CLASS:
            return renames.method(gone, item)
        return kind == messages.UNHANDLED_CASES and renames.is_or_was(gone, item, path)

    added = set(new.listed - old.listed)
    for gone in sorted(old.listed - new.listed):
        added.discard(next((item for item in sorted(added) if was_renamed(gone, item)), ""))
    if not added:
        return new.unlisted <= old.unlisted
    # What a shortened list hid comes into view as the list shrinks.
    has_shrunk = len(new.listed) + new.unlisted < len(old.listed) + old.unlisted
    return has_shrunk and len(added) + new.unlisted <= old.unlisted
