"""Running every check for every target, in parallel, each to its end."""

from __future__ import annotations

import os
from concurrent import futures
from dataclasses import replace
from pathlib import Path
from typing import Generator, NamedTuple, Sequence

from pytest_mypy_gate import targets
from pytest_mypy_gate.checking import checkers, environments, failures, gather, provision
from pytest_mypy_gate.checking.answers import Cached, Slot
from pytest_mypy_gate.checking.inputs import Prober
from pytest_mypy_gate.checking.model import Failure, Redirect, Run
from pytest_mypy_gate.checking.processes import Supervisor, usable_cores
from pytest_mypy_gate.checking.protocol import Complete, End, Outcome
from pytest_mypy_gate.checking.questions import Questions, as_command
from pytest_mypy_gate.console import Console
from pytest_mypy_gate.errors import GateError
from pytest_mypy_gate.settings.model import Check, Settings
from pytest_mypy_gate.settings.plan import Plan
from pytest_mypy_gate.targets import Target

_POLL_SECONDS = 0.1  # on Windows, Ctrl-C cannot interrupt a wait that has no limit


class _Task(NamedTuple):
    target: Target
    check: Check
    rank: int  # of the check among the target's
    part: int = 0
    distrust: str = ""  # why the installed mypy will not do


class _Result(NamedTuple):
    task: _Task
    run: Run | None
    further: tuple[_Task, ...] = ()  # the other parts of the sources, or another mypy's turn


