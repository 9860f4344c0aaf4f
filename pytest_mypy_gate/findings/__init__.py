"""From mypy's Message to a Finding: what identifies an error, apart from its line."""

from __future__ import annotations

from typing import Hashable, NamedTuple

from pytest_mypy_gate.findings.defects import Defect, defect_of
from pytest_mypy_gate.findings.hashes import Fingerprint

MODULE = "<module>"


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
