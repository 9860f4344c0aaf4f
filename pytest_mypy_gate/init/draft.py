"""The settings that `init` has in mind, and the TOML that says them."""

from __future__ import annotations

import json
import re
import textwrap
from typing import Mapping, NamedTuple, Sequence

from pytest_mypy_gate.settings import Dependencies
from pytest_mypy_gate.util import abridged, inert, versions
from pytest_mypy_gate.util.paths import is_under

_WIDTH = 88  # the usual limit of formatters

NAMESPACE_CONFIG = """\
[tool.mypy]
mypy_path = "src"
explicit_package_bases = true
"""


class Members(NamedTuple):
    """Members of a workspace that support the same versions."""

    folders: tuple[str, ...]
    patterns: tuple[str, ...]
    lowest: str  # version


class Draft(NamedTuple):
    """Settings to try. Paths are from the root, and `reasons` become comments in the file."""

    versions: tuple[str, ...]
    reasons: tuple[str, ...] = ()
    members: tuple[Members, ...] = ()
    checks_root: bool = True  # false where the members hold all the code
    paths: tuple[str, ...] = ()
    args: tuple[str, ...] = ()  # of the project's own mypy command
    dependencies: Dependencies | None = None
    unreadable: tuple[str, ...] = ()  # files and folders that stop mypy on every version
    newer: Mapping[str, str] = {}  # file -> the lowest that parses it
    ignores_config: bool = False
    configures_mypy: bool = False  # with NAMESPACE_CONFIG

    @property
    def member_folders(self) -> list[str]:
        return [folder for group in self.members for folder in group.folders]

    def versions_from(self, lowest: str) -> tuple[str, ...]:
        return tuple(v for v in self.versions if versions.minor(v) >= versions.minor(lowest))


def as_toml(draft: Draft) -> str:
    comments = _reasons(draft)
    wrapped = (textwrap.wrap(text, _WIDTH - len("# "), break_on_hyphens=False) for text in comments)
    lines = ["[tool.mypy-gate]", *(f"# {inert(line)}" for comment in wrapped for line in comment)]
    lines += _keys(python_versions=draft.versions)
    checks = _checks(draft)
    if list(checks) == ["root"]:
        lines += checks["root"]
    else:
        for name, keys in checks.items():
            lines += ["", f"[tool.mypy-gate.checks.{name}]", *keys]
    if draft.dependencies is not None:
        lines += ["", "[tool.mypy-gate.dependencies]", *_keys(**draft.dependencies._asdict())]
    text = "".join(f"{line}\n" for line in lines)
    return f"{text}\n{NAMESPACE_CONFIG}" if draft.configures_mypy else text


def _reasons(draft: Draft) -> list[str]:
    reasons = list(draft.reasons)
    if draft.unreadable:
        reasons.append(f"Not checked, since mypy stops at them: {abridged(draft.unreadable)}.")
    for lowest in versions.ordered(draft.newer.values()):
        files = sorted(file for file in draft.newer if draft.newer[file] == lowest)
        reasons.append(f"Checked only from Python {lowest}, for their syntax: {abridged(files)}.")
    return reasons


def _checks(draft: Draft) -> dict[str, list[str]]:
    """Return the lines of each check, by its name."""
    common = [*draft.args, *(["--config-file="] if draft.ignores_config else [])]
    in_members = [p for p in draft.unreadable if any(is_under(p, m) for m in draft.member_folders)]
    checks = {}
    if draft.checks_root:
        elsewhere = [path for path in draft.unreadable if path not in in_members]
        args = [*common, *map(_exclusion, [*draft.member_folders, *elsewhere, *draft.newer])]
        checks["root"] = _keys(paths=draft.paths, args=args)
    for group in draft.members:
        # mypy starts in each member's folder.
        inside = [p[len(f"{m}/") :] for m in group.folders for p in in_members if is_under(p, m)]
        own = draft.versions_from(group.lowest)
        name = "members" if len(draft.members) == 1 else f"members-{_tag(group.lowest)}"
        checks[name] = _keys(
            each=group.patterns,
            python_versions=() if own == draft.versions else own,
            args=[*common, *map(_exclusion, inside)],
        )
    for lowest in versions.ordered(draft.newer.values()):
        files = sorted(file for file in draft.newer if draft.newer[file] == lowest)
        own = draft.versions_from(lowest)
        checks[f"syntax-{_tag(lowest)}"] = _keys(paths=files, python_versions=own, args=common)
    return checks


def _tag(version: str) -> str:
    return "py" + version.replace(".", "")


def _exclusion(path: str) -> str:
    end = "$" if path.endswith((".py", ".pyi")) else "/"
    pattern = re.escape(path).replace(r"\-", "-")  # common in names, and special only in [...]
    return f"--exclude=^{pattern}{end}"


def _keys(**lists: Sequence[str]) -> list[str]:
    """Write the lists that are not empty, each on one line if it fits."""
    lines = []
    for key, values in lists.items():
        strings = [json.dumps(value, ensure_ascii=False) for value in values]  # valid TOML too
        line = f"{key} = [{', '.join(strings)}]"
        if len(line) > _WIDTH:
            lines += [f"{key} = [", *(f"    {string}," for string in strings), "]"]
        elif strings:
            lines.append(line)
    return lines
