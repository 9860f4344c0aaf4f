"""Matching findings to entries. Here is the Verdict; passes.py has the rules."""

from __future__ import annotations

from typing import Callable, Mapping, NamedTuple, Sequence

from pytest_mypy_gate.baseline import Baseline, Entry
from pytest_mypy_gate.findings import Finding
from pytest_mypy_gate.findings.outline import Sources
from pytest_mypy_gate.matching.passes import match
from pytest_mypy_gate.util import targets
from pytest_mypy_gate.util.targets import Target


class Verdict(NamedTuple):
    """One target's findings and entries, as far as they lie within the paths asked for."""

    known: tuple[tuple[Entry, Finding], ...]
    new: tuple[Finding, ...]
    fixed: tuple[Entry, ...]
    # The gate moves here, with the reason, the entries that mypy was in no position to report.
    unchecked: Mapping[Entry, str] = {}
    lost_types: frozenset[str] = frozenset()  # the files in which an import has turned to `Any`


def judge(
    baseline: Baseline,
    findings: Mapping[Target, Sequence[Finding]],
    releases: Mapping[Target, str],
    sources: Sources,
    is_selected: Callable[[str], bool] = lambda path: True,
    is_answered: Callable[[Target, Entry], bool] = lambda target, entry: True,
) -> dict[Target, Verdict]:
    """Return each target's verdict.

    Everything that mypy has answered for takes part in matching, so that an error which moved
    into or out of the selected paths is followed. Any other entry excuses nothing.
    """
    questions = {
        target: (
            baseline.is_in_other_words(target, releases[target]),
            [e for e in baseline.entries_for(target) if is_answered(target, e)],
            found,
        )
        for target, found in findings.items()
    }
    verdicts = {}
    for on, (upgraded, entries, found) in targets.grouped(questions):
        pairs = match([entry.signature for entry in entries], found, sources, upgraded)
        if baseline.sides:
            had = _known_to_a_side(baseline, on[0], found, sources, upgraded)
            pairs = {finding: entry for finding, entry in pairs.items() if finding in had}
        verdicts.update(dict.fromkeys(on, _verdict(entries, found, pairs, is_selected)))
    return verdicts


def _known_to_a_side(
    baseline: Baseline, target: Target, found: Sequence[Finding], sources: Sources, upgraded: bool
) -> set[int]:
    """Return the findings that one side of a merge conflict knows by itself.

    The sides may describe one old error in two ways, and the spare entry must excuse no copy.
    """
    known: set[int] = set()
    for side in baseline.sides:
        entries = baseline._replace(entries=side).entries_for(target)
        known.update(match([entry.signature for entry in entries], found, sources, upgraded))
    return known


def _verdict(
    entries: Sequence[Entry],
    findings: Sequence[Finding],
    pairs: Mapping[int, int],
    is_selected: Callable[[str], bool],
) -> Verdict:
    used = set(pairs.values())
    known = ((entries[pairs[index]], findings[index]) for index in sorted(pairs))
    return Verdict(
        tuple(
            p for p in known if is_selected(p[0].signature.path) or is_selected(p[1].signature.path)
        ),
        tuple(
            f for i, f in enumerate(findings) if i not in pairs and is_selected(f.signature.path)
        ),
        tuple(e for i, e in enumerate(entries) if i not in used and is_selected(e.signature.path)),
    )
