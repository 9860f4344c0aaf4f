"""Changing the folders in which mypy and its plugins look for installed packages."""

from __future__ import annotations

import os
import sys

from mypy.modulefinder import get_search_dirs

from pytest_mypy_gate.cache import inputs
from pytest_mypy_gate.cache.model import Question, Redirect


def arrange(question: Question, interpreter: str | None) -> None:
    """Edit the lists that mypy has cached for an interpreter. Calling it again changes nothing."""
    searched, _ = get_search_dirs(interpreter)  # an interpreter that does not work shows here
    if interpreter is None:  # `no_site_packages`
        return
    if question.redirect:
        for path in (searched, sys.path):
            path[:] = (_redirected(entry, question.redirect) for entry in path)
    searched[:] = dict.fromkeys([*question.import_roots, *searched])


def _redirected(entry: str, redirect: Redirect) -> str:
    """Point an editable install at the copy of the checkout that is being checked."""
    real = os.path.realpath(entry)
    inside = inputs.portable(real, redirect.checkout)
    if not entry or os.path.isabs(inside) or _holds(redirect.copy, real):
        return entry
    # An environment in the checkout has packages, but a checkout under /usr is still the user's.
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(inside.split("/"))
    python = os.path.realpath(sys.base_prefix)
    is_standard = _holds(python, real) and not _holds(python, redirect.checkout)
    return entry if is_installed or is_standard else os.path.join(redirect.copy, inside)


def _holds(folder: str, path: str) -> bool:
    return not os.path.isabs(inputs.portable(path, folder))
