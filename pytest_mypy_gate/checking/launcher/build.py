"""Running mypy's build and saying how it ended.

The answer's `end` is `complete` only when the build has returned. Otherwise it is `blocked`
(mypy stopped at an error), `refused` (it did not accept its arguments), `empty` or `crashed`.
"""

from __future__ import annotations

import ast
import gc
import glob
import io
import os
import sys
import traceback
import warnings
from contextlib import redirect_stdout
from typing import Any

from mypy import build
from mypy.errors import CompileError
from mypy.find_sources import InvalidSourceList
from mypy.version import __version__ as release

from pytest_mypy_gate.checking import inputs
from pytest_mypy_gate.checking.job import Job
from pytest_mypy_gate.checking.launcher import columns, output, replay
from pytest_mypy_gate.checking.launcher.options import configure
from pytest_mypy_gate.checking.launcher.tracking import TrackedFiles, Tracker

_FORGETS_ERRORS = tuple(map(int, release.split(".")[:2])) < (1, 19)


def answer(job: Job) -> dict[str, Any]:
    sys.setrecursionlimit(2**14)  # as the mypy command does
    warnings.simplefilter("ignore")
    gc.disable()  # mypy makes little garbage, and looking for it takes a tenth of the run
    if not release.startswith(job.release):
        return {"end": "refused", "said": [f"expected mypy {job.release}, but found {release}"]}
    files = TrackedFiles(Tracker(job))
    said = io.StringIO()
    try:
        with redirect_stdout(said):
            sources, options = configure(job, files, said)
    except (SystemExit, CompileError, InvalidSourceList) as error:
        reason = "" if isinstance(error, SystemExit) else str(error)
        return {"end": "refused", "said": (said.getvalue() + reason).splitlines()[-1:]}
    if not sources:
        return {"end": "empty"}
    files.scripts = {source.path for source in sources if source.path}
    own = {os.path.abspath(path) for path in files.scripts}

    def is_foreign(path: str) -> bool:
        return os.path.abspath(path) not in own and inputs.is_dependency(
            inputs.portable(path, files.tracker.root)
        )

    _parse_newest_syntax(is_foreign)
    try:
        result = _build(job, sources, options, files, said)
    except (Exception, SystemExit):
        traceback.print_exc()
        culprit = replay.unwritable_module() if _FORGETS_ERRORS else None
        result = {"end": "crashed", "culprits": [culprit] if culprit else []}
    result["unreadable"] = {
        _package_of(path): path for path in result.get("culprits", ()) if is_foreign(path)
    }
    return result


def _build(
    job: Job, sources: list[Any], options: Any, files: TrackedFiles, said: io.StringIO
) -> dict[str, Any]:
    tracker = files.tracker
    lines: list[str] = []
    blockers: list[str] = []
    caching = _FORGETS_ERRORS and job.mypy_cache != os.devnull
    kept = replay.Replay(job.mypy_cache) if caching else None

    def flush(path: str | None, new: list[str], serious: bool) -> None:
        (blockers if path is None else lines).extend(new)
        if kept and path is not None:
            kept.checked(path, new)

    try:
        built = build.build(
            sources, options, flush_errors=flush, fscache=files, stdout=said, stderr=said
        )
    except CompileError:
        built = None
    if kept:
        kept.save(built)
    if built is None:
        errors, other = output.parse(blockers or lines, tracker.root)
        # After a file's first syntax error, the parser's further complaints are guesses.
        culprits = {error.path: error for error in reversed(errors) if error.code == "syntax"}
        errors = [e for e in errors if e.code != "syntax" or culprits[e.path] is e]
        return {"end": "blocked", "messages": errors, "said": other, "culprits": [*culprits]}

    errors, other = output.parse(
        (kept.lines(built.graph) if kept else lines) + blockers, tracker.root
    )
    errors = output.with_spans(errors, built.manager.errors, tracker.root)
    errors = columns.in_characters(errors, options, files.read)
    _record_environment(job, built.manager.search_paths.package_path, tracker)
    checked = (state.path for state in built.graph.values() if state.path and not state.ignore_all)
    return {
        "end": "complete",
        "messages": sorted(errors, key=lambda error: error.path),
        "said": said.getvalue().splitlines() + other,
        "files": sorted(inputs.portable(path, tracker.root) for path in checked),
        "inputs": tracker.finish(),
        "salts": tracker.salts,
        "imports": _imports(built.graph, tracker),
    }


def _imports(graph: dict[str, Any], tracker: Tracker) -> dict[str, list[str]]:
    """Map each of the project's files to those of them that it imports."""
    paths = {name: inputs.portable(state.xpath, tracker.root) for name, state in graph.items()}
    own = {name: path for name, path in paths.items() if path in tracker.salts}
    return {
        path: [own[other] for other in graph[name].dependencies if other in own]
        for name, path in own.items()
    }


def _record_environment(job: Job, package_path: list[str], tracker: Tracker) -> None:
    """Record what decides where packages are found, which Python read before mypy started."""
    for path in job.untyped.values():
        tracker.record("side", path)
    interpreter = job.interpreter or sys.executable
    tracker.record("side", os.path.join(os.path.dirname(interpreter), "..", "pyvenv.cfg"))
    for folder in package_path:
        tracker.record("list", folder)
        with tracker.quiet():
            for path in glob.glob(os.path.join(glob.escape(folder), "*.pth")):
                tracker.record("side", path)
    for folder in [*package_path, *os.environ.get("MYPYPATH", "").split(os.pathsep)]:
        if os.path.isabs(folder) and not inputs.is_dependency(
            inputs.portable(folder, tracker.root)
        ):
            tracker.record("root", ".")  # a copy of the project would still import from here


def _parse_newest_syntax(is_foreign: Any) -> None:
    """Let dependencies, but not the project, use syntax that is newer than the target."""
    real_parse: Any = ast.parse

    def parse(source: Any, filename: str = "<unknown>", *args: Any, **kwargs: Any) -> Any:
        if is_foreign(filename):
            kwargs.pop("feature_version", None)
        return real_parse(source, filename, *args, **kwargs)

    ast.parse = parse  # type: ignore[assignment]


def _package_of(path: str) -> str:
    """Return the name of the outermost package that holds a file."""
    folder, name = os.path.split(os.path.abspath(path))
    while glob.glob(os.path.join(glob.escape(folder), "__init__.py*")) and name:
        folder, name = os.path.split(folder)
    inner = name.partition(".")[0].replace("-stubs", "")
    namespace = folder.replace(os.sep, "/").partition("site-packages/")[2]
    return ".".join([*filter(None, namespace.split("/")), inner])
