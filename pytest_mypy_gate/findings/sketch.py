"""Short hashes, and sketches that tell how alike two sets are.

A sketch is the smallest hashes ("pieces") of a set's items, in order. Two sets' smallest hashes
are a fair sample of both. The start of a hash is a shorter hash, and that of a sketch a smaller
sketch.
"""

from __future__ import annotations

import binascii
import functools
import hashlib
from typing import Iterable

PIECE_LENGTH = 2
_WORD_SAFE = bytes.maketrans(b"+/", b"-_")
_ABOVE_ALL_PIECES = "~"


def short_hash(text: str, length: int) -> str:
    raw = hashlib.blake2s(text.encode("utf-8", "surrogatepass"), digest_size=6).digest()
    return binascii.b2a_base64(raw).translate(_WORD_SAFE)[:length].decode()


@functools.lru_cache(1 << 14)
def piece(item: str) -> str:
    return short_hash(item, PIECE_LENGTH)


def sketch(items: Iterable[str], size: int) -> str:
    return "".join(sorted(set(map(piece, items)))[:size])


def shrunk(sketched: str, size: int) -> str:
    return sketched[: size * PIECE_LENGTH]


@functools.lru_cache(1 << 12)
def pieces(sketched: str) -> frozenset[str]:
    starts = range(0, len(sketched), PIECE_LENGTH)
    return frozenset(sketched[start : start + PIECE_LENGTH] for start in starts)


def is_full(sketched: str, size: int) -> bool:
    return len(sketched) >= size * PIECE_LENGTH


def may_hold(sketched: str, size: int, item: str) -> bool:
    """Tell whether an item can be in the sketched set."""
    return piece(item) in pieces(sketched) or piece(item) > _limit(sketched, size)


def similarity(first: str, second: str, size: int) -> float:
    """Estimate, from 0 to 1, how much of two sketched sets is shared (Dice's coefficient)."""
    first, second = shrunk(first, size), shrunk(second, size)
    if not first or not second:
        return 0
    if first == second:
        return 1
    limit = min(_limit(first, size), _limit(second, size))
    a, b = ({p for p in pieces(sketched) if p <= limit} for sketched in (first, second))
    return 2 * len(a & b) / (len(a) + len(b))


def _limit(sketched: str, size: int) -> str:
    """Return the highest hash that a sketch speaks for. A full one ends at its last."""
    return sketched[-PIECE_LENGTH:] if is_full(sketched, size) else _ABOVE_ALL_PIECES
