"""Matching findings to entries. Here is the Verdict; passes.py has the rules."""

from __future__ import annotations

from typing import Callable, Mapping, NamedTuple, Sequence

from pytest_mypy_gate.baseline import Baseline, Entry
from pytest_mypy_gate.findings import Finding
from pytest_mypy_gate.findings.outline import Sources
from pytest_mypy_gate.matching.passes import match
from pytest_mypy_gate.util import Target, targets


class Verdict(NamedTuple):
    """One target's findings and entries."""

    known: tuple[tuple[Entry, Finding], ...]
    new: tuple[Finding, ...]
    fixed: tuple[Entry, ...]
    # The gate moves here, with the reason, the entries that mypy was in no position to report.
    unchecked: Mapping[Entry, str] = {}
    lost_types: frozenset[str] = frozenset()  # the files in which an import has turned to `Any`

    def about(self, is_wanted: Callable[[Entry | Finding], bool]) -> Verdict:
        """Keep some of the errors. A known one stays if its entry or its finding is wanted."""
        known = (pair for pair in self.known if is_wanted(pair[0]) or is_wanted(pair[1]))
        new, fixed = filter(is_wanted, self.new), filter(is_wanted, self.fixed)
        return Verdict(tuple(known), tuple(new), tuple(fixed))


Verdicts = Mapping[Target, Verdict]


def judge(
    baseline: Baseline,
    findings: Mapping[Target, Sequence[Finding]],
    releases: Mapping[Target, str],
    sources: Sources,
    is_answered: Callable[[Target, Entry], bool] = lambda target, entry: True,
) -> dict[Target, Verdict]:
    """Return each target's verdict. An entry that mypy has not answered for excuses nothing."""
    questions = {
        target: (
            set(baseline.releases.get(target, ())) != {releases[target]},  # `upgraded`
            [e for e in baseline.entries_for(target) if is_answered(target, e)],
            found,
        )
        for target, found in findings.items()
    }
    verdicts = {}
    for on, (upgraded, entries, found) in targets.grouped(questions):
        pairs = match([entry.signature for entry in entries], found, sources, upgraded)
        if baseline.sides:
            # The sides of a merge conflict may describe one old error in two ways, and the spare
            # entry must excuse no copy. So one side has to know a finding by itself.
            had: set[int] = set()
            for side in baseline.sides:
                own = baseline._replace(entries=side).entries_for(on[0])
                had.update(match([entry.signature for entry in own], found, sources, upgraded))
            pairs = {finding: entry for finding, entry in pairs.items() if finding in had}
        used = set(pairs.values())
        known = ((entries[pairs[index]], found[index]) for index in sorted(pairs))
        new = (finding for index, finding in enumerate(found) if index not in pairs)
        fixed = (entry for index, entry in enumerate(entries) if index not in used)
        verdicts.update(dict.fromkeys(on, Verdict(tuple(known), tuple(new), tuple(fixed))))
    return verdicts
