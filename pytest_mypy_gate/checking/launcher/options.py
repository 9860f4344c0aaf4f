"""Turning a job into mypy's sources and options."""

from __future__ import annotations

import builtins
import codecs
import io
import os
import re
import sys
from contextlib import redirect_stderr, redirect_stdout
from subprocess import CalledProcessError
from typing import Any, NamedTuple

from mypy.errors import CompileError
from mypy.find_sources import InvalidSourceList, create_source_list
from mypy.main import process_options
from mypy.modulefinder import get_search_dirs, mypy_path

from pytest_mypy_gate.checking import inputs
from pytest_mypy_gate.checking.launcher import parts, sources
from pytest_mypy_gate.checking.launcher.files import TrackedFiles
from pytest_mypy_gate.checking.launcher.older import Adapter
from pytest_mypy_gate.checking.launcher.stop import Stop
from pytest_mypy_gate.checking.model import Redirect
from pytest_mypy_gate.checking.protocol import End, Job, Question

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
    "incremental": True,
    "semantic_analysis_only": False,
    "skip_version_check": False,
    "skip_cache_mtime_checks": False,
    "cache_fine_grained": False,
    "sqlite_cache": False,  # single files can be shared between caches by hard links
    "bazel": False,
    "quickstart_file": None,
    "report_dirs": {},
}
# These decide only which files are found, and that is verified module by module.
_ABOUT_PLACES = frozenset(
    [
        *("files", "packages", "modules", "build_type", "exclude", "exclude_gitignore"),
        *("mypy_path", "python_executable", "abs_custom_typeshed_dir", "cache_dir"),
        *("config_file", "unused_configs"),
    ]
)


class Setup(NamedTuple):
    sources: list[Any]
    options: Any
    parts: int
    conditions: str  # a digest of all that bears on the result of every module
    warnings: list[str]


def configure(job: Job, files: TrackedFiles, adapter: Adapter) -> Setup:
    question = job.question
    _hide_bom(question.config_file)
    said = io.StringIO()
    try:
        with redirect_stdout(said), redirect_stderr(said):
            found, options, warnings = _read(question, files, adapter, said)
    except (SystemExit, CompileError, InvalidSourceList) as error:
        reason = "" if isinstance(error, SystemExit) else str(error)
        lines = (said.getvalue() + reason).strip().splitlines()
        complaints = [line for line in lines if "error" in line] or lines
        raise Stop(End.REFUSED, "".join(complaints[-1:])) from None
    except re.error as error:  # newer releases say this themselves
        raise Stop(End.REFUSED, f"`exclude` has an invalid regular expression: {error}") from None
    except CalledProcessError as error:
        raise Stop(End.REFUSED, f"the interpreter {error.cmd[0]} does not work") from None
    if not found and not (question.discover and question.paths):
        raise Stop(End.EMPTY)
    _force(options, job)
    settings = {k: v for k, v in options.snapshot().items() if k not in _ABOUT_PLACES}
    if options.plugins:  # they import code too, and nothing verifies where that leads
        searched = [*sys.path[1:], *options.mypy_path, *mypy_path()]
        searched.append(os.path.dirname(options.python_executable or ""))
        settings["config"] = question.config_file
        settings["import path"] = [files.name_of(path) for path in searched]
    conditions = inputs.digest(_spelled([question.release, sys.version, settings]).encode())

    all_parts = parts.split(found)
    own = all_parts[question.part] if question.part < len(all_parts) else []
    packages = {os.path.abspath(path): name for path, name in job.remedies.packages.items()}
    own = parts.seeing(parts.in_packages(own, packages, options), found, options)
    return Setup(own, options, len(all_parts), conditions, warnings)


def set_for_module(options: Any, pattern: str, **values: object) -> None:
    options.per_module_options[pattern] = {
        "enable_error_code": [],
        "disable_error_code": [],
        **values,
    }
    options._per_module_cache = None


