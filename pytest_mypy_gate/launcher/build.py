"""Running mypy's build, and saying how it ended."""

from __future__ import annotations

import io
import os
import sys
import traceback
import warnings
from pathlib import Path
from typing import Any

from mypy import build
from mypy.errors import CompileError, Errors
from mypy.modulefinder import BuildSource
from mypy.version import __version__ as release

from pytest_mypy_gate.cache.inputs import Input, Kind
from pytest_mypy_gate.cache.model import Answer, Verified
from pytest_mypy_gate.common.runs import Origin
from pytest_mypy_gate.environments import releases
from pytest_mypy_gate.launcher import columns, old_cache, older, output, parts, search_path, summary
from pytest_mypy_gate.launcher.dependencies import InstalledPackages
from pytest_mypy_gate.launcher.files import TrackedFiles
from pytest_mypy_gate.launcher.internals import instances, set_for_module
from pytest_mypy_gate.launcher.ledger import OpenLedger
from pytest_mypy_gate.launcher.modules import Graph
from pytest_mypy_gate.launcher.observer import Observer
from pytest_mypy_gate.launcher.options import configure
from pytest_mypy_gate.launcher.protocol import End, Job, Outcome, Remedies, Stop, Unfinished
from pytest_mypy_gate.launcher.watching import Watcher

_SAMPLE_MODULE = f"{parts.OWN_PREFIX}sample"


def outcome(job: Job) -> Outcome:
    sys.setrecursionlimit(2**14)  # as the mypy command does
    warnings.simplefilter("ignore")
    if not release.startswith(job.question.release):
        return Unfinished(End.UNTRUSTED, f"it calls itself {release}")
    try:
        return _Build(job).run()
    except Stop as stop:
        return stop.outcome
    except (Exception, SystemExit) as error:
        return _crash(error)


def _crash(error: BaseException) -> Unfinished:
    """Tell a crash of mypy or a plugin from an internal that the launcher did not find."""
    traceback.print_exc()
    while isinstance(error, SystemExit) and error.__context__:  # mypy has reported it, and exited
        error = error.__context__
    frames = traceback.extract_tb(error.__traceback__)
    is_mismatch = isinstance(error, (AttributeError, TypeError, KeyError, ValueError))
    if is_mismatch and frames and frames[-1].filename.startswith(os.path.dirname(__file__)):
        return Unfinished(End.UNTRUSTED, repr(error))
    return Unfinished(End.CRASHED)


