"""From mypy's Message to a Finding: what identifies an error, apart from its line."""

from __future__ import annotations

from typing import Hashable, NamedTuple

from pytest_mypy_gate.findings.defects import Defect, defect_of

MODULE = "<module>"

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


class Message(NamedTuple):
    """An error from mypy. Columns count characters from 0, and are -1 where there is none."""

    path: str
    line: int
    column: int
    code: str
    text: str
    notes: str = ""
    end_line: int = -1  # with `end_column`, just past the code that mypy points at
    end_column: int = -1


class Fingerprint(NamedTuple):
    """Hashes that are stored in baselines: changing how one is made needs a new format."""

    statement: str  # its tokens
    shape: str  # its tokens, with the names of variables left out
    before: str  # the previous statement in the symbol: its shape, then the start of its hash
    after: str  # the next one
    # These four are empty where mypy points at the statement as a whole.
    expression: str  # the tokens of the faulty expression
    root: str  # its first name or literal
    slot: str  # the argument, item or key that it is, within the statement
    row: str  # the rest of its parameter, or of its item in a list, tuple, set or dict, if any
    words: str  # a sketch of the statement's names and literals; empty for a definition
    outline: str  # a sketch of the shapes of the symbol's statements; only for a definition
    vocabulary: str  # a sketch of the symbol's names, literals and pairs of tokens
    # The hashes as a format 1 line has them. Such a line names no expression: it stands for all
    # the equal messages of its statement.
    format_1: str = ""


class Signature(NamedTuple):
    """All that a baseline keeps of an error. The message is normalised."""

    path: str
    symbol: str
    code: str
    message: str
    fingerprint: Fingerprint

    @property
    def home(self) -> Home:
        return Home(self.path, self.symbol)

    @property
    def statement(self) -> Hashable:
        """A key that is equal for the errors of one statement, and of its copies in the symbol."""
        return (self.path, self.symbol, self.fingerprint.statement)

    @property
    def defect(self) -> Defect:
        return defect_of(self.message)

    @property
    def identity(self) -> Hashable:
        """A key for this defect in this statement, whatever its neighbours, wording or format."""
        return (self.path, self.symbol, self.fingerprint.statement, self.defect.undescribed())


class Home(NamedTuple):
    """A symbol in a file."""

    path: str
    symbol: str

    @property
    def name(self) -> str:
        return self.symbol.rpartition(".")[2]

    @property
    def owner(self) -> Home:
        return Home(self.path, self.symbol.rpartition(".")[0])


class Site(NamedTuple):
    """A place in a file, resolved to its statement and expression."""

    symbol: str
    position: int  # of the statement among the file's
    kind: str  # of the statement: its keyword, "@", "=" or "call"
    digest: str  # of the statement's tokens, at full length
    first_token: int  # of the expression among the statement's; -1 for the whole statement
    last_token: int
    in_f_string: bool  # where older parsers give other columns than newer ones
    column: int  # in characters, from 1
    source: str
    fingerprint: Fingerprint


class Finding(NamedTuple):
    signature: Signature
    line: int
    site: Site
    text: str  # the message in mypy's own words
    notes: str
    end_line: int = -1  # as in `Message`
    end_column: int = -1
