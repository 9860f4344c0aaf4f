"""Taking notes on each module as mypy checks it, and summing them up as a run."""

from __future__ import annotations

import functools
import os
import re
from collections import defaultdict
from typing import Any, Callable, Iterator, Mapping, NamedTuple

from mypy import nodes
from mypy.build import BuildManager, State
from mypy.freetree import free_tree
from mypy.plugin import Plugin

from pytest_mypy_gate.environments import releases
from pytest_mypy_gate.findings import Message
from pytest_mypy_gate.launcher import (
    Stop,
    instances,
    older,
    output,
    require_methods,
    set_for_module,
    tracing,
    unchecked,
)
from pytest_mypy_gate.launcher.packages import Fit, InstalledPackages
from pytest_mypy_gate.launcher.sources import OWN_PREFIX
from pytest_mypy_gate.runs import NOT_REPORTED, Origin, Run, Skipped
from pytest_mypy_gate.runs.failures import untrusted

_CODE = re.compile(rb"^[A-Za-z_@\"'(\[{]", re.M)  # the start of a statement


class Module(NamedTuple):
    """A module as it was when mypy last checked it. Paths start at the check's folder."""

    path: str
    content: str  # a digest of its source
    nonce: str  # under which mypy's cache holds it; see files.py
    imports: tuple[str, ...]  # whether or not mypy found them
    uses: tuple[str, ...]  # those, and the others whose types it came by
    silenced: str  # why mypy reports no errors in it
    messages: tuple[Message, ...]
    origins: Mapping[Message, tuple[Origin, ...]]
    skipped: tuple[Skipped, ...]
    comments: tuple[Message, ...]
    used_ignores: tuple[int, ...]


Modules = Mapping[str, Module]  # by name


class _Notes(NamedTuple):
    """What only a module's tree can tell, which is freed as soon as its errors are out."""

    is_ignored_whole: bool = False
    skipped: tuple[Skipped, ...] = ()
    origins: Mapping[tuple[int, str], tuple[Origin, ...]] = {}  # by an error's line and text


class Observer(Plugin):
    """A plugin that changes nothing. mypy shows it each module that it parses, and its errors."""

    def __init__(
        self, options: Any, packages: InstalledPackages, fit: Fit, on_start: Callable[[], None]
    ) -> None:
        super().__init__(options)
        require_methods(Plugin, get_additional_deps="file")
        # mypy then keeps each tree and its types for us. Set for single modules too, the option
        # would also make it check the functions of installed packages.
        options.preserve_asts = options.export_types = True
        set_for_module(options, "*.*", preserve_asts=False)
        self.lines: dict[str | None, list[str]] = defaultdict(list)  # by file, or of no module
        self.words: set[str] = set()  # names that are imported, and so might be modules
        self._files, self._packages, self._on_start = packages.files, packages, on_start
        self._fit: Fit | None = fit
        self._must_cache = packages.job.module_cache and not older.has(releases.CACHES_ERRORS)
        self._states: list[Any] = []
        self._manager: Any = None
        self._tracing: Any = None
        self._trees: dict[str, Any] = {}  # of the parsed modules, by file
        self._types: dict[Any, Any] = {}  # of the expressions in the latest import cycle
        self._notes: dict[str, _Notes] = {}  # by file

    def get_additional_deps(self, file: Any) -> list[Any]:
        if self._manager is None:
            [self._manager] = instances(BuildManager)
            self._tracing = tracing.Tracing(self._manager, self._own_path)
            self._on_start()
        self._trees[self._files.name_of(file.path)] = file
        for statement in file.imports:
            if isinstance(statement, nodes.ImportFrom):
                self.words.update(name for name, _ in statement.names)
        return []

    def get_customize_class_mro_hook(self, fullname: str) -> None:
        """mypy calls this for each class, so for the first when it has followed all imports."""
        fit, self._fit = self._fit, None
        if fit and self._manager:
            fit.require_all(self._manager.missing_modules)

    def take_errors(self, path: str | None, lines: list[str], is_serious: bool) -> None:
        """mypy calls this for each module that it reports on, once it has checked it."""
        name = path and self._files.name_of(path)
        self.lines[name].extend(lines)
        if self._must_cache:  # or mypy would not cache a module with errors; the ledger has those
            self._states = self._states or instances(State)
            for state in self._states:
                state.transitive_error = False
        if name in self._trees:
            if self._manager.all_types:
                self._types, self._manager.all_types = self._manager.all_types, {}
            self._notes[name] = self._take_notes(self._trees[name])
            free_tree(self._trees[name])

    def _take_notes(self, tree: Any) -> _Notes:
        # mypy wraps a file that starts with `# type: ignore` in one block, or drops all its code.
        is_wrapped = len(tree.defs) == 1 and isinstance(tree.defs[0], nodes.Block)
        name = self._files.name_of(tree.path)
        if is_wrapped or (not tree.defs and _CODE.search(self._files.source(name) or b"")):
            return _Notes(is_ignored_whole=True)
        origins = self._tracing.origins(tree, self._types)
        return _Notes(False, unchecked.statements(tree, self._types), origins)

    def _own_path(self, module: str) -> str | None:
        """Return a module's file from the project's root, or None unless it is the user's."""
        tree = self._manager.modules.get(module)
        name = tree and self._files.name_of(tree.path)
        return self._files.from_root(name) if name and self._packages.is_users(name) else None

    def checked_modules(self, built: Any) -> dict[str, Module]:
        """Describe the modules that a finished build did not take from its cache."""
        name_of, errors = self._files.name_of, built.manager.errors
        states = {
            name: state
            for name, state in built.graph.items()
            if name in built.manager.rechecked_modules and name_of(state.xpath) in self._trees
        }
        reported = {state.xpath for state in states.values()} - errors.ignored_files
        counted = {name_of(file): errors.error_info_map.get(file, ()) for file in reported}
        replayed = {name_of(s.xpath) for name, s in built.graph.items() if name not in states}
        lines = (line for path, some in self.lines.items() if path not in replayed for line in some)
        messages = defaultdict(list)
        for message in output.verified(lines, counted, self._files):
            messages[message.path].append(message)
        modules = {
            name: self._describe(state, tuple(messages.pop(name_of(state.xpath), ())), errors)
            for name, state in states.items()
            if not name.startswith(OWN_PREFIX)
        }
        if messages:
            raise Stop(untrusted(f"it gave errors for {min(messages)}, which is no module"))
        return modules

    def _describe(self, state: Any, messages: tuple[Message, ...], errors: Any) -> Module:
        path = self._files.name_of(state.xpath)
        notes, is_users = self._notes.get(path, _Notes()), self._packages.is_users(path)
        uses = {*state.dependencies, *state.suppressed}
        used_ignores = errors.used_ignored_lines.get(state.xpath, {})
        source = self._files.source(path) if is_users else None
        comments = unchecked.comments(path, source or b"", state, notes.is_ignored_whole)
        checked_anyway = [unchecked.UNANNOTATED] if state.options.check_untyped_defs else []
        traced = {m: notes.origins.get((m.line, m.text)) for m in messages}
        return Module(
            path=path,
            content=self._files.content(path),
            nonce=self._files.nonce(path),
            # Only imports have a line. mypy 1.14 also lists what other modules import.
            imports=tuple(sorted(uses & {*state.dep_line_map, "builtins"})),
            uses=tuple(sorted(uses)),
            silenced=_why_silenced(state, notes),
            messages=messages,
            origins={m: tuple(map(self._tracing.completed, o)) for m, o in traced.items() if o},
            skipped=tuple(s for s in notes.skipped if s.reason not in checked_anyway),
            comments=tuple(comments) if source else (),
            used_ignores=tuple(sorted(line for line, codes in used_ignores.items() if codes)),
        )


