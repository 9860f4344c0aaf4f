"""Giving mypy's messages their fingerprints, with each file read and lexed once for all targets."""

from __future__ import annotations

import hashlib
import itertools
from contextlib import closing
from typing import Callable, Collection, Dict, Iterable, Iterator

from pytest_mypy_gate.findings import MODULE, Finding, Message, Signature, Site, ignores
from pytest_mypy_gate.findings.defects import EVERYTHING, normalise, normalise_code
from pytest_mypy_gate.findings.outline import Outline
from pytest_mypy_gate.findings.statements import WHOLE

# By the digest of a file's text, the places in it that were resolved.
Sites = Dict[str, Dict[str, Site]]


class _File:
    """One reading of a file, with the places in it that are already resolved."""

    def __init__(self, text: str, places: dict[str, Site]) -> None:
        self.text, self.places = text, places
        self._outline: Outline | None = None

    @property
    def outline(self) -> Outline:
        self._outline = self._outline or Outline(self.text)
        return self._outline

    def close(self) -> None:
        if self._outline:
            self._outline.discard()


class Locator:
    """Resolves the places of messages to sites. It lexes no text whose sites it was given."""

    def __init__(self, read: Callable[[str], str | None], stored: Sites) -> None:
        self._read = read
        self._stored = stored
        self.sites: Sites = {}  # what is worth storing for the next run
        self.has_new_sites = False
        self._findings: dict[Message, Finding] = {}

    def findings(self, messages: Iterable[Message]) -> Iterator[Finding]:
        for path, group in itertools.groupby(dict.fromkeys(messages), lambda message: message.path):
            yield from _without_repeats(self._errors_in(path, group))

    def silencing(
        self, path: str, comments: Collection[Message], is_checked: bool
    ) -> list[Finding]:
        """Return a file's ignores. One that mypy does not check has them only if they are why."""
        if not comments and ignores.DECORATOR not in (self._read(path) or ""):
            return []
        found = []
        with closing(self._open(path)) as file:
            for line, column, text, is_about_file in ignores.ignores(file.text, comments):
                place = f"{'file' if is_about_file else 'line'} {line}"
                if place not in file.places:
                    # A formatter moves a comment among its statement's lines: it has no expression.
                    outline, self.has_new_sites = file.outline, True
                    site = outline.file_site(line) if is_about_file else outline.site(line, -1)
                    file.places[place] = site
                site = file.places[place]._replace(column=column + 1)
                found.append(describe(Message(path, line, -1, ignores.CODE, text), site))
        return found if is_checked or any(map(_silences_file, found)) else []

    def _open(self, path: str) -> _File:
        text = self._read(path) or ""
        digest = hashlib.sha1(text.encode("utf-8", "surrogatepass")).hexdigest()
        if digest not in self.sites:
            self.sites[digest] = self._stored.pop(digest, {})
        return _File(text, self.sites[digest])

    def _errors_in(self, path: str, messages: Iterable[Message]) -> Iterator[Finding]:
        with closing(self._open(path)) as file:
            for message in messages:
                finding = self._findings.get(message)
                if finding is None:
                    span = (message.line, message.column, message.end_line, message.end_column)
                    place = str(span)
                    if place not in file.places:
                        file.places[place], self.has_new_sites = file.outline.site(*span), True
                    finding = self._findings[message] = describe(message, file.places[place])
                yield finding


def describe(message: Message, site: Site) -> Finding:
    code = normalise_code(message.code, message.text)
    signature = Signature(
        message.path, site.symbol, code, normalise(message.text), site.fingerprint
    )
    end = (message.end_line, message.end_column)
    return Finding(signature, message.line, site, message.text, message.notes, *end)


def _without_repeats(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Keep one of the equal complaints about a whole statement, whatever their columns."""
    seen = set()
    for finding in findings:
        if finding.site.first_token == WHOLE:
            if (finding.site.position, finding.line, finding.text) in seen:
                continue
            seen.add((finding.site.position, finding.line, finding.text))
        yield finding


def _silences_file(finding: Finding) -> bool:
    return finding.site.kind == MODULE and finding.signature.defect.extent == EVERYTHING
