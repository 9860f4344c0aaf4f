"""The merge base: its settings as they were written, its baseline, and what mypy finds there."""

from __future__ import annotations

from pathlib import Path
from typing import Iterator, NamedTuple

from pytest_mypy_gate.baseline import Baseline, store
from pytest_mypy_gate.branches import base_copy
from pytest_mypy_gate.branches.branch import Branch
from pytest_mypy_gate.environments import interpreters
from pytest_mypy_gate.findings import ignores
from pytest_mypy_gate.gate import Gate, assumed_platform
from pytest_mypy_gate.matching import Verdict
from pytest_mypy_gate.matching.revise import revise
from pytest_mypy_gate.runs import Redirect, Run, Why
from pytest_mypy_gate.runs.inputs import Snapshot, SourcesChanged
from pytest_mypy_gate.settings import (
    DEFAULT_BASELINE,
    Check,
    Dependencies,
    Settings,
    declared,
    mypy_config,
    project,
)
from pytest_mypy_gate.settings.checks import Plan
from pytest_mypy_gate.util import GateError, abridged, git, targets
from pytest_mypy_gate.util.files import Reader, decode, read_if_present, read_table
from pytest_mypy_gate.util.paths import rebased, relative
from pytest_mypy_gate.util.processes import Supervisor
from pytest_mypy_gate.util.targets import Target

_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")


class Known(NamedTuple):
    """The errors that a merge base had."""

    baseline: Baseline
    name: str = ""  # of the file and its commit, if they come from one
    warnings: tuple[str, ...] = ()
    exact: bool = True


class Checked(NamedTuple):
    """What mypy made of the base. The paths of its runs start at the project's old root."""

    known: Known
    checks: tuple[Check, ...] = ()  # in their old places in the checkout
    runs: tuple[Run, ...] = ()


def settings(today: Settings, root: Path, read: Reader) -> Settings:
    """Return the base's settings for the code in `root`, of which `read` gives the settings files.

    A base that has not adopted the gate gets today's, and today's mypy config if it has none.
    """
    table = read_table(root / "pyproject.toml", "tool", "mypy-gate", read=read)
    if table is not None or read(root / DEFAULT_BASELINE) is not None:
        found = project.from_table(root, table or {}, read, may_lack=True)
    else:
        named = {relative(file, today.root) for file in today.files()}

        def read_or_lend(file: Path) -> str | None:
            text, path = read(file), relative(file, root)
            return read_if_present(today.root / path) if text is None and path in named else text

        found = project.from_table(root, today.table, read_or_lend, may_lack=True)
        found = found.with_each_check(lambda check: _with_a_config(check, today, root))
    return found.with_each_check(lambda check: _with_environments(check, today))._replace(
        dependencies=_with_todays_packages(found.dependencies, today),
        provision=today.provision,
        jobs=today.jobs,
        timeout=today.timeout,
    )


def _with_a_config(check: Check, today: Settings, root: Path) -> Check:
    config = today.top_level.config
    if check.config or config is None or mypy_config.flag_value(check.args, "--config-file") == "":
        return check
    path = rebased(config.path, today.root, root)
    return check._replace(config=config._replace(path=path))


def _with_environments(check: Check, today: Settings) -> Check:
    """For an interpreter of the base's that is gone, take today's choice."""
    todays = next((c for c in today.checks if c.name == check.name), today.top_level).environments
    chosen = {
        version: name if "/" not in name or (today.root / name).exists() else todays.get(version)
        for version, name in check.environments.items()
    }
    return check._replace(environments={version: name for version, name in chosen.items() if name})


def _with_todays_packages(base: Dependencies | None, today: Settings) -> Dependencies | None:
    """Join both tables: today's code needs its packages, and dropping some must hide nothing."""
    if base is None:
        return today.dependencies
    lists = declared.package_lists(today.root, {check.folder for check in today.checks})
    there = {
        *(found.name for found in lists),
        *(n for n in base.requirements if (today.root / n).exists()),
    }
    both = zip(today.dependencies or Dependencies(), base)
    return Dependencies(*((*now, *sorted(there.intersection(old) - set(now))) for now, old in both))


def recorded(branch: Branch, today: Settings, todays: Baseline) -> Known | None:
    """Return the base's baseline, which no branch can edit, or None if it has none."""
    table = (
        read_table(branch.old_root / "pyproject.toml", "tool", "mypy-gate", read=branch.read) or {}
    )
    # The base's own setting names the file, or a branch could be rid of it by a rename.
    file = str(table.get("baseline", DEFAULT_BASELINE))
    data = git.file_at(branch.checkout, branch.commit, branch.old_root / file)
    if data is None:
        return None
    name = f"{file} at the {branch.base_name}"
    baseline = store.parse(decode(data, name), name, assumed_platform(today))
    if not today.track_ignores or table.get("track_ignores"):
        return Known(baseline, name)
    entries = [entry for entry in baseline.entries if entry.signature.code != ignores.CODE]
    entries += [entry for entry in todays.entries if entry.signature.code == ignores.CODE]
    warning = (
        f"The {branch.base_name} does not set `track_ignores`, so today's entries for it are used."
    )
    return Known(baseline._replace(entries=tuple(sorted(entries))), name, (warning,))


