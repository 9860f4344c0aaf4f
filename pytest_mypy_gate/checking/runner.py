"""Running every check for every target, in parallel, each to its end."""

from __future__ import annotations

from concurrent import futures
from pathlib import Path
from typing import Callable, Generator, NamedTuple, Sequence

from pytest_mypy_gate.cache.answers import Lookup, Slot
from pytest_mypy_gate.cache.model import Answer, Question, Redirect
from pytest_mypy_gate.cache.snapshot import Snapshot, SourcesChanged
from pytest_mypy_gate.checking import failures, gather, launch
from pytest_mypy_gate.checking.mode import Mode
from pytest_mypy_gate.checking.questions import Questions, as_command
from pytest_mypy_gate.common.runs import Failure, Run
from pytest_mypy_gate.environments import checkers, interpreters, provision, releases
from pytest_mypy_gate.environments.checkers import Checker
from pytest_mypy_gate.launcher.protocol import End, Job, Outcome
from pytest_mypy_gate.settings import Check, Settings
from pytest_mypy_gate.settings.checks import Plan
from pytest_mypy_gate.util import GateError, targets
from pytest_mypy_gate.util.console import Console
from pytest_mypy_gate.util.paths import relative
from pytest_mypy_gate.util.processes import Supervisor, usable_cores
from pytest_mypy_gate.util.targets import Target

_POLL_SECONDS = 0.1  # on Windows, Ctrl-C cannot interrupt a wait that has no limit


class Context(NamedTuple):
    """The values that all the mypy runs of one command share."""

    cache: Path  # the folder for their answers
    mode: Mode
    snapshot: Snapshot
    console: Console
    redirect: Redirect | None = None  # where the project is a copy of a base commit
    borrows_from: Path | None = None  # a cache that may be read, and never written
    before_mypy: Callable[[], None] = lambda: None  # may raise, also while a run waits its turn
    wants_origins: bool = False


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


class _Invocation(NamedTuple):
    """A task, with all that it takes to answer it."""

    task: _Task
    checker: Checker
    question: Question
    slot: Slot
    borrowed: Slot | None


