"""Getting the answer to one question: from the cache if all its inputs hold, else from mypy."""

from __future__ import annotations

import glob
import os
import re
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from pytest_mypy_gate.checking import cache, inputs, launch
from pytest_mypy_gate.checking.checkers import Checker
from pytest_mypy_gate.checking.inputs import Prober
from pytest_mypy_gate.checking.processes import Supervisor
from pytest_mypy_gate.checking.protocol import Complete, Job, Outcome, Question, Remedies
from pytest_mypy_gate.files import read_text
from pytest_mypy_gate.settings.model import Check

# Besides those that the config names, and those that a plugin reads.
_VARIABLES = ("MYPYPATH", "MYPY_NUM_WORKERS", "PYTHONPATH", "PYTHONNOUSERSITE", "PYTHONUSERBASE")


class _Record(NamedTuple):
    key: str
    answer: Complete


class Cached(NamedTuple):
    answer: Complete | None
    why_not: str = ""


class Slot:
    """The folder that holds the last answer to a question, and mypy's cache for it."""

    def __init__(
        self, question: Question, checker: Checker, check: Check, root: Path, cache_folder: Path
    ) -> None:
        self.question, self.checker, self.check = question, checker, check
        self.environment = launch.environment(question.redirect)
        interpreter = _portable_interpreter(question.interpreter, root)
        # tox environments run side by side, so each interpreter has folders of its own.
        family = f"{question.target.version}-{_short_hash(inputs.portable(sys.prefix, str(root)))}"
        own = _short_hash(
            question.target.platform, check.name, question.part, bool(checker.warning)
        )
        self._folder = cache_folder / f"{family}-{own}"
        self._siblings = os.path.join(glob.escape(str(cache_folder)), f"{family}-*", "mypy")
        self._record = self._folder / "answer"
        self._mypy_cache = self._folder / "mypy"
        config = read_text(check.config_file) if check.config_file else ""
        names = sorted({*_VARIABLES, *re.findall(r"\$\{?(\w+)", config)})
        variables = [(name, self.environment.get(name)) for name in names]
        place = check.folder if check.folder != root else None  # the rest lies outside a member
        portable_question = question._replace(interpreter=interpreter)
        self._key = _short_hash(portable_question, sys.version, variables, place)

    def cached(self, prober: Prober) -> Cached:
        record = cache.load(self._record, _Record)
        if record is None:
            return Cached(None, "there is no earlier answer")
        if record.key != self._key:
            return Cached(None, "its settings, its mypy or an environment variable changed")
        changed = prober.first_change(record.answer.inputs)
        return Cached(None, f"{changed} changed") if changed else Cached(record.answer)

    def ask(self, supervisor: Supervisor, timeout: float, use_cache: bool) -> Outcome:
        self._folder.mkdir(parents=True, exist_ok=True)
        with supervisor.locked(self._folder / "lock") as had_to_wait:
            if use_cache and had_to_wait:  # for a gate that may have asked the same
                answer = self.cached(Prober(str(self.check.folder), self.environment)).answer
                if answer:
                    return answer
            self._record.unlink(missing_ok=True)
            if not use_cache:
                shutil.rmtree(self._mypy_cache, ignore_errors=True)
            job = Job(
                self.question,
                Remedies(),
                home=str(self.checker.home) if self.checker.home else None,
                mypy_cache=str(self._mypy_cache),
                other_caches=self._siblings if use_cache else None,
                outcome_file=str(self._folder / "outcome"),
            )
            outcome = launch.until_settled(job, self.check.folder, supervisor, timeout)
            if isinstance(outcome, Complete):
                cache.save(self._record, _Record(self._key, outcome))
            return outcome


def _portable_interpreter(interpreter: str | None, root: Path) -> str | None:
    if interpreter == sys.executable:
        return ""  # `python` and `python3` in our own environment are the same
    return interpreter and inputs.portable(interpreter, str(root))


def _short_hash(*values: object) -> str:
    return inputs.digest(ascii(values).encode())[:16]
