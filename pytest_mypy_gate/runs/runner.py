"""Running a job for every check and target, in parallel, each to its end."""

from __future__ import annotations

import functools
import pickle
import shlex
import sys
import threading
from concurrent import futures
from pathlib import Path
from typing import Callable, Generator, NamedTuple

from pytest_mypy_gate.environments import releases
from pytest_mypy_gate.environments.choose import Environments
from pytest_mypy_gate.environments.uv import Uv
from pytest_mypy_gate.runs import Failure, Job, Redirect, Run, Why, cache, failures, joined
from pytest_mypy_gate.runs.inputs import Inputs, Snapshot, SourcesChanged
from pytest_mypy_gate.settings import Check, Plan, Settings, mypy_config
from pytest_mypy_gate.util import GateError, Target, git, inert, targets
from pytest_mypy_gate.util.console import Console
from pytest_mypy_gate.util.paths import MODULE_SUFFIXES, absolute, is_searched, relative
from pytest_mypy_gate.util.processes import Supervisor, child_environment, usable_cores

_LAUNCHER = Path(__file__).parent.parent / "launcher" / "start.py"
_POLL_SECONDS = 0.1  # on Windows, Ctrl-C cannot interrupt a wait that has no limit
_MOST_ATTEMPTS = 50  # at one job, of which each must learn something


class Context(NamedTuple):
    """What all the jobs of one command share."""

    cache: Path  # the folder for their runs
    snapshot: Snapshot
    console: Console
    exact: bool = True  # false: mypy may reuse modules
    reuses_runs: bool = True
    upgrade: bool = False  # the targets' packages are chosen afresh
    redirect: Redirect | None = None  # where the project is a copy of a base commit


def run_all(settings: Settings, plan: Plan, context: Context) -> Generator[Run, None, None]:
    """Yield each target's run as it ends. Closing the iterator ends every mypy."""
    yield from (Run(t, releases.choose(t.version).release) for t in plan if not plan[t])
    worker = _Worker(settings, plan, context)
    jobs, cores = sum(map(len, plan.values())), usable_cores()
    size = settings.jobs or cores + (jobs % cores == 1)  # one more, if the last would run alone
    context.console.start(list(worker.labels.values()))
    with futures.ThreadPoolExecutor(size) as pool:
        try:
            # The oldest target comes first, since older mypy releases are slower.
            pending = {t: [pool.submit(worker.run, check, t) for check in plan[t]] for t in plan}
            while started := [future for some in pending.values() for future in some]:
                futures.wait([f for f in started if not f.done()], _POLL_SECONDS, "FIRST_COMPLETED")
                for target, some in list(pending.items()):
                    if some and all(future.done() for future in some):
                        yield worker.ended([future.result() for future in pending.pop(target)])
        finally:
            worker.supervisor.cancel()
            context.console.start([])


