"""A project's settings, once they are known to be valid."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Mapping

DEFAULT_BASELINE = "mypy-gate-baseline.txt"


@dataclass(frozen=True)
class Check:
    """One way of invoking mypy. A table with `each` gives one for every match."""

    name: str  # for messages; empty where the project has no `checks`
    folder: Path  # where mypy starts
    config_file: Path | None = None
    paths: tuple[str, ...] = ()  # from `folder`; none: what mypy's config names, else the folder
    discover: bool = False  # check the folder, whatever files mypy's config names
    is_match: bool = False  # of `each`, and so it may have nothing to check
    args: tuple[str, ...] = ()
    python_versions: tuple[str, ...] = ()  # none: the project's
    platforms: tuple[str, ...] = ()  # none: the project's
    environments: Mapping[str, str] = field(default_factory=dict)  # version -> interpreter


@dataclass(frozen=True)
class Settings:
    root: Path
    checks: tuple[Check, ...]
    top_level: Check  # for a typed path that belongs to no check
    python_versions: tuple[str, ...]
    platforms: tuple[str, ...] = ()  # none: the baseline's, else the host's
    baseline: str = DEFAULT_BASELINE
    ignore_codes: tuple[str, ...] = ()
    fail_on_fixed: bool = False
    track_ignores: bool = False
    provision: bool = True
    jobs: int | None = None
    timeout: float = 1800
    warnings: tuple[str, ...] = ()  # about settings that have no effect
