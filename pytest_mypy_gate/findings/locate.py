"""Giving mypy's messages their fingerprints, with each file lexed once for all targets."""

from __future__ import annotations

import importlib.util
import itertools
from pathlib import Path
from typing import Any, Collection, Iterable, Iterator

from pytest_mypy_gate.checking import cache, inputs
from pytest_mypy_gate.checking.model import Message, Run
from pytest_mypy_gate.findings.model import Finding, Fingerprint, Signature, Site
from pytest_mypy_gate.findings.outline import Outline
from pytest_mypy_gate.findings.wording import normalise, normalise_code


def read_source(root: Path, path: str) -> str | None:
    try:
        return importlib.util.decode_source((root / path).read_bytes())
    except (OSError, SyntaxError, UnicodeError):
        return None


class Locator:
    """Resolves places to sites, and remembers them between runs by the content of the file."""

    def __init__(self, root: Path, store: Path, use_cache: bool = True) -> None:
        self._root = root
        self._store = store
        self._stored: dict[str, dict[str, Any]] = (use_cache and cache.load(store)) or {}
        self._sites: dict[str, dict[str, Site]] = {}
        self._findings: dict[Message, Finding] = {}
        self._lexed = False

    def findings(self, run: Run, ignore_codes: Collection[str] = ()) -> list[Finding]:
        """Return a run's errors, with repeats within one statement dropped."""
        messages = run.failure.blockers if run.failure else run.messages
        unique: dict[tuple[object, ...], Finding] = {}
        for path, group in itertools.groupby(messages, lambda message: message.path):
            wanted = (message for message in group if message.code not in ignore_codes)
            for finding in self._in_file(path, wanted):
                _, _, code, message, _ = finding.signature
                if code not in ignore_codes:
                    unique.setdefault((path, finding.site.position, code, message), finding)
        return list(unique.values())

    def save(self) -> None:
        if self._lexed:
            cache.save(self._store, self._sites)

    def _in_file(self, path: str, messages: Iterable[Message]) -> Iterator[Finding]:
        content = inputs.probe(f"source:{path}", str(self._root))
        if content not in self._sites:
            self._sites[content] = {
                place: Site(row[0], row[1], row[2], Fingerprint(*row[3]), row[4], row[5])
                for place, row in self._stored.pop(content, {}).items()
            }
        sites, outline = self._sites[content], None
        for message in messages:
            finding = self._findings.get(message)
            if finding is None:
                place = f"{message.line}:{message.column}"
                if place not in sites:
                    outline = outline or Outline(read_source(self._root, path) or "")
                    self._lexed = True
                    sites[place] = outline.site(message.line, message.column)
                finding = self._findings[message] = describe(message, sites[place])
            yield finding


def describe(message: Message, site: Site) -> Finding:
    code = normalise_code(message.code, message.text)
    signature = Signature(
        message.path, site.symbol, code, normalise(message.text), site.fingerprint
    )
    return Finding(signature, message.line, site, message.text, message.notes)
