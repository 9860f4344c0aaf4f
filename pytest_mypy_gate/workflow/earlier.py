"""`--baseline-at`: the baseline as it was at a merge base, which no branch can edit."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pytest_mypy_gate import git
from pytest_mypy_gate.baseline import format
from pytest_mypy_gate.baseline.model import Baseline
from pytest_mypy_gate.files import decode
from pytest_mypy_gate.settings.model import DEFAULT_BASELINE, Settings
from pytest_mypy_gate.settings.toml import parse_table
from pytest_mypy_gate.verdict.unchecked import TYPE_IGNORE
from pytest_mypy_gate.workflow import recorded


@dataclass(frozen=True)
class Earlier:
    baseline: Baseline
    name: str  # of the file and its commit; empty where today's file is used in its place
    warnings: tuple[str, ...] = ()


def baseline_at(ref: str, settings: Settings, today: Baseline) -> Earlier:
    commit = git.merge_base(settings.root, ref, "--baseline-at")
    base = f"merge base {commit:.12}"
    table = _table_at(settings.root, commit, f"pyproject.toml at the {base}")
    # The base's own setting names the file, or a branch could be rid of it by a rename.
    file = str(table.get("baseline", DEFAULT_BASELINE))
    data = git.file_at(settings.root, commit, file)
    if data is None:
        return Earlier(today, "", (f"The {base} has no baseline, so today's is used.",))
    name = f"{file} at the {base}"
    platform = recorded.assumed_platform(settings.platforms)
    then = format.parse(decode(data, name), name, platform)
    if settings.track_ignores and not table.get("track_ignores"):
        entries = [entry for entry in then.entries if entry.signature.code != TYPE_IGNORE]
        entries += [entry for entry in today.entries if entry.signature.code == TYPE_IGNORE]
        warning = f"The {base} does not set `track_ignores`, so today's entries for it are used."
        return Earlier(replace(then, entries=tuple(sorted(entries))), name, (warning,))
    return Earlier(then, name)


def _table_at(root: Path, commit: str, name: str) -> dict[str, Any]:
    data = git.file_at(root, commit, "pyproject.toml") or b""
    return parse_table(decode(data, name), name, "tool", "mypy-gate") or {}
