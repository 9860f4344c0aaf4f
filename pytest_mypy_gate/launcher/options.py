"""Turning a job into mypy's sources and options."""

from __future__ import annotations

import builtins
import io
import os
import re
import sys
from contextlib import redirect_stderr, redirect_stdout
from subprocess import CalledProcessError
from typing import Any, NamedTuple

from mypy.errorcodes import ErrorCode
from mypy.errors import CompileError
from mypy.find_sources import InvalidSourceList, create_source_list
from mypy.main import process_options
from mypy.modulefinder import mypy_path

from pytest_mypy_gate.cache import inputs
from pytest_mypy_gate.cache.model import Question
from pytest_mypy_gate.cache.snapshot import read_bytes
from pytest_mypy_gate.environments import releases
from pytest_mypy_gate.launcher import parts, search_path, sources
from pytest_mypy_gate.launcher.files import TrackedFiles
from pytest_mypy_gate.launcher.older import Adapter
from pytest_mypy_gate.launcher.protocol import End, Job, Stop
from pytest_mypy_gate.settings.mypy_options import ABOUT_PLACES, FORCED


class Setup(NamedTuple):
    sources: list[Any]
    options: Any
    parts: int
    conditions: str  # a digest of all that bears on the result of every module
    warnings: list[str]


def configure(job: Job, files: TrackedFiles, adapter: Adapter) -> Setup:
    question = job.question
    _show_config(question.config_file, adapter.renamed(question.config_text).encode())
    printed = io.StringIO()
    try:
        with redirect_stdout(printed), redirect_stderr(printed):
            found, options, warnings = _read(question, files, adapter, printed)
    except (SystemExit, CompileError, InvalidSourceList) as error:
        reason = "" if isinstance(error, SystemExit) else str(error)
        lines = (printed.getvalue() + reason).strip().splitlines()
        complaints = [line for line in lines if "error" in line] or lines
        raise Stop(End.REFUSED, "".join(complaints[-1:])) from None
    except re.error as error:  # newer releases say this themselves
        raise Stop(End.REFUSED, f"`exclude` has an invalid regular expression: {error}") from None
    except CalledProcessError as error:
        raise Stop(End.REFUSED, f"the interpreter {error.cmd[0]} does not work") from None
    if not found and not (question.discover and question.paths):
        raise Stop(End.EMPTY)
    _force(options, job)
    settings = {k: v for k, v in options.snapshot().items() if k not in ABOUT_PLACES}
    settings["typeshed"] = options.custom_typeshed_dir
    settings["meaning"] = question.config_release
    if options.plugins:  # they import code too, and nothing verifies where that leads
        searched = [*sys.path[1:], *options.mypy_path, *mypy_path()]
        searched.append(os.path.dirname(options.python_executable or ""))
        searched += [question.plugin_packages or "", *question.import_roots]
        settings["config"] = [question.config_file, question.config_text]
        settings["import path"] = [files.name_of(path) for path in searched]
    conditions = inputs.without_prefix(_spelled([question.release, sys.version, settings]))

    all_parts = parts.split(found)
    own = all_parts[question.part] if question.part < len(all_parts) else []
    packages = {os.path.abspath(path): name for path, name in job.remedies.packages.items()}
    own = parts.with_access_to(parts.in_packages(own, packages, options), found, options)
    return Setup(own, options, len(all_parts), inputs.digest(conditions.encode()), warnings)


def _read(
    question: Question, files: TrackedFiles, adapter: Adapter, printed: io.StringIO
) -> tuple[list[Any], Any, list[str]]:
    """Return the sources, the options and mypy's warnings about them."""
    args = list(adapter.known_args(question.args))
    args += ["--python-executable", question.interpreter] if question.interpreter else []
    args += [f"--config-file={question.config_file}", "--platform", question.target.platform]
    args += ["--python-version", question.target.version]

    def parse(paths: tuple[str, ...], search: sources.Search) -> tuple[list[Any], Any]:
        named = [os.path.join(".", path) if path[0] in "-@" else path for path in paths]
        parsed: tuple[list[Any], Any] = process_options(
            [*args, *named], stdout=printed, stderr=printed, require_targets=False, fscache=search
        )
        return parsed

    search = sources.Search(files)
    os.environ.update(question.variables)
    if question.interpreter:  # mypy's `packages` are looked up as it reads its options
        search_path.arrange(question, question.interpreter)
    # A name that is no folder keeps mypy from searching what its config names.
    found, options = parse((os.devnull,) if question.discover else question.paths, search)
    complaints = adapter.other_complaints(printed.getvalue().splitlines(), options)
    # The config's python_version is overridden, so a complaint about it is noise.
    warnings = [line for line in complaints if line and ": python_version:" not in line]
    adapter.complete(options)
    warnings += adapter.limits(options)
    search_path.arrange(question, options.python_executable)

    names_modules = options.packages or options.modules
    if options.files and names_modules and not (question.paths or question.discover):
        raise InvalidSourceList("its config may name only one of `files` and `packages`/`modules`")
    search.left_out = frozenset(question.git_ignored or ())
    # git's list takes the place of mypy's, which is missing before 1.16, and in later releases
    # lets a personal list hide a tracked file.
    by_mypy = options.snapshot().get("exclude_gitignore")
    by_git = by_mypy or any(option.name == "exclude_gitignore" for option in adapter.wanted)
    if by_mypy and question.git_ignored is not None:
        args.append("--no-exclude-gitignore")
        options.exclude_gitignore = False
    if question.discover or not (found or options.files or names_modules):
        search.skips_generated = True
        found = create_source_list(question.paths or ["."], options, search, allow_empty_dir=True)
    elif by_git:
        found, _ = parse(question.paths, search)
    if by_git and not by_mypy and question.git_ignored is None:
        warnings.append(f"mypy {question.release} needs git for exclude_gitignore.")
    return parts.in_packages(found, search.misnamed_packages(found), options), options, warnings


def _force(options: Any, job: Job) -> None:
    forced = {**FORCED, "cache_dir": job.module_cache or os.devnull}
    quirks = releases.quirks(job.question.release)
    if job.question.wants_origins:
        forced.update(preserve_asts=True, export_types=True)
    # What a plugin stores in the cache may have been tried only with JSON.
    if quirks.has_binary_cache and not options.plugins:
        forced.update(fixed_format_cache=True)
    if quirks.has_native_parser:
        is_native = options.native_parser or options.num_workers > 0
        can_read_all = not (job.unsaved and quirks.parses_only_files)
        forced.update(num_workers=0, native_parser=is_native and can_read_all)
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
    return ascii(value.code if isinstance(value, ErrorCode) else value)


def _show_config(path: str, text: bytes) -> None:
    """Have mypy and its plugins find this text in the config file.

    They reject a file with a BOM, and the config of a base commit is not on disk at all. A copy
    elsewhere would break its relative paths.
    """
    real_open, real_exists = builtins.open, os.path.exists

    def open_config(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        if str(file) != path:
            return real_open(file, mode, *args, **kwargs)
        return io.BytesIO(text) if "b" in mode else io.TextIOWrapper(io.BytesIO(text), "utf-8")

    if path and read_bytes(path) != text:
        builtins.open = io.open = open_config
        os.path.exists = lambda path_asked: path_asked == path or real_exists(path_asked)  # type: ignore[assignment]
