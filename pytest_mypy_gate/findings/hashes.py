"""The hashes that a baseline keeps of an error's code, and how alike two sets of them are.

A sketch is the smallest hashes ("pieces") of a set's items, in order. Two sets' smallest hashes
are a fair sample of both. The start of a hash is a shorter hash, and that of a sketch a smaller
sketch.
"""

from __future__ import annotations

import binascii
import functools
import hashlib
from typing import Iterable, NamedTuple

# The lengths of the hashes, in characters of six bits. A statement's is compared across the
# project, so it is the longest; the others are compared within one symbol or one statement.
STATEMENT_LENGTH = 5
SHAPE_LENGTH = 2
NEIGHBOUR_LENGTH = 4
EXPRESSION_LENGTH = 3
ROOT_LENGTH = 3
SLOT_LENGTH = 2
ROW_LENGTH = 2
NO_NEIGHBOUR = "----"

# The sizes of the sketches, in pieces. An error about a whole definition has nothing but its
# symbol's sketches to be recognised by after a rename, so it gets the larger vocabulary.
WORDS_SIZE = 4
OUTLINE_SIZE = 4
VOCABULARY_SIZE = 8
SHORT_VOCABULARY_SIZE = 5
PIECE_LENGTH = 2

ALIKE = 0.6  # a resemblance of clearly more than half
_NEARLY_ALL_SHAPES = 0.85  # renaming keeps them all; with fewer, the words get a say
_TIE_BREAK = 0.1  # the weight of the weaker of two measures
_WORD_SAFE = bytes.maketrans(b"+/", b"-_")
_ABOVE_ALL_PIECES = "~"


class Fingerprint(NamedTuple):
    """Hashes that are stored in baselines: changing how one is made needs a new format."""

    statement: str  # its tokens
    shape: str  # its tokens, with the names of variables left out
    before: str = NO_NEIGHBOUR  # the symbol's previous statement: its shape, then its hash
    after: str = NO_NEIGHBOUR  # the next one
    # These four are empty where mypy points at the statement as a whole.
    expression: str = ""  # the tokens of the faulty expression
    root: str = ""  # its first name or literal
    slot: str = ""  # the argument, item or key that it is, within the statement
    row: str = ""  # the rest of its parameter, or of its item in a list, tuple, set or dict
    words: str = ""  # a sketch of the statement's names and literals; empty for a definition
    outline: str = ""  # a sketch of the shapes of the symbol's statements; only for a definition
    vocabulary: str = ""  # a sketch of the symbol's names, literals and pairs of tokens
    # The hashes as a format 1 line has them. Such a line names no expression: it stands for all
    # the equal messages of its statement.
    format_1: str = ""

    @property
    def sides(self) -> str:
        return self.before + self.after

    @property
    def surroundings(self) -> str:
        """The shapes of a statement and its neighbours, which renaming variables keeps."""
        return self.before[:SHAPE_LENGTH] + self.shape + self.after[:SHAPE_LENGTH]

    @property
    def body(self) -> str:
        """As much of the symbol's vocabulary as every line has."""
        return shrunk(self.vocabulary, SHORT_VOCABULARY_SIZE)

    def may_have_word(self, word: str) -> bool:
        return piece(word) in pieces(self.words) or piece(word) > _limit(self.words, WORDS_SIZE)

    def shares_neighbour(self, new: Fingerprint) -> bool:
        return self.before == new.before != NO_NEIGHBOUR or self.after == new.after != NO_NEIGHBOUR

    def resemblance(self, new: Fingerprint) -> float:
        """Compare two symbols' bodies. Shapes survive renamed variables, and words edits."""
        if not (self.outline and new.outline):
            return similarity(self.vocabulary, new.vocabulary, SHORT_VOCABULARY_SIZE)
        shapes = similarity(self.outline, new.outline, OUTLINE_SIZE)
        words = similarity(self.vocabulary, new.vocabulary, VOCABULARY_SIZE)
        by_shapes = shapes if shapes >= _NEARLY_ALL_SHAPES else (2 * shapes + words) / 3
        return max(by_shapes, words) + _TIE_BREAK * min(shapes, words)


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