def installed_members(today: Settings, plan: Plan, checkout: Path) -> tuple[str, ...]:
    """Return the folders of the repository's packages of which a copy is installed.

    Both commits would see that one copy, so each gets its own sources in its place.
    """
    pythons = {interpreters.interpreter(c, t.version, today.root) for t in plan for c in plan[t]}
    sites = [Path(s) for python in pythons for s in interpreters.import_path(python, today.root)[1]]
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


def checked(branch: Branch, gate: Gate, plans: list[Plan], is_for_layout: bool = False) -> Checked:
    """Check the base for the targets of these plans. To learn its layout, the newest will do.

    Every commit is copied to the same place, so one cache, by content, serves them all.
    """
    folder = gate.context.cache / "base"
    folder.mkdir(exist_ok=True)
    with Supervisor().locked(folder / "lock"):
        try:
            with base_copy.made(branch.checkout, branch.commit, folder / "tree") as copy:
                return _checked_in(copy, branch, gate, plans, is_for_layout)
        except SourcesChanged:
            raise
        except GateError as error:
            raise GateError(f"Could not check the {branch.base_name}: {error}") from None


def _checked_in(
    copy: base_copy.Copy, branch: Branch, gate: Gate, plans: list[Plan], is_for_layout: bool
) -> Checked:
    today, root = gate.settings, copy.counterpart(branch.old_root)
    if not root.is_dir():
        return Checked(Known(Baseline()))
    own = settings(today, root, read_if_present)
    copy.link_neighbours(own)
    roots = installed_members(today, plans[0], branch.checkout)
    own = own.with_each_check(
        lambda c: c._replace(import_roots=roots, variables=copy.variables(c), may_lack=True)
    )
    # An entry that one of the two commits leaves out excuses nothing, so the base has them all.
    own = own._replace(ignore_codes=(), track_ignores=own.track_ignores or today.track_ignores)
    folders = {**branch.old_folders, branch.root: branch.old_root}
    moved = {relative(new, copy.checkout): relative(folders[new], copy.checkout) for new in folders}
    context = gate.context._replace(
        cache=gate.context.cache / "base" / "runs",
        snapshot=Snapshot(gate.context.snapshot.environment),
        redirect=Redirect(str(copy.checkout), str(copy.tree), moved),
    )
    plan = _plan(own, plans, is_for_layout)
    runs = gate._replace(settings=own, context=context).runs(plan)
    runs = [run for run in runs if not (run.failure and run.failure.why is Why.EMPTY)]
    _require_an_answer(runs)
    verdicts = {run.target: Verdict((), run.findings, ()) for run in runs}
    baseline = revise(Baseline(), verdicts, {run.target: run.release for run in runs})
    read = sorted({path for run in runs for path in (*run.files, *run.silenced)})
    caveats = _caveats([path for path in read if copy.is_generated(root / path)])
    return Checked(
        Known(baseline, "", tuple(caveats), all(run.exact for run in runs)),
        tuple(map(copy.in_checkout, own.checks)),
        tuple(runs),
    )


def _plan(base: Settings, plans: list[Plan], is_for_layout: bool) -> Plan:
    """Plan the base's checks. One that still exists runs for the targets that it has in `plans`."""
    planned = {(t, check.name) for plan in plans for t, checks in plan.items() for check in checks}
    surviving = {name for _, name in planned}

    def runs_for(check: Check, target: Target) -> bool:
        if check.name in surviving:
            return (target, check.name) in planned
        has_version = not check.python_versions or target.version in check.python_versions
        return has_version and (not check.platforms or target.platform in check.platforms)

    every = targets.ordered(target for target, _ in planned)
    found: dict[Target, list[Check]] = {target: [] for target in every}
    for check in base.checks:
        own = [target for target in every if runs_for(check, target)]
        for target in {t.platform: t for t in own}.values() if is_for_layout else own:
            found[target].append(check)
    return {target: tuple(checks) for target, checks in found.items() if checks}


def _require_an_answer(runs: list[Run]) -> None:
    for run in runs:
        if run.failure:
            where = targets.describe([run.target], among=[run.target for run in runs])
            places = (f" {b.path}:{b.line}: {b.text}." for b in run.failure.blockers[:1])
            raise GateError(
                f"on Python {where}, {run.failure.cause}.{''.join(places)} To land a repair of"
                " that, check this branch against its own baseline, with `mypy-gate check`."
            )


def _caveats(generated: list[str]) -> Iterator[str]:
    if generated:
        yield (
            f"The base was checked with today's {abridged(generated)}, which git ignores."
            " An error that comes from a change in such generated code counts as known."
        )
