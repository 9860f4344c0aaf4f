"""What the rules of matching look at: one entry, one finding, and today's code around that."""

from __future__ import annotations

import functools
from collections import defaultdict
from typing import Hashable, Iterable, NamedTuple

from pytest_mypy_gate.findings import Finding, Signature
from pytest_mypy_gate.findings.outline import Sources
from pytest_mypy_gate.findings.statements import Statement


class _InStatement(NamedTuple):
    first_tokens: set[int]
    expressions: set[str]


class Failing:
    """The places of today's errors."""

    def __init__(self, findings: Iterable[Finding]) -> None:
        self._by_path = defaultdict(list)
        for finding in findings:
            self._by_path[finding.signature.path].append(finding)
        self._in_file = functools.lru_cache(None)(self._index)

    def places(self, like: Signature) -> dict[int, _InStatement]:
        """Return the places in a file that have such an error, by their statement's position."""
        return self._in_file(like.path).get(like.defect.complaint, {})

    def _index(self, path: str) -> dict[Hashable, dict[int, _InStatement]]:
        found: dict[Hashable, dict[int, _InStatement]] = defaultdict(dict)
        for finding in self._by_path[path]:
            statements = found[finding.signature.defect.complaint]
            places = statements.setdefault(finding.site.position, _InStatement(set(), set()))
            places.first_tokens.add(finding.site.first_token)
            places.expressions.add(finding.signature.fingerprint.expression)
        return found


class Pair:
    """An entry and a finding that may be one error."""

    def __init__(
        self, entry: Signature, found: Finding, sources: Sources, failing: Failing
    ) -> None:
        self.entry, self.finding, self.site = entry, found.signature, found.site
        self.old, self.new = entry.fingerprint, found.signature.fingerprint
        self.was, self.now = entry.defect, found.signature.defect
        self.sources, self.failing = sources, failing

    @property
    def statement(self) -> Statement:
        """The finding's. Its file is lexed only if a rule asks."""
        return self.sources.outline(self.finding.path).statements[self.site.position]

    @property
    def is_same_expression(self) -> bool:
        return self.old.expression == self.new.expression != ""

    @property
    def follows_rename(self) -> bool:
        """Of two messages for one defect, whether the second names a renamed thing."""
        return self.was.complaint != self.now.complaint

    @property
    def is_retyped_header(self) -> bool:
        """Whether a type comment came or went, which moves an error within a `def` line."""
        is_other_sort = bool(self.old.outline) != bool(self.new.outline) and not self.old.format_1
        return is_other_sort and self.site.kind == "def" and self.was.names_its_culprit
