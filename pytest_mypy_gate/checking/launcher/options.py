"""Turning a job into mypy's sources and options."""

from __future__ import annotations

import builtins
import codecs
import io
import os
import sys
from typing import Any, TextIO

from mypy.find_sources import create_source_list
from mypy.main import process_options
from mypy.modulefinder import get_search_dirs

from pytest_mypy_gate.checking import inputs
from pytest_mypy_gate.checking.job import Job

# Settings that would change or cut the output, write files, or weaken the cache.
_FORCED = {
    "output": "json",
    "pretty": False,
    "show_error_context": False,
    "show_absolute_path": False,
    "show_column_numbers": True,
    "show_error_end": False,
    "show_error_code_links": False,
    "hide_error_codes": False,
    "many_errors_threshold": -1,
    "verbosity": 0,
    "pdb": False,
    "show_traceback": True,
    "num_workers": 0,
    "incremental": True,
    "semantic_analysis_only": False,
    "skip_version_check": False,
    "skip_cache_mtime_checks": False,
    "cache_fine_grained": False,
    "bazel": False,
    "quickstart_file": None,
}


def configure(job: Job, files: Any, output: TextIO) -> tuple[list[Any], Any]:
    _hide_bom(job.config_file)
    if job.redirect:
        for path in (get_search_dirs(job.interpreter or sys.executable)[0], sys.path):
            path[:] = [_redirected(entry, *job.redirect) for entry in path]
    # Without an executable, mypy would look for one of the target's version.
    args = ["--python-executable", job.interpreter or sys.executable, *job.args]
    args += [f"--config-file={job.config_file}", "--python-version", job.version]
    args += [os.path.join(".", path) if path[0] in "-@" else path for path in job.paths]
    sources, options = process_options(
        args, stdout=output, stderr=output, require_targets=False, fscache=files
    )
    whole_project = job.paths == ["."] or (options.files == ["."] and not job.paths)
    if not (sources or options.files or options.packages):
        sources, whole_project = (
            create_source_list(["."], options, files, allow_empty_dir=True),
            True,
        )
    if whole_project:
        sources = [source for source in sources if not _is_generated(source.path, files)]

    for name, value in _FORCED.items():
        if hasattr(options, name):
            setattr(options, name, value)
    options.cache_dir = job.mypy_cache
    options.report_dirs = {}
    for section in options.per_module_options.values():
        for name in _FORCED:
            section.pop(name, None)
    for package in job.untyped:
        options.per_module_options[f"{package}.*"] = {
            "follow_imports": "skip",
            "follow_imports_for_stubs": True,
            "enable_error_code": [],
            "disable_error_code": [],
        }
    options._per_module_cache = None
    return sources, options


def _is_generated(path: str, files: Any) -> bool:
    """Tell whether a file found under the project lies in an environment or build folder."""

    def has(folder: str, *names: str) -> bool:
        return any(files.exists(os.path.join(folder, name)) for name in names)

    folder = os.path.dirname(os.path.normpath(path))
    while os.path.basename(folder):
        parent, name = os.path.split(folder)
        if has(folder, "pyvenv.cfg", "conda-meta"):
            return True
        at_top = not parent or has(parent, "pyproject.toml", "setup.py")
        if name in ("build", "dist") and at_top and not has(folder, "__init__.py"):
            return True
        folder = parent
    return False


def _redirected(entry: str, checkout: str, copy: str) -> str:
    """Point an editable install at the copy of the checkout that is being checked."""
    inside = inputs.portable(os.path.realpath(entry), checkout)
    if inputs.is_dependency(inside) or entry.startswith((copy, sys.prefix, sys.base_prefix)):
        return entry
    return os.path.normpath(os.path.join(copy, inside))


def _hide_bom(config_file: str) -> None:
    """mypy and its plugins reject a config with a BOM; a clean copy would break relative paths."""
    if not config_file:
        return
    real_open = builtins.open
    with real_open(config_file, "rb") as config:
        data = config.read()

    def open_clean(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        if file != config_file:
            return real_open(file, mode, *args, **kwargs)
        clean = io.BytesIO(data[len(codecs.BOM_UTF8) :])
        return clean if "b" in mode else io.TextIOWrapper(clean, "utf-8")

    if data.startswith(codecs.BOM_UTF8):
        builtins.open = open_clean
