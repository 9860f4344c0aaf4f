"""Choosing between an exact run and a quick one."""

from __future__ import annotations

import os
from typing import NamedTuple

from pytest_mypy_gate.environments import checkers, releases

_CI_VARIABLES = ("CI", "TF_BUILD", "JENKINS_URL")


class Mode(NamedTuple):
    """The kind of run: how much it takes from earlier ones, and leaves for later ones."""

    exact: bool  # take no module from mypy's cache
    reuses_answers: bool = True
    leaves_modules: bool = True  # for the next quick run
    warning: str = ""  # why it is exact, where the user would not expect that


def choose(flag: bool | None, setting: bool | None, use_cache: bool, writes_baseline: bool) -> Mode:
    """Return the mode. `flag` is True for --exact and False for --quick."""
    in_ci = any(map(_is_set, _CI_VARIABLES))
    asked = flag if flag is not None or writes_baseline else setting
    exact, warning = bool(asked) or not use_cache, ""
    if asked is None and use_cache:
        exact = in_ci or writes_baseline or _is_set("TOX_ENV_NAME")
        release = checkers.installed().release
        if releases.is_newer_than_tested(release):
            exact = True
            warning = (
                f"mypy {release} is newer than any that the gate was tested with, so runs are"
                " exact. Upgrade pytest-mypy-gate, or ask for quick ones with --quick."
            )
    return Mode(exact, use_cache, leaves_modules=not (exact and in_ci), warning=warning)


def _is_set(variable: str) -> bool:
    return os.environ.get(variable, "").lower() not in ("", "0", "false")
