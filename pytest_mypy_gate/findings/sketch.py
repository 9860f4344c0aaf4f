"""Short hashes, and sketches that tell how alike two sets are."""

from __future__ import annotations

import binascii
import functools
import hashlib
from typing import Iterable

_PIECE = 2
_WORD_SAFE = bytes.maketrans(b"+/", b"-_")


def short_hash(text: str, length: int) -> str:
    raw = hashlib.blake2s(text.encode("utf-8", "surrogatepass"), digest_size=6).digest()
    return binascii.b2a_base64(raw).translate(_WORD_SAFE)[:length].decode()


@functools.lru_cache(1 << 14)
def piece(item: str) -> str:
    return short_hash(item, _PIECE)


def sketch(items: Iterable[str], size: int) -> str:
    """Keep the smallest hashes of a set. Two sets' smallest hashes are a fair sample of both."""
    return "".join(sorted(set(map(piece, items)))[:size])


@functools.lru_cache(1 << 12)
def pieces(sketched: str) -> frozenset[str]:
    return frozenset(sketched[i : i + _PIECE] for i in range(0, len(sketched), _PIECE))


def is_full(sketched: str, size: int) -> bool:
    return len(sketched) == size * _PIECE


def similarity(first: str, second: str, size: int) -> float:
    """Estimate, from 0 to 1, how much of two sketched sets is shared (Dice's coefficient)."""
    if first == second:
        return float(first != "")
    # A full sketch says nothing about hashes above its last.
    limit = min((s[-_PIECE:] for s in (first, second) if is_full(s, size)), default="~")
    a, b = ({p for p in pieces(sketched) if p <= limit} for sketched in (first, second))
    return 2 * len(a & b) / (len(a) + len(b))
