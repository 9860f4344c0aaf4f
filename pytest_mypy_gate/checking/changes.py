"""How the modules differ from the ledger: a guess before mypy runs, and the facts afterwards."""

from __future__ import annotations

from typing import Callable, Mapping, NamedTuple

from pytest_mypy_gate.checking import skeletons
from pytest_mypy_gate.checking.inputs import digest
from pytest_mypy_gate.checking.reuse import Changes, Module, Read
from pytest_mypy_gate.checking.skeletons import Function


class Guess(NamedTuple):
    modules: Mapping[str, Module]  # with the skeletons of today's sources
    changes: Changes


def expected(
    modules: Mapping[str, Module],
    read: Read,
    functions_in: Callable[[bytes, str], list[Function] | None],
) -> Guess:
    """Guess from the text of the edited files. A wrong guess costs only time."""
    found = Changes(edited=set(), frames=set(), functions={}, interfaces=set())
    now = dict(modules)
    for name, module in modules.items():
        source, old = read(module.path), module.skeleton
        if source is not None and digest(source) == module.content:
            continue
        found.edited.add(name)
        functions = functions_in(source, module.path) if source is not None and old else None
        if source is None or old is None or functions is None:
            found.frames.add(name)
            if source is None or skeletons.declarations(source) != module.declarations:
                found.interfaces.add(name)
            continue
        new = skeletons.skeleton(source, functions, old.defining)
        now[name] = module._replace(skeleton=new)
        if new.frame != old.frame:
            found.frames.add(name)
        headers = _differing(old.headers, new.headers)
        if new.declarations != old.declarations or (headers and module.symbols is None):
            found.interfaces.add(name)
        elif headers:
            found.functions[name] = headers
    return Guess(now, found)


def actual(before: Mapping[str, Module], now: Mapping[str, Module]) -> Changes:
    found = Changes(edited=set(), frames=set(), functions={}, interfaces=set())
    for name, new in now.items():
        old = before.get(name)
        if old is None or new.content != old.content:
            found.edited.add(name)
            if not (old and _have_one_frame(old, new)):
                found.frames.add(name)
        if old is None or (new.surroundings, new.forgotten) != (old.surroundings, old.forgotten):
            found.interfaces.add(name)
        elif new.interface != old.interface:
            if not (old.symbols and new.symbols and old.symbols.others == new.symbols.others):
                found.interfaces.add(name)
            elif old.symbols.functions != new.symbols.functions:
                found.functions[name] = _differing(old.symbols.functions, new.symbols.functions)
            elif not new.symbols.has_serial_numbers:  # nothing explains why mypy's hash differs
                found.interfaces.add(name)
    return found


def _have_one_frame(old: Module, new: Module) -> bool:
    return bool(old.skeleton and new.skeleton and old.skeleton.frame == new.skeleton.frame)


def _differing(old: Mapping[str, str], new: Mapping[str, str]) -> set[str]:
    return {name for name, _ in old.items() ^ new.items()}
