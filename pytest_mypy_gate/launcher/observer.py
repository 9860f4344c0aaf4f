"""Taking notes on each module as mypy parses it, since mypy frees the code once it is checked."""

from __future__ import annotations

from typing import Any, Callable, Iterator, NamedTuple, Sequence

from mypy.nodes import Block, ImportFrom, TryStmt
from mypy.plugin import Plugin
from mypy.util import correct_relative_import

from pytest_mypy_gate.launcher.internals import require_methods


class Imported(NamedTuple):
    """One name of a `from` import."""

    module: str
    name: str
    alias: str
    is_guarded: bool  # by `try`, so the module expects that it may be missing


class Parsed(NamedTuple):
    imported: Sequence[Imported] = ()
    is_ignored_whole: bool = False


class Observer(Plugin):
    """A plugin that changes nothing. mypy shows it each module that it takes from the source."""

    def __init__(self, options: Any, on_start: Callable[[], None]) -> None:
        super().__init__(options)
        require_methods(Plugin, get_additional_deps="file")
        self.parsed: dict[str, Parsed] = {}
        self._on_start = on_start

    def get_additional_deps(self, file: Any) -> list[Any]:
        if not self.parsed:
            self._on_start()
        # mypy wraps a file that starts with `# type: ignore` in one block.
        is_ignored_whole = len(file.defs) == 1 and isinstance(file.defs[0], Block)
        self.parsed[file.fullname] = Parsed(list(_from_imports(file)), is_ignored_whole)
        return []


def _from_imports(file: Any) -> Iterator[Imported]:
    tried = [
        inner for outer in file.defs if isinstance(outer, TryStmt) for inner in outer.body.body
    ]
    for statement in file.imports:
        if isinstance(statement, ImportFrom) and not statement.is_unreachable:
            module, _ = correct_relative_import(
                file.fullname, statement.relative, statement.id, file.is_package_init_file()
            )
            for name, alias in statement.names:
                yield Imported(module, name, alias or name, statement in tried)
