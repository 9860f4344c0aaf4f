"""Making one target's run of the answers of all its checks."""

from __future__ import annotations

import functools
import os
from collections import defaultdict
from pathlib import Path
from typing import Callable, Iterable, Mapping, Sequence, TypeVar

from pytest_mypy_gate.cache.model import Answer
from pytest_mypy_gate.common.runs import Failure, Message, Run
from pytest_mypy_gate.settings import Check
from pytest_mypy_gate.util.paths import relative
from pytest_mypy_gate.util.targets import Target

T = TypeVar("T", str, int)


class Rebaser:
    """Spells paths from the project's root. Targets share most errors, so each is held once."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._path = functools.lru_cache(None)(self._from_root)
        self._messages: dict[Message, Message] = {}

    def run(self, target: Target, release: str, check: Check, answer: Answer) -> Run:
        path = functools.partial(self._path, check.folder)
        return Run(
            target,
            release,
            messages=self._rebased(answer.messages, path),
            exact=answer.exact,
            used_ignores={path(file): lines for file, lines in answer.used_ignores.items()},
            files=tuple(map(path, answer.files)),
            silenced={path(file): reason for file, reason in answer.silenced.items()},
            imports={path(file): tuple(map(path, own)) for file, own in answer.imports.items()},
            outside_imports={path(file): names for file, names in answer.outside_imports.items()},
            not_found=answer.not_found,
            skips_unannotated=tuple(map(path, answer.skips_unannotated)),
            origins={
                error._replace(path=path(error.path)): tuple(
                    o._replace(path=path(o.path)) for o in some
                )
                for error, some in answer.origins.items()
            },
            packages=answer.packages,
            warnings=answer.warnings,
            untyped=answer.untyped,
            lacking=answer.lacking,
        )

    def failure(self, check: Check, failure: Failure) -> Failure:
        blockers = self._rebased(failure.blockers, functools.partial(self._path, check.folder))
        cause = f"in the check {check.name}, {failure.cause}" if check.name else failure.cause
        return Failure(cause, failure.remedy, blockers)

    def _rebased(
        self, messages: Iterable[Message], path: Callable[[str], str]
    ) -> tuple[Message, ...]:
        moved = (m if path(m.path) == m.path else m._replace(path=path(m.path)) for m in messages)
        return tuple(self._messages.setdefault(message, message) for message in moved)

    def _from_root(self, folder: Path, path: str) -> str:
        if folder == self._root and not os.path.isabs(path):
            return path
        return relative(folder / path, self._root)


def joined(runs: Sequence[Run]) -> Run:
    """Join the runs of a target's checks. It is complete if all are, and has each error once."""
    if len(runs) == 1:
        return runs[0]
    failed = [run for run in runs if run.failure]
    failures = [run.failure for run in failed if run.failure]
    if failures:
        blockers = _once(failure.blockers for failure in failures)
        return failed[0]._replace(failure=failures[0]._replace(blockers=blockers))
    files = {file for run in runs for file in run.files}
    return Run(
        runs[0].target,
        runs[0].release,
        messages=_once(run.messages for run in runs),
        exact=all(run.exact for run in runs),
        used_ignores=_united(run.used_ignores for run in runs),
        files=tuple(sorted(files)),
        silenced={p: why for run in runs for p, why in run.silenced.items() if p not in files},
        imports=_united(run.imports for run in runs),
        outside_imports=_united(run.outside_imports for run in runs),
        not_found=tuple(sorted({module for run in runs for module in run.not_found})),
        skips_unannotated=tuple(sorted({file for run in runs for file in run.skips_unannotated})),
        origins={error: some for run in runs for error, some in run.origins.items()},
        packages=tuple(sorted({package for run in runs for package in run.packages})),
        warnings=tuple(dict.fromkeys(warning for run in runs for warning in run.warnings)),
        untyped=tuple(sorted({package for run in runs for package in run.untyped})),
        lacking=_united(run.lacking for run in runs),
    )


def _once(groups: Iterable[Iterable[Message]]) -> tuple[Message, ...]:
    """Return each message once. Notes do not count, as mypy gives some once per invocation."""
    found: dict[Message, Message] = {}
    for messages in groups:
        for message in messages:
            found.setdefault(message._replace(notes=""), message)
    return tuple(sorted(found.values()))


def _united(tables: Iterable[Mapping[str, tuple[T, ...]]]) -> dict[str, tuple[T, ...]]:
    found: dict[str, set[T]] = defaultdict(set)
    for table in tables:
        for key, values in table.items():
            found[key].update(values)
    return {key: tuple(sorted(values)) for key, values in found.items()}