class _Worker:
    """Answers checks, from the cache or through mypy. The pool's threads share it."""

    def __init__(self, settings: Settings, plan: Plan, context: Context) -> None:
        self._settings, self._plan, self._context = settings, plan, context
        self.supervisor = Supervisor()
        self.labels = {target: targets.describe([target], plan) for target in plan if plan[target]}
        real = settings.with_each_check(lambda check: check.placed(self._real))
        real = real._replace(root=self._real(settings.root))
        uv = Uv(real, context.console, self.supervisor, context.upgrade)
        self._environments = Environments(uv)
        self._ask_git = functools.lru_cache(None)(lambda ask, folder: ask(folder))
        self._one_at_a_time = threading.Lock()  # threads that hash files only slow each other

    def run(self, check: Check, target: Target) -> Run:
        """Run a check for a target. Its first job tells whether the sources have more parts."""
        try:
            first = self._answer(check, target, part=0)
            others = [self._answer(check, target, part) for part in range(1, first.parts)]
            run = joined([first, *others])._replace(inputs=Inputs())
        except SourcesChanged:
            raise
        except GateError as error:
            run = Run(target, "", Failure(str(error).rstrip(".")))
        except OSError as error:
            run = Run(target, "", failures.of_os_error(error))
        if run.is_empty and (check.is_match or check.may_lack):
            return run._replace(failure=None)  # such as a folder that is excluded
        if run.failure and check.name:
            cause = f"in the check {check.name}, {run.failure.cause}"
            return run._replace(failure=run.failure._replace(cause=cause))
        return run

    def ended(self, runs: list[Run]) -> Run:
        """Join the runs of all a target's checks."""
        run = joined(runs)
        is_empty = not (run.failure or run.files or run.silenced)
        if is_empty and all(check.is_match for check in self._plan[run.target]):
            run = run._replace(failure=failures.nothing_to_check("in any match of `each`"))
        self._context.console.end(self.labels[run.target], "failed" if run.failure else "done")
        return run

    def _answer(self, check: Check, target: Target, part: int, distrust: str = "") -> Run:
        """Return the run of one job. `distrust` says why the installed mypy will not do."""
        context, root, real = self._context, self._settings.root, check.placed(self._real)
        folder = context.cache / cache.folder_name(root, check, target, part)

        def job_for(wanted: frozenset[str]) -> Job:
            environment = self._environments.of(real, target, wanted, distrust)
            ignored, unsaved = self._git_ignored(check), context.snapshot.unsaved
            job = Job(str(root), check, target, environment, ignored, context.redirect, part)
            modules = None if context.exact else str(folder / "mypy")
            return job._replace(wanted=wanted, unsaved=unsaved, module_cache=modules)

        def look_up() -> tuple[Job, Run | None, str]:
            """Return the job, and its stored run or else why there is none."""
            wanted = self._environments.wanted_earlier(real, target)
            why_not = "there is no earlier answer" if context.reuses_runs else "--no-cache"
            for name in ["exact"] if context.exact else ["exact", "quick"]:
                if context.reuses_runs and (stored := cache.load(folder / name, cache.Stored)):
                    job = job_for(stored.wanted & wanted)
                    with self._one_at_a_time:
                        why_not = cache.why_stale(stored, job, context.snapshot)
                    if not why_not:
                        return job, stored.run, ""
            return job_for(wanted), None, why_not

        job, run, why_not = look_up()
        if run is None:
            context.console.mark(self.labels[target], "running")
            folder.mkdir(parents=True, exist_ok=True)
            with self.supervisor.locked(folder / "lock"):
                job, run, why_not = look_up()  # another gate may have asked the same meanwhile
                if run is None:
                    job, run = self._from_mypy(job, folder, job_for)
        if context.console.is_verbose:
            news = f"not cached: {why_not}; mypy {run.effort or 'did not finish'}"
            context.console.say(inert(f"{_as_command(job)}: {news if why_not else 'cached'}"))
        if run.failure and run.failure.why is Why.UNTRUSTED and not job.environment.mypy_home:
            return self._answer(check, target, part, distrust=run.failure.cause.partition(": ")[2])
        return run._replace(warnings=(*run.warnings, *job.environment.warnings))

    def _from_mypy(
        self, job: Job, folder: Path, job_for: Callable[[frozenset[str]], Job]
    ) -> tuple[Job, Run]:
        """Start mypy, again for as long as it replies with another job, and store its run."""
        for _ in range(_MOST_ATTEMPTS):
            reply = self._launch(job, folder)
            if isinstance(reply, Run):
                break
            job = reply._replace(environment=job_for(reply.wanted).environment)
        else:
            raise GateError(f"mypy did not settle on its sources in {_MOST_ATTEMPTS} attempts")
        if reply.failure and reply.failure.why is Why.CHANGED:
            raise SourcesChanged(reply.failure.cause)
        if not reply.failure:
            snapshot = self._context.snapshot
            snapshot.admit(reply.inputs, str(job.check.folder))
            key = cache.key_of(job, snapshot.environment)
            stored = cache.Stored(key, job.git_ignored or (), job.wanted, reply)
            cache.save(folder / ("exact" if reply.exact else "quick"), stored)
        elif job.module_cache and reply.failure.why in (Why.CRASHED, Why.UNTRUSTED):
            # mypy's cache may be at fault, so this run does without, and the next starts afresh.
            Path(job.module_cache, "ledger").unlink(missing_ok=True)
            return self._from_mypy(job._replace(module_cache=None), folder, job_for)
        return job, reply

    def _launch(self, job: Job, folder: Path) -> Run | Job:
        job_file, reply_file, log = folder / "job", folder / "reply", folder / "log"
        reply_file.unlink(missing_ok=True)
        job_file.write_bytes(pickle.dumps(job))
        command = [sys.executable, "-X", "utf8", str(_LAUNCHER), str(job_file), str(reply_file)]
        env, timeout = child_environment(), self._settings.timeout
        with log.open("wb") as output:
            status = self.supervisor.run(command, job.check.folder, env, output, timeout)
        job_file.unlink()  # it may hold unsaved text
        if status != 0 or not reply_file.exists():
            failure = failures.without_reply(status, log, timeout)
            return Run(job.target, job.environment.release, failure)
        reply: Run | Job = pickle.loads(reply_file.read_bytes())
        reply_file.unlink()
        return reply

    def _real(self, path: Path) -> Path:
        """Return a path's place in the checkout. A copy has no repository or environments."""
        redirect = self._context.redirect
        if redirect is None:
            return path
        old = relative(path, redirect.copy)
        real = absolute(redirect.checkout, {o: n for n, o in redirect.moved.items()}.get(old, old))
        return next(p for p in (real, *real.parents) if p.exists() or not path.is_dir())

    def _git_ignored(self, check: Check) -> tuple[str, ...] | None:
        """Return the ignored modules, and the ignored folders that a search would enter."""
        folder = self._real(check.folder)
        if mypy_config.is_on("exclude_gitignore", check):
            asked = [(git.in_gitignore, check.folder), (git.ignored, folder)]
        elif check.discover or not (check.paths or mypy_config.names_sources(check.config)):
            asked = [(git.ignored, folder)]
        else:
            return ()
        if git.top(folder) is None:
            return None
        try:
            with self._one_at_a_time:
                paths = [path for ask, place in asked for path in self._ask_git(ask, place)]
        except git.Missing:
            return None
        code = (path for path in paths if path.endswith((*MODULE_SUFFIXES, "/")))
        return tuple(path.rstrip("/") for path in code if all(map(is_searched, path.split("/"))))


def _as_command(job: Job) -> str:
    """Write the plain mypy command that asks the same, from the project's root."""
    check = job.check
    words = ["mypy", "--python-version", job.target.version, "--platform", job.target.platform]
    words += [*check.args, "--python-executable", job.environment.interpreter]
    words += [f"--config-file={check.config_file}"]
    words += check.paths or (["."] if check.discover or not check.config else [])
    command, folder = shlex.join(words), relative(check.folder, job.root)
    if folder != ".":
        command = f"(cd {shlex.quote(folder)} && {command})"
    part = f", part {job.part + 1} of its sources" if job.part else ""
    return f"{command}  # mypy {job.environment.release}{part}"
