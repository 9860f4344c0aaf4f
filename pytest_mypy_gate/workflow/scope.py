"""The part of the project that a run judges."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Iterable

from pytest_mypy_gate.baseline.model import Baseline
from pytest_mypy_gate.errors import GateError
from pytest_mypy_gate.files import with_parents


@dataclass(frozen=True)
class Scope:
    paths: frozenset[str] = frozenset()  # none: the whole project

    @classmethod
    def of(cls, typed: Iterable[str], root: Path, baseline: Baseline) -> Scope:
        scope = cls(frozenset(typed))
        absent = {path for path in scope.paths if not (root / path).exists()}
        if absent:
            for recorded in {entry.signature.path for entry in baseline.entries}:
                absent.difference_update(with_parents(recorded))
        if absent:
            raise GateError(f"{min(absent)} does not exist, in the project or in its baseline.")
        return scope

    def has(self, path: str) -> bool:
        return not self.paths or not self.paths.isdisjoint(with_parents(path))