def _why_silenced(state: Any, notes: _Notes) -> str:
    if state.ignore_all:
        return NOT_REPORTED
    if state.options.ignore_errors:
        return "mypy is told to ignore its errors (ignore_errors, or a `# mypy:` comment)"
    return "it starts with `# type: ignore`" if notes.is_ignored_whole else ""


def summed_up(modules: Modules, built: Any, packages: InstalledPackages) -> Run:
    """Make the run of a complete build, with its paths from the project's root."""
    job, files = packages.job, packages.files
    finder, path_of = built.manager.find_module_cache, files.from_root
    real = {name: module for name, module in modules.items() if not os.path.isdir(module.path)}
    users = ((name, module) for name, module in real.items() if packages.is_users(module.path))
    own = {n: m for n, m in users if not (os.path.isabs(m.path) and m.silenced == NOT_REPORTED)}
    packages.refuse_todays_code(module.path for module in modules.values())
    look_up = functools.partial(finder.find_module, fast_path=True)

    def outside(module: Module) -> Iterator[str]:
        for name in module.imports:
            if name in own or name.partition(".")[0] in finder.stdlib_py_versions:
                continue
            # One that mypy finds, and is told not to follow, gives no types in any environment.
            if name in real or not (name in modules or isinstance(look_up(name), str)):
                yield name

    def by_file(values: Callable[[Module], tuple[Any, ...]]) -> dict[str, tuple[Any, ...]]:
        return {path_of(m.path): some for m in own.values() if (some := values(m))}

    def from_root(message: Message) -> Message:
        return message._replace(path=path_of(message.path))

    outside_imports = by_file(lambda module: tuple(outside(module)))
    imported = {name for names in outside_imports.values() for name in names}
    absent = {*imported, *(name.partition(".")[0] for name in imported)} - modules.keys()
    absent = {name for name in absent if not isinstance(look_up(name), str)}
    # That includes the modules which mypy is told not to follow.
    found = {n: files.name_of(path) for n, path in finder.results.items() if isinstance(path, str)}
    found.update({name: module.path for name, module in real.items()})
    return Run(
        job.target,
        job.environment.release,
        messages=tuple(sorted(from_root(m) for some in modules.values() for m in some.messages)),
        files=tuple(sorted(path_of(m.path) for m in real.values() if not m.silenced)),
        silenced={path_of(m.path): m.silenced for m in own.values() if m.silenced},
        modules={path_of(path): name for name, path in found.items() if packages.is_users(path)},
        skipped=by_file(lambda module: module.skipped),
        comments=by_file(lambda module: tuple(map(from_root, module.comments))),
        used_ignores=by_file(lambda module: module.used_ignores),
        imports=by_file(lambda m: tuple(path_of(own[n].path) for n in m.imports if n in own)),
        outside_imports=outside_imports,
        not_found=tuple(sorted(n for n in absent if look_up(n).name != "FOUND_WITHOUT_TYPE_HINTS")),
        packages=packages.providing(real[name].path for name in imported if name in real),
        origins={from_root(m): o for module in own.values() for m, o in module.origins.items()},
    )
