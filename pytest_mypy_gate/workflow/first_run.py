"""Saying so when a first baseline checks little, because mypy cannot resolve its imports."""

from __future__ import annotations

import itertools
import re
from collections import Counter, defaultdict
from pathlib import PurePosixPath
from typing import Collection, Iterable, Iterator, Sequence

from pytest_mypy_gate.common.runs import Run
from pytest_mypy_gate.gate.unchecked import TYPE_IGNORE, UNRESOLVED_IMPORT
from pytest_mypy_gate.matching.merge import Error
from pytest_mypy_gate.util import abridged

# Most projects have an untyped dependency or two. Beyond both of these, the setup is at fault.
_FEWEST_UNRESOLVED = 2
_LEAST_SHARE = 0.25

_MODULE = re.compile(r'"([\w.]+)"')
_STUBS_HINT = re.compile(r"pip install ([\w.-]+)")


def weaknesses(runs: Sequence[Run], errors: Sequence[Error]) -> Iterator[str]:
    errors = [error for error in errors if error.code != TYPE_IGNORE]
    unresolved = [error for error in errors if error.code in UNRESOLVED_IMPORT]
    files = (file for run in runs for file in (*run.files, *run.silenced))
    quoted = (_MODULE.search(error.message) for error in unresolved if "py.typed" in error.message)
    unmarked = {module[1] for module in quoted if module}
    own = _OwnModules(files, unmarked)
    if len(unresolved) >= max(_FEWEST_UNRESOLVED, _LEAST_SHARE * len(errors)):
        yield (
            f"mypy checks little here: {len(unresolved)} of {len(errors)} errors are unresolved"
            " imports, and all that comes through those is Any."
        )
        yield from _cures(unresolved, own)
        return
    # With `ignore_missing_imports` there are no errors to go by.
    yield from own.cures(unmarked.union(*(run.not_found for run in runs)))


def _cures(unresolved: Sequence[Error], own: _OwnModules) -> Iterator[str]:
    modules = [(quoted[1], e) for e in unresolved if (quoted := _MODULE.search(e.message))]
    # mypy gives each hint only once, so it stands for all the imports of its package.
    stubs = {_top(m): hint[1] for m, error in modules if (hint := _STUBS_HINT.search(error.notes))}
    misplaced, unbuilt, absent, untyped = [], [], [], []
    for module, error in modules:
        if own.folder_of(module):
            misplaced.append(module)
        elif own.folder_of(_top(module)):
            unbuilt.append(module)
        elif _top(module) in stubs:
            continue
        elif error.code == "import-untyped":
            untyped.append(_top(module))
        else:
            absent.append(_top(module))
    yield from own.cures(misplaced)
    if unbuilt:
        yield (
            f"The project has no source for {_commonest(unbuilt)}. Generate such modules"
            " before the gate runs, or write .pyi files for compiled ones."
        )
    if absent:
        yield (
            f"Not installed where mypy looks: {_commonest(absent)}. Install the project's"
            " dependencies beside the gate, or list them in [tool.mypy-gate.dependencies]."
        )
    if stubs:
        yield f"Stubs are missing. Run `pip install {' '.join(sorted(set(stubs.values())))}`."
    if untyped:
        yield (
            f"Installed without types: {_commonest(untyped)}. Install their stubs, or set"
            " `follow_untyped_imports = true` for them in mypy's config."
        )


def _top(module: str) -> str:
    return module.partition(".")[0]


def _commonest(names: Iterable[str]) -> str:
    return abridged([name for name, _ in Counter(names).most_common()])


class _OwnModules:
    """The names under which the project's files could be imported, and from which folder."""

    def __init__(self, files: Iterable[str], unmarked: Collection[str]) -> None:
        """`unmarked` are the modules that mypy found installed, but without a py.typed."""
        self._unmarked = unmarked
        paths = [PurePosixPath(file) for file in sorted(set(files))]
        packages = {path.parent for path in paths if path.stem == "__init__"}
        self._folders: dict[str, str] = {}
        for path in paths:
            module = path.parent if path.stem == "__init__" else path.with_suffix("")
            for folder in _search_folders(module, packages):
                self._folders.setdefault(".".join(module.relative_to(folder).parts), str(folder))

    def folder_of(self, module: str) -> str | None:
        return self._folders.get(module)

    def cures(self, modules: Iterable[str]) -> Iterator[str]:
        by_folder, markers = defaultdict(list), set()
        for module in sorted(set(modules) & self._folders.keys()):
            if module in self._unmarked:
                markers.add(str(PurePosixPath(self._folders[module], _top(module), "py.typed")))
            else:
                by_folder[self._folders[module]].append(module)
        if markers:
            yield (
                "mypy takes the project's own packages for untyped. Add the empty file"
                f" {abridged(sorted(markers))}, and run `mypy-gate update`."
            )
        if by_folder:
            names = abridged(sorted(module for found in by_folder.values() for module in found))
            yield (
                f"mypy does not find the project's own modules {names}. Set"
                f' `mypy_path = "{",".join(sorted(by_folder))}"` and'
                " `explicit_package_bases = true` in mypy's config, and run `mypy-gate update`."
            )


def _search_folders(
    module: PurePosixPath, packages: Collection[PurePosixPath]
) -> list[PurePosixPath]:
    """Return the folders from which a module could be imported.

    No one imports from inside a package: `import redis` does not mean app/redis.py.
    The root is the exception, as a stray __init__.py there is a common cause of the trouble.
    """
    root, *below = reversed(module.parents) if module.parts else [module]
    return [root, *itertools.takewhile(lambda folder: folder not in packages, below)]
