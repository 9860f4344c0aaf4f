"""Telling an error that was fixed from one that mypy was in no position to report."""

from __future__ import annotations

from typing import Callable, Iterable, Sequence

from pytest_mypy_gate.baseline import Entry
from pytest_mypy_gate.common.runs import Run
from pytest_mypy_gate.findings import Signature, ignores
from pytest_mypy_gate.gate.packages import Difference, dependants

TYPE_IGNORE = ignores.CODE
UNRESOLVED_IMPORT = ("import-not-found", "import-untyped")


def unseen_files(run: Run, paths: Iterable[str], exists: Callable[[str], bool]) -> dict[str, str]:
    """Return those of `paths` that exist and that mypy did not check, each with the reason."""
    checked = {*run.files, *(message.path for message in run.messages)}
    reasons = {}
    for path in filter(exists, set(paths) - checked):
        if path in run.silenced:
            reasons[path] = run.silenced[path]
        elif path + "i" in checked:
            reasons[path] = "mypy reads the .pyi file beside it instead"
        else:
            reasons[path] = "mypy no longer checks the file; see `paths`, `files` and `exclude`"
    return reasons


class LostTypes:
    """The files in which errors may vanish because an import has turned to `Any`."""

    def __init__(
        self,
        run: Run,
        differences: Sequence[Difference],
        unresolved: Iterable[str],
        still_stands: Callable[[Signature], bool],
    ) -> None:
        self._missing = [difference for difference in differences if not difference.installed]
        # This also catches what no baseline records, such as a module that was not generated.
        self._beside_unresolved = dependants(unresolved, run)
        self._still_stands = still_stands

    def __bool__(self) -> bool:
        return bool(self._missing or self._beside_unresolved)

    def reason(self, entry: Entry) -> str:
        """Say why the run cannot speak for an entry, or nothing if it can."""
        signature = entry.signature
        if signature.code == TYPE_IGNORE:
            return ""
        missing = [str(package) for package in self._missing if signature.path in package.users]
        if missing:
            return " and ".join(missing)
        if signature.path in self._beside_unresolved and self._still_stands(signature):
            return "the code depends on an import that mypy cannot resolve here"
        return ""
