"""The typed packages of a run, set against those that the baseline records."""

from __future__ import annotations

from collections import defaultdict
from typing import Collection, Iterable, Iterator, NamedTuple

from pytest_mypy_gate.baseline import Baseline, Package
from pytest_mypy_gate.findings import ignores
from pytest_mypy_gate.matching import Verdicts
from pytest_mypy_gate.matching.merge import Error
from pytest_mypy_gate.reports import Report
from pytest_mypy_gate.runs import Run, Runs, importers
from pytest_mypy_gate.util import Target


class Difference(NamedTuple):
    name: str
    recorded: tuple[str, ...]  # its releases in the baseline; none if it is not there
    installed: str  # empty if mypy got no types from it here
    users: frozenset[str]  # the files whose errors may depend on it
    is_supplied: bool  # by the gate, and not by the environment

    @property
    def is_older(self) -> bool:
        """Tell whether the installed release is before all those that the baseline has."""
        from packaging.version import InvalidVersion, Version  # slow to import

        try:
            return Version(self.installed) < min(map(Version, self.recorded))
        except (InvalidVersion, ValueError):  # it is missing on one side
            return False

    def __str__(self) -> str:
        if not self.recorded:
            return f"{self.name} {self.installed} is not in the baseline"
        was = f"{self.name} {' or '.join(self.recorded)}"
        return f"{was} is now {self.installed}" if self.installed else f"{was} is missing here"


def differences(baseline: Baseline, run: Run) -> Iterator[Difference]:
    """Yield the packages that the project imports, and that are not as they were recorded."""
    was = baseline.packages_for(run.target)
    installed = {package.name: package.release for package in run.packages}
    every = [*was, *imported(run)]
    for name in sorted({package.name for package in every}):
        releases = tuple(sorted({package.release for package in was if package.name == name}))
        if installed.get(name) in releases:
            continue
        modules = {module for p in every if p.name == name for module in p.modules}
        direct = (file for file, names in run.outside_imports.items() if _uses(names, modules, run))
        if users := frozenset(importers(direct, run.imports)):
            yield Difference(name, releases, installed.get(name, ""), users, name in run.supplied)


def explained(report: Report, baseline: Baseline, runs: Runs, verdicts: Verdicts) -> Report:
    """Say what the packages that differ may have to do with a report's errors."""
    found = [(run.target, p) for run in runs if not run.failure for p in differences(baseline, run)]

    def used_by(*errors: Error) -> set[tuple[Target, Difference]]:
        """No package has a say in a comment."""
        real = [error for error in errors if error.code != ignores.CODE]
        return {(t, p) for t, p in found if any(e.path in p.users and t in e.targets for e in real)}

    changed = (*report.change.added, *report.change.removed) if report.change else ()
    used = used_by(*report.new, *report.fixed, *report.unchecked, *changed)
    if used and baseline.format > 1 and baseline.releases:
        warning = "The files concerned use packages that differ from the baseline's: "
        warning += f"{'; '.join(sorted({str(package) for _, package in used}))}."
        blame = " `mypy-gate check --base REF` shows whether the branch is to blame."
        report = report._replace(warnings=(warning + blame if report.new else warning,))
    # For the age of these, errors may seem fixed while CI still has them.
    older = sorted({p.name for _, p in used_by(*report.fixed) if p.is_older and not p.is_supplied})
    if older:
        advice = f"Older here than in the baseline: {', '.join(older)}. Sync your environment"
        report = report._replace(advice=(f"{advice} with the project's requirements.",))
    lost = (e.signature.path in v.lost_types for v in verdicts.values() for e in v.unchecked)
    both = (package.recorded for _, package in used_by(*report.new) & used_by(*report.fixed))
    return report._replace(doubts_environment=bool(older) or any(lost) or any(both))


def imported(run: Run, among: Iterable[Package] | None = None) -> list[Package]:
    """Return the packages that the project imports itself, by default of those installed."""
    modules = {module for names in run.outside_imports.values() for module in names}
    candidates = run.packages if among is None else among
    return [package for package in candidates if _uses(modules, package.modules, run)]


def with_untyped_imports(run: Run) -> Iterator[str]:
    """Yield the files that import an outside module for which mypy has no types."""
    typed = {module for package in run.packages for module in package.modules}
    for file, modules in run.outside_imports.items():
        if any(typed.isdisjoint(_enclosing(module)) for module in modules):
            yield file


def _uses(imports: Collection[str], packages: Collection[str], run: Run) -> bool:
    """Tell whether imports lead into packages. `from a import b` means `a.b`, if `a` is absent."""
    around = {name for package in packages for name in _enclosing(package)}
    is_inside = any(name in packages for module in imports for name in _enclosing(module))
    return is_inside or any(module in around and module in run.not_found for module in imports)


def _enclosing(module: str) -> list[str]:
    """Return a dotted name and the packages that it lies in."""
    names = module.split(".")
    return [".".join(names[:depth]) for depth in range(1, len(names) + 1)]


def recorded(
    old: Baseline, new: Baseline, runs: Runs, afresh: Collection[Target], confirmed: bool = False
) -> Baseline:
    """Give a new baseline its packages. Only some targets start `afresh` with today's.

    Entries that are `confirmed` as they stand hold for the old releases and the new alike, so both
    are kept, and environments that differ do not undo each other's lines.
    """
    found: dict[Package, frozenset[Target]] = defaultdict(frozenset)
    for target in new.releases:
        kept = old.packages_for(target) if target in old.releases and target not in afresh else []
        for run in (run for run in runs if run.target == target):
            if confirmed:
                kept = imported(run, among=kept)
                releases = {(package.name, package.release) for package in kept}
                kept += [p for p in imported(run) if (p.name, p.release) not in releases]
            else:
                kept += [p for p in imported(run) if all(p.name != other.name for other in kept)]
        for package in kept:
            found[package] |= {target}
    return new._replace(packages=dict(found))
