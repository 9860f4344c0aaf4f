"""Giving mypy's messages their fingerprints, with each file read and lexed once for all targets."""

from __future__ import annotations

import functools
import hashlib
import itertools
from typing import Callable, Dict, Iterable, Iterator, Tuple

from pytest_mypy_gate.findings import MODULE, Finding, Message, Signature, Site, ignores
from pytest_mypy_gate.findings.defects import EVERYTHING, normalise
from pytest_mypy_gate.findings.outline import Outline
from pytest_mypy_gate.findings.statements import WHOLE

Place = Tuple[int, ...]  # a line and a column, and where the span ends; a line alone: the file
Sites = Dict[str, Dict[Place, Site]]  # by the digest of a file's text


class Locator:
    """Resolves the places of messages to sites. It lexes no text whose sites it was given."""

    def __init__(self, read: Callable[[str], str | None], stored: Sites) -> None:
        self._read, self._stored = read, stored
        self._describe = functools.lru_cache(None)(describe)  # so that targets share findings
        self._by_path: Sites = {}
        self.sites: Sites = {}  # what is worth storing for the next run
        self.has_new_sites = False

    def findings(self, messages: Iterable[Message]) -> Iterator[Finding]:
        """Of equal complaints about a whole statement, keep one, whatever their columns."""
        for path, group in itertools.groupby(dict.fromkeys(messages), lambda message: message.path):
            places = {m: (m.line, m.column, m.end_line, m.end_column) for m in group}
            sites, seen = self._sites(path, places.values()), set()
            for message, place in places.items():
                site = sites[place]
                if site.first_token == WHOLE:
                    if (site.position, message.line, message.text) in seen:
                        continue
                    seen.add((site.position, message.line, message.text))
                yield self._describe(message, site)

    def silencing(self, path: str, comments: Iterable[Message], is_checked: bool) -> list[Finding]:
        """Return a file's ignores. One that mypy does not check has them only if they are why."""
        listed = list(ignores.ignores(self._read(path) or "", comments))
        # A formatter moves a comment among its statement's lines, so it has no column.
        places = [(item.line,) if item.is_about_file else (item.line, -1) for item in listed]
        sites, found = self._sites(path, places), []
        for item, place in zip(listed, places):
            site = sites[place]._replace(column=item.column + 1)
            found.append(describe(Message(path, item.line, -1, ignores.CODE, item.message), site))
        extents = (f.signature.defect.extent for f in found if f.site.kind == MODULE)
        return found if is_checked or EVERYTHING in extents else []

    def _sites(self, path: str, places: Iterable[Place]) -> dict[Place, Site]:
        text = self._read(path) or ""
        if path not in self._by_path:
            digest = hashlib.sha1(text.encode("utf-8", "surrogatepass")).hexdigest()
            self._by_path[path] = self.sites.setdefault(digest, self._stored.pop(digest, {}))
        known = self._by_path[path]
        if missing := set(places).difference(known):
            outline, self.has_new_sites = Outline(text), True
            for place in missing:
                known[place] = outline.site(*place) if place[1:] else outline.file_site(*place)
            outline.discard()
        return known


def describe(message: Message, site: Site) -> Finding:
    path, line, _, code, text, notes, end_line, end_column = message
    if text.startswith("Untyped decorator makes"):  # older releases have no code for it
        code = "untyped-decorator"
    signature = Signature(path, site.symbol, code, normalise(text), site.fingerprint)
    return Finding(signature, line, site, text, notes, end_line, end_column)
