"""The ledger beside mypy's cache: opening it before a build, and closing it afterwards."""

from __future__ import annotations

import functools
import glob
import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Mapping

from pytest_mypy_gate.checking import cache, changes, reuse, skeletons
from pytest_mypy_gate.checking.inputs import Input, Inputs, Prober
from pytest_mypy_gate.checking.launcher import trees
from pytest_mypy_gate.checking.launcher.files import TrackedFiles
from pytest_mypy_gate.checking.launcher.modules import Graph
from pytest_mypy_gate.checking.launcher.options import Setup
from pytest_mypy_gate.checking.launcher.stop import Stop
from pytest_mypy_gate.checking.protocol import End, Job
from pytest_mypy_gate.checking.reuse import Changes, Ledger, Module, Work


class OpenLedger:
    """While it is open there is no file, so a mypy that is killed leaves nothing to trust."""

    def __init__(self, job: Job, setup: Setup, files: TrackedFiles, prober: Prober) -> None:
        self._file = Path(job.mypy_cache, f"ledger-{setup.conditions}")
        self._is_kept = not job.remedies.without_cache
        self._quirks = job.question.quirks
        self._files = files
        if job.other_caches and not self._file.exists():
            _start_from_another(job.other_caches, self._file)
        last = cache.load(self._file, Ledger)
        self._file.unlink(missing_ok=True)
        self.cold_because = _why_cold(last, job, prober)
        if last is None or self.cold_because:
            last = Ledger(untyped=job.remedies.untyped)
            shutil.rmtree(job.mypy_cache, ignore_errors=True)
            os.makedirs(job.mypy_cache, exist_ok=True)
        self.last = last
        self._options = setup.options
        self._plan()

    def _plan(self) -> None:
        """Have mypy take each module from its cache, from its skeleton or from its source."""
        read = self._files.source
        functions_in = functools.partial(trees.functions_in, options=self._options)
        modules, changed = changes.expected(self.last.modules, read, functions_in)
        work = self._work(modules, changed)
        reused = (modules[name] for name in modules.keys() - work.whole - work.as_skeleton)
        self._files.keep_salts({module.path: module.salt for module in reused})
        self._files.skeletons = {
            module.path: skeletons.shortened(read(module.path) or b"", module.skeleton.bodies)
            for module in (modules[name] for name in work.as_skeleton)
            if module.skeleton and module.skeleton.bodies
            if module.content not in self.last.bad_skeletons
        }

    def _work(self, modules: Mapping[str, Module], changed: Changes) -> Work:
        if self._options.plugins:  # one may look up a function that no code names
            interfaces = {*changed.interfaces, *changed.functions}
            changed = changed._replace(functions={}, interfaces=interfaces)
        return reuse.work(modules, changed, self._files.source)

    def restore(self) -> None:
        """A typo should not cost a cold run."""
        self._save(self.last)

    def close(
        self, graph: Graph, modules: dict[str, Module], plugin_inputs: Mapping[Input, str]
    ) -> None:
        """Keep the results that hold, and stop if there are others: mypy must run again."""
        last, submodules = self.last, graph.submodules()
        imports_of_untyped = frozenset(
            name
            for module in (modules.values() if last.untyped else ())
            for name in module.imports
            if any(f"{name}.".startswith(f"{package}.") for package in last.untyped)
        )
        if not imports_of_untyped >= last.imports_of_untyped:
            raise Stop(End.NEEDS_COLD_RUN)  # perhaps mypy can read all that is imported now
        strays = reuse.never_imported(graph.sources, modules) if last.modules else ()
        if any(not modules[name].silenced for name in strays):
            raise Stop(End.NEEDS_COLD_RUN)

        doubted = set(graph.half_checked)
        if last.modules:
            came_or_went = {name.lstrip("?") for name in submodules ^ last.submodules}
            users = reuse.using_submodules(came_or_went, modules, self._files.source)
            # Typeshed imports all that it uses, and nearly every module can reach it.
            doubted |= {name for name in users if not graph.is_typeshed(name)}
        written = self._files.written_since(graph.paths.values())
        unsure = {name for name, path in graph.paths.items() if path in written}
        if self._quirks.sees_unimported_submodules:
            unsure |= graph.missed_submodules(modules)
        changed = changes.actual(last.modules, modules)
        done = Work(whole=graph.checked - unsure, as_skeleton=graph.skeletons)
        outdated = reuse.outdated(modules, self._work(modules, changed), done, doubted | unsure)
        is_explained = bool(changed.interfaces & changed.edited)
        at_fault = () if is_explained else changed.interfaces & graph.skeletons
        self._save(
            last._replace(
                plugin_inputs=plugin_inputs,
                modules={name: modules[name] for name in modules if name not in outdated},
                submodules=submodules,
                imports_of_untyped=imports_of_untyped,
                bad_skeletons=last.bad_skeletons | {modules[name].content for name in at_fault},
            )
        )
        if written:
            raise Stop(End.UNSTABLE, min(written))
        if outdated:
            raise Stop(End.OUTDATED)

    def _save(self, ledger: Ledger) -> None:
        if self._is_kept and ledger.modules:
            cache.save(self._file, ledger)


def _start_from_another(caches: str, ledger: Path) -> None:
    """Take the results of an invocation with equal options, for the modules that both have.

    Hard links are safe, because mypy replaces its files and never rewrites them.
    """
    others = [Path(path) for path in glob.glob(os.path.join(caches, ledger.name))]
    with suppress(OSError):
        others.sort(key=os.path.getsize, reverse=True)  # the largest is likely to share the most
    for other in others:
        shutil.rmtree(ledger.parent, ignore_errors=True)
        with suppress(OSError):
            shutil.copytree(other.parent, ledger.parent, copy_function=os.link)
            if ledger.samefile(other):  # otherwise that invocation has started in the meantime
                return
    ledger.unlink(missing_ok=True)


def _why_cold(last: Ledger | None, job: Job, prober: Prober) -> str:
    if last is None or job.remedies.without_cache:
        return "there were no earlier results with these options and this release"
    if job.remedies.untyped and job.remedies.untyped.keys() != last.untyped.keys():
        return "a package cannot be read"
    for values in (last.plugin_inputs, *last.untyped.values()):
        changed = prober.first_change(Inputs(values))
        if changed:
            return f"{changed} changed, on which any result may depend"
    return ""
