"""Following code that moved: a statement to another symbol, and a symbol to the one it became.

A score of 0 refuses: the finding is in like code that was written there.
"""

from __future__ import annotations

import posixpath
from typing import Callable, Collection, Hashable, Iterable, Mapping

from pytest_mypy_gate.findings import MODULE, Home, Signature, hashes
from pytest_mypy_gate.findings.hashes import ALIKE
from pytest_mypy_gate.findings.statements import HEADERS, IMPORTS
from pytest_mypy_gate.matching import edits
from pytest_mypy_gate.matching.pairing import Pair, Pairing, best_first, candidates, groups

# The names and literals that a statement needs for its like to be no coincidence. `return None`
# has one, and is written anew every day.
_TELLING_IN_ITS_FILE, _TELLING_ANYWHERE = 2, 3
# How much two bodies must resemble each other, if not ALIKE. The less else agrees, the more.
_IN_FILE_OF_SAME_NAME = 0.4  # and under the same symbol: a move that came with edits
_UNDER_SAME_NAME = 0.52  # and in the same file; a shared header alone makes up to 0.5
_WITH_NOTHING_ELSE = 0.8  # among all of a project's new functions, some are alike by chance
_FEW_SHAPES = 0.35
_CERTAIN = 3  # above any score that a resemblance can give


def moved(pair: Pair) -> float:
    """Score an equal statement as the entry's own."""
    if pair.entry.home == pair.finding.home and not edits.is_original(pair):
        return 0
    if _is_coincidence(pair) or edits.is_fixed_in_place(pair):
        return 0
    return 1 + edits.neighbours(pair.old, pair.new) + pair.old.resemblance(pair.new)


def _is_coincidence(pair: Pair) -> bool:
    entry, kind = pair.entry, pair.site.kind
    if pair.old.resemblance(pair.new) >= ALIKE:
        return False
    if kind == MODULE:
        return True  # any file may have a comment that silences it
    if kind in HEADERS:
        # Unrelated functions share headers such as `def run(self):`, and nameless messages.
        return '"' not in entry.message or pair.sources.has(entry.home)
    if kind in IMPORTS or entry.symbol == pair.finding.symbol == MODULE:
        return False
    if pair.old.shares_neighbour(pair.new) or edits.is_called_from_old_place(pair):
        return False
    if entry.path != pair.finding.path:
        return len(pair.statement.words) < _TELLING_ANYWHERE
    sets_attribute = kind == "=" and pair.statement.tokens[0] == "self"
    return len(pair.statement.words) < _TELLING_IN_ITS_FILE and not sets_attribute


def extracted(pair: Pair) -> float:
    """Score a statement in a function that the entry's now calls."""
    alike = pair.old.resemblance(pair.new)
    if not edits.is_called_from_old_place(pair) or (pair.site.kind in HEADERS and alike < ALIKE):
        return 0
    return 0 if edits.is_fixed_in_place(pair) else 1 + alike


def in_renamed_function(pair: Pair, recorded: Collection[Home]) -> float:
    """Tell whether the entry's function was renamed, although the bodies no longer match."""
    old, new = pair.old, pair.new
    if new.outline or pair.finding.home in recorded or pair.sources.has(pair.entry.home):
        return 0
    shared = hashes.pieces(old.words) & hashes.pieces(new.words)
    same_shapes = old.surroundings == new.surroundings and old.before != hashes.NO_NEIGHBOUR
    same_place = pair.site.kind not in HEADERS and old.shares_neighbour(new)
    if same_shapes or (same_place and pair.is_same_expression) or (shared and pair.follows_rename):
        return 1 + len(shared)
    return 0


