"""Which mypy release checks a target, and whose packages it sees."""

from __future__ import annotations

from typing import NamedTuple


class Environment(NamedTuple):
    """The mypy and the packages of one job."""

    release: str
    mypy_home: str | None
    config_release: str
    interpreter: str
    search_path: tuple[str, ...]
    site_packages: tuple[str, ...]
    plugin_path: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
