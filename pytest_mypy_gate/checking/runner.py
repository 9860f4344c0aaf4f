"""Checking all targets in parallel, each to its end."""

from __future__ import annotations

import functools
import os
import shutil
from concurrent import futures
from pathlib import Path
from typing import Generator, Sequence

from pytest_mypy_gate.checking import checkers, failures, inputs, provision
from pytest_mypy_gate.checking.job import Job
from pytest_mypy_gate.checking.model import Failure, Message, Run
from pytest_mypy_gate.checking.processes import Supervisor, usable_cores
from pytest_mypy_gate.checking.target import Answer
from pytest_mypy_gate.checking.target import Target as Answers
from pytest_mypy_gate.console import Console
from pytest_mypy_gate.errors import GateError
from pytest_mypy_gate.settings.model import Settings
from pytest_mypy_gate.targets import Target


class Runner:
    def __init__(
        self,
        settings: Settings,
        cache_folder: Path,
        console: Console,
        use_cache: bool = True,
        redirect: Sequence[str] = (),
    ) -> None:
        self._settings = settings
        self._cache_folder = cache_folder
        self._console = console
        self._use_cache = use_cache
        self._redirect = list(redirect)
        self._supervisor = Supervisor()
        # Targets share most inputs and most errors; each is probed, and held, once.
        self._probe = functools.lru_cache(None)(lambda name: inputs.probe(name, str(settings.root)))
        self._messages: dict[Message, Message] = {}

    def run(self, targets: Sequence[Target]) -> Generator[Run, None, None]:
        """Yield each target's run as it ends. Closing the iterator ends every mypy."""
        versions = [target.version for target in targets]
        interpreters = {version: _interpreter(self._settings, version) for version in versions}
        self._console.start(versions)
        with futures.ThreadPoolExecutor(self._settings.jobs or usable_cores()) as pool:
            try:
                # Oldest first: older targets have older mypy releases, which are slower.
                waiting = {
                    self._start(target, interpreters[target.version], pool) for target in targets
                }
                while waiting:
                    done, waiting = futures.wait(waiting, 0.1, futures.FIRST_COMPLETED)
                    if self._console.abandoned():
                        raise KeyboardInterrupt
                    for future in done:
                        run = future.result()
                        self._console.mark(run.target.version, "failed" if run.failure else "done")
                        yield run
            finally:
                self._supervisor.cancel()
                self._console.finish()

    def _start(
        self, on: Target, interpreter: str | None, pool: futures.Executor
    ) -> futures.Future[Run]:
        """The cache is tried here and not in the pool, where threads would slow each other."""
        settings, version, check = self._settings, on.version, self._settings.checks[0]
        config = check.config_file
        at_once: futures.Future[Run] = futures.Future()
        try:
            checker = checkers.choose(version, settings.provision)
        except GateError as error:
            at_once.set_result(Run(on, "", Failure(str(error).rstrip("."), "")))
            return at_once
        job = Job(
            version=version,
            release=checker.release,
            home=str(checker.home) if checker.home else None,
            config_file=os.path.relpath(config, settings.root) if config else "",
            args=[*check.args, "--platform", on.platform],
            paths=list(check.paths),
            interpreter=interpreter,
            redirect=self._redirect,
        )
        target = Answers(job, settings.root, self._cache_folder / on.platform)
        answer = target.cached(self._probe) if self._use_cache else None
        if answer is None:
            return pool.submit(self._check, on, checker, target)
        at_once.set_result(self._complete(on, checker.release, answer))
        return at_once

    def _check(self, on: Target, checker: checkers.Checker, target: Answers) -> Run:
        version, release, timeout = target.job.version, checker.release, self._settings.timeout
        self._console.mark(version, "running")
        try:
            provision.ensure(checker, self._supervisor, self._console.say)
            answer = target.run(self._supervisor, timeout, self._use_cache)
        except GateError as error:
            return Run(on, release, Failure(str(error).rstrip("."), ""))
        except OSError as error:
            remedy = "Check that the disk has room and that the cache folder can be written."
            return Run(on, release, Failure(str(error), remedy))
        if answer["end"] != "complete":
            return Run(on, release, failures.explain(answer, version, timeout))
        return self._complete(on, release, answer)

    def _complete(self, on: Target, release: str, answer: Answer) -> Run:
        @functools.lru_cache(None)
        def relative(path: str) -> str:
            if os.path.isabs(path) and Path(path).drive == self._settings.root.drive:
                return Path(os.path.relpath(path, self._settings.root)).as_posix()
            return path

        messages = (Message(relative(row[0]), *row[1:]) for row in answer["messages"])
        # The config's python_version is overridden, so a complaint about it is noise.
        warnings = (line for line in answer["said"] if line and ": python_version:" not in line)
        return Run(
            on,
            release,
            messages=tuple(self._messages.setdefault(message, message) for message in messages),
            files=tuple(map(relative, answer["files"])),
            warnings=tuple(warnings),
            untyped=tuple(sorted(answer["untyped"])),
        )


def _interpreter(settings: Settings, version: str) -> str | None:
    named = settings.checks[0].environments.get(version)
    if named is None:
        return None
    # Not resolved: a venv's python is a link, and following it would leave the venv.
    found = shutil.which(str(settings.root / os.path.expanduser(named))) or shutil.which(named)
    if found is None:
        raise GateError(
            f"{settings.root / 'pyproject.toml'}: [tool.mypy-gate] environments: the interpreter"
            f" {named!r} for Python {version} does not exist. Create it, or remove that line."
        )
    return os.path.abspath(found)
