"""The ledger beside mypy's cache, which tells a quick run which earlier results it may reuse.

There is one rule: mypy checks again each edited module, and every module that can reach one through
any chain of imports. mypy's own rule is laxer, and misses errors that come by an indirect import.
After any change but the edit of a module, the cache starts empty.

A mypy that is killed leaves the old ledger. It still holds, since whatever that run wrote has a
nonce that the ledger does not know; see files.py.
"""

from __future__ import annotations

import re
import shutil
from pathlib import Path
from typing import Any, Iterator, NamedTuple

from pytest_mypy_gate.environments import releases
from pytest_mypy_gate.launcher import Stop, older
from pytest_mypy_gate.launcher.files import TrackedFiles
from pytest_mypy_gate.launcher.modules import Module, Modules
from pytest_mypy_gate.launcher.sources import OWN_PREFIX
from pytest_mypy_gate.runs import Job, cache, failures, importers
from pytest_mypy_gate.runs.inputs import Inputs, Kind, Snapshot, digest

_MISSING_NAME = re.compile(r'(?:Module has no attribute|Name(?= "\w+\.)) "([\w.]+)"')


class _Record(NamedTuple):
    key: str = ""
    inputs: Inputs = Inputs()
    modules: Modules = {}


class Ledger:
    """Decides before the build which modules mypy may reuse, and holds the build against that."""

    def __init__(self, job: Job, files: TrackedFiles, snapshot: Snapshot) -> None:
        self._job = job
        self._file = Path(job.module_cache, "ledger") if job.module_cache else None
        sources = digest(ascii(sorted(files.scripts)).encode())
        self._key = cache.key_of(job, snapshot.environment) + sources
        self._last = _Record()
        self.cold_because = "it started from an empty cache"
        if self._file:
            self.cold_because = self._open(self._file, files, snapshot)
        if self._file and self.cold_because:
            self._file.unlink(missing_ok=True)  # first, in case we are killed halfway
            shutil.rmtree(self._file.parent, ignore_errors=True)
            self._file.parent.mkdir(exist_ok=True)

    def _open(self, file: Path, files: TrackedFiles, snapshot: Snapshot) -> str:
        """Let mypy reuse what no edit concerns, or say why it may reuse nothing."""
        last = cache.load(file, _Record)
        if last is None or last.key != self._key:
            return "there were no earlier results with these settings and sources"
        paths = {module.path for module in last.modules.values()}
        for item in snapshot.changes(last.inputs, files.folder):
            is_edit = item.kind is Kind.SOURCE and item.name in paths
            if not is_edit and item.kind not in (Kind.ALL_VARIABLES, Kind.UNKNOWABLE):
                return f"{item} changed, on which any result may depend"
        edited = (n for n, m in last.modules.items() if files.content(m.path) != m.content)
        stale = importers(edited, {name: m.uses for name, m in last.modules.items()})
        files.nonces = {m.path: m.nonce for n, m in last.modules.items() if n not in stale}
        self._last = last
        return ""

    def with_reused(self, checked: dict[str, Module], built: Any) -> dict[str, Module]:
        """Add the modules that mypy took from its cache, or stop if their results cannot stand."""
        last = self._last.modules
        reused = {n for n in built.graph if n not in checked and not n.startswith(OWN_PREFIX)}
        if self.cold_because and reused:
            raise Stop(failures.untrusted("it skipped modules although its cache was empty"))
        modules = {**{name: last[name] for name in reused & last.keys()}, **checked}
        # mypy may lose the import errors of a module that it checks again on its own initiative.
        is_unknown = not reused <= last.keys() - built.manager.rechecked_modules
        if self._file and last and (is_unknown or any(self._doubtful_submodules(modules, checked))):
            self._file.unlink()
            raise Stop(self._job)
        return modules

    def _doubtful_submodules(self, modules: Modules, checked: Modules) -> Iterator[str]:
        """After `import a`, mypy may accept `a.b` because some unrelated module imports that."""
        last, lasting = self._last.modules, modules.keys() & self._last.modules.keys()
        now, then = ({*some}.union(*(m.uses for m in some.values())) for some in (modules, last))
        yield from (name for name in now ^ then if name.rpartition(".")[0] in lasting)
        if not older.has(releases.HIDES_SUBMODULES):
            # It sees only those that it parsed, and a cold run parses them all.
            for module in checked.values():
                missing = filter(None, (_MISSING_NAME.match(m.text) for m in module.messages))
                words = {word for match in missing for word in match[1].split(".")}
                meant = {f"{package}.{word}" for word in words for package in module.uses}
                yield from (meant & modules.keys()) - checked.keys()

    def close(self, modules: Modules, inputs: Inputs) -> Inputs:
        """Record a complete build. Return its inputs, with those of the modules that it reused."""
        last = self._last.inputs.here()
        inputs = Inputs({**last.values, **inputs.values}, last.module_words | inputs.module_words)
        if self._file:
            cache.save(self._file, _Record(self._key, inputs, modules))
        return inputs
