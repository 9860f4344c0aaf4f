"""Checking today's code with the base's settings too, so that a branch cannot hide an error.

The settings stay as they were written. What they said about a file that has moved since is looked
up in mypy's run of the base: which checks had it as a source, and under which module name.
"""

from __future__ import annotations

import os
from collections import defaultdict
from pathlib import Path
from typing import Callable, Collection, Mapping, NamedTuple

from pytest_mypy_gate.branches.base import Base
from pytest_mypy_gate.branches.branch import Branch
from pytest_mypy_gate.findings import Finding
from pytest_mypy_gate.gate import Gate
from pytest_mypy_gate.matching import Verdict, Verdicts
from pytest_mypy_gate.runs import Run, Runs
from pytest_mypy_gate.settings import Check, Moved, Settings, compare
from pytest_mypy_gate.util import targets
from pytest_mypy_gate.util.paths import absolute, rebased, relative

_SILENCED = "only the settings of the merge base report it"


class _Past(NamedTuple):
    module: str  # empty if the base did not know it
    checks: frozenset[str]  # the names of those that had it as a source


def gate_for(
    gate: Gate, earlier: Settings, branch: Branch, first: Runs, before: Callable[[], Base]
) -> Gate | None:
    """Return the second check's gate. Even equal settings may be laxer at a file's new place."""
    differ = compare.differ(gate.settings, earlier)
    read = {path for run in first for path in (*run.files, *run.silenced)}
    modules = (change.path for change in branch.modules() if change.path in branch.moved)
    moved = {new: branch.moved[new] for new in modules if new}
    moved = {new: old for new, old in moved.items() if old != branch.at_base(new)}  # in the project
    if not differ:
        moved = {new: old for new, old in moved.items() if relative(new, branch.root) in read}
    if not (differ or moved) or all(run.failure for run in first):
        return None
    if moved:
        earlier = _with_moves(earlier, branch, moved, before(), first)
    present = (check._replace(may_lack=True) for check in earlier.checks if check.folder.is_dir())
    context = gate.context._replace(cache=gate.context.cache / "base" / "settings")
    return gate._replace(settings=earlier._replace(checks=tuple(present)), context=context)


def _with_moves(
    base: Settings, branch: Branch, moved: Mapping[Path, Path], before: Base, first: Runs
) -> Settings:
    """Tell each of the base's checks about the moved files, and add those of moved members."""
    pasts = _pasts(branch, moved, before)
    names = {absolute(base.root, path): n for run in first for path, n in run.modules.items()}
    found = {check.name: check for check in base.checks}
    for check in before.checks:
        if check.name not in found or not found[check.name].folder.is_dir():
            found[check.name] = _in_todays_place(check, branch)

    def told(check: Check) -> Check:
        files = []
        for file, (old_module, checks) in sorted(pasts.items()):
            paths = (str(file), str(moved.get(file, "")))
            files.append(Moved(*paths, names.get(file, ""), old_module, check.name in checks))
        return check._replace(moved=tuple(files))

    return base._replace(checks=tuple(map(told, found.values())))


def _pasts(branch: Branch, moved: Mapping[Path, Path], before: Base) -> dict[Path, _Past]:
    """Say how the base checked each moved file, and each new one that has only such neighbours."""
    names, sources = {}, defaultdict(set)
    for run in before.runs:
        names.update({absolute(branch.old_root, path): n for path, n in run.modules.items()})
        for check, paths in run.sources.items():
            for path in paths:
                sources[absolute(branch.old_root, path)].add(check)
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
    folder = next((absolute(p, ".") for p in places if p and p.is_dir()), branch.root)
    config = check.config
    if config:
        is_own = check.folder in config.path.parents
        move = (check.folder, folder) if is_own else (branch.old_root, branch.root)
        config = config._replace(path=rebased(config.path, *move))
    check = check._replace(folder=folder, config=config)
    return check._replace(paths=(os.devnull,), discover=False, variables={})


def joined_runs(first: Runs, second: Collection[Run]) -> list[Run]:
    """Return a run for each target of either check, which is complete if both are."""
    runs = {run.target: run for run in first}
    for run in second:
        own = runs.setdefault(run.target, run)
        if run.failure and (own is run or not own.failure):
            cause = f"with the settings of the merge base, {run.failure.cause}"
            remedy = "To change them all the same, check this branch against its own baseline."
            failure = run.failure._replace(cause=cause, remedy=remedy)
            runs[run.target] = run._replace(failure=failure)
        else:
            runs[run.target] = own._replace(exact=own.exact and run.exact)
    return [runs[target] for target in targets.ordered(runs)]


def joined_verdicts(first: Verdicts, second: Verdicts, runs: Runs) -> Verdicts:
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