class Runner:
    def __init__(
        self,
        settings: Settings,
        cache_folder: Path,
        console: Console,
        use_cache: bool = True,
        redirect: Redirect | None = None,
    ) -> None:
        self._settings = settings
        self._cache_folder = cache_folder
        self._console = console
        self._use_cache = use_cache
        self._questions = Questions(settings.root, redirect)
        self._rebaser = gather.Rebaser(settings.root)
        self._supervisor = Supervisor()
        self._cores = usable_cores()
        self._probers: dict[Path, Prober] = {}  # targets share most inputs
        self._labels: dict[Target, str] = {}

    def run(self, plan: Plan) -> Generator[Run, None, None]:
        """Yield each target's run as it ends. Closing the iterator ends every mypy."""
        for target, checks in plan.items():
            for check in checks:  # a missing interpreter is refused before any wait
                self._questions.interpreter(check, target)
        self._labels = {target: targets.describe([target], plan) for target in plan}
        self._console.start(list(self._labels.values()))
        with futures.ThreadPoolExecutor(self._at_once(queued=1)) as pool:
            try:
                yield from self._run_all(plan, pool)
            finally:
                self._supervisor.cancel()
                self._console.finish()

    def _run_all(self, plan: Plan, pool: futures.Executor) -> Generator[Run, None, None]:
        # Every target's first check comes first, so that its others can start from the results.
        # Among those, the oldest target: older mypy releases are slower.
        queue = [_Task(t, check, rank) for t in plan for rank, check in enumerate(plan[t])]
        queue.sort(key=lambda task: task.rank)
        for target in (target for target in plan if not plan[target]):
            yield Run(target, str(checkers.choose(target.version, provision=True).release))
        started: dict[futures.Future[_Result], _Task] = {}
        runs: dict[Target, dict[tuple[int, int], Run]] = {target: {} for target in plan}
        while queue or started:
            self._start_some(queue, started, pool)
            done, _ = futures.wait(started, _POLL_SECONDS, futures.FIRST_COMPLETED)
            for future in done:
                del started[future]
                task, run, further = future.result()
                queue += further
                self._start_some(queue, started, pool)  # our caller takes its time over a run
                if run:
                    runs[task.target][task.rank, task.part] = run
                if all(other.target != task.target for other in (*queue, *started.values())):
                    in_order = [run for _, run in sorted(runs[task.target].items())]
                    yield self._ended(gather.joined(in_order), plan[task.target])

    def _start_some(
        self,
        queue: list[_Task],
        started: dict[futures.Future[_Result], _Task],
        pool: futures.Executor,
    ) -> None:
        while queue and sum(not future.done() for future in started) < self._at_once(len(queue)):
            task = queue.pop(0)
            started[self._start(task, pool)] = task

    def _at_once(self, queued: int) -> int:
        """The last task does not wait for a core, as it would then run alone with the rest idle."""
        if self._settings.jobs:
            return self._settings.jobs
        return self._cores + 1 if queued == 1 and self._cores > 1 else self._cores

    def _ended(self, run: Run, checks: Sequence[Check]) -> Run:
        if all(check.is_match for check in checks) and not (
            run.failure or run.files or run.silenced
        ):
            run = replace(run, failure=failures.nothing_to_check("in any match of `each`"))
        self._console.end(self._labels[run.target], "failed" if run.failure else "done")
        return run

    def _start(self, task: _Task, pool: futures.Executor) -> futures.Future[_Result]:
        """The cache is tried here and not in the pool, where threads would slow each other."""
        at_once: futures.Future[_Result] = futures.Future()
        try:
            slot = self._slot(task)
        except GateError as error:
            at_once.set_result(self._failed(task, "", Failure(str(error).rstrip("."), "")))
            return at_once
        folder = task.check.folder
        if folder not in self._probers:
            self._probers[folder] = Prober(str(folder), slot.environment)
        cached = (
            slot.cached(self._probers[folder]) if self._use_cache else Cached(None, "--no-cache")
        )
        if cached.answer is None:
            return pool.submit(self._ask, task, slot, cached.why_not)
        self._tell(slot, "cached, as none of its inputs changed")
        at_once.set_result(self._result(task, slot, cached.answer))
        return at_once

    def _slot(self, task: _Task) -> Slot:
        version, may_provision = task.target.version, self._settings.provision
        if task.distrust:
            checker = checkers.stand_in(version, may_provision, task.distrust)
        else:
            checker = checkers.choose(version, may_provision)
        question = self._questions.of(task.check, task.target, checker)._replace(part=task.part)
        return Slot(question, checker, task.check, self._settings.root, self._cache_folder)

    def _ask(self, task: _Task, slot: Slot, why_not_cached: str) -> _Result:
        self._console.mark(self._labels[task.target], "running")
        try:
            provision.ensure(slot.checker, self._supervisor, self._console.say)
            outcome = slot.ask(self._supervisor, self._settings.timeout, self._use_cache)
        except GateError as error:
            return self._failed(task, slot.question.release, Failure(str(error).rstrip("."), ""))
        except OSError as error:
            return self._failed(task, slot.question.release, failures.of_os_error(error))
        effort = outcome.effort if isinstance(outcome, Complete) else "did not finish"
        self._tell(slot, f"not cached: {why_not_cached}; mypy {effort}")
        return self._result(task, slot, outcome)

    def _result(self, task: _Task, slot: Slot, outcome: Outcome) -> _Result:
        question = slot.question
        if not isinstance(outcome, Complete):
            if outcome.end is End.UNTRUSTED and slot.checker.home is None:
                return _Result(task, None, (task._replace(distrust=outcome.said),))
            if task.check.is_match and failures.is_empty(outcome):  # such as an excluded folder
                return _Result(task, Run(task.target, question.release))
            failure = failures.explain(outcome, question, self._settings.timeout)
            return self._failed(task, question.release, failure)
        run = self._rebaser.run(task.target, question.release, task.check, outcome)
        unseen = environments.warning(question.interpreter, outcome.not_found, self._settings.root)
        run = replace(run, warnings=(*run.warnings, *filter(None, (slot.checker.warning, unseen))))
        other_parts = range(1, outcome.parts) if task.part == 0 else ()
        return _Result(task, run, tuple(task._replace(part=part) for part in other_parts))

    def _failed(self, task: _Task, release: str, failure: Failure) -> _Result:
        return _Result(task, Run(task.target, release, self._rebaser.failure(task.check, failure)))

    def _tell(self, slot: Slot, news: str) -> None:
        question = slot.question
        folder = os.path.relpath(slot.check.folder, self._settings.root)
        part = f", part {question.part + 1} of its sources" if question.part else ""
        command = as_command(question, folder)
        self._console.detail(f"{command}  # mypy {question.release}{part}: {news}")
