"""What the gate asks of git. Nothing here changes the working tree, the index or the stash."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path
from typing import Iterator

from pytest_mypy_gate.errors import GateError

_DEEPEN = "Run `git fetch --unshallow` (on GitHub, check out with fetch-depth: 0)."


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


def merge_base(root: Path, ref: str, flag: str = "--base") -> str:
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


def export(repository: Path, commit: str, tree: Path) -> None:
    """Write a commit's files into the new folder `tree`, with what a checkout adds to them."""
    index = tree.with_name("index")
    env = {"GIT_INDEX_FILE": str(index)}
    whole = ("-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false")
    (tree / ".git").mkdir(parents=True)  # ends mypy's search for configs and .gitignore files
    index.unlink(missing_ok=True)
    _run(repository, *whole, "read-tree", commit, env=env)
    _run(repository, *whole, "checkout-index", "--all", f"--prefix={tree.as_posix()}/", env=env)
    for line in _paths(repository, "ls-tree", "-r", "-z", commit):
        path = line.partition("\t")[2]
        if line.startswith("160000") and (repository / path).is_dir():  # a submodule
            skip = shutil.ignore_patterns(".git")
            shutil.copytree(repository / path, tree / path, True, skip, dirs_exist_ok=True)
    # Generated modules, such as _version.py, are in no commit.
    for path in _paths(repository, "ls-files", "-oiz", "--exclude-standard", "--directory"):
        copy = tree / path
        if path.endswith((".py", ".pyi")) and copy.parent.is_dir() and not os.path.lexists(copy):
            shutil.copyfile(repository / path, copy)


def file_history(root: Path, path: str) -> Iterator[tuple[str, str, bytes]]:
    """Yield the commit, date and content of each version of a file on this line, oldest first."""
    log = _run(
        root,
        *("log", "--first-parent", "--follow", "--diff-merges=first-parent", "--no-show-signature"),
        *("--raw", "--no-abbrev", "--format=%H %cI", "--", f":(literal){path}"),
    )
    found = re.findall(r"^(\w+) (\S+)\n\n:\d+ \d+ \w+ (\w+)", os.fsdecode(log), re.M)
    for commit, date, blob in reversed(found):
        yield commit, date, _run(root, "cat-file", "blob", blob) if blob.strip("0") else b""


def _paths(folder: Path, *args: str) -> list[str]:
    return os.fsdecode(_run(folder, *args)).split("\0")[:-1]


def _text(folder: Path, *args: str) -> str:
    return os.fsdecode(_run(folder, *args)).strip()


def _run(folder: Path, *args: str, env: dict[str, str] | None = None, stdin: bytes = b"") -> bytes:
    # A git hook sets these for its own folder, which need not be ours.
    clean = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_INDEX_FILE")}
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
        raise GateError(f"git failed: {os.fsdecode(done.stderr).strip()}")
    return done.stdout
