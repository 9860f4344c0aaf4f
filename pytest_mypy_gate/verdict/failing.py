"""Where today's code has each kind of error, to tell code that was fixed from code that fails."""

from __future__ import annotations

import functools
from collections import defaultdict
from typing import Hashable, NamedTuple, Sequence

from pytest_mypy_gate.findings.model import Finding, Signature


class _InStatement(NamedTuple):
    first_tokens: set[int]
    expressions: set[str]


class Failing:
    def __init__(self, findings: Sequence[Finding]) -> None:
        self._findings = findings
        self._in_file = functools.lru_cache(None)(self._index)

    def places(self, like: Signature) -> dict[int, _InStatement]:
        """Return the places in a file that have such an error, by their statement's position."""
        return self._in_file(like.path).get(_kind_of(like), {})

    @functools.cached_property
    def _by_path(self) -> dict[str, list[Finding]]:
        found = defaultdict(list)
        for finding in self._findings:
            found[finding.signature.path].append(finding)
        return found

    def _index(self, path: str) -> dict[Hashable, dict[int, _InStatement]]:
        found: dict[Hashable, dict[int, _InStatement]] = defaultdict(dict)
        for finding in self._by_path.get(path, ()):
            statements = found[_kind_of(finding.signature)]
            places = statements.setdefault(finding.site.position, _InStatement(set(), set()))
            places.first_tokens.add(finding.site.first_token)
            places.expressions.add(finding.signature.fingerprint.expression)
        return found


def _kind_of(signature: Signature) -> Hashable:
    defect = signature.defect
    return (defect.key, defect.callee, defect.names)
