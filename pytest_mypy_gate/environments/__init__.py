"""Which mypy release checks a target, and whose packages it sees. choose.py decides both."""

from __future__ import annotations

import sys
from typing import Mapping, NamedTuple, Tuple

Folders = Tuple[str, ...]


class Fitting(NamedTuple):
    """How the project's environment is fitted to a target. Packages go by their canonical names."""

    is_on: bool = False  # or else the packages are the target's own
    needed: tuple[str, ...] = ()  # the requirements that the project declares for its code to run
    optional: tuple[str, ...] = ()  # those of its extras, groups and other lists
    own: tuple[str, ...] = ()  # its own packages, which are never replaced
    folders: Folders = ()  # one for each release that was fetched
    left_out: tuple[str, ...] = ()  # those with no release for the target
    # What the fetched releases depend on, and is not here yet. True for a pure Python one.
    on_offer: Mapping[str, bool] = {}


class Environment(NamedTuple):
    """The mypy and the packages of one job. Folders are absolute."""

    release: str
    mypy_home: str | None  # None for the installed mypy
    config_release: str  # the installed mypy, for which the user wrote its config
    interpreter: str = sys.executable
    search_path: Folders = ()  # where mypy looks for installed packages
    site_packages: Folders = ()
    own_path: Folders = ()  # where it finds more of the project's own code
    plugin_path: Folders = ()  # packages for the running Python, ahead of the gate's
    fitting: Fitting = Fitting()
    warnings: tuple[str, ...] = ()
