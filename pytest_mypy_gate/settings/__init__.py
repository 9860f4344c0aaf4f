"""Where the project is, and how it wants to be checked. Here are its settings, once valid."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Any, Callable, Iterator, Mapping, NamedTuple, Tuple

from pytest_mypy_gate.util import Target
from pytest_mypy_gate.util.files import Table
from pytest_mypy_gate.util.paths import relative

DEFAULT_BASELINE = "mypy-gate-baseline.txt"


class MypyConfig(NamedTuple):
    """mypy's config file. mypy is shown this text, whatever is on disk."""

    path: Path
    text: str
    options: Mapping[str, Any]  # those of the global section
    sections: Mapping[str, Any]  # of an INI file, or the tables under [tool]; plugins have theirs


class Moved(NamedTuple):
    """A file that a branch moved, for a check with the settings of its merge base."""

    path: str  # absolute
    old_path: str  # empty for a new file that goes with its neighbours
    module: str  # its name today; empty if today's checks do not know it
    old_module: str  # empty if the base's did not
    is_source: bool  # of this check, at its old path


class Check(NamedTuple):
    """One way of invoking mypy. A table with `each` gives one for every match."""

    name: str  # for messages; empty where the project has no `checks`
    folder: Path  # where mypy starts
    config: MypyConfig | None = None
    paths: tuple[str, ...] = ()  # from `folder`; none: what mypy's config names, else the folder
    discover: bool = False  # check the folder, whatever files mypy's config names
    is_match: bool = False  # of `each`, and so it may have nothing to check
    args: tuple[str, ...] = ()
    python_versions: tuple[str, ...] = ()  # none: the project's
    platforms: tuple[str, ...] = ()  # none: the project's
    environments: Mapping[str, str] = {}  # version -> interpreter
    # Only a comparison with a base commit sets these four.
    import_roots: tuple[str, ...] = ()  # of the project's own code, ahead of an installed copy
    variables: Mapping[str, str] = {}  # environment variables, in place of the gate's own
    may_lack: bool = False  # some of the sources that it names, or all
    moved: tuple[Moved, ...] = ()

    @property
    def config_file(self) -> str:
        """The value of mypy's `--config-file`, which is empty for none."""
        return relative(self.config.path, self.folder) if self.config else ""

    def places(self, root: Path) -> list[str]:
        """Return the paths, from the root, in which this check may find its sources."""
        return [relative(self.folder / path, root) for path in self.paths or ["."]]

    def placed(self, move: Callable[[Path], Path]) -> Check:
        """Return the same check with its folder and its config in other places."""
        config = self.config and self.config._replace(path=move(self.config.path))
        return self._replace(folder=move(self.folder), config=config)


Plan = Mapping[Target, Tuple[Check, ...]]  # the checks of each target, in order


class Dependencies(NamedTuple):
    """[tool.mypy-gate.dependencies]: what a target installs besides the project's own needs."""

    extras: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    requirements: tuple[str, ...] = ()


class Settings(NamedTuple):
    root: Path
    checks: tuple[Check, ...]
    top_level: Check  # for a typed path that belongs to no check
    python_versions: tuple[str, ...]
    platforms: tuple[str, ...] = ()  # none: linux, with the baseline's or else the host's
    baseline: str = DEFAULT_BASELINE
    ignore_codes: tuple[str, ...] = ()
    fail_on_fixed: bool = False
    track_ignores: bool = False
    provision: bool = True
    jobs: int | None = None
    timeout: float = 1800
    exact: bool = True
    known_in_editor: bool = True
    dependencies: Dependencies | None = None  # None: targets see the packages that are installed
    table: Table = {}  # [tool.mypy-gate] as it was written
    warnings: tuple[str, ...] = ()  # about settings that have no effect

    @property
    def assumed_platform(self) -> str:
        """The platform of a baseline in format 1, which names none."""
        return self.platforms[0] if len(self.platforms) == 1 else sys.platform

    def files(self) -> Iterator[Path]:
        """Yield what the settings name: configs, lists of arguments or requirements, and paths."""
        tables = [self.table, *self.table.get("checks", {}).values()]
        named = [arg.lstrip("@") for table in tables for arg in table.get("args", ())]
        named += self.dependencies.requirements if self.dependencies else ()
        yield from (self.root / name for name in named if os.path.isfile(self.root / name))
        for check in self.checks:
            yield from [check.config.path] if check.config else ()
            yield from (check.folder / path for path in check.paths)

    def with_each_check(self, change: Callable[[Check], Check]) -> Settings:
        checks = tuple(map(change, self.checks))
        return self._replace(checks=checks, top_level=change(self.top_level))
