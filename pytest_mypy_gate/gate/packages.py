"""The typed packages of a run, set against those that the baseline records."""

from __future__ import annotations

from typing import Collection, Iterable, Iterator, NamedTuple, Sequence

from pytest_mypy_gate.baseline import Package
from pytest_mypy_gate.runs import Run, importers


class Difference(NamedTuple):
    name: str
    recorded: tuple[str, ...]  # its releases in the baseline; none if it is not there
    installed: str  # empty if mypy got no types from it here
    users: frozenset[str]  # the files whose errors may depend on it
    is_from_environment: bool = True  # and not installed by the gate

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
        direct = (file for file, names in run.outside_imports.items() if _uses(names, modules, run))
        users = frozenset(importers(direct, run.imports))
        if users:
            yield Difference(
                name, releases, installed.get(name, ""), users, name not in run.supplied
            )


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
    return any(name in packages for module in imports for name in _enclosing(module)) or any(
        module in around and module in run.not_found for module in imports
    )


def _enclosing(module: str) -> list[str]:
    """Return a dotted name and the packages that it lies in."""
    names = module.split(".")
    return [".".join(names[:depth]) for depth in range(1, len(names) + 1)]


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