class _Build:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._files = files = TrackedFiles(job.unsaved)
        self._watcher = Watcher(files, job.question.config_file, job.module_cache)
        self._adapter = older.Adapter(job.question.config_release)
        files.adapters.append(self._adapter.known_comments)
        self._setup = configure(job, files, self._adapter)
        self._options = options = self._setup.options
        files.scripts = {
            files.name_of(source.path) for source in self._setup.sources if source.path
        }
        with self._watcher.paused():
            self._dependencies = InstalledPackages(files, options, job.question.target.version)
            self._ledger = OpenLedger(job, self._setup.conditions, files, self._watcher.snapshot)
        forgets_errors = releases.quirks(job.question.release).forgets_errors
        self._keeper = old_cache.ErrorKeeper() if forgets_errors and job.module_cache else None
        self._lines: dict[str | None, list[str]] = {}  # by file; None has those of no module
        self._printed = io.StringIO()

    def run(self) -> Outcome:
        options = self._options
        self._dependencies.allow_newer_python()
        for package in self._ledger.last.untyped:
            set_for_module(
                options, f"{package}.*", follow_imports="skip", follow_imports_for_stubs=True
            )
        set_for_module(
            options, _SAMPLE_MODULE, ignore_errors=False, enable_error_code=[output.SAMPLE_CODE]
        )
        if options.plugins:
            search_path.for_plugins(self._job.question, self._dependencies.search_path)
            self._watcher.expect_plugins()
        observer = Observer(options, on_start=self._adapter.honour_newer_codes)
        try:
            built = build.build(
                [*self._setup.sources, BuildSource(output.SAMPLE, _SAMPLE_MODULE)],
                options,
                flush_errors=self._take_errors,
                fscache=self._files,
                stdout=self._printed,
                stderr=self._printed,
                extra_plugins=[observer],
            )
        except CompileError:
            self._watcher.finish()
            return self._blocked()
        except (Exception, SystemExit) as error:
            return self._crashed(error)
        return self._complete(built, Graph(built, observer, self._files))

    def _take_errors(self, path: str | None, lines: list[str], is_serious: bool) -> None:
        self._lines.setdefault(path and self._files.name_of(path), []).extend(lines)
        if self._keeper:
            self._keeper.before_caching()

    def _blocked(self) -> Unfinished:
        lines = self._lines.get(None) or [line for some in self._lines.values() for line in some]
        errors, other = output.parse(lines, self._files.name_of)
        records = (r for e in instances(Errors) for some in e.error_info_map.values() for r in some)
        blocking = {record.message for record in records if record.blocker}
        errors = [error for error in errors if error.text in blocking] or errors
        # After a file's first syntax error, the parser's further complaints are guesses.
        first = {error.path: error for error in reversed(errors) if error.code == "syntax"}
        errors = [e for e in errors if e.code != "syntax" or first[e.path] is e]
        remedies = self._without_reading(list(first))
        packages = parts.imported_as_package(errors, self._setup.sources)
        if packages and not remedies:
            known = self._job.remedies
            remedies = known._replace(packages={**known.packages, **packages})
        return Unfinished(End.BLOCKED, " ".join(other), tuple(errors), remedies)

    def _crashed(self, error: BaseException) -> Unfinished:
        crash = _crash(error)
        self._watcher.finish()
        culprit = old_cache.unwritable_module() if self._keeper else None
        if culprit is None:
            return crash
        remedies = self._without_reading([self._files.name_of(culprit)])
        return crash._replace(remedies=remedies) if remedies else Unfinished(End.CANNOT_CACHE)

    def _without_reading(self, culprits: list[str]) -> Remedies | None:
        """Return how to do without the installed packages that have these files, if any do."""
        package_of = self._dependencies.package_of
        untyped = dict(self._ledger.last.untyped)
        for culprit in filter(self._dependencies.home_of, culprits):
            home = f"{self._dependencies.home_of(culprit)}{package_of(culprit).replace('.', '/')}"
            for item in list(self._files.inputs):
                if item.name.startswith(home) and item.name.endswith((".py", ".pyi")):
                    self._files.depend_on(item.name)
            untyped[package_of(culprit)] = {
                item: value
                for item, value in self._files.inputs.items()
                if item.kind is Kind.CONTENT and item.name.startswith(home)
            }
        if untyped.keys() == self._ledger.last.untyped.keys():
            return None
        return self._job.remedies._replace(untyped=untyped)

    def _fresh_errors(self, built: Any, graph: Graph) -> tuple[Verified, Verified]:
        """Return the errors that mypy did not just replay: with its own columns, and with ours."""
        name_of, errors = self._files.name_of, built.manager.errors
        reused = {path for name, path in graph.paths.items() if name not in graph.checked}
        lines = (line for path, some in self._lines.items() if path not in reused for line in some)
        sample_file = built.graph[_SAMPLE_MODULE].xpath
        checked_files = {sample_file, *(graph.states[name].xpath for name in graph.checked)}
        counted = {
            name_of(file): errors.error_info_map.get(file, ())
            for file in checked_files - errors.ignored_files
        }
        printed = output.parse(lines, name_of)
        verified = output.verify(printed, counted, name_of(sample_file))
        sample = output.sample_error(printed, name_of(sample_file))
        return verified, columns.in_characters(verified, sample.column, self._files.source)

    def _origins(self, errors: Verified, built: Any, graph: Graph) -> list[tuple[Origin, ...]]:
        if not self._job.question.wants_origins:
            return []
        from pytest_mypy_gate.launcher import definitions, origins  # `check` does not pay for them

        own = {
            name: path for name, path in graph.paths.items() if self._dependencies.is_users(path)
        }
        modules = {path: name for name, path in own.items()}
        lookup = definitions.Definitions(built, own.get)
        return [
            origins.of_error(e, modules[e.path], lookup) if e.path in modules else ()
            for e in errors
        ]

    def _refuse_todays_code(self, graph: Graph) -> None:
        """Stop if the check of a base commit read a module of the working tree."""
        redirect = self._job.question.redirect
        if redirect is None:
            return
        for name in filter(self._dependencies.is_users, graph.paths.values()):
            parents = Path(os.path.abspath(name)).parents
            is_at_the_base = Path(redirect.copy).parent in parents  # or in a folder beside it
            if Path(redirect.checkout) in parents and not is_at_the_base:
                raise Stop(End.REFUSED, f"its settings lead out of the base commit, to {name}")

    def _complete(self, built: Any, graph: Graph) -> Answer:
        files, last = self._files, self._ledger.last
        plugin_inputs = {**last.plugin_inputs, **self._watcher.finish()}
        plugin_inputs.update(self._dependencies.place_if_needed(plugin_inputs))
        for name in self._watcher.changed_files():
            raise Stop(End.UNSTABLE, name)
        as_given, fresh = self._fresh_errors(built, graph)
        modules = graph.modules(last.modules, fresh)
        for path in graph.paths.values():
            files.depend_on(path)
        self._ledger.close(graph, modules, plugin_inputs)

        seen = summary.Summary(modules, graph, self._dependencies)
        self._refuse_todays_code(graph)
        packages, not_found = seen.packages(), seen.not_found()
        for folder in packages:
            self._watcher.record(Kind.TYPE, folder)
        summary.record_environment(self._options, self._dependencies, self._watcher)
        sample = files.name_of(output.SAMPLE)
        # The project's own files come first, where a later run will soonest find a change.
        own = [Input(Kind.CONTENT, module.path) for module in seen.own.values()]
        values = {item: files.inputs[item] for item in (*own, *files.inputs) if item.name != sample}
        values.update(self._dependencies.place_if_needed(values))
        for of_package in last.untyped.values():
            values.update(of_package)
        reused = (module for name, module in modules.items() if name not in graph.checked)
        because = f", as {self._ledger.cold_because}" if self._ledger.cold_because else ""
        return Answer(
            messages=output.with_earlier(fresh, (m for module in reused for m in module.messages)),
            exact=bool(self._ledger.cold_because),
            inputs=values,
            plugin_inputs=plugin_inputs,
            module_words=graph.looked_up_words(modules),
            parts=self._setup.parts,
            files=seen.files(),
            silenced=seen.silenced(),
            used_ignores=seen.used_ignores(),
            imports=seen.imports(),
            outside_imports=seen.outside_imports(),
            skips_unannotated=seen.skips_unannotated(),
            origins=dict(zip(fresh, self._origins(as_given, built, graph))),
            not_found=not_found,
            packages=tuple(packages.values()),
            untyped=tuple(sorted(last.untyped)),
            lacking=seen.lacking(),
            warnings=(*self._setup.warnings, *filter(None, self._printed.getvalue().splitlines())),
            effort=f"checked {len(graph.checked)} of {len(modules)} modules{because}",
        )
