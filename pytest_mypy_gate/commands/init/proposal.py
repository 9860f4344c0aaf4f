"""The first draft, from what the project's files say."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path

from pytest_mypy_gate.commands.init import declared, layout
from pytest_mypy_gate.commands.init.draft import Draft, Members
from pytest_mypy_gate.common import versions
from pytest_mypy_gate.common.prose import abridged
from pytest_mypy_gate.settings import mypy_config


def propose(root: Path, files: list[str], python: str | None) -> Draft:
    """`python` is a set of versions as the user typed it."""
    workspace = layout.workspace(root, files)
    of_members = {folder: declared.supported(root / folder) for folder in workspace.members}
    of_root = declared.supported(root)
    members_versions = [v for own in of_members.values() if own for v in own.versions]
    if python is not None:
        draft = Draft(versions.parse_set(python))
    elif of_root:
        draft = Draft(of_root.versions, (f"The versions come from {of_root.source}.",))
    elif members_versions:
        draft = Draft(versions.ordered(members_versions), ("The versions are the members'.",))
    else:
        reason = "The project declares no version from 3.8 up, so these are the defaults."
        draft = Draft(versions.DEFAULT, (reason,))
    if workspace.members:
        draft = _with_members(draft, workspace, of_members)
    return _with_src(draft, root, files)


def _with_members(
    draft: Draft, workspace: layout.Workspace, of_members: dict[str, declared.Declared | None]
) -> Draft:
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
    if mypy_config.find_config(root, ()) or "src" in map(_top, draft.member_folders):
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