class Runner:
    def __init__(self, settings: Settings, context: Context) -> None:
        self._settings, self._context, self._console = settings, context, context.console
        self._questions = Questions(settings, context.redirect, context.console)
        self._rebaser = gather.Rebaser(settings.root)
        self._supervisor = Supervisor()
        self._cores = usable_cores()
        self._labels: dict[Target, str] = {}
        self._quick_answers: list[tuple[_Invocation, Answer]] = []

    def unconfirmed(self, target: Target) -> set[tuple[str, int]]:
        """Return the old lines at which a quick answer has an error that no exact run had."""
        return {
            (relative(invocation.task.check.folder / error.path, self._settings.root), error.line)
            for invocation, answer in self._quick_answers
            if invocation.task.target == target
            for error in invocation.slot.unconfirmed(answer)
        }

    def run(self, plan: Plan) -> Generator[Run, None, None]:
        """Yield each target's run as it ends. Closing the iterator ends every mypy."""
        for target, checks in plan.items():
            for check in checks:  # a missing interpreter is refused before any wait
                self._questions.interpreter(check, target)
        self._supervisor = Supervisor()
        self._labels = {target: targets.describe([target], plan) for target in plan}
        self._console.start(list(self._labels.values()))
        with futures.ThreadPoolExecutor(self._at_once(queued=1)) as pool:
            try:
                yield from self._run_all(plan, pool)
            finally:
                self._supervisor.cancel()
                self._console.finish()

    def _run_all(self, plan: Plan, pool: futures.Executor) -> Generator[Run, None, None]:
        # The oldest target comes first, since older mypy releases are slower.
        queue = [_Task(t, check, rank) for t in plan for rank, check in enumerate(plan[t])]
        for target in (target for target in plan if not plan[target]):
            yield Run(target, checkers.choose(target.version, provision=True).release)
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
        """Return how many tasks may run. The last does not wait, as it would then run alone."""
        if self._settings.jobs:
            return self._settings.jobs
        return self._cores + 1 if queued == 1 and self._cores > 1 else self._cores

    def _ended(self, run: Run, checks: Sequence[Check]) -> Run:
        if all(check.is_match for check in checks) and not (
            run.failure or run.files or run.silenced
        ):
            run = run._replace(failure=failures.nothing_to_check("in any match of `each`"))
        self._console.end(self._labels[run.target], "failed" if run.failure else "done")
        return run

    def _start(self, task: _Task, pool: futures.Executor) -> futures.Future[_Result]:
        """Start a task. The cache is tried here, since threads would only slow each other."""
        at_once: futures.Future[_Result] = futures.Future()
        try:
            invocation = self._invocation(task)
        except GateError as error:
            at_once.set_result(self._failed(task, "", Failure(str(error).rstrip("."), "")))
            return at_once
        stored = self._lookup(invocation)
        if stored.answer is None:
            return pool.submit(self._run_mypy, invocation, stored.why_not)
        self._tell(invocation, "cached, as none of its inputs changed")
        at_once.set_result(self._result(invocation, stored.answer))
        return at_once

    def _invocation(self, task: _Task) -> _Invocation:
        version, may_provision = task.target.version, self._settings.provision
        if task.distrust:
            checker = checkers.stand_in(version, may_provision, task.distrust)
        else:
            checker = checkers.choose(version, may_provision)
        question = self._questions.of(task.check, task.target, checker)
        question = question._replace(part=task.part, wants_origins=self._context.wants_origins)

        def slot_in(cache: Path) -> Slot:
            return Slot(question, task.check, self._settings.root, cache, self._context.snapshot)

        borrowed = slot_in(self._context.borrows_from) if self._context.borrows_from else None
        return _Invocation(task, checker, question, slot_in(self._context.cache), borrowed)

    def _lookup(self, invocation: _Invocation) -> Lookup:
        mode = self._context.mode
        if not mode.reuses_answers:
            return Lookup(None, "--no-cache")
        own = invocation.slot.lookup(mode.exact)
        if own.answer or not invocation.borrowed:
            return own
        return invocation.borrowed.lookup(mode.exact)

    def _run_mypy(self, invocation: _Invocation, why_not_cached: str) -> _Result:
        task, release = invocation.task, invocation.checker.release
        self._console.mark(self._labels[task.target], "running")
        try:
            provision.ensure(invocation.checker, self._supervisor, self._console.say)
            outcome = self._outcome(invocation)
        except SourcesChanged:
            raise
        except GateError as error:
            return self._failed(task, release, Failure(str(error).rstrip("."), ""))
        except OSError as error:
            return self._failed(task, release, failures.of_os_error(error))
        effort = outcome.effort if isinstance(outcome, Answer) else "did not finish"
        self._tell(invocation, f"not cached: {why_not_cached}; mypy {effort}")
        return self._result(invocation, outcome)

    def _outcome(self, invocation: _Invocation) -> Outcome:
        slot, mode = invocation.slot, self._context.mode
        # An old release finds that it cannot read a package only as it writes its cache, and
        # its verdict must be the same everywhere.
        must_write = releases.quirks(invocation.checker.release).forgets_errors
        job = Job(
            invocation.question,
            reply_file=str(slot.folder / "reply"),
            module_cache=str(slot.module_cache) if mode.leaves_modules or must_write else None,
            reuses_modules=not mode.exact,
            first_cache=str(invocation.borrowed.module_cache) if invocation.borrowed else None,
            unsaved=self._context.snapshot.unsaved,
        )
        slot.folder.mkdir(parents=True, exist_ok=True)
        with self._supervisor.locked(
            slot.folder / "lock", self._context.before_mypy
        ) as had_to_wait:
            stored = self._lookup(invocation).answer if had_to_wait else None
            if stored:  # by a gate that asked the same
                return stored
            folder, timeout = invocation.task.check.folder, self._settings.timeout
            outcome = launch.until_settled(job, folder, self._supervisor, timeout)
            if isinstance(outcome, Answer):
                slot.keep(outcome)
            return outcome

    def _result(self, invocation: _Invocation, outcome: Outcome) -> _Result:
        task, checker, question = invocation.task, invocation.checker, invocation.question
        if not isinstance(outcome, Answer):
            if outcome.end is End.UNTRUSTED and checker.home is None:
                return _Result(task, None, (task._replace(distrust=outcome.detail),))
            if task.check.is_match and failures.is_empty(outcome):  # such as an excluded folder
                return _Result(task, Run(task.target, checker.release))
            failure = failures.explain(outcome, question, self._settings.timeout)
            return self._failed(task, checker.release, failure)
        if not outcome.exact:
            self._quick_answers.append((invocation, outcome._replace(inputs={})))
        run = self._rebaser.run(task.target, checker.release, task.check, outcome)
        warnings = filter(None, (checker.warning, self._about_packages(question, outcome)))
        run = run._replace(warnings=(*run.warnings, *warnings))
        if question.packages or task.target.version in task.check.environments:
            run = run._replace(lacking={})  # these are the very packages that the target gets
        other_parts = range(1, outcome.parts) if task.part == 0 else ()
        return _Result(task, run, tuple(task._replace(part=part) for part in other_parts))

    def _about_packages(self, question: Question, answer: Answer) -> str | None:
        if question.packages and self._questions.resolver:
            return self._questions.resolver.needs.unread_lock()
        top_level = [module for module in answer.not_found if "." not in module]
        return interpreters.warning(question.interpreter, top_level, self._settings.root)

    def _failed(self, task: _Task, release: str, failure: Failure) -> _Result:
        return _Result(task, Run(task.target, release, self._rebaser.failure(task.check, failure)))

    def _tell(self, invocation: _Invocation, news: str) -> None:
        question = invocation.question
        folder = relative(invocation.task.check.folder, self._settings.root)
        part = f", part {question.part + 1} of its sources" if question.part else ""
        command = as_command(question, folder)
        self._console.detail(f"{command}  # mypy {question.release}{part}: {news}")
