"""Working out the baseline that follows from a verdict, with as few changed lines as can be."""

from __future__ import annotations

import functools
import re
from collections import defaultdict
from typing import Collection, Iterable, Mapping, Tuple

from pytest_mypy_gate.baseline import FORMAT, Baseline, Entry
from pytest_mypy_gate.findings import Finding, Signature
from pytest_mypy_gate.findings.hashes import ALIKE
from pytest_mypy_gate.findings.outline import Sources
from pytest_mypy_gate.matching import Verdicts
from pytest_mypy_gate.matching.passes import match
from pytest_mypy_gate.util import Target, targets

_KEY_LIST = re.compile(r'(?:(?<=keys )|(?<=one of ))\(("[^"]*"(?:, "[^"]*")+)\)')
_Line = Tuple[Signature, int]  # an entry without its targets


def revise(
    baseline: Baseline,
    verdicts: Verdicts,
    releases: Mapping[Target, str],
    sources: Sources,
    drop_targets: Collection[Target] = (),
) -> Baseline:
    """Refresh the verdicts' known entries, add their new findings and drop their fixed entries.

    What a command must leave alone, it takes out of the verdicts. `releases` holds the targets
    whose header line is to be written; others keep theirs.
    """
    header = {t: names for t, names in baseline.releases.items() if t not in drop_targets}
    header.update({target: frozenset([release]) for target, release in releases.items()})
    lines = _Lines(baseline.entries)
    lines.revoke(frozenset(drop_targets), baseline.entries if drop_targets else ())
    for target in verdicts.keys() - baseline.releases.keys():
        for entry in baseline.entries_for(target):
            lines.grant(frozenset([target]), (entry.signature, entry.copy))
    pending = []
    for on, verdict in targets.grouped(verdicts):
        stale = {entry for entry, finding in verdict.known if _is_stale(entry.signature, finding)}
        fresh = [finding for entry, finding in verdict.known if entry in stale]  # may be more
        lines.revoke(frozenset(on), [*stale, *verdict.fixed])
        pending.append((on, [*fresh, *verdict.new]))
    for on, findings in pending:
        lines.add(frozenset(on), findings, sources)
    return baseline._replace(releases=header, entries=lines.entries(), sides=(), format=FORMAT)


def _is_stale(old: Signature, finding: Finding) -> bool:
    """Tell whether an entry must be rewritten. Edits around its statement mostly leave it."""
    new = finding.signature
    if old == new:
        return False
    was, now = old.fingerprint, new.fingerprint
    if old.path != new.path or old.symbol != new.symbol or was.statement != now.statement:
        return True
    if _is_reworded(old, new) or was.format_1:
        return True
    # In an unchanged statement, the same root in the same slot is the same expression.
    is_other = was.expression != now.expression and (was.root, was.slot) != (now.root, now.slot)
    if is_other and not finding.site.in_f_string:
        return True
    return bool(now.outline) and was.resemblance(now) < ALIKE


def _is_reworded(old: Signature, new: Signature) -> bool:
    """Compare two messages, apart from the order of a TypedDict's keys, which mypy varies."""

    def in_order(message: str) -> str:
        return _KEY_LIST.sub(lambda keys: ", ".join(sorted(keys[1].split(", "))), message)

    return old.code != new.code or in_order(old.message) != in_order(new.message)


@functools.lru_cache(None)
def _shared(targets: frozenset[Target]) -> frozenset[Target]:
    """Return one object for all equal sets, of which a large baseline has very many."""
    return targets


class _Lines:
    """The lines of the baseline, and the targets that each holds for."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self._holds = {(entry.signature, entry.copy): entry.targets for entry in entries}
        self._copies: dict[Signature, int] = {}  # the highest number given to each

    def grant(self, on: frozenset[Target], line: _Line) -> None:
        self._holds[line] = _shared(on.union(self._holds.get(line, ())))

    def revoke(self, on: frozenset[Target], entries: Iterable[Entry]) -> None:
        for entry in entries:
            line = (entry.signature, entry.copy)
            left = self._holds.pop(line, frozenset()) - on
            if left:
                self._holds[line] = _shared(left)

    def add(self, on: frozenset[Target], findings: list[Finding], sources: Sources) -> None:
        """Give each error the line that other targets have for its defect, or else a new one."""
        lacking = (line for line, holds in self._holds.items() if holds.isdisjoint(on))
        free = defaultdict(list)  # the copies of each signature that these targets could join
        for signature, copy in sorted(lacking, key=lambda line: -line[1]) if findings else ():
            if not signature.fingerprint.format_1:
                free[signature].append(copy)
        left = []
        for finding in findings:
            if copies := free.get(finding.signature):
                self.grant(on, (finding.signature, copies.pop()))  # the lowest
            else:
                left.append(finding)
        homes = {finding.signature.home for finding in left}
        lines = sorted((old, copy) for old in free if old.home in homes for copy in free[old])
        for finding in self._share(on, left, lines, sources) if lines else left:
            self._create(on, finding.signature)

    def entries(self) -> tuple[Entry, ...]:
        return tuple(sorted(Entry(*line, holds) for line, holds in self._holds.items()))

    def _share(
        self, on: frozenset[Target], findings: list[Finding], lines: list[_Line], sources: Sources
    ) -> list[Finding]:
        """Join findings to lines in other words or among other neighbours. Return the rest.

        The matcher decides, since the next check must know each finding by the line that it gets.
        """
        signatures = [signature for signature, _ in lines]
        joined: dict[int, int] = {}  # the finding of each line, by their indices
        for index, line in match(signatures, findings, sources, upgraded=False).items():
            old, new = signatures[line], findings[index].signature
            # Parsers disagree on the columns in an f-string, and matching allows for that.
            is_same = old.fingerprint.expression == new.fingerprint.expression
            if old.identity == new.identity and (is_same or findings[index].site.in_f_string):
                joined.setdefault(line, index)
        for line, index in joined.items():
            self._join(on, lines[line], findings[index].signature)
        taken = set(joined.values())
        return [finding for index, finding in enumerate(findings) if index not in taken]

    def _join(self, on: frozenset[Target], line: _Line, signature: Signature) -> None:
        """Add targets to a line. It takes its newest target's words, whichever run comes first."""
        old, _ = line
        if _is_reworded(old, signature) and targets.ordered(on | self._holds[line])[-1] in on:
            worded = old._replace(code=signature.code, message=signature.message)
            self._create(on | self._holds.pop(line), worded)
        else:
            self.grant(on, line)

    def _create(self, on: frozenset[Target], signature: Signature) -> None:
        copy = self._copies.get(signature, 0) + 1
        while (signature, copy) in self._holds:
            copy += 1
        self._holds[signature, copy], self._copies[signature] = _shared(on), copy
