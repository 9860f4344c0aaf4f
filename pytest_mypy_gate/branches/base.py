"""`--base`: a baseline made from the errors at a merge base."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Iterable, Iterator

from pytest_mypy_gate.baseline import Baseline
from pytest_mypy_gate.branches import base_copy, base_settings
from pytest_mypy_gate.branches.base_baseline import Known
from pytest_mypy_gate.branches.base_copy import Copy
from pytest_mypy_gate.branches.branch import Branch
from pytest_mypy_gate.cache.model import Redirect
from pytest_mypy_gate.cache.snapshot import Snapshot, SourcesChanged
from pytest_mypy_gate.checking.survey import Survey, survey
from pytest_mypy_gate.environments import interpreters, requirements
from pytest_mypy_gate.matching import Verdict
from pytest_mypy_gate.matching.revise import revise
from pytest_mypy_gate.settings import Check, Settings, mypy_config
from pytest_mypy_gate.settings.checks import Plan
from pytest_mypy_gate.util import GateError, abridged, git, targets
from pytest_mypy_gate.util.files import read_if_present
from pytest_mypy_gate.util.processes import Supervisor
from pytest_mypy_gate.util.targets import Target
from pytest_mypy_gate.workflow.gate import Gate

_NEIGHBOUR = re.compile(r"(?:\.\./)+([\w-][\w.-]*)")  # as in mypy_path = "../libs"
_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")


def known_at(branch: Branch, gate: Gate, plans: Iterable[Plan]) -> Known:
    """Check the base for the targets of these plans.

    Every commit is copied to the same place, so one cache, by content, serves them all.
    """
    folder = gate.context.cache / "base"
    folder.mkdir(exist_ok=True)
    with Supervisor().locked(folder / "lock"):
        try:
            with base_copy.made(branch.checkout, branch.commit, folder / "tree") as copy:
                return _known_in(copy, branch, gate, list(plans))
        except SourcesChanged:
            raise
        except GateError as error:
            raise GateError(f"Could not check the {branch.base_name}: {error}") from None


def installed_members(settings: Settings, plan: Plan, checkout: Path) -> tuple[str, ...]:
    """Return the folders of the repository's packages of which a copy is installed.

    Both commits would see that one copy, so each gets its own sources in its place.
    """
    pythons = {
        interpreters.interpreter(check, target.version, settings.root, check.folder)
        for target, checks in plan.items()
        for check in checks
    }
    sites = [site for python in pythons if python for site in interpreters.site_packages(python)]
    found = set()
    for marker in map(Path, git.tracked(checkout, "*/py.typed", "*-stubs/__init__.pyi")):
        for folder in list(marker.parents)[1:]:
            is_installed = any((site / marker.relative_to(folder)).exists() for site in sites)
            if is_installed and _is_import_root(checkout / folder):
                found.add(str(checkout / folder))
    return tuple(sorted(found))


def _is_import_root(folder: Path) -> bool:
    projects = (place / name for place in (folder, folder.parent) for name in _PROJECT_FILES)
    return not (folder / "__init__.py").exists() and any(map(Path.exists, projects))


def _known_in(copy: Copy, branch: Branch, gate: Gate, plans: list[Plan]) -> Known:
    today, root = gate.settings, copy.counterpart(branch.place_at_base(gate.settings.root))
    if not root.is_dir():
        return Known(Baseline())
    _link_neighbours(today, copy)
    settings = base_settings.fitted(base_settings.load(today, root, read_if_present), today)
    import_roots = tuple(str(copy.counterpart(r)) for r in _import_roots(branch, today))
    settings = settings.with_each_check(lambda check: _in_copy(check, copy, import_roots))
    # An entry that one of the two commits leaves out excuses nothing, so the base has them all.
    settings = settings._replace(
        ignore_codes=(), track_ignores=settings.track_ignores or today.track_ignores
    )
    context = gate.context._replace(
        cache=gate.context.cache / "base" / "runs",
        snapshot=Snapshot(gate.context.snapshot.environment),
        redirect=Redirect(str(copy.checkout), str(copy.tree)),
    )
    found = survey(settings, _plan(settings, plans), context, gate.request.paths)
    _require_an_answer(found)
    verdicts = {target: Verdict((), tuple(new), ()) for target, new in found.findings.items()}
    read = {path for run in found.runs for path in (*run.files, *run.silenced)}
    caveats = _caveats([path for path in sorted(read) if copy.is_generated(root / path)])
    return Known(revise(Baseline(), verdicts, found.releases), "", tuple(caveats), found.exact)


def _import_roots(branch: Branch, today: Settings) -> Iterator[Path]:
    """Yield where the base had the members that mypy would otherwise look for in today's places."""
    yield from (branch.place_at_base(Path(root)) for root in today.top_level.import_roots)
    for member in requirements.workspace_members(today.root) if today.dependencies else ():
        for root in requirements.import_roots(member):
            old_root = branch.place_at_base(root)
            if old_root != root:
                yield old_root


def _plan(base: Settings, plans: list[Plan]) -> Plan:
    """Plan the base's checks. One that still exists runs for the targets that it has in `plans`."""
    planned = {(t, check.name) for plan in plans for t, checks in plan.items() for check in checks}
    surviving = {name for _, name in planned}

    def runs_for(check: Check, target: Target) -> bool:
        if check.name in surviving:
            return (target, check.name) in planned
        has_version = not check.python_versions or target.version in check.python_versions
        return has_version and (not check.platforms or target.platform in check.platforms)

    every = targets.ordered(target for target, _ in planned)
    found = {target: [c for c in base.checks if runs_for(c, target)] for target in every}
    return {target: tuple(checks) for target, checks in found.items() if checks}


def _in_copy(check: Check, copy: Copy, import_roots: tuple[str, ...]) -> Check:
    """Point the absolute paths of a check's config and variables from the checkout to the copy."""
    names = ["MYPYPATH", *mypy_config.variables_in(check.config.text if check.config else "")]
    variables = {
        name: os.pathsep.join(map(copy.redirected, os.environ[name].split(os.pathsep)))
        for name in names
        if name in os.environ
    }
    config = check.config
    if config:
        whole_path = rf"(?<![\w./-]){re.escape(copy.checkout.as_posix())}(?=[/,:\"'\r\n]|$)"
        config = config._replace(
            text=re.sub(whole_path, lambda _: copy.tree.as_posix(), config.text)
        )
    return check._replace(config=config, variables=variables, import_roots=import_roots)


def _link_neighbours(today: Settings, copy: Copy) -> None:
    texts = [check.config.text for check in today.checks if check.config]
    texts += [str(today.table), os.environ.get("MYPYPATH", "")]
    for name in _NEIGHBOUR.findall("\n".join(texts)):
        copy.link_neighbour(name)


def _require_an_answer(found: Survey) -> None:
    failures = {run.target: run.failure for run in found.runs if run.failure}
    if not failures:
        return
    failure = next(iter(failures.values()))
    where = targets.describe(failures, among=[run.target for run in found.runs])
    blocker = next(iter(failure.blockers), None)
    place = f" {blocker.path}:{blocker.line}: {blocker.text}." if blocker else ""
    raise GateError(
        f"on Python {where}, {failure.cause}.{place}"
        " Use a base that mypy can check, or a baseline file."
    )


def _caveats(generated: list[str]) -> Iterator[str]:
    if generated:
        yield (
            f"The base was checked with today's {abridged(generated)}, which git ignores."
            " An error that comes from a change in such generated code counts as known."
        )
