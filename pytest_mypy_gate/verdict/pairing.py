"""The one-to-one bookkeeping under the matching passes. Every step takes linear time."""

from __future__ import annotations

from collections import defaultdict
from contextlib import contextmanager
from typing import Callable, Hashable, Iterable, Iterator, Sequence, TypeVar

from pytest_mypy_gate.findings.model import Finding, Signature

A = TypeVar("A")
B = TypeVar("B")
Key = Callable[[Signature], Hashable]

_WINDOW = 20


class Pairing:
    """Entries and findings that still lack a partner, by their index, and the pairs so far."""

    def __init__(self, entries: Sequence[Signature], findings: Sequence[Finding]) -> None:
        # Sorted, so that the order of the input never decides a tie.
        self.entries = dict(sorted(enumerate(entries), key=lambda item: item[1]))
        self.findings = dict(
            sorted(enumerate(findings), key=lambda i: (i[1].signature.path, i[1].line, i[1]))
        )
        self.pairs: dict[int, int] = {}

    def join(self, entry: int, finding: int) -> None:
        del self.entries[entry], self.findings[finding]
        self.pairs[finding] = entry

    @contextmanager
    def within_symbols(self) -> Iterator[None]:
        """Set aside, for speed, what has nothing left to pair with in its own symbol."""
        entries, findings = self.entries, self.findings
        shared = {s[:2] for s in entries.values()} & {f.signature[:2] for f in findings.values()}
        self.entries = {i: s for i, s in entries.items() if s[:2] in shared}
        self.findings = {i: f for i, f in findings.items() if f.signature[:2] in shared}
        yield
        for finding, entry in self.pairs.items():
            entries.pop(entry, None)
            findings.pop(finding, None)
        self.entries, self.findings = entries, findings

    def by_key(self, key: Key) -> None:
        """Pair entries and findings whose keys are equal."""
        if not self.entries or not self.findings:
            return
        # Equal keys form chains of indices; a list per key would double the time of a large run.
        first: dict[Hashable, int] = {}
        following = {}
        for entry, signature in reversed(self.entries.items()):
            value = key(signature)
            following[entry] = first.get(value, -1)
            first[value] = entry
        for finding, found in list(self.findings.items()):
            value = key(found.signature)
            entry = first.get(value, -1)
            if entry >= 0:
                first[value] = following[entry]
                self.join(entry, finding)

    def by_score(self, key: Key, score: Callable[[Signature, Finding], float]) -> None:
        """Among those whose keys are equal, pair the best first. A score of 0 refuses."""
        for entries, findings in self.groups(key):
            scored = (
                (score(self.entries[entry], self.findings[finding]), entry, finding)
                for entry, finding in candidates(entries, findings)
            )
            for entry, finding in best_first(scored):
                self.join(entry, finding)

    def groups(self, key: Key) -> list[tuple[list[int], list[int]]]:
        if not self.entries or not self.findings:
            return []
        return groups(
            ((key(signature), index) for index, signature in self.entries.items()),
            ((key(finding.signature), index) for index, finding in self.findings.items()),
        )


def groups(
    left: Iterable[tuple[Hashable, A]], right: Iterable[tuple[Hashable, B]]
) -> list[tuple[list[A], list[B]]]:
    """Return the items of both sides for each key that both have."""
    lefts, rights = defaultdict(list), defaultdict(list)
    for key, a in left:
        lefts[key].append(a)
    for key, b in right:
        if key in lefts:
            rights[key].append(b)
    return [(lefts[key], found) for key, found in rights.items()]


def candidates(left: Sequence[A], right: Sequence[B]) -> Iterator[tuple[A, B]]:
    """Yield all pairs of short lists; of long ones, those of similar rank, the nearest first."""
    reach = max(_WINDOW, 2 * _WINDOW * _WINDOW // len(left), len(right) // len(left))
    for distance in range(min(reach, len(right))):
        for rank, a in enumerate(left):
            middle = rank * len(right) // len(left)
            for index in sorted({middle - distance, middle + distance}):
                if 0 <= index < len(right):
                    yield a, right[index]


def best_first(scored: Iterable[tuple[float, A, B]]) -> Iterator[tuple[A, B]]:
    """Choose pairs by falling score, with no item in two."""
    lefts, rights = set(), set()
    for _, a, b in sorted((row for row in scored if row[0] > 0), key=lambda row: -row[0]):
        if a not in lefts and b not in rights:
            lefts.add(a)
            rights.add(b)
            yield a, b