def _read(
    question: Question, files: TrackedFiles, adapter: Adapter, said: io.StringIO
) -> tuple[list[Any], Any, list[str]]:
    """Return the sources, the options and mypy's warnings about them."""
    args = list(adapter.known_args(question.args))
    args += ["--python-executable", question.interpreter] if question.interpreter else []
    args += [f"--config-file={question.config_file}", "--platform", question.target.platform]
    args += ["--python-version", question.target.version]

    def parse(paths: tuple[str, ...], search: sources.Search) -> tuple[list[Any], Any]:
        named = [os.path.join(".", path) if path[0] in "-@" else path for path in paths]
        parsed: tuple[list[Any], Any] = process_options(
            [*args, *named], stdout=said, stderr=said, require_targets=False, fscache=search
        )
        return parsed

    search = sources.Search(files)
    if question.redirect:
        _redirect(question.interpreter or sys.executable, question.redirect)
    # A name that is no folder keeps mypy from searching what its config names.
    found, options = parse((os.devnull,) if question.discover else question.paths, search)
    complaints = adapter.other_complaints(said.getvalue().splitlines(), options)
    # The config's python_version is overridden, so a complaint about it is noise.
    warnings = [line for line in complaints if line and ": python_version:" not in line]
    warnings += adapter.limits(options)
    get_search_dirs(options.python_executable)  # an interpreter that does not work shows here
    if question.redirect and options.python_executable:
        _redirect(options.python_executable, question.redirect)

    names_modules = options.packages or options.modules
    if options.files and names_modules and not (question.paths or question.discover):
        raise InvalidSourceList("its config may name only one of `files` and `packages`/`modules`")
    search.left_out = frozenset(question.git_ignored or ())
    if question.discover or not (found or options.files or names_modules):
        search.skips_generated = True
        found = create_source_list(question.paths or ["."], options, search, allow_empty_dir=True)
    elif any(option.name == "exclude_gitignore" for option in adapter.wanted):
        found, _ = parse(question.paths, search)
        if question.git_ignored is None:
            warnings.append(f"mypy {question.release} needs git for exclude_gitignore.")
    return parts.in_packages(found, search.misnamed_packages(found), options), options, warnings


def _force(options: Any, job: Job) -> None:
    forced = {**_FORCED, "cache_dir": os.devnull if job.remedies.without_cache else job.mypy_cache}
    # What a plugin stores in the cache may have been tried only with JSON.
    if job.question.quirks.has_binary_cache and not options.plugins:
        forced.update(fixed_format_cache=True)
    if job.question.quirks.has_workers:
        forced.update(num_workers=0, native_parser=options.native_parser or options.num_workers > 0)
    for name, value in forced.items():
        if not hasattr(options, name):
            raise Stop(End.UNTRUSTED, f"it has no option {name}")
        setattr(options, name, value)
    for section in options.per_module_options.values():
        for name in forced:
            section.pop(name, None)


def _spelled(value: object) -> str:
    """Write a value in the same way in every process."""
    if isinstance(value, dict):
        return _spelled(list(value.items()))
    if isinstance(value, (set, frozenset)):
        return str(sorted(map(_spelled, value)))
    if isinstance(value, (list, tuple)):
        return f"[{', '.join(map(_spelled, value))}]"
    return ascii(getattr(value, "code", value))  # an error code is known by its name


def _redirect(interpreter: str, redirect: Redirect) -> None:
    """Point editable installs at the copy of the checkout that is being checked."""

    def redirected(entry: str) -> str:
        inside = inputs.portable(os.path.realpath(entry), redirect.checkout)
        is_installed = os.path.isabs(inside) or "site-packages" in inside.split("/")
        if is_installed or entry.startswith((redirect.copy, sys.prefix, sys.base_prefix)):
            return entry
        return os.path.normpath(os.path.join(redirect.copy, inside))

    searched, _ = get_search_dirs(interpreter)
    for path in (searched, sys.path):
        path[:] = map(redirected, path)


def _hide_bom(config_file: str) -> None:
    """mypy and its plugins reject a config with a BOM; a clean copy would break relative paths."""
    real_open = builtins.open

    def content() -> bytes:
        with real_open(config_file, "rb") as config:
            return config.read()

    def open_clean(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        if str(file) != config_file:
            return real_open(file, mode, *args, **kwargs)
        clean = io.BytesIO(content()[len(codecs.BOM_UTF8) :])
        return clean if "b" in mode else io.TextIOWrapper(clean, "utf-8")

    if config_file and content().startswith(codecs.BOM_UTF8):
        builtins.open = io.open = open_clean
