"""What `init` says last: what mypy does not look at, and whether to commit."""

from __future__ import annotations

import ast
import re
import warnings
from pathlib import Path
from typing import Iterator, Sequence

from pytest_mypy_gate.common.runs import NOT_REPORTED, Run
from pytest_mypy_gate.matching.merge import Error
from pytest_mypy_gate.util import abridged, count

_UNRESOLVED = re.compile(r'(?:Cannot find implementation .*named|Library stubs not .*for) "(\w+)')
_FOLLOWS_FROM_ANY = ("Class cannot subclass", "Untyped decorator makes", "Returning Any")


def blind_spots(run: Run, root: Path) -> Iterator[str]:
    ignored = sorted(file for file, why in run.silenced.items() if why != NOT_REPORTED)
    if ignored:
        yield (
            f"Not looked at: {count(len(ignored), 'module')} with `ignore_errors` or a comment to"
            f" that effect ({abridged(ignored, 3)}). Remove it to bring each in."
        )
    functions = sum(_unannotated_functions(root / file) for file in run.skips_unannotated)
    if functions:
        yield (
            f"Not looked at: {count(functions, 'function')} without annotations. Set"
            " `check_untyped_defs = true` in mypy's config to bring them in."
        )


def next_step(recorded: Sequence[Error], *files: str) -> str:
    modules = {e: found[1] for e in recorded if (found := _UNRESOLVED.match(e.message))}
    paths = {error.path for error in modules}
    consequences = sum(
        e.path in paths and e.message.startswith(_FOLLOWS_FROM_ANY) for e in recorded
    )
    if 2 * (len(modules) + consequences) <= len(recorded):
        return f"Commit {' and '.join(files)}. `mypy-gate check` now fails on new errors."
    return (
        f"This baseline is not worth committing: {len(modules) + consequences} of its"
        f" {count(len(recorded), 'error')} come of unresolved imports. Install what provides"
        f" {abridged(sorted(set(modules.values())), 10)}, or its stubs, and run `mypy-gate update`."
    )


def _unannotated_functions(file: Path) -> int:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(file.read_bytes(), type_comments=True)
    except (SyntaxError, ValueError, OSError, RecursionError):
        return 0  # its syntax is newer than the running Python's
    functions = (
        n for n in ast.walk(tree) if isinstance(n, (ast.FunctionDef, ast.AsyncFunctionDef))
    )
    return sum(not _is_annotated(function) for function in functions)


def _is_annotated(function: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    parameters = (node for node in ast.walk(function.args) if isinstance(node, ast.arg))
    return bool(function.returns or function.type_comment or any(p.annotation for p in parameters))
