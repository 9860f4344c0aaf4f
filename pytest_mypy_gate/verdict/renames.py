"""Telling a message that changed through a rename from a message about another defect."""

from __future__ import annotations

import functools
import itertools
import re
from collections import Counter
from typing import Iterator

from pytest_mypy_gate.findings.model import Finding, Signature
from pytest_mypy_gate.findings.outline import BUILTINS
from pytest_mypy_gate.findings.sketch import piece, pieces
from pytest_mypy_gate.findings.sources import Sources
from pytest_mypy_gate.findings.wording import defect_names, normalise

_NAME = re.compile(r"[^\W\d]\w*")
_CALLEE = re.compile(r'(?:Argument \S+|in call) to "(\w+)"')
_MOST_NAMES = 3


def same_defect(entry: Signature, finding: Finding, sources: Sources) -> bool:
    """Tell whether the messages are equal, or differ only in names that were really renamed."""
    if entry.message == finding.signature.message:
        return True
    swaps = _swaps(entry.message, finding.signature.message)
    return bool(swaps) and all(_was_renamed(*swap, entry, finding, sources) for swap in swaps)


@functools.lru_cache(1 << 12)
def _swaps(old: str, new: str) -> tuple[tuple[str, str], ...]:
    """Return the replacements of names that turn one message into the other, if there are any."""
    before, after = Counter(_NAME.findall(old)), Counter(_NAME.findall(new))
    gone, come = list(before - after), list(after - before)
    if len(gone) != len(come) or len(gone) > _MOST_NAMES or BUILTINS & {*gone, *come}:
        return ()
    if defect_names(old) != defect_names(new):
        return ()
    for order in itertools.permutations(come):
        swaps = dict(zip(gone, order))
        # A name may also be a word of the sentence, so the quoted parts are tried alone first.
        for pattern in (r'"[^"]*"', r".+"):
            if normalise(_replaced(old, pattern, swaps)) == new:
                return tuple(swaps.items())
    return ()


def _replaced(message: str, within: str, swaps: dict[str, str]) -> str:
    return re.sub(within, lambda part: _NAME.sub(lambda m: swaps.get(m[0], m[0]), part[0]), message)


def _was_renamed(old: str, new: str, entry: Signature, finding: Finding, sources: Sources) -> bool:
    """A rename leaves nothing under the old name. If both exist, the code now uses another."""
    path = finding.signature.path
    if homes := sources.defining("class", new):
        # Many modules may each have a `Config`, but a lone one is the class that was meant.
        lone = len(sources.defining("class", old)) == 1 and path not in homes
        return not lone and not any(sources.mentions(file, old) for file in (path, *homes))
    callee = _CALLEE.search(finding.signature.message)
    if callee and callee[1] != new:
        parameters = [names for names in _parameters(callee[1], sources) if new in names]
        if parameters or callee[0].startswith(f'Argument "{new}"'):
            return any(old not in names for names in parameters)
    if _function_replaced(old, new, path, sources):
        return True
    if sources.defining("module", new) and not sources.defining("module", old):
        return True
    # What is left are variables and attributes, which the statement itself names.
    line = sources.outline(path).lines[finding.site.position]
    was_there = entry.fingerprint.shape == line.shape or piece(old) in pieces(
        entry.fingerprint.words
    )
    is_function = sources.defining("def", old) and sources.defining("def", new)
    return was_there and not is_function and new in line.words and old not in line.scope.words


def _parameters(callee: str, sources: Sources) -> Iterator[frozenset[str]]:
    """Yield the names in the header of each function, or the fields of each class, so called."""
    for file in {*sources.defining("def", callee), *sources.defining("class", callee)}:
        for symbol, scope in sources.outline(file).scopes.items():
            if f".{symbol}".endswith((f".{callee}", f".{callee}.__init__")):
                headers = [line for line in scope.lines if line.kind == "def"]
                yield frozenset(word for line in headers or scope.lines for word in line.words)


def _function_replaced(old: str, new: str, path: str, sources: Sources) -> bool:
    """Tell whether some function is called `new`, and has no `old` beside it."""
    if new in sources.symbols(path) and not sources.mentions(path, old):
        return True
    for file in sources.defining("def", new):
        symbols = sources.symbols(file)
        for symbol in sorted(symbols):
            if symbol == new:  # a plain function may be imported from anywhere
                return not any(old in sources.symbols(f) for f in sources.defining("def", old))
            if symbol.endswith("." + new) and symbol[: -len(new)] + old not in symbols:
                return True
    return False
