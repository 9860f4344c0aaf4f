"""Whether two messages are one complaint: the same but for description, renames or shrinking."""

from __future__ import annotations

import functools
import re
from typing import Callable, Iterator

from pytest_mypy_gate.findings import Finding, Home, Signature, messages
from pytest_mypy_gate.findings.defects import Defect, Extent
from pytest_mypy_gate.findings.expressions import root_hash
from pytest_mypy_gate.findings.outline import Sources
from pytest_mypy_gate.findings.statements import HEADERS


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
        self._still_mentioned = functools.lru_cache(None)(self._is_still_mentioned)
        self._parameter = functools.lru_cache(None)(self._is_parameter_renamed)
        self.method = functools.lru_cache(None)(self._is_method_renamed)

    def module(self, old: str, new: str) -> bool:
        return new in self._sources.modules and old not in self._sources.modules

    def definition(self, old: str, new: str, path: str) -> bool:
        """Tell whether a function or class was renamed. Many modules may each have a `Config`."""
        if not self._sources.defining(new) or self._sources.mentions(path, old):
            return False
        if new in self._sources.named(path):
            return True
        # With several of the old name, there is no telling which was meant. A lone one was.
        is_lone = len(self._top_level(old)) == 1
        return bool(self._top_level(new)) and not is_lone and not self._still_mentioned(old, new)

    def callee(self, old: Defect, new: Defect, path: str) -> bool:
        if not old.owner and not new.owner:
            return self.definition(old.callee, new.callee, path)
        same_class = old.owner == new.owner or self.definition(old.owner, new.owner, path)
        return same_class and self.method(old.callee, new.callee, new.owner)

    def parameter(self, old: str, new: str, call: Defect, path: str) -> bool:
        """Tell whether a parameter of the called function, or a field of a class, was renamed."""
        symbol = f"{call.owner}.{call.callee}" if call.owner else call.callee
        is_local = self._sources.has(Home(path, symbol))
        return self._parameter(old, new, symbol, path if is_local else None)

    def variable(self, old: str, new: str, entry: Signature, finding: Finding) -> bool:
        """Tell whether a name that the statement uses or defines was renamed."""
        statement = self._sources.statement(finding)
        was, now = entry.fingerprint, finding.signature.fingerprint
        is_mentioned = functools.partial(self._sources.mentions, finding.signature.path, old)
        if statement.kind in HEADERS and finding.signature.home.name == new:
            return not is_mentioned()
        same_slot = was.slot == now.slot or bool(was.format_1)
        if root_hash(new) in statement.variables:
            is_gone = root_hash(old) not in statement.scope.variables
            return is_gone and (was.shape == now.shape or (same_slot and bool(was.slot)))
        same_value = was.expression == now.expression != ""  # a key is part of its value's slot
        return new in statement.words and (same_slot or same_value) and not is_mentioned()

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

    def _is_still_mentioned(self, old: str, new: str) -> bool:
        return any(self._sources.mentions(path, old) for path in self._top_level(new))

    def _find_homes(self, name: str) -> list[Home]:
        paths = self._sources.defining(name)
        return [home for path in paths for home in self._sources.named(path).get(name, [])]

    def _find_top_level(self, name: str) -> list[str]:
        """Return the files from which it can be imported: those where it is not just a method."""
        is_method = {home.path for home in self._homes(name) if home.owner.symbol}
        paths = self._sources.defining(name)
        return [p for p in paths if p not in is_method or self._sources.has(Home(p, name))]


_COMPOUND_TYPE = re.compile(r"\w\[.*\]| \| ")


def same_complaint(entry: Signature, finding: Finding, renames: Renames) -> bool:
    if entry.message == finding.signature.message:
        return True
    old, new, path = entry.defect, finding.signature.defect, finding.signature.path
    if old.key != new.key or len(old.names) != len(new.names):
        return False
    if entry.fingerprint.statement == finding.signature.fingerprint.statement:
        # The same code calls the same thing, whatever mypy now takes it for, and nothing moved.
        if old.position != new.position:
            return False
    elif not _same_call(old, new, path, renames):
        return False
    if old.module != new.module and not renames.module(old.module, new.module):
        return False
    return (
        _same_member(old, new, path, renames)
        and all(_same_name(*pair, entry, finding, renames) for pair in zip(old.names, new.names))
        and is_within(new.extent, old.extent, _item_renamer(new, path, renames))
    )


def is_within(
    new: Extent | None, old: Extent | None, was_renamed: Callable[[str, str], bool]
) -> bool:
    """Tell whether no more is wrong than was."""
    if old is None or new is None:
        return old == new
    added = set(new.listed - old.listed)
    for gone in sorted(old.listed - new.listed):
        added.discard(next((item for item in sorted(added) if was_renamed(gone, item)), ""))
    if not added:
        return new.unlisted <= old.unlisted
    # What a shortened list hid comes into view as the list shrinks.
    has_shrunk = len(new.listed) + new.unlisted < len(old.listed) + old.unlisted
    return has_shrunk and len(added) + new.unlisted <= old.unlisted


def _same_call(old: Defect, new: Defect, path: str, renames: Renames) -> bool:
    if old.callee != new.callee and not renames.callee(old, new, path):
        return False
    # An argument may change its position or become a keyword. Another keyword is another one.
    are_keywords = old.position.isidentifier() and new.position.isidentifier()
    if are_keywords and old.position != new.position:
        return renames.parameter(old.position, new.position, new, path)
    return True


def _same_member(old: Defect, new: Defect, path: str, renames: Renames) -> bool:
    """`"None" has no attribute` turns into `Item "None" of ...` when its variable is annotated."""
    if not old.member and not new.member:
        return True
    was, now = old.member or old.owner, new.member or new.owner
    return was == now or renames.definition(was, now, path)


def _same_name(old: str, new: str, entry: Signature, finding: Finding, renames: Renames) -> bool:
    if old == new or renames.variable(old, new, entry, finding):
        return True
    if entry.defect.is_listed:
        return False
    # An unlisted message may quote a class, or a type that is no name at all.
    is_type = _COMPOUND_TYPE.search(old) or _COMPOUND_TYPE.search(new)
    return bool(is_type) or renames.definition(old, new, finding.signature.path)


def _item_renamer(defect: Defect, path: str, renames: Renames) -> Callable[[str, str], bool]:
    """Keys, unexpected keywords and error codes have no definition that could be renamed."""
    if defect.kind == messages.MISSING_ARGUMENTS:
        return lambda old, new: renames.parameter(old, new, defect, path)
    if defect.kind == messages.ABSTRACT_CLASS:
        return renames.method
    if defect.kind == messages.UNHANDLED_CASES:
        return lambda old, new: renames.definition(old, new, path)
    return lambda old, new: False
