"""The ledger beside mypy's cache: opening it before a build, and holding the build against it."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from pathlib import Path

from pytest_mypy_gate.cache import ledger, store
from pytest_mypy_gate.cache.inputs import ONLY_FOR_EXACT_RUNS, Inputs
from pytest_mypy_gate.cache.ledger import ImportGraph, Ledger, Module
from pytest_mypy_gate.cache.snapshot import Snapshot
from pytest_mypy_gate.environments import releases
from pytest_mypy_gate.launcher.files import TrackedFiles
from pytest_mypy_gate.launcher.modules import Graph
from pytest_mypy_gate.launcher.protocol import End, Job, Stop


class OpenLedger:
    """Decides which modules mypy may take from its cache, and verifies that afterwards.

    A mypy that is killed leaves the old ledger. It still holds, since whatever that run wrote has
    a nonce that the ledger does not know.
    """

    def __init__(self, job: Job, conditions: str, files: TrackedFiles, snapshot: Snapshot) -> None:
        """`conditions` is a digest of all that bears on the result of every module."""
        self._job, self._files = job, files
        self._file = Path(job.module_cache, f"ledger-{conditions}") if job.module_cache else None
        last = self._load() if job.reuses_modules else None
        self.cold_because = _why_cold(last, job, snapshot, files.folder)
        if last is None or self.cold_because:
            self.last = Ledger(untyped=job.remedies.untyped)
            self._empty_the_cache()
        else:
            self.last, modules = last, last.modules
            guess = ledger.guessed_changes(modules, files.content, files.source)
            reused = modules.keys() - ImportGraph(modules).to_check(guess)
            files.keep_nonces({modules[name].path: modules[name].nonce for name in reused})

    def close(self, graph: Graph, modules: dict[str, Module], plugin_inputs: Inputs) -> None:
        """Keep the results that hold, and stop if there are others: mypy must run again."""
        written = self._files.written_since(graph.paths[name] for name in graph.checked)
        if written:
            raise Stop(End.UNSTABLE, min(written))
        now = Ledger(
            plugin_inputs,
            modules,
            graph.submodules(),
            self.last.untyped,
            self._imports_of_untyped(modules),
        )
        if self.cold_because and graph.checked != modules.keys():
            raise Stop(End.UNTRUSTED, "it skipped modules although its cache was empty")
        outdated = set() if self.cold_because else self._outdated(now, graph)
        if self._file:
            holding = {name: module for name, module in modules.items() if name not in outdated}
            store.save(self._file, now._replace(modules=holding))
        if outdated:
            raise Stop(End.OUTDATED)

    def _outdated(self, now: Ledger, graph: Graph) -> set[str]:
        """Return the modules whose result cannot stand, and all that were checked against them."""
        last, modules = self.last, now.modules
        if not now.imports_of_untyped >= last.imports_of_untyped:
            raise Stop(End.NEEDS_COLD_RUN)  # perhaps mypy can read all that is imported now
        if any(not modules[n].silenced for n in ledger.never_imported(graph.sources, modules)):
            raise Stop(End.NEEDS_COLD_RUN)
        imports = ImportGraph(modules)
        needed = imports.to_check(ledger.actual_changes(last.modules, modules))
        came_or_went = {name.lstrip("?") for name in now.submodules ^ last.submodules}
        users = ledger.using_submodules(came_or_went, modules, self._files.source)
        # Typeshed imports all that it uses, and nearly every module can reach it.
        needed |= {name for name in users if not graph.is_typeshed(name)}
        wrong = (needed - graph.checked) | graph.half_checked
        if releases.quirks(self._job.question.release).sees_unimported_submodules:
            wrong |= graph.missed_submodules(modules)
        return imports.reaching(wrong)

    def _imports_of_untyped(self, modules: dict[str, Module]) -> frozenset[str]:
        packages = tuple(f"{package}." for package in self.last.untyped)
        imports = (name for module in modules.values() for name in module.imports)
        return frozenset(n for n in (imports if packages else ()) if f"{n}.".startswith(packages))

    def _load(self) -> Ledger | None:
        if self._file is None:
            return None
        last = store.load(self._file, Ledger)
        if last is None and self._job.first_cache:
            _copy_cache(Path(self._job.first_cache), self._file)
            last = store.load(self._file, Ledger)
        return last and last.with_our_prefix()

    def _empty_the_cache(self) -> None:
        if self._file:
            for old in self._file.parent.glob("ledger-*"):
                old.unlink()  # first, in case we are killed halfway
            shutil.rmtree(self._file.parent, ignore_errors=True)
            self._file.parent.mkdir(exist_ok=True)


def _copy_cache(other: Path, ledger_file: Path) -> None:
    """Start from another cache. Hard links are safe, since files are replaced, never rewritten."""
    if (other / ledger_file.name).exists():
        shutil.rmtree(ledger_file.parent, ignore_errors=True)
        with suppress(OSError):  # mypy checks whatever is missing
            drafts = shutil.ignore_patterns("*.draft")
            shutil.copytree(other, ledger_file.parent, ignore=drafts, copy_function=os.link)


def _why_cold(last: Ledger | None, job: Job, snapshot: Snapshot, folder: str) -> str:
    if not job.reuses_modules:
        return "it started from an empty cache"
    if last is None:
        return "there were no earlier results with these options and this release"
    if job.remedies.untyped and job.remedies.untyped.keys() != last.untyped.keys():
        return "a package cannot be read"
    seen = {
        i: value for i, value in last.plugin_inputs.items() if i.kind not in ONLY_FOR_EXACT_RUNS
    }
    for recorded in (seen, *last.untyped.values()):
        changed = snapshot.first_change(recorded, folder)
        if changed:
            return f"{changed} changed, on which any result may depend"
    return ""
