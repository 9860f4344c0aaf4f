"""Judging every complete target against the baseline."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Callable, Mapping, Sequence

from pytest_mypy_gate import targets
from pytest_mypy_gate.baseline.model import Baseline, Entry
from pytest_mypy_gate.findings.model import Finding
from pytest_mypy_gate.findings.sources import Sources
from pytest_mypy_gate.targets import Target
from pytest_mypy_gate.verdict.matching import match


@dataclass(frozen=True)
class Verdict:
    """One target's findings and entries, as far as they lie within the paths asked for."""

    known: tuple[tuple[Entry, Finding], ...]
    new: tuple[Finding, ...]
    fixed: tuple[Entry, ...]


def judge(
    baseline: Baseline,
    findings: Mapping[Target, Sequence[Finding]],
    releases: Mapping[Target, str],
    sources: Sources,
    in_scope: Callable[[str], bool] = lambda path: True,
    is_answered: Callable[[Target, Entry], bool] = lambda target, entry: True,
) -> dict[Target, Verdict]:
    """Return each target's verdict.

    Everything that mypy has answered for takes part in matching, so that an error which moved
    into or out of the scope is followed. An entry that it has not answered for excuses nothing.
    """
    questions = {
        target: (
            baseline.used_other_release(target, releases[target]),
            [e for e in baseline.entries_for(target) if is_answered(target, e)],
            found,
        )
        for target, found in findings.items()
    }
    verdicts = {}
    for on, (upgraded, entries, found) in targets.grouped(questions):
        pairs = match([entry.signature for entry in entries], found, sources, upgraded)
        verdicts.update(dict.fromkeys(on, _verdict(entries, found, pairs, in_scope)))
    return verdicts


def _verdict(
    entries: Sequence[Entry],
    findings: Sequence[Finding],
    pairs: Mapping[int, int],
    in_scope: Callable[[str], bool],
) -> Verdict:
    used = set(pairs.values())
    known = ((entries[pairs[index]], findings[index]) for index in sorted(pairs))
    return Verdict(
        tuple(p for p in known if in_scope(p[0].signature.path) or in_scope(p[1].signature.path)),
        tuple(f for i, f in enumerate(findings) if i not in pairs and in_scope(f.signature.path)),
        tuple(e for i, e in enumerate(entries) if i not in used and in_scope(e.signature.path)),
    )
