"""A survey set against a baseline."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import Mapping

from pytest_mypy_gate.baseline.model import Baseline
from pytest_mypy_gate.settings.model import Settings
from pytest_mypy_gate.targets import Target
from pytest_mypy_gate.verdict.judge import Verdict, judge
from pytest_mypy_gate.workflow.scope import Scope
from pytest_mypy_gate.workflow.survey import Survey


@dataclass(frozen=True)
class Judgement:
    baseline: Baseline
    survey: Survey
    verdicts: Mapping[Target, Verdict]  # of the complete targets


def judgement(settings: Settings, baseline: Baseline, found: Survey, scope: Scope) -> Judgement:
    covers = functools.lru_cache(None)(found.covers)
    verdicts = judge(
        baseline,
        found.findings,
        found.releases,
        found.sources,
        functools.lru_cache(None)(scope.has),
        lambda target, entry: covers(entry.signature.path),
    )
    return Judgement(baseline, found, verdicts)
