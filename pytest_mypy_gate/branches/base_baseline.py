"""`--baseline-at`: the baseline as it was at a merge base, which no branch can edit."""

from __future__ import annotations

from typing import NamedTuple

from pytest_mypy_gate.baseline import Baseline, store
from pytest_mypy_gate.branches.branch import Branch
from pytest_mypy_gate.gate.unchecked import TYPE_IGNORE
from pytest_mypy_gate.settings import DEFAULT_BASELINE, Settings
from pytest_mypy_gate.util import git
from pytest_mypy_gate.util.files import decode, read_table
from pytest_mypy_gate.workflow import recorded


class Known(NamedTuple):
    """The errors that a merge base had."""

    baseline: Baseline
    name: str = ""  # of the file and its commit, if they come from one
    warnings: tuple[str, ...] = ()
    exact: bool = True


def known_at(branch: Branch, settings: Settings, today: Baseline) -> Known | None:
    """Return None if the base has no baseline."""
    pyproject = settings.root / "pyproject.toml"
    table = read_table(pyproject, "tool", "mypy-gate", read=branch.read_at_base) or {}
    # The base's own setting names the file, or a branch could be rid of it by a rename.
    file = str(table.get("baseline", DEFAULT_BASELINE))
    data = git.file_at(branch.checkout, branch.commit, branch.path_at_base(settings.root / file))
    if data is None:
        return None
    name = f"{file} at the {branch.base_name}"
    baseline = store.parse(decode(data, name), name, recorded.assumed_platform(settings.platforms))
    if not settings.track_ignores or table.get("track_ignores"):
        return Known(baseline, name)
    entries = [entry for entry in baseline.entries if entry.signature.code != TYPE_IGNORE]
    entries += [entry for entry in today.entries if entry.signature.code == TYPE_IGNORE]
    warning = (
        f"The {branch.base_name} does not set `track_ignores`, so today's entries for it are used."
    )
    return Known(baseline._replace(entries=tuple(sorted(entries))), name, (warning,))
