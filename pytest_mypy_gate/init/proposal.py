"""The first draft, from what the project's files say."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from pathlib import Path
from typing import Dict, Optional, Sequence

from pytest_mypy_gate.environments import uv
from pytest_mypy_gate.init import declared, layout, needs
from pytest_mypy_gate.init.draft import Draft, Members
from pytest_mypy_gate.settings import Check, mypy_config, mypy_options
from pytest_mypy_gate.util import abridged, versions
from pytest_mypy_gate.util.paths import Places

_OfMembers = Dict[str, Optional[declared.Declared]]
_SOURCE_FLAGS = ("", "-p", "--package", "-m", "--module")
_TABLE = "[tool.mypy-gate.dependencies]"


def propose(
    root: Path, files: list[str], python: str | None, mypy_args: Sequence[str] | None
) -> Draft:
    """Make a draft. `python` is a set of versions as typed, and `mypy_args` a mypy command's."""
    words = list(mypy_options.grouped(mypy_args or ()))
    names_sources = any(flag in _SOURCE_FLAGS for flag, *_ in words)
    workspace = layout.Workspace() if names_sources else layout.workspace(root, files)
    of_members = {folder: declared.supported(root / folder) for folder in workspace.members}
    args = tuple(word for group in words if group[0] for word in group)
    version = mypy_config.option(
        "python_version", Check("", root, mypy_config.find_config(root, args), args=args)
    )
    draft = Draft(versions.parse_set(python)) if python else _declared(root, version, of_members)
    draft = _with_command(draft, words, root)
    if workspace.members:
        draft = _with_members(draft, workspace, of_members)
        draft = draft._replace(checks_root=not all(map(Places(workspace.members).holds, files)))
    return _with_dependencies(_with_src(draft, root, files), root)


def _declared(root: Path, of_mypy: str | None, of_members: _OfMembers) -> Draft:
    supported, pinned = declared.supported(root), declared.pinned(root, of_mypy)
    members = versions.ordered(v for own in of_members.values() if own for v in own.versions)
    of_all = declared.Declared(members, "the members") if members else None
    found = (declared.is_application(root) and pinned) or supported or of_all or pinned
    if found:
        return Draft(found.versions, (f"The versions come from {found.source}.",))
    reason = "The project declares no version from 3.8 up, so these are the defaults."
    return Draft(versions.DEFAULT, (reason,))


def _with_command(draft: Draft, words: list[tuple[str, ...]], root: Path) -> Draft:
    """Turn a mypy command into `paths` and `args`, less the flags that the gate has no use for."""
    paths = [posixpath.normpath(group[1]) for group in words if not group[0]]
    flags = [group for group in words if group[0]]
    dropped = [g for g in flags if mypy_config.refusal(g[0]) or g[0].endswith("-report")]
    args = [word for group in flags if group not in dropped for word in _as_words(group)]
    args += [path for path in paths if path.startswith("@")]
    paths = [path for path in paths if not path.startswith("@")]
    if paths == ["."] and not mypy_config.names_sources(mypy_config.find_config(root, args)):
        paths = []  # the same, less build folders and what git ignores
    names = abridged([group[0] for group in dropped])
    reasons = (
        [f"Left out of the mypy command, as the gate sees to that: {names}."] if dropped else []
    )
    return draft._replace(paths=tuple(paths), args=tuple(args), reasons=(*draft.reasons, *reasons))


def _as_words(group: tuple[str, ...]) -> Sequence[str]:
    return ["=".join(group)] if len(group) == 2 and group[1][:1] in ("-", "") else group


def _with_dependencies(draft: Draft, root: Path) -> Draft:
    found = needs.of_project(root, draft.member_folders)
    missing = f"The project declares {abridged(found.missing)}, which is not installed here."
    if found.missing and uv.executable():
        reason = f"{missing} So uv gives each target its own packages."
        return draft._replace(dependencies=found.table, reasons=(*draft.reasons, reason))
    if found.missing:
        reason = f"{missing} Install it, or let uv do so: add {_TABLE}. {uv.HOW_TO_GET}"
    elif found.names and len(draft.versions) > 1:
        reason = (
            f"All versions see the packages installed here. To give each its own, add {_TABLE}."
        )
    else:
        return draft
    return draft._replace(reasons=(*draft.reasons, reason))


def _with_members(draft: Draft, workspace: layout.Workspace, of_members: _OfMembers) -> Draft:
    by_lowest = defaultdict(list)
    for folder, own in of_members.items():
        shared = draft.versions_from(own.versions[0]) if own else draft.versions
        by_lowest[shared[0] if shared else draft.versions[-1]].append(folder)
    groups = [Members(tuple(f), layout.as_patterns(f), lowest) for lowest, f in by_lowest.items()]
    if len(groups) == 1:
        groups = [groups[0]._replace(patterns=workspace.patterns)]  # these admit later members too
    reason = f"Each member is checked from its own folder: {abridged(workspace.members)}."
    return draft._replace(members=tuple(groups), reasons=(*draft.reasons, reason))


def _with_src(draft: Draft, root: Path, files: list[str]) -> Draft:
    if mypy_config.find_config(root, draft.args) or "src" in map(_top, draft.member_folders):
        return draft
    if layout.has_namespace_in_src(files):
        reason = "src holds a namespace package, which mypy finds through [tool.mypy]."
        return draft._replace(configures_mypy=True, reasons=(*draft.reasons, reason))
    if "src" in map(_top, files):
        reason = "This is a src layout. mypy finds its packages, and checks the rest with them."
        return draft._replace(reasons=(*draft.reasons, reason))
    return draft


def _top(path: str) -> str:
    return path.partition("/")[0]
