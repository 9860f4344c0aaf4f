"""Checking today's code with the base's settings too, so that a branch cannot hide an error.

The settings stay as they were written. What they said about a file that has moved since is looked
up in mypy's run of the base: which checks had it as a source, and under which module name.
"""

from __future__ import annotations

import os
from collections import defaultdict
from pathlib import Path
from typing import Collection, Mapping, NamedTuple, Sequence

from pytest_mypy_gate.branches.base import Checked
from pytest_mypy_gate.branches.branch import Branch
from pytest_mypy_gate.findings import Finding
from pytest_mypy_gate.matching import Verdict
from pytest_mypy_gate.runs import Run
from pytest_mypy_gate.settings import Check, Moved, Settings
from pytest_mypy_gate.util import targets
from pytest_mypy_gate.util.paths import rebased, relative
from pytest_mypy_gate.util.targets import Target

_SILENCED = "only the settings of the merge base report it"


class _Past(NamedTuple):
    module: str  # empty if the base did not know it
    checks: frozenset[str]  # the names of those that had it as a source


def moved_modules(branch: Branch) -> dict[Path, Path]:
    """Return the old path of each module that moved, unless only along with the project."""
    files = (change.path for change in branch.modules() if change.path in branch.moved)
    return {
        new: branch.moved[new] for new in files if new and branch.moved[new] != branch.at_base(new)
    }


def with_moves(
    base: Settings,
    branch: Branch,
    moved: Mapping[Path, Path],
    before: Checked,
    first: Sequence[Run],
) -> Settings:
    """Tell each of the base's checks about the moved files, and add those of moved members."""
    pasts = _pasts(branch, moved, before)
    names = {_absolute(base.root, path): n for run in first for path, n in run.modules.items()}
    found = {check.name: check for check in base.checks}
    for check in before.checks:
        if check.name not in found or not found[check.name].folder.is_dir():
            found[check.name] = _in_todays_place(check, branch)

    def told(check: Check) -> Check:
        files = (
            Moved(
                str(file),
                str(moved.get(file, "")),
                names.get(file, ""),
                past.module,
                check.name in past.checks,
            )
            for file, past in sorted(pasts.items())
        )
        return check._replace(moved=tuple(files))

    return base._replace(checks=tuple(map(told, found.values())))


def _pasts(branch: Branch, moved: Mapping[Path, Path], before: Checked) -> dict[Path, _Past]:
    """Say how the base checked each moved file, and each new one that has only such neighbours."""
    names, sources = {}, defaultdict(set)
    for run in before.runs:
        names.update({_absolute(branch.old_root, path): n for path, n in run.modules.items()})
        for check, paths in run.sources.items():
            for path in paths:
                sources[_absolute(branch.old_root, path)].add(check)
    pasts = {new: _Past(names.get(old, ""), frozenset(sources[old])) for new, old in moved.items()}
    by_folder = defaultdict(list)
    for new in moved:
        by_folder[new.parent].append(new)
    for change in branch.modules():
        if change.path and change.path not in branch.moved and change.path != change.old:
            folder = next((f for f in change.path.parents if f in by_folder), None)
            if folder and not branch.had(folder):
                beside = {moved[file]: pasts[file] for file in by_folder[folder]}
                pasts[change.path] = _past_of_new(relative(change.path, folder), beside)
    return pasts


def _past_of_new(path: str, beside: Mapping[Path, _Past]) -> _Past:
    """A new file in a folder that moved is checked as if it had been added before the move."""
    checks = frozenset(name for past in beside.values() for name in past.checks)
    packages = {
        past.module if old.stem == "__init__" else past.module.rpartition(".")[0]
        for old, past in beside.items()
        if past.module
    }
    words = [word for word in os.path.splitext(path)[0].split("/") if word != "__init__"]
    return _Past(".".join(filter(None, [*packages, *words])) if len(packages) == 1 else "", checks)


def _in_todays_place(check: Check, branch: Branch) -> Check:
    """Start a check of the base's in the folder to which its own has moved."""
    new_folders = {old: new for new, old in branch.old_folders.items()}
    places = (branch.root / relative(check.folder, branch.old_root), new_folders.get(check.folder))
    folder = next((_absolute(p, ".") for p in places if p and p.is_dir()), branch.root)
    config = check.config
    if config and check.folder in config.path.parents:
        config = config._replace(path=rebased(config.path, check.folder, folder))
    elif config:
        config = config._replace(path=rebased(config.path, branch.old_root, branch.root))
    return check._replace(
        folder=folder, config=config, paths=(os.devnull,), discover=False, variables={}
    )


def _absolute(folder: Path, path: str) -> Path:
    return Path(os.path.normpath(folder / path))


def out_of_sight(branch: Branch, runs: Sequence[Run]) -> dict[str, str]:
    """Return the project's edited files that no run sees, each with its path in the base."""
    seen = {path for run in runs for path in run.seen()}
    paths = {
        relative(change.path, branch.root): relative(change.old, branch.old_root)
        for change in branch.modules()
        if change.path and change.old and change.is_edited and branch.old_root in change.old.parents
    }
    return {path: old for path, old in paths.items() if path not in seen}


def joined_runs(first: Sequence[Run], second: Collection[Run]) -> list[Run]:
    """Return a run for each target of either check, which is complete if both are."""
    runs = {run.target: run for run in first}
    for run in second:
        own = runs.setdefault(run.target, run)
        if run.failure and (own is run or not own.failure):
            cause = f"with the settings of the merge base, {run.failure.cause}"
            remedy = "To change them all the same, check this branch against its own baseline."
            runs[run.target] = run._replace(
                failure=run.failure._replace(cause=cause, remedy=remedy)
            )
        else:
            runs[run.target] = own._replace(exact=own.exact and run.exact)
    return [runs[target] for target in targets.ordered(runs)]


def joined_verdicts(
    first: Mapping[Target, Verdict], second: Mapping[Target, Verdict], runs: Sequence[Run]
) -> dict[Target, Verdict]:
    """What is new in either check is new, and what either still has is not fixed."""
    both = {target: _joined(first[target], second[target]) for target in first if target in second}
    found = {**second, **first, **both}
    return {run.target: found[run.target] for run in runs if not run.failure}


def _joined(first: Verdict, second: Verdict) -> Verdict:
    shown = set(map(_place, first.new))
    hidden = tuple(finding for finding in second.new if _place(finding) not in shown)
    still_there = {entry for entry, _ in second.known}.intersection(first.fixed)
    return first._replace(
        known=tuple(pair for pair in first.known if pair[1] not in hidden),
        new=first.new + hidden,
        fixed=tuple(entry for entry in first.fixed if entry not in still_there),
        unchecked={**first.unchecked, **dict.fromkeys(still_there, _SILENCED)},
    )


def _place(finding: Finding) -> tuple[object, ...]:
    """Return what tells errors apart, although other settings may give one other words."""
    return (finding.signature.path, finding.line, finding.site.column, finding.signature.code)
