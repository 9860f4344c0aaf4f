"""Giving mypy's messages their fingerprints, with each file read and lexed once for all targets."""

from __future__ import annotations

import hashlib
import itertools
from contextlib import closing
from typing import Any, Callable, Collection, Dict, Iterable, Iterator

from pytest_mypy_gate.common.runs import Message, Run
from pytest_mypy_gate.findings import MODULE, Finding, Signature, Site, ignores
from pytest_mypy_gate.findings.defects import EVERYTHING
from pytest_mypy_gate.findings.outline import Outline
from pytest_mypy_gate.findings.statements import WHOLE
from pytest_mypy_gate.findings.wording import normalise, normalise_code

_IGNORES = "ignores"  # among a file's stored places


# By the digest of a file's text, the places in it that were resolved.
Sites = Dict[str, Dict[str, Any]]


class _File:
    """One reading of a file, with the places in it that are already resolved."""

    def __init__(self, text: str, places: dict[str, Any]) -> None:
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
        self._ignores: dict[str, list[Finding]] = {}

    def findings(
        self, run: Run, ignore_codes: Collection[str] = (), track_ignores: bool = False
    ) -> list[Finding]:
        messages = dict.fromkeys(run.failure.blockers if run.failure else run.messages)
        wanted = (message for message in messages if message.code not in ignore_codes)
        found: list[Finding] = []
        for path, group in itertools.groupby(wanted, lambda message: message.path):
            found += _without_repeats(self._errors_in(path, group))
        if track_ignores:
            for path in dict.fromkeys([*run.files, *run.silenced]):
                found += self._silencing(path, is_checked=path not in run.silenced)
        return [finding for finding in found if finding.signature.code not in ignore_codes]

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

    def _silencing(self, path: str, is_checked: bool) -> list[Finding]:
        """Return a file's comments. One that mypy does not check has them only if they are why."""
        if path not in self._ignores:
            self._ignores[path] = list(self._ignores_in(path))
        found = self._ignores[path]
        if is_checked or any(_silences_file(finding) for finding in found):
            return found
        return []

    def _ignores_in(self, path: str) -> Iterator[Finding]:
        if not ignores.may_have_ignores(self._read(path) or ""):
            return
        with closing(self._open(path)) as file:
            if _IGNORES not in file.places:
                file.places[_IGNORES], self.has_new_sites = list(_locate_ignores(file)), True
        for line, text, site in file.places[_IGNORES]:
            yield describe(Message(path, line, -1, ignores.CODE, text), site)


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


def _locate_ignores(file: _File) -> Iterator[tuple[int, str, Site]]:
    for ignore in ignores.ignores(file.text):
        line, column = file.outline.place_of(ignore.offset)
        # A formatter moves a comment among its statement's lines, so it has no expression.
        site = file.outline.file_site(line) if ignore.is_about_file else file.outline.site(line, -1)
        yield line, ignore.message, site._replace(column=column + 1)


def _silences_file(finding: Finding) -> bool:
    return finding.site.kind == MODULE and finding.signature.defect.extent == EVERYTHING
