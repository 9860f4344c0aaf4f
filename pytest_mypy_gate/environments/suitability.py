"""Whether an installed release suits a target, and what the project declares for that target.

The libraries that this needs are slow to import, so a check that finds its answer stored never
comes here.
"""

from __future__ import annotations

from contextlib import suppress
from importlib.metadata import Distribution
from typing import Iterable, Iterator, Mapping, NamedTuple

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion

from pytest_mypy_gate.environments import Fitting
from pytest_mypy_gate.environments.interpreters import Installed
from pytest_mypy_gate.util import Target, versions

_SYSTEMS = {"linux": "Linux", "win32": "Windows", "darwin": "Darwin"}


class Bound(NamedTuple):
    """A requirement that applies to a target."""

    name: str
    releases: SpecifierSet
    is_backport: bool  # it does not apply to the running Python

    def admits(self, release: str) -> bool:
        with suppress(InvalidVersion):
            return self.releases.contains(release, prereleases=True)
        return True


def suits(info: Installed, target: Target, bounds: Iterable[Bound]) -> bool:
    """Tell whether a target can use an installed release as it is."""
    fields = Distribution.at(info.folder).metadata
    with suppress(ValueError):  # installers pass over a Requires-Python that is not valid
        if not versions.admits(fields.get_all("Requires-Python", [""])[0], target.version):
            return False
    return all(b.admits(info.release) for b in bounds if b.name == info.name and b.is_backport)


def bounds(declared: Fitting, target: Target, installed: Mapping[str, str]) -> list[Bound]:
    """Return the project's bounds for a target. `installed` has the release of each package.

    Extras and groups may contradict each other. So they count only for packages that the code does
    not need to run, and not where the installed release shows that they are not in use.
    """
    needed = list(selecting(declared.needed, target))
    names = {bound.name for bound in needed}
    return needed + [
        bound
        for bound in selecting(declared.optional, target)
        if bound.name not in names
        if bound.is_backport or bound.name not in installed or bound.admits(installed[bound.name])
    ]


def selecting(lines: Iterable[str], target: Target | None) -> Iterator[Bound]:
    """Yield the requirements that apply to a target, or else to the running Python."""
    markers = target and {
        "python_version": target.version,
        "python_full_version": f"{target.version}.{versions.LATEST_PATCH}",
        "sys_platform": target.platform,
        "platform_system": _SYSTEMS.get(target.platform, target.platform),
        "os_name": "nt" if target.platform == "win32" else "posix",
    }
    for line in lines:
        with suppress(InvalidRequirement):  # an option, a comment or another group
            requirement = Requirement(line.strip())
            name, marker = canonicalize_name(requirement.name), requirement.marker
            if not marker or marker.evaluate(markers or None):
                yield Bound(name, requirement.specifier, bool(marker and not marker.evaluate()))
