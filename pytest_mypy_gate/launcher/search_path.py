"""Changing the folders in which mypy and its plugins look for installed packages."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Iterator

from mypy.modulefinder import get_search_dirs

from pytest_mypy_gate.cache import inputs
from pytest_mypy_gate.cache.model import Question, Redirect


def arrange(question: Question, interpreter: str | None) -> None:
    """Edit the lists that mypy has cached for an interpreter. Calling it again changes nothing."""
    searched, site_packages = get_search_dirs(interpreter)  # a broken interpreter shows here
    if interpreter is None:  # `no_site_packages`
        return
    if question.packages:
        named = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
        site_packages[:] = [question.packages]
        searched[:] = [*map(os.path.abspath, named), *with_pth_files(question.packages)]
    searched[:0] = question.import_roots
    if question.redirect:
        for path in (searched, sys.path):
            path[:] = (_redirected(entry, question.redirect) for entry in path)
    searched[:] = dict.fromkeys(searched)


def for_plugins(question: Question, searched: list[str]) -> None:
    """Let Python find the plugins, which may be installed only where the project's packages are."""
    if question.plugin_packages:  # a target's own may be compiled for another Python
        sys.path[1:1] = with_pth_files(question.plugin_packages)
    others = (path for path in searched if not _holds(question.packages or os.devnull, path))
    sys.path += [path for path in others if path not in sys.path]


def with_pth_files(folder: str) -> list[str]:
    """Return a folder of packages, and the folders that its .pth files name. No line is run."""
    return [folder, *filter(os.path.isdir, named_by_pth_files(folder))]


def named_by_pth_files(folder: str) -> Iterator[str]:
    for file in sorted(Path(folder).glob("*.pth")):
        for line in file.read_text("utf-8-sig", "replace").splitlines():
            if line.strip() and not line.startswith(("#", "import ", "import\t")):
                yield os.path.normpath(os.path.join(folder, line.rstrip()))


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
    return entry if is_installed or is_standard else os.path.normpath(f"{redirect.copy}/{inside}")


def _holds(folder: str, path: str) -> bool:
    return not os.path.isabs(inputs.portable(path, folder))
