"""Seeing which tables of a TOML file a plugin uses.

Plugins keep their settings in pyproject.toml. If all its bytes were their input, every new
version number or dependency in it would start mypy cold.
"""

from __future__ import annotations

import functools
import importlib
from contextlib import suppress
from typing import Any, Callable, Dict, Tuple

Keys = Tuple[str, ...]

_WATCHED_TABLES: tuple[Keys, ...] = ((), ("tool",))  # any other counts as used whole
_LOOKUPS = ("__getitem__", "__contains__", "get", "pop", "setdefault")
_WHOLE_USES = (
    *("__iter__", "__reversed__", "__len__", "__eq__", "__ne__", "__repr__", "__reduce_ex__"),
    *("__or__", "__ror__", "copy", "items", "keys", "popitem", "values"),
)


def watch(parsed: Callable[[str], None], used: Callable[[str, Keys], None]) -> None:
    """From now on, tell of each file that is loaded as TOML, and of each table that is used."""

    def load(real_load: Callable[..., Any], file: Any, **options: Any) -> Any:
        data, path = real_load(file, **options), getattr(file, "name", None)
        if not isinstance(path, str):
            return data
        parsed(path)
        return _Table(data, (), functools.partial(used, path))

    for name in ("tomllib", "tomli"):
        with suppress(ImportError):
            library: Any = importlib.import_module(name)
            library.load = functools.partial(load, library.load)


class _Table(Dict[str, Any]):
    def __init__(self, data: dict[str, Any], place: Keys, used: Callable[[Keys], None]) -> None:
        super().__init__(data)
        self.place, self.used = place, used
        for key, value in data.items():
            if (*place, key) in _WATCHED_TABLES and isinstance(value, dict):
                self[key] = _Table(value, (*place, key), used)


def _watched(method: str) -> Callable[..., Any]:
    def call(table: _Table, *args: Any) -> Any:
        if method in _WHOLE_USES:
            table.used(table.place)
        elif not isinstance(dict.get(table, args[0]), _Table):
            table.used((*table.place, args[0]))
        return getattr(dict, method)(table, *args)

    return call


for _method in (*_LOOKUPS, *_WHOLE_USES):
    if hasattr(dict, _method):
        setattr(_Table, _method, _watched(_method))
