"""The part of the project that a run judges."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import NamedTuple

from pytest_mypy_gate.baseline import Baseline
from pytest_mypy_gate.util import GateError
from pytest_mypy_gate.util.paths import with_parents
from pytest_mypy_gate.workflow.request import Request

# A column may follow, as in a place that was pasted from a report.
_PLACE = re.compile(r"(?P<path>.+?):(?P<line>\d{1,9})(?::\d+)?:?")


class Selection(NamedTuple):
    """The paths and lines that the user typed. With neither, it is the whole project."""

    paths: frozenset[str] = frozenset()
    places: frozenset[tuple[str, int]] = frozenset()  # single lines

    @classmethod
    def of(cls, request: Request, root: Path, baseline: Baseline) -> Selection:
        paths, places, absent = set(), set(), set()
        for text in request.paths:
            place = _PLACE.fullmatch(text)
            if os.path.exists(root / text):
                paths.add(text)
            elif place and os.path.isfile(root / place["path"]):
                places.add((place["path"], int(place["line"])))
            else:
                absent.add(text)
        if absent:
            files = {entry.signature.path for entry in baseline.entries}
            unknown = absent.difference(*map(with_parents, files))
            if unknown:
                raise GateError(
                    f"{min(unknown)} does not exist, in the project or in its baseline."
                )
        if places and request.command != "update":
            path, line = min(places)
            raise GateError(f"{path}:{line}: only `update` takes a line. Give the path alone.")
        return cls(frozenset(paths | absent), frozenset(places))

    @property
    def is_whole(self) -> bool:
        return not self.paths and not self.places

    @property
    def files(self) -> frozenset[str]:
        """The paths, and the files of the places."""
        return self.paths.union(path for path, _ in self.places)

    def has(self, path: str) -> bool:
        """Tell whether a file is selected with all its lines."""
        return self.is_whole or not self.paths.isdisjoint(with_parents(path))
