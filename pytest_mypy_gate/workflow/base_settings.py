"""How to check a merge base.

Its own checks and mypy configs apply, because they fit its layout. Where it has none, as in the
pull request that adopts the gate, it gets today's. Targets and packages are always today's.
"""

from __future__ import annotations

import glob
import os
import re
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any, Mapping

from pytest_mypy_gate import source_tree
from pytest_mypy_gate.files import read_text
from pytest_mypy_gate.settings import mypy_config, project
from pytest_mypy_gate.settings.model import Check, Settings
from pytest_mypy_gate.settings.plan import Plan
from pytest_mypy_gate.targets import Target
from pytest_mypy_gate.workflow.base_copy import Copy

_NEIGHBOUR = re.compile(r"(?:\.\./)+([\w-][\w.-]*)")  # as in mypy_path = "../libs"


def load(today: Settings, copy: Copy) -> Settings | None:
    """Return None if the base has nothing to check."""
    root = copy.counterpart(today.root)
    _link_neighbours(today, copy)
    if not _has_code(root):
        return None
    table = project.own_table(root)
    if table is None:
        table = _fitted(project.own_table(today.root) or {}, today.root, root)
    if table is None:
        return None
    checks = project.from_table(root, table).checks
    return replace(today, root=root, checks=tuple(_adapted(c, today, copy) for c in checks))


def plan(then: Settings, today: Settings, planned: Plan) -> Plan:
    """A check that still exists runs for the targets that it has today."""
    surviving = {check.name for check in today.checks}

    def runs_for(check: Check, target: Target) -> bool:
        if check.name in surviving:
            return any(check.name == other.name for other in planned[target])
        has_version = not check.python_versions or target.version in check.python_versions
        return has_version and (not check.platforms or target.platform in check.platforms)

    found = {target: [c for c in then.checks if runs_for(c, target)] for target in planned}
    return {target: tuple(checks) for target, checks in found.items() if checks}


def _link_neighbours(today: Settings, copy: Copy) -> None:
    texts = [read_text(file) for file in {c.config_file for c in today.checks} if file]
    texts += [str(project.own_table(today.root)), os.environ.get("MYPYPATH", "")]
    for name in _NEIGHBOUR.findall("\n".join(texts)):
        copy.link_neighbour(name)


def _has_code(path: Path) -> bool:
    return path.is_file() or any(source_tree.files(path))


def _fitted(table: Mapping[str, Any], today: Path, root: Path) -> dict[str, Any] | None:
    """Return a table of today's less the paths that the base lacks, or None if none is left."""
    fitted = dict(table)
    _lend_files(table.get("args", ()), today, root)
    if "paths" in table:
        paths = table["paths"]
        fitted["paths"] = [p for p in paths if _has_code(root / p) or _matches_code(p, root)]
    if "each" in table:
        fitted["each"] = [pattern for pattern in table["each"] if _matches_code(pattern, root)]
    if "checks" not in table:
        return fitted if fitted.get("paths") != [] and fitted.get("each") != [] else None
    inherited = {"paths": fitted.pop("paths")} if "paths" in table else {}
    checks = {
        name: _fitted(own if "each" in own else {**inherited, **own}, today, root)
        for name, own in table["checks"].items()
    }
    fitted["checks"] = {name: own for name, own in checks.items() if own is not None}
    return fitted if fitted["checks"] else None


def _matches_code(pattern: str, root: Path) -> bool:
    matches = glob.glob(os.path.join(glob.escape(str(root)), pattern), recursive=True)
    modules = (m for m in matches if os.path.isdir(m) or m.endswith(source_tree.MODULE_SUFFIXES))
    return any(_has_code(Path(match)) for match in modules)


def _lend_files(args: list[str], today: Path, root: Path) -> None:
    """Give the base the files that today's `args` name, where it has none."""
    named = [arg.lstrip("@") for arg in args if arg.startswith("@")]
    named.append(mypy_config.flag_value(args, "--config-file") or "")
    for name in named:
        if not (root / name).exists():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(today / name, root / name)


def _adapted(check: Check, today: Settings, copy: Copy) -> Check:
    """Complete one of the base's checks from the one of today's that is most like it."""
    alike = max(
        today.checks,
        key=lambda own: (own.name == check.name, copy.counterpart(own.folder) == check.folder),
    )
    environments = {
        version: str(today.root / named) if (today.root / named).exists() else named
        for version, named in alike.environments.items()
    }
    config = check.config_file
    if config is None and alike.config_file and copy.counterpart(alike.folder) == check.folder:
        # Beside where it is today, for its relative paths, but over no file of the base's.
        config = copy.counterpart(alike.config_file)
        if copy.tree in config.parents:
            config = config.with_name(f".mypy-gate{config.suffix}")
            config.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(alike.config_file, config)
        else:
            config = alike.config_file
    return replace(check, config_file=config, environments=environments)
