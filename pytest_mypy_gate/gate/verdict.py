"""Each target's verdict, in which an entry is fixed only if mypy could have reported it again."""

from __future__ import annotations

import functools
import os
from pathlib import Path
from typing import Callable

from pytest_mypy_gate.baseline import Baseline, Entry
from pytest_mypy_gate.findings import Signature, ignores
from pytest_mypy_gate.findings.outline import Sources
from pytest_mypy_gate.gate import Gate, packages
from pytest_mypy_gate.gate.typed_paths import Selection
from pytest_mypy_gate.matching import Verdict, judge
from pytest_mypy_gate.runs import Run, Runs, importers
from pytest_mypy_gate.settings import compare
from pytest_mypy_gate.util import Target, abridged, git
from pytest_mypy_gate.util.paths import Places

UNRESOLVED_IMPORT = ("import-not-found", "import-untyped")
OTHER_SETTINGS = "mypy's settings differ from the baseline's"  # starts one reason


def verdicts_of(gate: Gate, baseline: Baseline, runs: Runs) -> dict[Target, Verdict]:
    """Match the findings of each complete run to its entries, and explain those that are left."""
    complete = [run for run in runs if not run.failure]
    sources = gate.sources(complete)
    sight = _Sight(gate, baseline, complete, sources)
    findings = {run.target: run.findings for run in complete}
    releases = {run.target: run.release for run in complete}
    verdicts = judge(baseline, findings, releases, sources, sight.answers_for)
    return {run.target: sight.explained(run, verdicts[run.target]) for run in complete}


class _Sight:
    """Tells whether mypy was in a position to report an entry again."""

    def __init__(self, gate: Gate, baseline: Baseline, runs: Runs, sources: Sources) -> None:
        self._settings, self._baseline = gate.settings, baseline
        self._standing = functools.lru_cache(None)(sources.standing)
        self._changed_settings = compare.changed(baseline.settings, gate.settings)
        files = Selection(frozenset(gate.selection.files))  # with those of single lines
        self._is_selected = functools.lru_cache(None)(files.has)

        exists = _existence(gate.settings.root, sources.files)
        unanswered = gate.selection.unanswered(gate.settings)
        self._covered = {
            path
            for path in {entry.signature.path for entry in baseline.entries}
            if self._is_selected(path) or not (unanswered.holds(path) and exists(path))
        }
        gone = sorted(path for path in self._covered - sources.files if not exists(path))
        why = "git ignores the file, and it has not been generated here"
        self._absent = dict.fromkeys(git.ignored_among(gate.settings.root, gone), why)
        for path in (path for path in gone if self._not_checked_out.holds(path)):
            self._absent[path] = "the file is in a part that is not checked out"
        self._unseen_files = {run.target: self._unseen_by(run, exists) for run in runs}
        self._out_of_sight = {run.target: self._still_in_unseen_files(run.target) for run in runs}

    def answers_for(self, target: Target, entry: Entry) -> bool:
        """Tell whether an entry may be matched. One that is out of sight excuses no copy."""
        path = entry.signature.path
        is_hidden = path in self._unseen_files[target] and entry in self._out_of_sight[target]
        return path in self._covered and not is_hidden

    def explained(self, run: Run, verdict: Verdict) -> Verdict:
        """Split a verdict's unmatched entries into the fixed and the unchecked."""
        # The other paths took part in matching, so that an error which moved is followed.
        verdict = verdict.about(lambda error: self._is_selected(error.signature.path))
        differences = packages.differences(self._baseline, run)
        missing = [difference for difference in differences if not difference.installed]
        # This also catches what no baseline records, such as a module that was not generated.
        new = (finding.signature for finding in verdict.new)
        unresolved = {error.path for error in new if error.code in UNRESOLVED_IMPORT}
        if verdict.fixed and (self._absent or self._not_checked_out):
            unresolved.update(packages.with_untyped_imports(run))  # there may be no error for them
        unresolved = importers(unresolved, run.imports) if unresolved else set()

        def reason(entry: Signature) -> str:
            if entry.code in self._settings.ignore_codes:
                return f"`ignore_codes` has {entry.code}"
            if entry.code == ignores.CODE and not self._settings.track_ignores:
                return "`track_ignores` is off"
            if entry.path in self._unseen_files[run.target] or entry.code == ignores.CODE:
                return self._unseen_files[run.target].get(entry.path, "")
            if lost := [str(package) for package in missing if entry.path in package.users]:
                return " and ".join(lost)
            if entry.path in unresolved and self._standing(entry):
                return "the code depends on an import that mypy cannot resolve here"
            return self._not_checked_as_before(entry, run)

        hidden = (e for e in self._out_of_sight[run.target] if self._is_selected(e.signature.path))
        reasons = {entry: reason(entry.signature) for entry in (*verdict.fixed, *hidden)}
        return verdict._replace(
            fixed=tuple(entry for entry in verdict.fixed if not reasons[entry]),
            unchecked={entry: why for entry, why in reasons.items() if why},
            lost_types=frozenset(unresolved).union(*(package.users for package in missing)),
        )

    def _not_checked_as_before(self, entry: Signature, run: Run) -> str:
        """Say why mypy's silence on an unchanged statement proves nothing, if it does not."""
        lines = self._standing(entry)
        if not lines:
            return ""  # its code changed or went
        for first, last, why in run.skipped.get(entry.path, ()):
            # mypy looks for an imported module even in code that it does not check.
            if any(first <= line <= last for line in lines) and entry.code not in UNRESOLVED_IMPORT:
                return why
        if self._changed_settings:
            return f"{OTHER_SETTINGS} in {abridged(self._changed_settings)}"
        if ignores.loosening(run.comments.get(entry.path, ()), entry.code):
            return "a `# mypy:` comment loosens the check of the file"
        return ""

    def _unseen_by(self, run: Run, exists: Callable[[str], bool]) -> dict[str, str]:
        """Return the entries' files that mypy did not check, and that were not simply deleted."""
        checked = {*run.files, *(message.path for message in run.messages)}
        reasons = dict(self._absent)
        for path in filter(exists, self._covered - checked):
            if path in run.silenced:
                reasons[path] = run.silenced[path]
            elif path + "i" in checked:
                reasons[path] = "mypy reads the .pyi file beside it instead"
            else:
                reasons[path] = "mypy no longer checks the file; see `paths`, `files` and `exclude`"
        return reasons

    def _still_in_unseen_files(self, target: Target) -> set[Entry]:
        """Return the entries for mypy's errors whose statements stand in files that it skipped."""
        files, found = self._unseen_files[target], set()
        for entry in self._baseline.entries_for(target) if files else ():
            error = entry.signature
            is_mypys = error.path in files and error.code != ignores.CODE
            if error.path in self._absent or (is_mypys and self._standing(error)):
                found.add(entry)
        return found

    @functools.cached_property
    def _not_checked_out(self) -> Places:
        return Places(git.not_checked_out(self._settings.root))


def _existence(root: Path, checked: frozenset[str]) -> Callable[[str], bool]:
    """Return a test of whether a file exists, and not just as another name for a checked one.

    After a rename, a link or a disk that ignores case can keep the old name alive.
    """

    @functools.lru_cache(None)
    def checked_by_name() -> dict[str, str]:
        return {os.path.realpath(root / path).lower(): path for path in checked}

    @functools.lru_cache(None)
    def exists(path: str) -> bool:
        if not os.path.isfile(root / path):
            return False
        twin = checked_by_name().get(os.path.realpath(root / path).lower(), path)
        return twin == path or not os.path.samefile(root / path, root / twin)

    return exists
