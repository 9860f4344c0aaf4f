"""Describing the modules of a build for the ledger."""

from __future__ import annotations

import functools
import re
from collections import defaultdict
from typing import Any, Iterable, Iterator, Mapping

from mypy.graph_utils import strongly_connected_components
from mypy.nodes import Var

from pytest_mypy_gate.cache import inputs, ledger
from pytest_mypy_gate.cache.ledger import Module
from pytest_mypy_gate.common.runs import NOT_REPORTED, Message
from pytest_mypy_gate.launcher.files import TrackedFiles
from pytest_mypy_gate.launcher.observer import Imported, Observer, Parsed
from pytest_mypy_gate.launcher.parts import OWN_PREFIX

NOT_FOUND = "not found"

_MISSING_NAME = re.compile(r'(?:Module has no attribute|Name(?= "\w+\.)) "([\w.]+)"')
_VERSION_GUARD = re.compile(rb"^if sys.version_info >= \(3, (\d+).*((?:\n[ \r].*|\n$)*)", re.M)


class Graph:
    """The modules of a finished build, less those that the launcher added."""

    def __init__(self, built: Any, observer: Observer, files: TrackedFiles) -> None:
        self._manager = built.manager
        self._parsed = observer.parsed
        self._files = files
        self.states = {
            name: state for name, state in built.graph.items() if not name.startswith(OWN_PREFIX)
        }
        self.paths = {name: files.name_of(state.xpath) for name, state in self.states.items()}
        self.sources = self.states.keys() & built.manager.source_set.source_modules
        self.missing = {name for state in self.states.values() for name in state.suppressed}
        rechecked = self.states.keys() & built.manager.rechecked_modules
        self.checked = rechecked & self._parsed.keys()
        # mypy may lose the import errors of a module that it checks again on its own initiative.
        self.half_checked = rechecked - self._parsed.keys()
        self.leads_to = functools.lru_cache(None)(self._leads_to)

    def modules(self, before: Mapping[str, Module], fresh: Iterable[Message]) -> dict[str, Module]:
        """Describe the modules that were checked, and bring the others up to date."""
        messages = defaultdict(list)
        for message in fresh:
            messages[message.path].append(message)
        found = {
            name: before[name]
            if name in before and name not in self.checked
            else self._describe(name, tuple(messages[self.paths[name]]))
            for name in self.states
        }
        cycles = self._cycles(found)
        for name, module in found.items():
            state = self.states[name]
            leads = [(other, self.leads_to(other)) for other in module.imports]
            surroundings = (self.paths[name], state.ignore_all, cycles.get(name), leads)
            found[name] = module._replace(
                interface=ascii(state.interface_hash),
                surroundings=inputs.digest(inputs.without_prefix(ascii(surroundings)).encode()),
            )
        return found

    def submodules(self) -> frozenset[str]:
        return frozenset(
            name if name in self.states else f"?{name}"
            for name in (*self.states, *self.missing)
            if "." in name
        )

    def missed_submodules(self, modules: Mapping[str, Module]) -> set[str]:
        """Return the checked modules that missed a submodule in the cache, and those submodules.

        A cold run has parsed them all, so that `a.b` works without an import of it.
        """
        found = set()
        for name in self.checked:
            module = modules[name]
            matches = filter(None, (_MISSING_NAME.match(error.text) for error in module.messages))
            words = {word for match in matches for word in match[1].split(".")}
            packages = (*module.imports, *module.indirect)
            meant = {f"{package}.{word}" for word in words for package in packages}
            missed = (meant & self.states.keys()) - self.checked
            if missed:
                found.update([name, *missed])
        return found

    def is_standard(self, name: str) -> bool:
        return name.partition(".")[0] in self._manager.find_module_cache.stdlib_py_versions

    def is_typeshed(self, name: str) -> bool:
        return "/typeshed/stdlib/" in self.paths[name]

    def looked_up_words(self, modules: Mapping[str, Module]) -> frozenset[str]:
        names = {*modules, *self._manager.find_module_cache.results}
        names.update(name for module in modules.values() for name in module.imports)
        return frozenset(word for name in names for word in name.lower().split("."))

    def _leads_to(self, name: str) -> str:
        """Look a name up even if mypy took it from its cache, so that the lookup is an input."""
        found = self._manager.find_module_cache.find_module(name, fast_path=True)
        if name in self.paths:
            return self.paths[name]
        if isinstance(found, str):
            return f"not followed: {self._files.name_of(found)}"
        return "untyped" if found.name == "FOUND_WITHOUT_TYPE_HINTS" else NOT_FOUND

    def _describe(self, name: str, messages: tuple[Message, ...]) -> Module:
        state, path = self.states[name], self.paths[name]
        parsed = self._parsed.get(name, Parsed())
        used = {*state.dependencies, *state.suppressed}
        # Only imports have a line. mypy 1.14 also lists, as if imported, what other modules import.
        indirect = used - {*state.dep_line_map, "builtins"}
        possible = {
            f"{i.module}.{i.name}" for i in parsed.imported if self._may_be_package(i.module)
        }
        source = self._files.source(path) or b""
        used_ignores = self._manager.errors.used_ignored_lines.get(state.xpath, {})
        return Module(
            path=path,
            content=self._files.content(path),
            nonce=self._files.nonce(path),
            imports=tuple(sorted((used - indirect) | possible)),
            indirect=tuple(sorted(indirect)),
            declarations=ledger.declarations(source),
            messages=messages,
            used_ignores=tuple(sorted(line for line, codes in used_ignores.items() if codes)),
            checks_unannotated=state.options.check_untyped_defs,
            silenced=_why_silenced(state, parsed),
            lacks=tuple(self._lacking(state, parsed)),
        )

    def _may_be_package(self, name: str) -> bool:
        path = self.paths.get(name, "")
        return not path.endswith((".py", ".pyi")) or "__init__." in path

    def _lacking(self, state: Any, parsed: Parsed) -> Iterator[str]:
        """Yield what a module imports from a newer standard library, and mypy had to make `Any`."""
        for imported in parsed.imported if state.ignore_all and state.tree else ():
            symbol = state.tree.names.get(imported.alias)
            is_any = symbol and isinstance(symbol.node, Var) and symbol.node.is_suppressed_import
            if (
                is_any
                and not imported.is_guarded
                and self._is_newer(imported, state.options.python_version)
            ):
                yield f"{imported.module}.{imported.name}"

    def _is_newer(self, imported: Imported, target: tuple[int, int]) -> bool:
        spans = self._manager.find_module_cache.stdlib_py_versions
        if imported.module not in self.paths:
            return imported.module in spans and spans[imported.module][0] > target
        stub = self._files.source(self.paths[imported.module]) or b""
        return self.is_standard(imported.module) and any(
            (3, int(minor)) > target and imported.name.encode() in re.findall(rb"\w+", block)
            for minor, block in _VERSION_GUARD.findall(stub)
        )

    def _cycles(self, modules: Mapping[str, Module]) -> dict[str, str]:
        """Hash each import cycle in the order in which mypy met it, since errors depend on that."""
        reported = {name for name in modules if not self.states[name].ignore_all}
        edges = {name: [o for o in modules[name].imports if o in reported] for name in reported}
        found: dict[str, str] = {}
        for members in strongly_connected_components(reported, edges):
            in_order = sorted(members, key=lambda name: self.states[name].order)
            found.update(dict.fromkeys(members, inputs.digest(ascii(in_order).encode())))
        return found


def _why_silenced(state: Any, parsed: Parsed) -> str:
    if state.ignore_all:
        return NOT_REPORTED
    if state.options.ignore_errors:
        return "mypy is told to ignore its errors (ignore_errors, or a `# mypy:` comment)"
    return "it starts with `# type: ignore`" if parsed.is_ignored_whole else ""
