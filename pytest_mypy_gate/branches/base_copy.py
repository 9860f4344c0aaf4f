"""A short-lived copy of a commit, with what a working checkout of it would have."""

from __future__ import annotations

import os
import re
import shlex
import shutil
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Iterator, NamedTuple

from pytest_mypy_gate.settings import Check, Settings, mypy_config
from pytest_mypy_gate.util import GateError, git
from pytest_mypy_gate.util.paths import (
    MODULE_SUFFIXES,
    is_environment,
    is_searched,
    rebased,
    source_files,
)

_NEIGHBOUR = re.compile(r"(?:\.\./)+([\w-][\w.-]*)")  # as in mypy_path = "../libs"
_MODULE_FILES = (*MODULE_SUFFIXES, "py.typed")


class Copy(NamedTuple):
    checkout: Path
    tree: Path  # stands for the checkout
    generated: frozenset[Path]  # modules in the tree that are in no commit, and are today's

    def counterpart(self, path: Path) -> Path:
        """Return where a path of the checkout is in the copy."""
        return rebased(path, self.checkout, self.tree)

    def variables(self, check: Check) -> dict[str, str]:
        """Return the variables that mypy would use, with paths into the copy for the checkout's."""
        names = mypy_config.variables_in(check.config)
        lists = {name: os.environ[name].split(os.pathsep) for name in names if name in os.environ}
        return {name: os.pathsep.join(map(self._redirected, lists[name])) for name in lists}

    def _redirected(self, path: str) -> str:
        real = Path(os.path.realpath(path))
        is_inside = os.path.isabs(path) and self.checkout in (real, *real.parents)
        return str(self.counterpart(real)) if is_inside else path

    def link_neighbours(self, settings: Settings) -> None:
        """Let a `../name` in the settings lead from the copy where it leads from the checkout."""
        texts = [check.config.text for check in settings.checks if check.config]
        for name in _NEIGHBOUR.findall(f"{texts} {settings.table} {os.environ.get('MYPYPATH')}"):
            if (self.checkout.parent / name).exists():
                _link(self.checkout.parent / name, self.tree.parent / name)


@contextmanager
def made(checkout: Path, commit: str, folder: Path) -> Iterator[Copy]:
    """Make a copy, and remove it afterwards: it could go stale, or be edited with the project."""
    shutil.rmtree(folder, ignore_errors=True)  # what a killed run left
    try:
        tree = folder / checkout.name
        tree.mkdir(parents=True)
        generated = frozenset(_fill(tree, checkout, git.database(checkout), commit))
        git.init(tree)  # ends the search for configs, and lets git apply its .gitignore files
        yield Copy(checkout, tree, generated)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _fill(tree: Path, checkout: Path, database: Path, commit: str) -> Iterator[Path]:
    """Write one repository and its submodules, and yield the generated modules that it got."""
    for submodule in git.export(database, commit, tree):
        today = checkout / submodule.path
        own_database = database / "modules" / (submodule.name or submodule.path)
        remedy = "Check the base out once, and run `git submodule update --init` there."
        if (today / ".git").exists():
            own_database = git.database(today)
            remedy = f"Run `git -C {shlex.quote(str(today))} fetch origin {submodule.commit}`."
        elif today.is_dir() and not any(today.iterdir()):
            continue  # not checked out, so mypy sees it on neither side
        try:
            yield from _fill(tree / submodule.path, today, own_database, submodule.commit)
        except git.Refusal:
            lacking = f"commit {submodule.commit[:12]} of the submodule {submodule.path}"
            raise GateError(f"this clone lacks {lacking}. {remedy}") from None
    if (checkout / ".git").exists():
        for path in git.ignored(checkout):
            if (tree / path).parent.is_dir():
                yield from _add_ignored(path, checkout, tree)


def _add_ignored(path: str, checkout: Path, tree: Path) -> Iterator[Path]:
    """Add what git ignores. Modules are copied, so that mypy takes them for the project's."""
    source, destination = checkout / path, tree / path
    if source.is_symlink():
        target = source.resolve()
        if checkout in target.parents and (tree / target.relative_to(checkout)).exists():
            target = tree / target.relative_to(checkout)  # or it would lead to today's code
        _link(target, destination)
    elif is_environment(source):
        _link(source, destination)
    elif source.is_dir():
        if is_searched(source.name):
            for module in source_files(source, _MODULE_FILES):
                yield from _copy(module, destination / module.relative_to(source))
    elif source.name.endswith(_MODULE_FILES):
        yield from _copy(source, destination)
    else:
        _link(source, destination)  # a plugin may need a compiled module, or a .env file


def _copy(source: Path, destination: Path) -> Iterator[Path]:
    if source.is_file() and not os.path.lexists(destination):  # the base may have tracked it
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, destination)
        yield destination


def _link(source: Path, destination: Path) -> None:
    with suppress(OSError):  # the base has its own, or Windows allows no links
        destination.symlink_to(source, source.is_dir())
