"""What every command that runs mypy starts from, and the steps that they share."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from pytest_mypy_gate.baseline.model import Baseline
from pytest_mypy_gate.console import Console
from pytest_mypy_gate.errors import GateError
from pytest_mypy_gate.settings.model import Settings
from pytest_mypy_gate.settings.plan import Plan, plan
from pytest_mypy_gate.workflow.request import Request
from pytest_mypy_gate.workflow.scope import Scope
from pytest_mypy_gate.workflow.survey import Survey, survey


@dataclass(frozen=True)
class Context:
    settings: Settings
    request: Request
    cache: Path
    console: Console

    def plan(self, recorded_platforms: tuple[str, ...]) -> Plan:
        return plan(self.settings, self.request.python, self.request.platform, recorded_platforms)

    def scope(self, baseline: Baseline) -> Scope:
        scope = Scope.of(self.request.paths, self.settings.root, baseline)
        if scope.places and self.request.command != "update":
            path, line = min(scope.places)
            raise GateError(f"{path}:{line}: only `update` takes a line. Give the path alone.")
        return scope

    def survey(self, planned: Plan, scope: Scope) -> Survey:
        use_cache, paths = self.request.use_cache, sorted(scope.reach)
        return survey(self.settings, planned, self.cache, self.console, use_cache, paths)
