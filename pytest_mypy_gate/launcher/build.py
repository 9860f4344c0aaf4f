"""One job, from top to bottom: mypy's options and sources, its build, and the run to reply with."""

from __future__ import annotations

import io
import os
import sys
import traceback
import warnings
from typing import Any

from mypy import build, errorcodes
from mypy.errors import CompileError, Errors
from mypy.modulefinder import BuildSource
from mypy.version import __version__ as release

from pytest_mypy_gate.launcher import Stop, instances, older, output, set_for_module, sources
from pytest_mypy_gate.launcher.files import TrackedFiles
from pytest_mypy_gate.launcher.ledger import Ledger
from pytest_mypy_gate.launcher.modules import Observer, summed_up
from pytest_mypy_gate.launcher.options import configure
from pytest_mypy_gate.launcher.packages import Fit, InstalledPackages, arrange
from pytest_mypy_gate.launcher.watching import Watcher
from pytest_mypy_gate.runs import Failure, Job, Run, Why, failures
from pytest_mypy_gate.runs.inputs import Inputs

_SAMPLE = f"{sources.OWN_PREFIX}sample"  # the name of a module


def reply_to(job: Job) -> Run | Job | None:
    """Return the job's run, or a job to run instead, or None after a crash."""
    sys.setrecursionlimit(2**14)  # as the mypy command does
    warnings.simplefilter("ignore")
    try:
        return _run(job)
    except Stop as stop:
        reply: Failure | Job | None = stop.reply
    except (Exception, SystemExit) as error:
        traceback.print_exc()
        reply = _mismatch(error)
    return Run(job.target, job.environment.release, reply) if isinstance(reply, Failure) else reply


def _run(job: Job) -> Run:
    if not release.startswith(job.environment.release):
        raise Stop(failures.untrusted(f"it calls itself {release}"))
    adapter = older.Adapter(job.environment.config_release)
    files = TrackedFiles(job, adapter.known_comments)
    watcher = Watcher(job, files)
    found, options, remarks = configure(job, files, adapter)
    parts = sources.split(found)
    found = sources.of_part(parts, job, options)
    files.scripts = {files.name_of(source.path) for source in found if source.path}
    own_path = arrange(job, with_own=False)
    with watcher.paused():
        packages = InstalledPackages(job, files, options)
        fit = Fit(packages)
        ledger = Ledger(job, files, watcher.snapshot)
    if options.plugins:
        packages.offer_plugins(own_path)
        watcher.expect_plugins()

    set_for_module(options, _SAMPLE, ignore_errors=False, enable_error_code=[output.SAMPLE_CODE])
    observer = Observer(options, packages, fit, on_start=adapter.honour_newer_codes)
    moved = sources.follow_moves(job, options, sources.Search(files))
    found = [*sources.pointers_to(own_path, "own"), *moved, *found]
    printed = io.StringIO()
    try:
        built = build.build(
            [*found, BuildSource(output.SAMPLE, _SAMPLE)],
            options,
            flush_errors=observer.take_errors,
            fscache=files,
            stdout=printed,
            stderr=printed,
            extra_plugins=[observer],
        )
    except CompileError:
        watcher.finish()
        fit.require_all()
        raise Stop(_blocked(observer, packages, found)) from None
    watcher.finish()
    fit.require_all(built.manager.missing_modules)

    checked = observer.checked_modules(built)
    # Not the installed ones: uv touches those whenever it links them into another place.
    written = files.written_since(filter(packages.is_users, (m.path for m in checked.values())))
    if written:
        raise Stop(Failure(min(written), why=Why.CHANGED))
    modules = ledger.with_reused(checked, built)
    run = summed_up(modules, built, packages)
    words = observer.words.union(built.manager.find_module_cache.results, modules)
    inputs = Inputs(files.inputs, frozenset(w for name in words for w in name.lower().split(".")))
    because = f", as {ledger.cold_because}" if ledger.cold_because else ""
    names = (package.name for package in run.packages)
    return run._replace(
        exact=bool(ledger.cold_because),
        inputs=ledger.close(modules, inputs),
        sources={job.check.name: tuple(sorted(map(files.from_root, files.scripts)))},
        supplied=job.wanted if job.environment.site_packages else frozenset(names),
        parts=len(parts),
        codes=frozenset(errorcodes.error_codes),
        warnings=(*remarks, *fit.warnings(), *filter(None, printed.getvalue().splitlines())),
        effort=f"checked {len(checked)} of {len(modules)} modules{because}",
    )


def _blocked(observer: Observer, packages: InstalledPackages, found: list[Any]) -> Failure | Job:
    """Say at which errors mypy stopped, unless another job gets past them."""
    job, files = packages.job, packages.files
    lines = observer.lines.get(None) or [line for some in observer.lines.values() for line in some]
    errors, other = output.parse(lines, files.name_of)
    records = (r for e in instances(Errors) for some in e.error_info_map.values() for r in some)
    blocking = {record.message for record in records if record.blocker}
    errors = [error for error in errors if error.text in blocking] or errors
    # After a file's first syntax error, the parser's further complaints are guesses.
    first = {error.path: error for error in reversed(errors) if error.code == "syntax"}
    errors = [e for e in errors if e.code != "syntax" or first[e.path] is e]
    names = {**job.package_names, **sources.imported_as_package(errors, found)}
    if names != job.package_names:
        return job._replace(package_names=names)
    blockers = tuple(error._replace(path=files.from_root(error.path)) for error in errors)
    for path in (error.path for error in errors if packages.home_of(error.path)):
        owner = packages.owner(path)
        named = f"{owner.name} {owner.release}" if owner else "an installed package"
        return failures.unreadable(named, blockers, job.target.version)
    return failures.blocked(blockers, " ".join(other), job.target.version)


def _mismatch(error: BaseException) -> Failure | None:
    """Tell an internal that the launcher did not find from a crash of mypy or a plugin."""
    while isinstance(error, SystemExit) and error.__context__:  # mypy has reported it, and exited
        error = error.__context__
    frames = traceback.extract_tb(error.__traceback__)
    is_ours = frames and frames[-1].filename.startswith(os.path.dirname(__file__))
    if is_ours and isinstance(error, (AttributeError, TypeError, KeyError, ValueError)):
        return failures.untrusted(repr(error))
    return None
