"""What the gate asks of git. Nothing here changes the working tree, the index or the stash."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Iterator, NamedTuple

from pytest_mypy_gate.errors import GateError

_DEEPEN = "Run `git fetch --unshallow` (on GitHub, check out with fetch-depth: 0)."
_PLAIN_CHECKOUT = (
    *("-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false"),
    *("-c", "core.fsmonitor="),  # it would start a daemon for the copy
    # Files in Git LFS stay pointers: they are large, may need the network, and are not code.
    *("-c", "filter.lfs.smudge=", "-c", "filter.lfs.process=", "-c", "filter.lfs.required=false"),
)
_SUBMODULE_ENTRY = re.compile(r"160000 (?P<commit>\w+) 0\t(?P<path>.*)", re.S)
_SUBMODULE_PATH = re.compile(r"submodule\.(?P<name>.*)\.path\n(?P<path>.*)")
# A git hook sets these for its own folder, which need not be ours.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE")


class Failure(GateError):
    """git ran, and refused."""


class Submodule(NamedTuple):
    path: str
    commit: str
    name: str | None  # None for a repository that was added without `git submodule`


def top(root: Path) -> Path | None:
    """Return the top of the repository that holds the project."""
    return next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), None)


def prefix(root: Path) -> str:
    """Return the way from the top of the repository to the project, ending in a slash."""
    workspace = os.environ.get("GITHUB_WORKSPACE")  # a checkout made without git has no .git
    start = top(root) or (Path(workspace).resolve() if workspace else root)
    return f"{root.relative_to(start).as_posix()}/" if start in root.parents else ""


def head(root: Path) -> str | None:
    try:
        return _text(root, "rev-parse", "--verify", "HEAD")
    except GateError:
        names = ("GITHUB_SHA", "CI_COMMIT_SHA", "BUILD_SOURCEVERSION")
        return next(filter(None, map(os.environ.get, names)), None)


def merge_base(root: Path, ref: str, flag: str) -> str:
    """Return the commit at which HEAD left `ref`. `flag` is the option that asked, for messages."""
    if top(root) is None:
        raise GateError(f"{flag} needs a git repository, and {root} is not in one.")
    is_shallow = _text(root, "rev-parse", "--is-shallow-repository") == "true"
    try:
        commit = _text(root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    except GateError:
        remedy = _how_to_fetch(ref, flag, is_shallow)
        raise GateError(f"{flag}: git does not know {ref!r}. {remedy}") from None
    try:
        base = _text(root, "merge-base", commit, "HEAD")
    except GateError:
        why = f"this clone is too shallow. {_DEEPEN}" if is_shallow else "they share no history."
        raise GateError(f"{flag}: {ref!r} and HEAD have no merge base: {why}") from None
    # Where history is cut off above the commit found, a nearer merge base may be hidden.
    if is_shallow and _text(root, "rev-list", "--max-parents=0", commit, "HEAD", f"^{base}"):
        raise GateError(
            f"{flag}: this clone is too shallow to be sure of the merge base. {_DEEPEN}"
        )
    return base


def _how_to_fetch(ref: str, flag: str, is_shallow: bool) -> str:
    branch = re.sub(r"^origin/", "", ref)
    refspec = shlex.quote(f"+refs/heads/{branch}:refs/remotes/origin/{branch}")
    use = f"use {flag} {shlex.quote(f'origin/{branch}')}"
    if not is_shallow:
        return f"Run `git fetch origin {refspec}` and {use}."
    return (
        f"Run `git fetch --unshallow origin {refspec}` and {use}."
        " This clone is shallow; on GitHub, check out with fetch-depth: 0."
    )


def file_at(root: Path, commit: str, path: str) -> bytes | None:
    """Return what a file held in a commit, or None if it had none. `path` starts at `root`."""
    if not _paths(root, "ls-tree", "-z", commit, "--", f":(literal){path}"):
        return None
    name = f"{commit}:./{Path(os.path.relpath(root / path, root)).as_posix()}"
    answer = _run(root, "cat-file", "--batch", "--follow-symlinks", stdin=os.fsencode(f"{name}\n"))
    heading, _, content = answer.partition(b"\n")
    blob = re.fullmatch(rb"\w+ blob (?P<size>\d+)", heading)
    if blob is None:
        raise GateError(f"{path} is not a file that git can read in commit {commit[:12]}.")
    return content[: int(blob["size"])]


def ignored(folder: Path, also_tracked: bool = False) -> list[str]:
    """Return what git ignores below a folder. A folder that is all ignored ends in a slash."""
    kinds = ["--others", "--cached"] if also_tracked else ["--others"]
    flags = ["--ignored", "--exclude-standard", "--directory"]
    return _paths(folder, "ls-files", "-z", *flags, *kinds)


def database(checkout: Path) -> Path:
    """Return the folder that holds a checkout's commits, and its submodules' under `modules`."""
    return Path(_text(checkout, "rev-parse", "--absolute-git-dir"))


def export(database: Path, commit: str, tree: Path) -> list[Submodule]:
    """Write a commit's files into the empty folder `tree`, and return the submodules it lacks."""
    with tempfile.TemporaryDirectory(prefix="mypy-gate-") as scratch:
        env = {
            "GIT_DIR": str(database),
            "GIT_WORK_TREE": str(tree),
            "GIT_INDEX_FILE": os.path.join(scratch, "index"),
        }
        _run(tree, *_PLAIN_CHECKOUT, "read-tree", commit, env=env)
        _run(tree, *_PLAIN_CHECKOUT, "checkout-index", "--all", "--force", env=env)
        entries = _paths(tree, *_PLAIN_CHECKOUT, "ls-files", "-z", "--stage", env=env)
    links = list(filter(None, map(_SUBMODULE_ENTRY.fullmatch, entries)))
    names = _submodule_names(tree) if links else {}
    return [Submodule(link["path"], link["commit"], names.get(link["path"])) for link in links]


