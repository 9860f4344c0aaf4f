"""What pytest's command line means for the gate: which project, what to do, and whether at all."""

from __future__ import annotations

import os
from argparse import Namespace
from pathlib import Path

import pytest

from pytest_mypy_gate.plugin import file_times, runs_alone, typed_words
from pytest_mypy_gate.plugin.file_times import in_utf8
from pytest_mypy_gate.plugin.mailbox import Order
from pytest_mypy_gate.settings import project
from pytest_mypy_gate.workflow.request import Request

_OPTIONS_THAT_RUN_NOTHING = (
    *("collectonly", "setuponly", "setupplan", "showfixtures", "show_fixtures_per_test"),
    *("cacheshow", "markers", "help", "version"),
)


def order(config: pytest.Config, options: Namespace, beside_tests: bool) -> Order:
    folder = config.invocation_params.dir
    # Only typed paths count: `testpaths` and `addopts` are about tests.
    words = set(typed_words(config))
    typed = [path for path in options.file_or_dir if path in words]
    root = _root(folder, typed, config.rootpath)
    request = Request(
        command=_command(options),
        paths=tuple(map(in_utf8, typed)) if runs_alone(options) else (),
        python=options.mypy_gate_python,
        platform=options.mypy_gate_platform,
        base=options.mypy_gate_base,
        baseline_at=options.mypy_gate_baseline_at,
        allow_revealed=options.mypy_gate_allow_revealed,
        exact=options.mypy_gate_exact or (False if options.mypy_gate_quick else None),
        use_cache=not options.mypy_gate_no_cache,
        verbose=options.mypy_gate_verbose,
    )
    reports = tuple(map(in_utf8, options.mypy_gate_report or ()))
    files = file_times.take(root) if beside_tests else None
    root, folder = Path(in_utf8(root)), Path(in_utf8(folder))
    return Order(root, folder, request, options.mypy_gate_format, reports, files)


def _command(options: Namespace) -> str:
    if options.mypy_gate_update:
        return "update"
    return "prune" if options.mypy_gate_prune else "check"


def _root(folder: Path, typed: list[str], rootdir: Path) -> Path:
    """Choose the project: that of the typed paths, else of the working folder.

    pytest's rootdir comes last, since `-c` or a config among the tests moves it anywhere.
    """
    paths = [os.path.abspath(folder / path.partition("::")[0]) for path in typed]
    tests = Path(os.path.commonpath(paths)) if paths else folder
    of_tests, of_folder, of_rootdir = map(_project_of, (tests, folder, rootdir))
    for root in (of_tests, of_folder, of_rootdir):
        if project.has_adopted_the_gate(root):
            return root
    return of_tests if _is_packaged(of_tests) else of_folder


def _project_of(path: Path) -> Path:
    """Look past a setup.cfg or the like among the tests, which only configures pytest."""
    nearest = project.find_root(path if path.is_dir() else path.parent)
    for folder in (nearest, *nearest.parents):
        if project.has_adopted_the_gate(folder) or _is_packaged(folder):
            return project.find_root(folder)
        if (folder / ".git").exists():
            break
    return nearest


def _is_packaged(root: Path) -> bool:
    return (root / "pyproject.toml").exists() or (root / "setup.py").exists()


def runs_items(options: Namespace) -> bool:
    return not any(getattr(options, name, False) for name in _OPTIONS_THAT_RUN_NOTHING)
