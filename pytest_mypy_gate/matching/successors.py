"""Finding the function or class that a vanished one became."""

from __future__ import annotations

from collections import Counter
from typing import Callable, Hashable, Iterable, Mapping

from pytest_mypy_gate.findings import (
    MODULE,
    OUTLINE_SIZE,
    SHORT_VOCABULARY_SIZE,
    VOCABULARY_SIZE,
    Fingerprint,
    Home,
    Signature,
)
from pytest_mypy_gate.findings.sketch import is_full, shrunk, similarity
from pytest_mypy_gate.matching.pairing import best_first, candidates, groups

# How much two bodies must resemble each other. The less else agrees, the more they must.
ALIKE = 0.6  # clearly more than half
_IN_FILE_OF_SAME_NAME = 0.4  # and under the same symbol: a move that came with edits
_UNDER_SAME_NAME = 0.52  # and in the same file; a shared header alone makes up to 0.5
_WITH_NOTHING_ELSE = 0.8  # among all of a project's new functions, some are alike by chance
_NEARLY_ALL_SHAPES = 0.85  # renaming keeps them all; with fewer, the words get a say
_FEW_SHAPES = 0.35
_TIE_BREAK = 0.1  # the weight of the weaker of two measures
_CERTAIN = 3  # above any score that a resemblance can give


def resemblance(old: Fingerprint, new: Fingerprint) -> float:
    """Compare two symbols' bodies. Shapes survive renamed variables, and words survive edits."""
    if not (old.outline and new.outline):
        return similarity(old.vocabulary, new.vocabulary, SHORT_VOCABULARY_SIZE)
    shapes = similarity(old.outline, new.outline, OUTLINE_SIZE)
    words = similarity(old.vocabulary, new.vocabulary, VOCABULARY_SIZE)
    by_shapes = shapes if shapes >= _NEARLY_ALL_SHAPES else (2 * shapes + words) / 3
    return max(by_shapes, words) + _TIE_BREAK * min(shapes, words)


def by_home(signatures: Iterable[Signature]) -> dict[Home, Signature]:
    """Choose for each symbol the error that says most about its body."""
    ordered = sorted(signatures, key=lambda signature: bool(signature.fingerprint.outline))
    return dict(sorted({signature.home: signature for signature in ordered}.items()))


def successors(
    gone: Mapping[Home, Signature],
    fresh: Mapping[Home, Signature],
    moved: Mapping[str, str],
    lives_on: Callable[[Signature, Signature], bool],
) -> dict[Home, Home]:
    """Pair symbols that no longer exist with ones that the baseline has never seen.

    Each comes with one of its errors. `moved` maps files to where most of their errors went.
    `lives_on` tells whether the first of two became something else than the second.
    """
    # Each key gathers likely pairs, so that not every symbol is compared with every other.
    keys: list[Callable[[Signature], Hashable]] = [
        lambda s: (moved.get(s.path, s.path), s.symbol),
        lambda s: (moved.get(s.path, s.path), _plain_name(s)),
        lambda s: s.symbol,
        lambda s: (s.fingerprint.outline, s.fingerprint.vocabulary),
        lambda s: moved.get(s.path, s.path),
        lambda s: s.path,
        _plain_name,
        lambda s: s.fingerprint.outline,
        lambda s: shrunk(s.fingerprint.vocabulary, SHORT_VOCABULARY_SIZE),
        lambda s: shrunk(s.fingerprint.vocabulary, 1),  # similar sets tend to share their smallest
        lambda s: None,
    ]
    scores: dict[tuple[Home, Home], float] = {}
    for key in keys:
        sides = (((key(s), home) for home, s in side.items()) for side in (gone, fresh))
        for olds, news in groups(*sides):
            for old, new in candidates(olds, news):
                if (old, new) not in scores:
                    scores[old, new] = _score(gone[old], fresh[new], moved)
    found: dict[Home, Home] = {}
    free = set(fresh)
    for old, new in best_first(scores):
        if old not in found and new in free and not lives_on(gone[old], fresh[new]):
            found[old] = new
            free.remove(new)
    return {**_members_following(found, gone, free), **found}


def moved_files(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """From the old and new paths of matched errors, tell where each file's errors mostly went."""
    went: dict[str, str] = {}
    for (old, new), _ in Counter(pairs).most_common():
        went.setdefault(old, new)
    return {old: new for old, new in went.items() if old != new}


def _score(old: Signature, new: Signature, moved: Mapping[str, str]) -> float:
    same_file = new.path in (old.path, moved.get(old.path))
    same_name = old.symbol != MODULE and _plain_name(old) == _plain_name(new)
    if old.symbol == new.symbol and same_file:
        return _CERTAIN
    if old.symbol == new.symbol and _file_name(old) == _file_name(new):
        needed = _IN_FILE_OF_SAME_NAME
    elif same_name and same_file:
        needed = _UNDER_SAME_NAME
    elif _is_rewritten(old.fingerprint, new.fingerprint):
        return 0
    else:
        needed = ALIKE if same_name or same_file else _WITH_NOTHING_ELSE
    alike = resemblance(old.fingerprint, new.fingerprint)
    return 1 + alike - needed if alike >= needed else 0


def _is_rewritten(old: Fingerprint, new: Fingerprint) -> bool:
    """Long functions on one subject share their words, so they must share statements too."""
    is_long = is_full(old.outline, OUTLINE_SIZE) and is_full(new.outline, OUTLINE_SIZE)
    return is_long and similarity(old.outline, new.outline, OUTLINE_SIZE) < _FEW_SHAPES


def _members_following(
    found: Mapping[Home, Home], gone: Iterable[Home], free: set[Home]
) -> dict[Home, Home]:
    """Pair the other methods of a class, however edited, once one shows what the class became."""
    owners = {old.owner: new.owner for old, new in found.items() if old.name == new.name}
    following = {}
    for old in gone:
        owner = found.get(old.owner) or owners.get(old.owner)
        if owner and old not in found:
            new = Home(owner.path, f"{owner.symbol}.{old.name}")
            if new in free:
                free.remove(new)
                following[old] = new
    return following


def _plain_name(signature: Signature) -> str:
    """Spell `getName`, `get_name` and `_get_name` alike."""
    return signature.home.name.replace("_", "").lower()


def _file_name(signature: Signature) -> str:
    return signature.path.rpartition("/")[2]
