"""Storing the answers to one question, and telling whether one of them still holds."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import NamedTuple

from pytest_mypy_gate.cache import inputs, last_exact, store
from pytest_mypy_gate.cache.inputs import ONLY_FOR_EXACT_RUNS, PREFIX, with_our_prefix
from pytest_mypy_gate.cache.last_exact import LastExact
from pytest_mypy_gate.cache.model import Answer, Question
from pytest_mypy_gate.cache.snapshot import Snapshot
from pytest_mypy_gate.common.runs import Message
from pytest_mypy_gate.settings import Check, mypy_config

# Besides those that the config names, and those that a plugin reads.
_VARIABLES = ("MYPYPATH", "MYPY_NUM_WORKERS", "PYTHONPATH", "PYTHONNOUSERSITE", "PYTHONUSERBASE")


class _Record(NamedTuple):
    key: str
    prefix: str
    answer: Answer


class Lookup(NamedTuple):
    answer: Answer | None
    why_not: str = ""


class Slot:
    """The folder for one question: its last exact and quick answers, and mypy's own cache."""

    def __init__(
        self, question: Question, check: Check, root: Path, parent: Path, snapshot: Snapshot
    ) -> None:
        self.folder = parent / _name(question, check, root)
        self.module_cache = self.folder / "mypy"
        self._key = _key(question, check, root, snapshot)
        self._snapshot, self._start = snapshot, str(check.folder)

    def lookup(self, exact: bool) -> Lookup:
        """Return a stored answer whose inputs are unchanged. An exact one is preferred."""
        found = self._lookup("exact", exact)
        if found.answer or exact or not (self.folder / "quick").exists():
            return found
        return self._lookup("quick", exact)

    def keep(self, answer: Answer) -> None:
        """Store an answer that mypy has just given. The caller holds the lock."""
        self._snapshot.admit(answer.inputs, self._start)
        if answer.exact:
            lines = last_exact.of(answer.messages, answer.files, self._read)
            store.save(self.folder / "last-exact", lines)
            (self.folder / "quick").unlink(missing_ok=True)
        name = "exact" if answer.exact else "quick"
        store.save(self.folder / name, _Record(self._key, PREFIX, answer))

    def unconfirmed(self, answer: Answer) -> list[Message]:
        """Return a quick answer's errors on old lines that the last exact run did not have."""
        last = store.load(self.folder / "last-exact", LastExact)
        if last is None:
            return list(answer.messages)
        return last_exact.unconfirmed(last, answer.messages, answer.files, self._read)

    def _read(self, name: str) -> bytes:
        return self._snapshot.read(name, self._start) or b""

    def _lookup(self, name: str, exact: bool) -> Lookup:
        record = store.load(self.folder / name, _Record)
        if record is None:
            return Lookup(None, "there is no earlier answer")
        if record.key != self._key:
            return Lookup(None, "its settings, its mypy or an environment variable changed")
        answer = record.answer
        seen = with_our_prefix({**answer.inputs, **answer.plugin_inputs}, record.prefix)
        unseen = {i: v for i, v in answer.plugin_inputs.items() if i.kind in ONLY_FOR_EXACT_RUNS}
        if unseen and not exact and self._snapshot.first_change(unseen, self._start):
            seen = {item: value for item, value in seen.items() if item not in unseen}
            answer = answer._replace(exact=False)
        changed = self._snapshot.first_change(seen, self._start, answer.module_words)
        return Lookup(None, f"{changed} changed") if changed else Lookup(answer)


def _name(question: Question, check: Check, root: Path) -> str:
    # tox environments run side by side, so each environment in the project has its own folders.
    # One elsewhere may exist for a single run, so those share theirs.
    is_inside = root in Path(sys.prefix).parents
    environment = inputs.portable(sys.prefix, str(root)) if is_inside else ""
    checker = (sys.version_info[:2], environment, question.mypy_home is None)
    which = (question.target.platform, check.name, question.part, checker)
    return f"{question.target.version}-{_short_hash(which)}"


def _key(question: Question, check: Check, root: Path, snapshot: Snapshot) -> str:
    config = question.config_text
    if check.config and check.config.path.suffix == ".toml":
        # Only a plugin may read the other tables, so a new version number changes nothing.
        config = (
            config if mypy_config.listed("plugins", check.config) else ascii(check.config.options)
        )
    interpreter = question.interpreter and inputs.portable(question.interpreter, str(root))
    if question.interpreter == sys.executable:
        interpreter = ""  # `python` and `python3` in our own environment are the same
    names = sorted({*_VARIABLES, *mypy_config.variables_in(config)})
    variables = [(name, snapshot.environment.get(name)) for name in names]
    place = check.folder if check.folder != root else None  # the rest lies outside a member
    portable = question._replace(config_text=config, interpreter=interpreter)
    return _short_hash((portable, sys.version, variables, place))


def _short_hash(value: object) -> str:
    return inputs.digest(ascii(value).encode())[:16]