def successors(pairing: Pairing) -> dict[Home, Home]:
    """Pair the symbols that no longer exist with ones that the baseline has never seen."""
    recorded, sources = pairing.recorded, pairing.sources
    gone = _by_home(entry for entry in pairing.entries.values() if not sources.has(entry.home))
    signatures = (finding.signature for finding in pairing.findings.values())
    fresh = _by_home(signature for signature in signatures if signature.home not in recorded)
    went = pairing.moved_files()
    # Each key gathers likely pairs, so that not every symbol is compared with every other.
    keys: list[Callable[[Signature], Hashable]] = [
        lambda s: (went.get(s.path, s.path), s.symbol),
        lambda s: (went.get(s.path, s.path), _plain_name(s)),
        lambda s: s.symbol,
        lambda s: (s.fingerprint.outline, s.fingerprint.vocabulary),
        lambda s: went.get(s.path, s.path),
        lambda s: s.path,
        _plain_name,
        lambda s: s.fingerprint.outline,
        lambda s: s.fingerprint.body,
        lambda s: hashes.shrunk(s.fingerprint.vocabulary, 1),  # like sets tend to share this
        lambda s: None,
    ]
    scores: dict[tuple[Home, Home], float] = {}
    for key in keys:
        for olds, news in groups(gone.items(), fresh.items(), key):
            for old, new in candidates(olds, news):
                if (old, new) not in scores:
                    scores[old, new] = _score(gone[old], fresh[new], went)

    def lives_on(old: Home, new: Home) -> bool:
        """Tell whether a symbol kept its name in another class, and is not `new` renamed."""
        was = gone[old].fingerprint
        namesakes = sources.named(new.path).get(old.name, []) if old.name != new.name else []
        others = (home for home in namesakes if home not in recorded)
        scopes = (scope for home in others for scope in sources.definitions(home))
        return any(s.resemblance_to(was) > was.resemblance(fresh[new].fingerprint) for s in scopes)

    found: dict[Home, Home] = {}
    free = set(fresh)
    for old, new in best_first(scores):
        if old not in found and new in free and not lives_on(old, new):
            found[old] = new
            free.remove(new)
    # The other methods of a class follow, however edited, once one shows what the class became.
    owners = {old.owner: new.owner for old, new in found.items() if old.name == new.name}
    owners.update(found)
    for old in (old for old in gone if old not in found and old.owner in owners):
        new = Home(owners[old.owner].path, f"{owners[old.owner].symbol}.{old.name}")
        if new in free:
            found[old] = new
            free.remove(new)
    return found


def _by_home(signatures: Iterable[Signature]) -> dict[Home, Signature]:
    """Choose for each symbol the error that says most about its body."""
    ordered = sorted(signatures, key=lambda signature: bool(signature.fingerprint.outline))
    return dict(sorted({signature.home: signature for signature in ordered}.items()))


def _score(old: Signature, new: Signature, went: Mapping[str, str]) -> float:
    same_file = new.path in (old.path, went.get(old.path))
    same_name = old.symbol != MODULE and _plain_name(old) == _plain_name(new)
    if old.symbol == new.symbol and same_file:
        return _CERTAIN
    if old.symbol == new.symbol and posixpath.basename(old.path) == posixpath.basename(new.path):
        needed = _IN_FILE_OF_SAME_NAME
    elif same_name and same_file:
        needed = _UNDER_SAME_NAME
    elif _is_rewritten(old.fingerprint.outline, new.fingerprint.outline):
        return 0
    else:
        needed = ALIKE if same_name or same_file else _WITH_NOTHING_ELSE
    alike = old.fingerprint.resemblance(new.fingerprint)
    return 1 + alike - needed if alike >= needed else 0


def _is_rewritten(old: str, new: str) -> bool:
    """Long functions on one subject share their words, so they must share statements too."""
    is_long = hashes.is_full(old, hashes.OUTLINE_SIZE) and hashes.is_full(new, hashes.OUTLINE_SIZE)
    return is_long and hashes.similarity(old, new, hashes.OUTLINE_SIZE) < _FEW_SHAPES


def _plain_name(signature: Signature) -> str:
    """Spell `getName`, `get_name` and `_get_name` alike."""
    return signature.home.name.replace("_", "").lower()
