"""Pairs of an entry and a finding, and the one-to-one bookkeeping of them, in linear time."""

from __future__ import annotations

import functools
from collections import Counter, defaultdict
from contextlib import contextmanager
from typing import (
    Callable,
    Hashable,
    Iterable,
    Iterator,
    Mapping,
    NamedTuple,
    Sequence,
    Tuple,
    TypeVar,
)

from pytest_mypy_gate.findings import Finding, Home, Signature
from pytest_mypy_gate.findings.outline import Sources
from pytest_mypy_gate.findings.statements import Statement

A = TypeVar("A")
B = TypeVar("B")
Signed = Iterable[Tuple[A, Signature]]
Key = Callable[[Signature], Hashable]
Score = Callable[["Pair"], float]

# In a long list of look-alikes, each is compared with this many on either side of its rank.
_WINDOW = 20
_NO_ENTRY = -1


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


class Pairing:
    """Entries and findings that still lack a partner, by their index, and the pairs so far."""

    def __init__(
        self, entries: Sequence[Signature], findings: Sequence[Finding], sources: Sources
    ) -> None:
        self.all_entries, self.all_findings, self.sources = entries, findings, sources
        self.pair = functools.partial(Pair, sources=sources, failing=Failing(findings))
        # Sorted, so that the order of the input never decides a tie.
        self.entries = {i: entries[i] for i in sorted(range(len(entries)), key=entries.__getitem__)}
        places = ((f.signature.path, f.line, f.site.column, f, i) for i, f in enumerate(findings))
        self.findings = {index: finding for *_, finding, index in sorted(places)}
        self.pairs: dict[int, int] = {}  # the entry of each finding
        self._equal_messages = defaultdict(list)
        if any(entry.fingerprint.format_1 for entry in entries):
            for index, finding in self.findings.items():
                self._equal_messages[_message_in_statement(finding)].append(index)

    @functools.cached_property
    def recorded(self) -> set[Home]:
        return {entry.home for entry in self.all_entries}

    @property
    def is_done(self) -> bool:
        return not self.entries or not self.findings

    def join(self, entry: int, finding: int) -> None:
        old, found = self.entries.pop(entry).fingerprint, self.findings[finding]
        self.share(entry, finding)
        # Format 1 had one line for a statement's equal messages. An edit may have added some.
        if old.format_1 and old.statement == found.signature.fingerprint.statement:
            for other in self._equal_messages[_message_in_statement(found)]:
                if other in self.findings:
                    self.share(entry, other)

    def share(self, entry: int, finding: int) -> None:
        """Let an entry that is taken stand for one more finding."""
        del self.findings[finding]
        self.pairs[finding] = entry

    @contextmanager
    def within_symbols(self) -> Iterator[None]:
        """Set aside, for speed, what has nothing left to pair with in its own symbol."""
        entries, findings = self.entries, self.findings
        olds = {(entry.path, entry.symbol) for entry in entries.values()}
        news = {i: (f.signature.path, f.signature.symbol) for i, f in findings.items()}
        shared = olds.intersection(news.values())
        self.entries = {i: e for i, e in entries.items() if (e.path, e.symbol) in shared}
        self.findings = {i: finding for i, finding in findings.items() if news[i] in shared}
        yield
        for finding, entry in self.pairs.items():
            entries.pop(entry, None)
            findings.pop(finding, None)
        self.entries, self.findings = entries, findings

    def by_key(self, key: Key, allows: Callable[[Pair], object] | None = None) -> None:
        """Pair entries and findings whose keys are equal, in order."""
        if self.is_done:
            return
        # Equal keys form chains of indices; a list per key would double the time of a large run.
        first: dict[Hashable, int] = {}
        following = {}
        for entry, signature in reversed(self.entries.items()):
            value = key(signature)
            following[entry] = first.get(value, _NO_ENTRY)
            first[value] = entry
        for finding, found in list(self.findings.items()):
            value = key(found.signature)
            entry = first.get(value, _NO_ENTRY)
            is_free = entry != _NO_ENTRY and finding in self.findings
            if is_free and (allows is None or allows(self.pair(self.entries[entry], found))):
                first[value] = following[entry]
                self.join(entry, finding)

    def by_score(self, key: Key, score: Score) -> None:
        """Among those whose keys are equal, pair the best first. A score of 0 refuses."""
        signatures = ((index, finding.signature) for index, finding in self.findings.items())
        for entries, findings in groups(self.entries.items(), signatures, key):
            free = [finding for finding in findings if finding in self.findings]
            scores = {
                (entry, finding): score(self.pair(self.entries[entry], self.findings[finding]))
                for entry, finding in candidates(entries, free)
            }
            for entry, finding in best_first(scores):
                if entry in self.entries and finding in self.findings:
                    self.join(entry, finding)

    def moved_files(self) -> dict[str, str]:
        """Tell from the pairs so far where each file's errors mostly went."""
        olds, news = self.all_entries, self.all_findings
        moves = Counter((olds[e].path, news[f].signature.path) for f, e in self.pairs.items())
        return dict(move for move, _ in reversed(moves.most_common()))


def groups(left: Signed[A], right: Signed[B], key: Key) -> list[tuple[list[A], list[B]]]:
    """Return the items of both sides for each key that both have."""
    lefts, rights = defaultdict(list), defaultdict(list)
    for a, signature in left:
        lefts[key(signature)].append(a)
    for b, signature in right if lefts else ():
        rights[key(signature)].append(b)
    return [(lefts[value], found) for value, found in rights.items() if value in lefts]


def candidates(left: Sequence[A], right: Sequence[B]) -> Iterator[tuple[A, B]]:
    """Yield all pairs of short lists; of long ones, those of similar rank, the nearest first."""
    reach = max(_WINDOW, 2 * _WINDOW * _WINDOW // len(left), len(right) // len(left))
    for distance in range(min(reach, len(right))):
        for rank, a in enumerate(left):
            middle = rank * len(right) // len(left)
            for index in sorted({middle - distance, middle + distance}):
                if 0 <= index < len(right):
                    yield a, right[index]


def best_first(scores: Mapping[tuple[A, B], float]) -> list[tuple[A, B]]:
    """Return the pairs that score above 0, by falling score."""
    return sorted((pair for pair in scores if scores[pair] > 0), key=lambda pair: -scores[pair])


def _message_in_statement(finding: Finding) -> Hashable:
    return (finding.signature.path, finding.site.position, finding.signature.message)
