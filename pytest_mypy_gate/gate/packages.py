"""The typed packages of a run, set against those that the baseline records."""

from __future__ import annotations

from typing import Collection, Iterable, Iterator, NamedTuple, Sequence

from pytest_mypy_gate.common.runs import Package, Run
from pytest_mypy_gate.util import graphs


class Difference(NamedTuple):
    name: str
    recorded: tuple[str, ...]  # its releases in the baseline; none if it is not there
    installed: str  # empty if mypy got no types from it here
    users: frozenset[str]  # the files whose errors may depend on it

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


def differences(recorded: Sequence[Package], run: Run) -> Iterator[Difference]:
    """Yield the packages that the project imports, and that are not as they were recorded."""
    installed = {package.name: package.release for package in run.packages}
    every = [*recorded, *imported(run)]
    for name in sorted({package.name for package in every}):
        releases = tuple(sorted({package.release for package in recorded if package.name == name}))
        if installed.get(name) in releases:
            continue
        modules = {
            module for package in every if package.name == name for module in package.modules
        }
        users = dependants(_importers(modules, run), run)
        if users:
            yield Difference(name, releases, installed.get(name, ""), users)


def imported(run: Run, among: Iterable[Package] | None = None) -> list[Package]:
    """Return the packages that the project imports itself, by default of those installed."""
    modules = {module for names in run.outside_imports.values() for module in names}
    used = {package for module in modules for package in enclosing(module)}
    candidates = run.packages if among is None else among
    return [package for package in candidates if not used.isdisjoint(package.modules)]


def untyped_imports(run: Run) -> dict[str, list[str]]:
    """Return, by file, the outside modules that it imports and that mypy has no types for."""
    typed = {module for package in run.packages for module in package.modules}
    found = {
        file: [module for module in modules if typed.isdisjoint(enclosing(module))]
        for file, modules in run.outside_imports.items()
    }
    return {file: modules for file, modules in found.items() if modules}


def dependants(files: Iterable[str], run: Run) -> frozenset[str]:
    """Return the files, and all that import them, however indirectly: types travel that far."""
    found = frozenset(files)
    return found and frozenset(graphs.reachable(found, graphs.reverse(run.imports)))


def enclosing(module: str) -> list[str]:
    """Return a dotted name and the packages that it lies in."""
    names = module.split(".")
    return [".".join(names[:depth]) for depth in range(1, len(names) + 1)]


def _importers(packages: set[str], run: Run) -> Iterator[str]:
    for file, modules in run.outside_imports.items():
        if any(not packages.isdisjoint(enclosing(module)) for module in modules):
            yield file


def with_new_names(recorded: Collection[Package], run: Run) -> list[Package]:
    """Add the packages of which no release is recorded."""
    names = {package.name for package in recorded}
    return [*recorded, *(package for package in imported(run) if package.name not in names)]


def with_new_releases(recorded: Collection[Package], run: Run) -> list[Package]:
    """Add the releases that are not recorded, and drop only what the project no longer imports.

    This is for a run that confirms the entries as they are. They then hold for the old releases
    and the new alike, and environments that differ do not undo each other's lines.
    """
    kept = imported(run, among=recorded)
    releases = {(package.name, package.release) for package in kept}
    return [*kept, *(p for p in imported(run) if (p.name, p.release) not in releases)]
