"""Changing a draft so that mypy gets past what stopped it. Each remedy can be applied only once."""

from __future__ import annotations

import ast
import glob
import posixpath
import re
import warnings
from pathlib import Path
from typing import NamedTuple

from pytest_mypy_gate.common.runs import Failure
from pytest_mypy_gate.init import needs
from pytest_mypy_gate.init.draft import Draft
from pytest_mypy_gate.settings import Dependencies, mypy_config
from pytest_mypy_gate.util import versions
from pytest_mypy_gate.util.paths import is_under

# A folder with more unreadable files than this is test data, and is left out whole.
_MOST_NAMED_IN_A_FOLDER = 5
# With more files than this in newer syntax, the project does not really support the version.
_MOST_NEWER_FILES = 10
_NO_FILES = re.compile(r"no files to check|can(no|')t (read file|find (package|module))", re.I)


class Obstacle(NamedTuple):
    root: Path
    files: list[str]  # all of the project's modules
    version: str
    failure: Failure

    @property
    def text(self) -> str:
        return ": ".join([self.failure.cause, *(blocker.text for blocker in self.failure.blockers)])

    @property
    def culprits(self) -> list[str]:
        """Return the project's files at which mypy stopped."""
        errors = self.failure.blockers  # among them are ordinary ones that mypy found before
        paths = {error.path for error in errors if error.code == "syntax"}
        paths = paths or {error.path for error in errors if error.code in ("", "misc")}
        words = set(re.split(r"""[\s'":]+""", self.failure.cause))  # as for a wrong encoding
        words |= {word[len("./") :] for word in words if word.startswith("./")}
        return [file for file in self.files if file in paths or file in words]


def remedy(draft: Draft, obstacle: Obstacle) -> Draft | None:
    if draft.dependencies is not None and "cannot be installed" in obstacle.failure.cause:
        return _with_fewer_dependencies(draft, draft.dependencies, obstacle)
    if obstacle.version != draft.versions[-1]:
        return _for_newer_syntax(draft, obstacle)
    if obstacle.culprits and "plugin" not in obstacle.failure.cause:
        return _without_culprits(draft, obstacle) or _with_own_paths(draft, obstacle)
    if _NO_FILES.search(obstacle.text):
        if draft.members and draft.checks_root:
            return draft._replace(checks_root=False)
        return _with_own_paths(draft, obstacle)
    return _without_config(draft, obstacle)


def _with_fewer_dependencies(draft: Draft, table: Dependencies, obstacle: Obstacle) -> Draft:
    """Give up what only tests and tools need, and then all."""
    fewer = Dependencies(requirements=tuple(filter(needs.is_for_running, table.requirements)))
    what = "The project's extras and groups are" if fewer != table else "They are"
    reason = f"{what} left out after all, as for Python {obstacle.version} {obstacle.text[:400]}."
    return draft._replace(
        dependencies=fewer if fewer != table else None, reasons=(*draft.reasons, reason)
    )


def _without_culprits(draft: Draft, obstacle: Obstacle) -> Draft | None:
    """Leave out the unreadable files. mypy names one per run, so Python counts its like."""
    fresh = [f for f in obstacle.culprits if not any(is_under(f, p) for p in draft.unreadable)]
    if not fresh:
        return None
    unreadable = {*draft.unreadable, *fresh}
    for folder in {posixpath.dirname(file) for file in fresh} - {"", *draft.member_folders}:
        beside = [file for file in obstacle.files if posixpath.dirname(file) == folder]
        broken = [f for f in beside if f in unreadable or not _parses(obstacle.root / f)]
        if len(broken) > _MOST_NAMED_IN_A_FOLDER and _is_test_data(folder):
            unreadable = {path for path in unreadable if not is_under(path, folder)} | {folder}
    return draft._replace(unreadable=tuple(sorted(unreadable)))


def _is_test_data(folder: str) -> bool:
    return re.search(r"data|fixture|cases|sample|example|template|tests?/", folder) is not None


def _parses(file: Path) -> bool:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            ast.parse(file.read_bytes())
    except (SyntaxError, ValueError, OSError, RecursionError):
        return False
    return True


def _with_own_paths(draft: Draft, obstacle: Obstacle) -> Draft | None:
    """Name the sources that exist. An sdist often lacks some that its mypy config names."""
    config = mypy_config.find_config(obstacle.root, draft.args)
    if draft.paths or not mypy_config.names_sources(config):
        return None
    # Folders, since mypy excludes nothing that a pattern has matched.
    kept = {_plain_start(pattern) for pattern in mypy_config.listed("files", config)}
    paths = {path for path in kept if any(is_under(file, path) for file in obstacle.files)}
    if not paths or "." in paths:
        paths = {file.partition("/")[0] for file in obstacle.files}
    reason = "`paths` stands in for the sources that mypy's config names, which it cannot check."
    paths -= set(draft.unreadable)
    return draft._replace(paths=tuple(sorted(paths)), reasons=(*draft.reasons, reason))


def _plain_start(pattern: str) -> str:
    """Return the longest start of a pattern that is a plain path."""
    while glob.escape(pattern) != pattern:
        pattern = posixpath.dirname(pattern)
    return posixpath.normpath(pattern)


def _without_config(draft: Draft, obstacle: Obstacle) -> Draft | None:
    """Set mypy's config aside. No flag takes only a plugin out of it."""
    if draft.ignores_config or not re.search("plugin|refused|crashed", obstacle.failure.cause):
        return None
    if mypy_config.find_config(obstacle.root, draft.args) is None:
        return None
    reason = (
        f"mypy's own config is NOT used, because with it {obstacle.text.rstrip('.')}."
        ' Mend that, remove "--config-file=" and run `mypy-gate update`.'
    )
    return draft._replace(ignores_config=True, reasons=(*draft.reasons, reason))


def _for_newer_syntax(draft: Draft, obstacle: Obstacle) -> Draft | None:
    """Check such files only on later versions. If others import them, give up the version."""
    culprits = obstacle.culprits
    if not culprits:
        return None
    later = draft.versions[draft.versions.index(obstacle.version) + 1 :]
    newer = {**draft.newer, **dict.fromkeys(culprits, later[0])}
    can_stand_apart = not any(
        file in draft.newer
        or file in draft.paths
        or any(is_under(file, member) for member in draft.member_folders)
        for file in culprits
    )
    if can_stand_apart and len(newer) <= _MOST_NEWER_FILES:
        return draft._replace(newer=newer)
    dropped = versions.describe(set(draft.versions) - set(later))
    reason = f"Python {dropped} is left out, since mypy cannot read {culprits[0]} for it."
    return draft._replace(
        versions=later,
        newer={file: lowest for file, lowest in newer.items() if lowest in later[1:]},
        reasons=(*draft.reasons, reason),
    )
