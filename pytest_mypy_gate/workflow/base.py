"""`--base`: a baseline made from the errors at a merge base."""

from __future__ import annotations

import os
import shutil
from dataclasses import replace
from pathlib import Path

from pytest_mypy_gate import git, targets
from pytest_mypy_gate.baseline.model import Baseline
from pytest_mypy_gate.checking.model import Redirect
from pytest_mypy_gate.checking.processes import Supervisor
from pytest_mypy_gate.console import Console
from pytest_mypy_gate.errors import GateError
from pytest_mypy_gate.settings import project
from pytest_mypy_gate.settings.model import Settings
from pytest_mypy_gate.settings.plan import Plan, plan
from pytest_mypy_gate.settings.toml import read_table
from pytest_mypy_gate.verdict.judge import Verdict
from pytest_mypy_gate.verdict.revise import revise
from pytest_mypy_gate.workflow.survey import survey

_COMMITS_KEPT = 4


def baseline_at(
    ref: str,
    settings: Settings,
    planned: Plan,
    cache_folder: Path,
    console: Console,
    use_cache: bool,
) -> Baseline:
    commit = git.merge_base(settings.root, ref)
    repository = git.top(settings.root) or settings.root
    folder = cache_folder / "base" / commit[:16]
    tree = folder / "tree"
    folder.mkdir(parents=True, exist_ok=True)
    with Supervisor().locked(folder / "lock"):
        os.utime(folder)
        for old in sorted(folder.parent.iterdir(), key=os.path.getmtime)[:-_COMMITS_KEPT]:
            shutil.rmtree(old, ignore_errors=True)
        ready = folder / "ready"
        if not (use_cache and ready.exists() and tree.exists()):
            ready.unlink(missing_ok=True)
            shutil.rmtree(tree, ignore_errors=True)
            git.export(repository, commit, tree)
            ready.touch()
        then = _settings_then(settings, repository, tree)
        if then is None:
            return Baseline()
        redirect = Redirect(str(repository), str(tree))
        asked = plan(
            then, ",".join(targets.versions_of(planned)), ",".join(targets.platforms_of(planned))
        )
        found = survey(then, asked, folder, console, use_cache, redirect=redirect)
    failed = {run.target: run.failure for run in found.runs if run.failure}
    for failure in failed.values():
        places = "".join(f" {b.path}:{b.line}: {b.text}." for b in failure.blockers[:1])
        raise GateError(
            f"Could not check the merge base {commit[:12]} on Python"
            f" {targets.describe(failed, among=planned)}: {failure.cause}.{places}"
            " Use a base that mypy can check, or a baseline file."
        )
    verdicts = {target: Verdict((), tuple(new), ()) for target, new in found.findings.items()}
    return revise(Baseline(), verdicts, found.releases)


def _settings_then(now: Settings, repository: Path, tree: Path) -> Settings | None:
    """Return how to check the base, or None if it has nothing to check.

    Its own paths and mypy settings apply, because they fit its layout. Where it has none, as
    in the pull request that adopts the gate, today's stand in.
    """
    root = tree / now.root.relative_to(repository)
    if not any(root.rglob("*.py")) and not any(root.rglob("*.pyi")):
        return None
    then, today = project.load(root).checks[0], now.checks[0]
    if read_table(root / "pyproject.toml", "tool", "mypy-gate") is None:
        paths = tuple(path for path in today.paths if (root / path).exists())
        if today.paths and not paths:
            return None
        then = replace(then, paths=paths, args=today.args)
    config = then.config_file
    if config is None and today.config_file and repository in today.config_file.parents:
        config = tree / today.config_file.relative_to(repository)
        config = config.with_name(f".mypy-gate{config.suffix}")
        config.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(today.config_file, config)
    environments = {
        version: str(now.root / named) if (now.root / named).exists() else named
        for version, named in today.environments.items()
    }
    check = replace(then, config_file=config, environments=environments)
    return replace(now, root=root, checks=(check,))