def _submodule_names(tree: Path) -> dict[str, str]:
    if not (tree / ".gitmodules").is_file():
        return {}
    settings = _paths(tree.parent, "config", "-z", "--list", "--file", str(tree / ".gitmodules"))
    found = filter(None, map(_SUBMODULE_PATH.fullmatch, settings))
    return {setting["path"]: setting["name"] for setting in found}


def file_history(root: Path, path: str) -> Iterator[tuple[str, str, bytes]]:
    """Yield the commit, date and content of each version of a file on this line, oldest first."""
    log = _run(
        root,
        *("log", "--first-parent", "--follow", "--diff-merges=first-parent", "--no-show-signature"),
        *("--raw", "--no-abbrev", "--format=%H %cI", "--", f":(literal){path}"),
    )
    found = re.findall(r"^(\w+) (\S+)\n\n:\d+ \d+ \w+ (\w+)", os.fsdecode(log), re.M)
    for commit, date, blob in reversed(found):
        was_deleted = set(blob) == {"0"}
        yield commit, date, b"" if was_deleted else _run(root, "cat-file", "blob", blob)


def _paths(folder: Path, *args: str, env: dict[str, str] | None = None) -> list[str]:
    return [os.fsdecode(entry) for entry in _run(folder, *args, env=env).split(b"\0") if entry]


def _text(folder: Path, *args: str) -> str:
    return os.fsdecode(_run(folder, *args)).strip()


def _run(folder: Path, *args: str, env: dict[str, str] | None = None, stdin: bytes = b"") -> bytes:
    clean = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    try:
        done = subprocess.run(
            ["git", *args],
            cwd=folder,
            env={**clean, **(env or {})},
            input=stdin,
            capture_output=True,
        )
    except OSError as error:
        raise GateError(f"git cannot be run: {error.strerror}") from None
    if done.returncode:
        raise Failure(f"git failed: {os.fsdecode(done.stderr).strip()}")
    return done.stdout
