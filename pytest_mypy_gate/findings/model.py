"""What identifies an error, apart from its line."""

from __future__ import annotations

from typing import NamedTuple

MODULE = "<module>"


class Fingerprint(NamedTuple):
    """Hashes that are stored in baselines: changing how one is made needs a new format."""

    statement: str  # its tokens
    shape: str  # its tokens, with the names of variables left out
    before: str  # the previous statement in the symbol: two characters of shape, two of tokens
    after: str  # the next one
    words: str  # a sketch of its names and literals
    outline: str  # a sketch of the shapes of the symbol's statements
    vocabulary: str  # a sketch of the symbol's names, literals and pairs of tokens


class Signature(NamedTuple):
    """All that a baseline keeps of an error. The message is normalised."""

    path: str
    symbol: str
    code: str
    message: str
    fingerprint: Fingerprint

    @property
    def identity(self) -> tuple[str, ...]:
        """The part that does not depend on the code around the statement."""
        return (self.path, self.symbol, self.code, self.message, self.fingerprint.statement)


class Site(NamedTuple):
    """A place in a file, resolved to its statement."""

    symbol: str
    position: int  # of the statement among the file's
    is_def: bool
    fingerprint: Fingerprint
    column: int  # in characters, from 1
    source: str


class Finding(NamedTuple):
    signature: Signature
    line: int
    site: Site
    text: str  # the message in mypy's own words
    notes: str
