"""Where today's code has each kind of error, to tell code that was fixed from code that fails."""

from __future__ import annotations

import functools
from collections import defaultdict
from typing import Hashable, Sequence

from pytest_mypy_gate.findings.model import Finding, Signature


class Failing:
    def __init__(self, findings: Sequence[Finding]) -> None:
        self._findings = findings
        self._in_file = functools.lru_cache(None)(self._index)

    def places(self, like: Signature) -> dict[int, set[int]]:
        """Map the statements of a file that have such an error to the tokens that they are at."""
        return self._in_file(like.path).get(_kind_of(like), {})

    @functools.cached_property
    def _by_path(self) -> dict[str, list[Finding]]:
        found = defaultdict(list)
        for finding in self._findings:
            found[finding.signature.path].append(finding)
        return found

    def _index(self, path: str) -> dict[Hashable, dict[int, set[int]]]:
        found: dict[Hashable, dict[int, set[int]]] = defaultdict(dict)
        for finding in self._by_path.get(path, ()):
            statements = found[_kind_of(finding.signature)]
            statements.setdefault(finding.site.position, set()).add(finding.site.first_token)
        return found


def _kind_of(signature: Signature) -> Hashable:
    defect = signature.defect
    return (defect.key, defect.callee, defect.names)
