"""The merge base: its settings as they were written, its baseline, and what mypy finds there."""

from __future__ import annotations

from contextlib import nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

from pytest_mypy_gate.baseline import Baseline, store
from pytest_mypy_gate.branches import base_copy
from pytest_mypy_gate.branches.branch import Branch
from pytest_mypy_gate.environments import interpreters
from pytest_mypy_gate.findings import ignores
from pytest_mypy_gate.gate import Gate, read_baseline, reporting
from pytest_mypy_gate.matching import Verdict
from pytest_mypy_gate.matching.revise import revise
from pytest_mypy_gate.runs import Redirect, Runs
from pytest_mypy_gate.runs.inputs import Snapshot, SourcesChanged
from pytest_mypy_gate.settings import (
    DEFAULT_BASELINE,
    Check,
    Dependencies,
    Plan,
    Settings,
    declared,
    mypy_config,
    project,
)
from pytest_mypy_gate.util import GateError, Target, abridged, git, targets
from pytest_mypy_gate.util.files import Reader, decode, read_if_present, read_table
from pytest_mypy_gate.util.paths import METADATA_FILES, absolute, rebased, relative
from pytest_mypy_gate.util.processes import Supervisor


class Base(NamedTuple):
    """The errors that a merge base had, from its baseline file or from mypy."""

    baseline: Baseline
    name: str = ""  # of the file and its commit
    warnings: tuple[str, ...] = ()
    runs: Runs = ()  # their paths start at the project's old root
    checks: tuple[Check, ...] = ()  # in their old places in the checkout
    import_roots: tuple[str, ...] = ()  # of its members of which a copy is installed

    @property
    def exact(self) -> bool:
        return all(run.exact for run in self.runs)

    def with_roots(self, check: Check) -> Check:
        return check._replace(import_roots=self.import_roots)


def settings_for_today(branch: Branch, today: Settings) -> Settings:
    try:
        return _settings(today, today.root, branch.read_as_before)
    except GateError as error:
        raise GateError(
            f"The settings of the {branch.base_name} cannot be read: {str(error).rstrip('.')}."
            " To land their repair, check this branch against its own baseline: `mypy-gate check`."
        ) from None


def _settings(today: Settings, root: Path, read: Reader) -> Settings:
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
    return check._replace(config=config._replace(path=rebased(config.path, today.root, root)))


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
    there = {found.name for found in lists}
    there.update(name for name in base.requirements if (today.root / name).exists())
    both = zip(today.dependencies or Dependencies(), base)
    return Dependencies(*((*now, *sorted(there.intersection(old) - set(now))) for now, old in both))


def baselines(branch: Branch, gate: Gate) -> tuple[Base | None, Baseline, tuple[str, ...]]:
    """Return the known errors unless mypy has to find them, today's baseline, and the platforms."""
    is_against_a_commit, todays, known = gate.options.base is not None, Baseline(), None
    if_unreadable = suppress(GateError) if is_against_a_commit else nullcontext()
    with if_unreadable:
        todays = read_baseline(gate.settings)
    with if_unreadable:
        known = _recorded(branch, gate.settings, todays)
    if is_against_a_commit or (known is None and gate.options.command == "diff"):
        earlier = known.baseline.named_platforms if known else ()
        return None, todays, (*earlier, *todays.named_platforms)
    warning = f"The {branch.base_name} has no baseline, so today's is used."
    known = known or Base(todays, warnings=(warning,))
    return known, todays, known.baseline.named_platforms


def _recorded(branch: Branch, today: Settings, todays: Baseline) -> Base | None:
    """Return the base's baseline, which no branch can edit, or None if it has none."""
    source = branch.old_root / "pyproject.toml"
    table = read_table(source, "tool", "mypy-gate", read=branch.read) or {}
    # The base's own setting names the file, or a branch could be rid of it by a rename.
    file = str(table.get("baseline", DEFAULT_BASELINE))
    data = git.file_at(branch.checkout, branch.commit, branch.old_root / file)
    if data is None:
        return None
    name = f"{file} at the {branch.base_name}"
    baseline = store.parse(decode(data, name), name, today.assumed_platform)
    if not today.track_ignores or table.get("track_ignores"):
        return Base(baseline, name)
    entries = [entry for entry in baseline.entries if entry.signature.code != ignores.CODE]
    entries += [entry for entry in todays.entries if entry.signature.code == ignores.CODE]
    warning = f"The {branch.base_name} lacks `track_ignores`, so today's entries for it are used."
    return Base(baseline._replace(entries=tuple(sorted(entries))), name, (warning,))


def _installed_members(today: Settings, plan: Plan, checkout: Path) -> tuple[str, ...]:
    """Return the folders of the repository's packages of which a copy is installed.

    Both commits would see that one copy, so each gets its own sources in its place.
    """
    pythons = {interpreters.interpreter(c, t.version, today.root) for t in plan for c in plan[t]}
    sites = [Path(s) for python in pythons for s in interpreters.import_path(python, today.root)[1]]
    found = set()
    for marker in map(Path, git.tracked(checkout, "*/py.typed", "*-stubs/__init__.pyi")):
        for folder in list(marker.parents)[1:]:
            is_installed = any((site / marker.relative_to(folder)).exists() for site in sites)
            top = checkout / folder
            is_project = any((f / n).exists() for f in (top, top.parent) for n in METADATA_FILES)
            if is_installed and is_project and not (top / "__init__.py").exists():
                found.add(str(top))
    return tuple(sorted(found))


def checked(branch: Branch, gate: Gate, plans: list[Plan]) -> Base:
    """Check the base for the targets of these plans.

    Every commit is copied to the same place, so one cache, by content, serves them all.
    """
    folder = gate.context.cache / "base"
    folder.mkdir(exist_ok=True)
    with Supervisor().locked(folder / "lock"):
        try:
            with base_copy.made(branch.checkout, branch.commit, folder / "tree") as copy:
                return _checked_in(copy, branch, gate, plans)
        except SourcesChanged:
            raise
        except GateError as error:
            raise GateError(f"Could not check the {branch.base_name}: {error}") from None


def _checked_in(copy: base_copy.Copy, branch: Branch, gate: Gate, plans: list[Plan]) -> Base:
    today, root = gate.settings, copy.counterpart(branch.old_root)
    roots = _installed_members(today, plans[0], branch.checkout)
    if not root.is_dir():
        return Base(Baseline(), import_roots=roots)
    own = _settings(today, root, read_if_present)
    copy.link_neighbours(own)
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
    at_base = gate._replace(settings=own, context=context)
    runs = [run for run in at_base.runs(_plan(own, plans)) if not run.is_empty]
    report = reporting.errors_only(gate, Baseline(), runs, {})
    if report.unanswered:
        step = "To land a repair, check this branch against its own baseline: `mypy-gate check`."
        raise GateError(f"{report.no_answer()} {step}")
    verdicts = {run.target: Verdict((), run.findings, ()) for run in runs}
    releases = {run.target: run.release for run in runs}
    baseline = revise(Baseline(), verdicts, releases, at_base.sources(runs))
    read = {path for run in runs for path in (*run.files, *run.silenced)}
    generated = sorted(path for path in read if absolute(root, path) in copy.generated)
    warning = (
        f"The base was checked with today's {abridged(generated)}, which git ignores."
        " An error that comes from a change in such generated code counts as known."
    )
    checks = (check.placed(lambda p: rebased(p, copy.tree, copy.checkout)) for check in own.checks)
    return Base(baseline, "", (warning,) if generated else (), runs, tuple(checks), roots)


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
    return {t: own for t in every if (own := tuple(c for c in base.checks if runs_for(c, t)))}
