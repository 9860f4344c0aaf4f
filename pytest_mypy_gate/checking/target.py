"""Getting the answer for one target: from the cache if all its inputs hold, else from mypy."""

from __future__ import annotations

import json
import os
import re
import shutil
import sys
from pathlib import Path
from typing import Any, Callable, Dict

from pytest_mypy_gate.checking import cache, inputs, staleness
from pytest_mypy_gate.checking.job import Job
from pytest_mypy_gate.checking.processes import Supervisor

Answer = Dict[str, Any]  # see launcher/build.py

_LAUNCHER = Path(__file__).parent / "launcher" / "start.py"
_VARIABLES = (
    "MYPYPATH",
    "PYTHONPATH",
    "PYTHONNOUSERSITE",
    "PYTHONUSERBASE",
    "DJANGO_SETTINGS_MODULE",
)
_FAULTS = (-6, -11)  # SIGABRT and SIGSEGV: crashes, not kills from outside
_ATTEMPTS = 12


class Target:
    """One question to mypy, and the folder that holds its last answer and mypy's cache."""

    def __init__(self, job: Job, root: Path, cache_folder: Path) -> None:
        self.root = root
        host = inputs.portable(sys.prefix, str(root))
        # tox environments run side by side, so each interpreter has a folder of its own.
        self.folder = cache_folder / f"{job.version}-{inputs.digest(os.fsencode(host))[:8]}"
        self.job = job._replace(
            result=str(self.folder / "result.json"), mypy_cache=str(self.folder / "mypy")
        )
        config = (root / job.config_file).read_text("utf-8-sig") if job.config_file else ""
        named = re.findall(r"\$\{?(\w+)", config)
        variables = {name: os.environ.get(name) for name in sorted({*_VARIABLES, *named})}
        interpreter = job.interpreter and inputs.portable(job.interpreter, str(root))
        self.key = ascii((job._replace(interpreter=interpreter), sys.version, variables))
        self._record = self.folder / "answer"

    def cached(self, probe: Callable[[str], str]) -> Answer | None:
        last = self._last()
        return last if last and all(probe(n) == v for n, v in last["inputs"].items()) else None

    def run(self, supervisor: Supervisor, timeout: float, use_cache: bool) -> Answer:
        self.folder.mkdir(parents=True, exist_ok=True)
        with supervisor.locked(self.folder / "lock"):
            last = self._last() if use_cache else None
            for _ in range(3):
                changed = self._changed(last) if last else {}
                if last and not changed:
                    return last
                answer = self._run_from(last, changed, supervisor, timeout)
                if answer["end"] != "complete":
                    return answer
                edited = [name for name in self._changed(answer) if name.startswith("source:")]
                if not edited:
                    cache.save(self._record, answer)
                    return answer
                for name in edited:  # there is no telling which content mypy saw
                    answer["inputs"][name] = "unknown"
                last = answer
        return {"end": "unstable"}

    def _last(self) -> Answer | None:
        last: Answer | None = cache.load(self._record)
        return last if last and last["key"] == self.key else None

    def _changed(self, answer: Answer) -> dict[str, str]:
        now = {name: inputs.probe(name, str(self.root)) for name in answer["inputs"]}
        return {name: value for name, value in now.items() if value != answer["inputs"][name]}

    def _run_from(
        self, last: Answer | None, changed: dict[str, str], supervisor: Supervisor, timeout: float
    ) -> Answer:
        """Run mypy, and again where a crash or an unreadable dependency has a remedy."""
        salts = staleness.trusted_salts(last, changed, self.root) if last else None
        job, warm = self.job, False
        if last and salts is not None:
            job = job._replace(untyped=last["untyped"], salts=salts)
            warm = False
        # Without a record, the next run starts cold: mypy may be killed while it writes its cache.
        self._record.unlink(missing_ok=True)
        for _ in range(_ATTEMPTS):
            if not warm:
                shutil.rmtree(self.job.mypy_cache, ignore_errors=True)
                os.makedirs(self.job.mypy_cache, exist_ok=True)
            answer = self._launch(job, supervisor, timeout)
            unreadable = answer.get("unreadable", {})
            if unreadable.keys() - job.untyped.keys():
                job = job._replace(untyped={**job.untyped, **unreadable})
            elif answer["end"] == "crashed" and warm:
                job = self.job
            elif (
                answer["end"] == "crashed"
                and answer.get("culprits")
                and job.mypy_cache != os.devnull
            ):
                job = job._replace(mypy_cache=os.devnull)
            else:
                break
            warm = False
        if last and warm and answer["end"] == "blocked":
            cache.save(self._record, last)  # a typo should not cost a cold run
        return {**answer, "key": self.key, "untyped": job.untyped}

    def _launch(self, job: Job, supervisor: Supervisor, timeout: float) -> Answer:
        job_file, log, result = self.folder / "job.json", self.folder / "log", Path(job.result)
        result.unlink(missing_ok=True)
        job_file.write_text(json.dumps(job._asdict()))
        # -B: Python would miss a same-size edit of a plugin whose bytecode we had just written.
        command = [sys.executable, "-B", "-X", "utf8", str(_LAUNCHER), str(job_file)]
        status = supervisor.run(command, self.root, _environment(job), log, timeout)
        answer: Answer
        if status is None:
            answer = {"end": "timeout"}
        elif status == 0 and result.exists():
            answer = json.loads(result.read_bytes())
            result.unlink()
        elif status in _FAULTS:
            answer = {"end": "crashed"}
        else:
            answer = {"end": "killed" if status < 0 else "exited"}
        if answer["end"] != "complete":
            lines = log.read_text("utf-8", "replace").splitlines()
            raised = [line for line in lines if re.match(r"[\w.]+(Error|Exception)\b", line)]
            answer.update(status=status, last_words="".join((raised or lines)[-1:]), log=str(log))
        return answer


def _environment(job: Job) -> dict[str, str]:
    # Coverage would start in the subprocess of a pytest-cov session, and slow mypy down.
    env = {k: v for k, v in os.environ.items() if not k.startswith(("COV_CORE_", "COVERAGE_"))}
    if job.redirect and "MYPYPATH" in env:
        env["MYPYPATH"] = env["MYPYPATH"].replace(job.redirect[0], job.redirect[1])
    return env
