"""`--base`: a baseline made from the errors at a merge base."""

from __future__ import annotations

from typing import Collection, Iterator, NamedTuple

from pytest_mypy_gate import git, targets
from pytest_mypy_gate.baseline.model import Baseline
from pytest_mypy_gate.checking.model import Redirect
from pytest_mypy_gate.checking.processes import Supervisor
from pytest_mypy_gate.errors import GateError
from pytest_mypy_gate.reports.model import abridged
from pytest_mypy_gate.settings.plan import Plan
from pytest_mypy_gate.verdict.judge import Verdict
from pytest_mypy_gate.verdict.revise import revise
from pytest_mypy_gate.workflow import base_copy, base_settings
from pytest_mypy_gate.workflow.context import Context
from pytest_mypy_gate.workflow.survey import Survey, survey


class Known(NamedTuple):
    baseline: Baseline
    warnings: tuple[str, ...] = ()


def known_at(ref: str, context: Context, planned: Plan) -> Known:
    """Every commit is copied to the same place, so one cache, by content, serves them all."""
    root = context.settings.root
    commit = git.merge_base(root, ref, "--base")
    folder = context.cache / "base"
    folder.mkdir(exist_ok=True)
    with Supervisor().locked(folder / "lock"):
        try:
            with base_copy.made(git.top(root) or root, commit, folder / "tree") as copy:
                return _known_in(copy, context, planned)
        except GateError as error:
            raise GateError(f"Could not check the merge base {commit[:12]}: {error}") from None


def _known_in(copy: base_copy.Copy, context: Context, planned: Plan) -> Known:
    settings = base_settings.load(context.settings, copy)
    if settings is None:
        return Known(Baseline())
    found = survey(
        settings,
        base_settings.plan(settings, context.settings, planned),
        context.cache / "base" / "runs",
        context.console,
        context.request.use_cache,
        context.request.paths,
        Redirect(str(copy.checkout), str(copy.tree)),
    )
    _require_an_answer(found)
    verdicts = {target: Verdict((), tuple(new), ()) for target, new in found.findings.items()}
    generated = {path for path in _files_read(found) if copy.is_generated(settings.root / path)}
    return Known(revise(Baseline(), verdicts, found.releases), tuple(_caveats(generated)))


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


def _files_read(found: Survey) -> set[str]:
    return {path for run in found.runs for path in (*run.files, *run.silenced)}


def _caveats(generated: Collection[str]) -> Iterator[str]:
    if generated:
        yield (
            f"The base was checked with today's {abridged(sorted(generated))}, which git ignores."
            " An error that comes from a change in such generated code counts as known."
        )
