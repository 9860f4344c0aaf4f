"""Turning a job into mypy's sources and options."""

from __future__ import annotations

import builtins
import io
import os
import re
from contextlib import redirect_stderr, redirect_stdout, suppress
from typing import Any

from mypy.errors import CompileError
from mypy.find_sources import InvalidSourceList, create_source_list
from mypy.main import process_options

from pytest_mypy_gate.environments import releases
from pytest_mypy_gate.launcher import Stop, packages, sources
from pytest_mypy_gate.launcher.files import TrackedFiles
from pytest_mypy_gate.launcher.older import Adapter, has
from pytest_mypy_gate.runs import Failure, Job, failures
from pytest_mypy_gate.runs.inputs import read_bytes
from pytest_mypy_gate.settings.mypy_config import FORCED, NAMING_FLAGS, grouped


def configure(job: Job, files: TrackedFiles, adapter: Adapter) -> tuple[list[Any], Any, list[str]]:
    """Return all the job's sources, its options, and mypy's warnings about them."""
    check = job.check
    if check.config:
        _show_config(check.config_file, adapter.renamed(check.config.text).encode())
    printed = io.StringIO()
    try:
        with redirect_stdout(printed), redirect_stderr(printed):
            found, options, warnings = _read(job, files, adapter, printed)
    except (SystemExit, CompileError, InvalidSourceList) as error:
        reason = "" if isinstance(error, SystemExit) else str(error)
        lines = (printed.getvalue() + reason).strip().splitlines()
        complaints = [line for line in lines if "error" in line] or lines
        raise Stop(failures.refused("".join(complaints[-1:]))) from None
    except re.error as error:  # newer releases say this themselves
        complaint = f"`exclude` has an invalid regular expression: {error}"
        raise Stop(failures.refused(complaint)) from None
    if not found and not (check.discover and check.paths):
        raise Stop(failures.nothing_to_check(f"in {', '.join(check.paths) or 'the project'}"))
    for source in found:
        if str(source.path).endswith(".ipynb"):  # mypy would take its JSON for one expression
            cause = f"{files.from_root(source.path)} is a notebook, whose cells mypy cannot check"
            raise Stop(Failure(cause, "Leave it out, or check it as a .py file."))
    _force(options, job)
    return found, options, warnings


def _read(job: Job, files: TrackedFiles, adapter: Adapter, printed: io.StringIO) -> Any:
    check, target = job.check, job.target
    args = list(adapter.known_args(check.args))
    if check.may_lack:
        args = ["=".join(group) for group in grouped(args) if group[0] not in NAMING_FLAGS]
    args += [f"--config-file={check.config_file}"]
    args += ["--python-executable", job.environment.interpreter]
    args += ["--platform", target.platform, "--python-version", target.version]

    paths = [os.path.join(".", path) if path[0] in "-@" else path for path in check.paths]

    def parse(named: list[str]) -> Any:
        streams = {"stdout": printed, "stderr": printed}
        return process_options([*args, *named], require_targets=False, fscache=search, **streams)

    search = sources.Search(files)
    os.environ.update(check.variables)
    packages.arrange(job, with_own=True)
    # A name that is no folder keeps mypy from searching what its config names.
    found, options = parse([os.devnull] if check.discover or check.may_lack else paths)
    complaints = adapter.other_complaints(printed.getvalue().splitlines())
    # The config's python_version is overridden, so a complaint about it is noise.
    warnings = [line for line in complaints if line and ": python_version:" not in line]
    warnings += adapter.complete(options)

    names_modules = options.packages or options.modules
    if options.files and names_modules and not (check.paths or check.discover):
        raise InvalidSourceList("its config may name only one of `files` and `packages`/`modules`")
    search.left_out = frozenset(job.git_ignored or ())
    # git's list takes the place of mypy's, which is missing before 1.16, and in later releases
    # lets a personal list hide a tracked file.
    by_mypy = options.snapshot().get("exclude_gitignore")
    by_git = by_mypy or any(option.name == "exclude_gitignore" for option in adapter.wanted)
    if by_mypy and job.git_ignored is not None:
        args.append("--no-exclude-gitignore")
        options.exclude_gitignore = False
    if check.may_lack and not check.discover and (named := sources.named_by(check, options)):
        found = []
        for words in named:  # one by one, as mypy gives up at one that is gone
            with suppress(SystemExit, InvalidSourceList):
                found += parse(words)[0]
    elif check.discover or check.may_lack or not (found or options.files or names_modules):
        search.skips_generated = True
        found = create_source_list(check.paths or ["."], options, search, allow_empty_dir=True)
    elif by_git:
        found, _ = parse(paths)
    if check.may_lack:
        found = sources.with_moves(found, job, options, search)
    if by_git and not by_mypy and job.git_ignored is None:
        warnings.append(f"mypy {job.environment.release} needs git for exclude_gitignore.")
    return sources.in_packages(found, search.misnamed_packages(found), options), options, warnings


def _force(options: Any, job: Job) -> None:
    forced = {**FORCED, "cache_dir": job.module_cache or os.devnull}
    # What a plugin stores in the cache may have been tried only with JSON.
    if has(releases.CACHES_ERRORS) and not options.plugins:
        forced.update(fixed_format_cache=True)
    if has(releases.NATIVE_PARSER):
        is_native = options.native_parser or options.num_workers > 0
        can_read_all = has(releases.PARSES_TEXT) or not job.unsaved
        forced.update(num_workers=0, native_parser=is_native and can_read_all)
    for name, value in forced.items():
        if not hasattr(options, name):
            raise Stop(failures.untrusted(f"it has no option {name}"))
        setattr(options, name, value)
    for section in options.per_module_options.values():
        for name in forced:
            section.pop(name, None)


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

    if read_bytes(path) != text:
        builtins.open = io.open = open_config
        os.path.exists = lambda path_asked: path_asked == path or real_exists(path_asked)  # type: ignore[assignment]
