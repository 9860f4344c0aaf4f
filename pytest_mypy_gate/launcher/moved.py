"""Applying the settings of a merge base to today's files, of which some have moved or are gone.

branches/second_check.py says what became of which file.
"""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, Callable, Iterator, Sequence

from mypy.find_sources import InvalidSourceList, create_source_list
from mypy.modulefinder import BuildSource

from pytest_mypy_gate.launcher.sources import Search, pointers_to
from pytest_mypy_gate.runs import Job
from pytest_mypy_gate.settings import Check, Moved, mypy_options

_NAMING_FLAGS = ("", "-p", "--package", "-m", "--module")


def without_sources(args: Sequence[str]) -> list[str]:
    groups = mypy_options.grouped(args)
    return ["=".join(group) for group in groups if group[0] not in _NAMING_FLAGS]


def surviving(
    check: Check, options: Any, find: Callable[[list[str]], list[Any]]
) -> list[Any] | None:
    """Find the sources that a check names, one by one, as mypy gives up at one that is gone.

    Return None if it names none, and so takes its whole folder.
    """
    groups = mypy_options.grouped(check.args)
    named = [list(filter(None, group)) for group in groups if group[0] in _NAMING_FLAGS]
    named += [[os.path.join(".", path)] for path in check.paths]
    if not named:
        named = [[os.path.join(".", path)] for path in options.files or ()]
        named += [["-p", name] for name in options.packages or ()]
        named += [["-m", name] for name in options.modules or ()]
    if check.discover or not named:
        return None
    found = []
    for words in named:
        try:
            found += find(words)
        except (SystemExit, InvalidSourceList):
            continue
    return found


def with_moves(found: list[Any], job: Job, options: Any, search: Search) -> list[Any]:
    """Leave out what is gone. A moved file is a source if it was one, wherever it is now."""
    moved = {file.path for file in job.check.moved}
    kept = [
        source
        for source in found
        if source.path is None or search.isfile(source.path)
        if os.path.abspath(source.path or "") not in moved
    ]
    return [*kept, *(_source(file, options, search) for file in job.check.moved if file.is_source)]


def pointers(job: Job, options: Any, search: Search) -> list[Any]:
    """Let mypy find each moved module that the base knew, unless it counts as installed."""
    roots = {_source(f, options, search).base_dir for f in job.check.moved if f.old_module}
    return pointers_to(sorted(roots - {None, *job.environment.search_path}), "moved")


def lend_options(job: Job, options: Any, search: Search) -> None:
    """Give each moved module the options of its old name. Nothing may set options after this."""
    lent = dict(_old_options(job, options, search))
    if lent:
        options._per_module_cache.update(lent)


def _old_options(job: Job, options: Any, search: Search) -> Iterator[tuple[str, Any]]:
    for file in job.check.moved:
        if file.old_module:
            yield _source(file, options, search).module, options.clone_for_module(file.old_module)


def _source(file: Moved, options: Any, search: Search) -> Any:
    """Return a moved file under the name that it has today."""
    path = search.name_of(file.path)
    if not file.module or file.module == "__main__":
        return create_source_list([path], options, search)[0]
    depth = file.module.count(".") + (Path(path).stem == "__init__")
    return BuildSource(path, file.module, None, str(Path(file.path).parents[depth]))
