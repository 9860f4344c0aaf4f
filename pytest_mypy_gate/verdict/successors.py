"""Finding the function or class that a vanished one became."""

from __future__ import annotations

from collections import Counter
from typing import Callable, Hashable, Iterable, Mapping, Tuple

from pytest_mypy_gate.findings.model import MODULE, Fingerprint, Signature
from pytest_mypy_gate.findings.outline import OUTLINE_SIZE, VOCABULARY_SIZE
from pytest_mypy_gate.findings.sketch import is_full, similarity
from pytest_mypy_gate.verdict.pairing import best_first, candidates, groups

Home = Tuple[str, str]  # a path and a symbol

ALIKE = 0.6


def resemblance(old: Fingerprint, new: Fingerprint) -> float:
    """Compare two symbols' bodies. Shapes survive renamed variables, and words survive edits."""
    shapes = similarity(old.outline, new.outline, OUTLINE_SIZE)
    words = similarity(old.vocabulary, new.vocabulary, VOCABULARY_SIZE)
    return max(shapes, words) + min(shapes, words) / 10


def _is_rewritten(old: Fingerprint, new: Fingerprint) -> bool:
    """Long functions on one subject share their words, so they must share statements too."""
    is_long = is_full(old.outline, OUTLINE_SIZE) and is_full(new.outline, OUTLINE_SIZE)
    return is_long and similarity(old.outline, new.outline, OUTLINE_SIZE) < 0.5


def successors(
    gone: Mapping[Home, Signature], fresh: Mapping[Home, Signature], moved: Mapping[str, str]
) -> dict[Home, Home]:
    """Pair symbols that no longer exist with ones that the baseline has never seen.

    Each comes with one of its errors. `moved` maps files to where most of their errors went.
    """

    def score(old: Signature, new: Signature) -> float:
        here = new.path in (old.path, moved.get(old.path))
        if old.symbol == new.symbol and here:
            return 3
        same_name = old.symbol != MODULE and _name(old.symbol) == _name(new.symbol)
        if old.symbol == new.symbol and _file_name(old) == _file_name(new):
            needed = 0.4
        elif same_name:
            needed = 0.52 if here else ALIKE  # a shared header alone makes up to 0.5
        elif _is_rewritten(old.fingerprint, new.fingerprint):
            return 0
        else:
            needed = ALIKE if here else 0.8
        alike = resemblance(old.fingerprint, new.fingerprint)
        return alike + (1 - needed) if alike >= needed else 0

    keys: list[Callable[[Signature], Hashable]] = [
        lambda s: (moved.get(s.path, s.path), s.symbol),
        lambda s: (moved.get(s.path, s.path), _name(s.symbol)),
        lambda s: s.symbol,
        lambda s: (s.fingerprint.outline, s.fingerprint.vocabulary),
        lambda s: moved.get(s.path, s.path),
        lambda s: s.path,
        lambda s: _name(s.symbol),
        lambda s: s.fingerprint.outline,
        lambda s: s.fingerprint.vocabulary,
        lambda s: s.fingerprint.vocabulary[:2],  # similar sets tend to share their smallest hash
        lambda s: None,
    ]
    scores: dict[tuple[Home, Home], float] = {}
    for key in keys:
        sides = (((key(s), home) for home, s in side.items()) for side in (gone, fresh))
        for olds, news in groups(*sides):
            for old, new in candidates(olds, news):
                if (old, new) not in scores:
                    scores[old, new] = score(gone[old], fresh[new])
    found = dict(best_first((value, old, new) for (old, new), value in scores.items()))
    return {**_members_following(found, gone, fresh.keys() - found.values()), **found}


def _members_following(
    found: Mapping[Home, Home], gone: Iterable[Home], free: set[Home]
) -> dict[Home, Home]:
    """Where one method shows what a class became, the others follow it, however edited."""
    owners = {
        _owner(old): _owner(new) for old, new in found.items() if _name(old[1]) == _name(new[1])
    }
    following = {}
    for old in gone:
        path, owner = found.get(_owner(old)) or owners.get(_owner(old), ("", ""))
        new = (path, f"{owner}.{_name(old[1])}")
        if old not in found and new in free:
            free.remove(new)
            following[old] = new
    return following


def moved_files(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """From the old and new paths of matched errors, tell where each file's errors mostly went."""
    went = dict(pair for pair, _ in reversed(Counter(pairs).most_common()))
    return {old: new for old, new in went.items() if old != new}


def _owner(home: Home) -> Home:
    return home[0], home[1].rpartition(".")[0]


def _name(symbol: str) -> str:
    return symbol.rpartition(".")[2]


def _file_name(signature: Signature) -> str:
    return signature.path.rpartition("/")[2]
