"""What the gate asks of git, 2.25 or later. Nothing here changes the working tree or the index."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Collection, Iterator, Mapping, NamedTuple, Sequence

from pytest_mypy_gate.util import GateError
from pytest_mypy_gate.util.files import scratch_folder
from pytest_mypy_gate.util.paths import MODULE_SUFFIXES, relative

SHORT = 10  # characters of a commit, which are unique in all but the largest repositories
_DEEPEN = "Run `git fetch --unshallow` (on GitHub, check out with fetch-depth: 0)."
_PLAIN_CHECKOUT = (
    *("-c", "core.splitIndex=false", "-c", "index.sparse=false"),
    *("-c", "core.fsmonitor="),  # it would start a daemon for the copy
    # Files in Git LFS stay pointers: they are large, may need the network, and are not code.
    *("-c", "filter.lfs.smudge=", "-c", "filter.lfs.process=", "-c", "filter.lfs.required=false"),
)
_PLAIN_DIFF = (
    *("-c", "diff.autoRefreshIndex=true", "-c", "diff.algorithm=myers"),
    *("diff", "--no-ext-diff", "--no-textconv", "--no-color"),
)
_LIST_IGNORED = ("ls-files", "-z", "--ignored", "--directory", "--others")
_MAY_HAVE_MOVED = (*MODULE_SUFFIXES, ".toml", ".ini", ".cfg", "baseline.txt")
_INDEX_ENTRY = re.compile(r"(?P<tag>\S) (?P<mode>\d+) (?P<object>\w+) \d\t(?P<path>.*)", re.S)
_SUBMODULE_MODE, _NOT_CHECKED_OUT = "160000", "S"
_SUBMODULE_PATH = re.compile(r"submodule\.(?P<name>.*)\.path\n(?P<path>.*)")
# Of git's variables, only those that say how to reach and trust a repository are passed on. A hook
# sets others for its own folder, and some, such as GIT_LITERAL_PATHSPECS, change git's answers.
_KEPT_VARIABLES = re.compile(
    r"(?!GIT_)|GIT_(CONFIG_|SSH|SSL_|HTTP_|PROXY_|ASKPASS|TERMINAL_PROMPT|ALLOW_PROTOCOL"
    r"|NO_LAZY_FETCH|EXEC_PATH|DISCOVERY_|TRACE|TEST_)"
)


class Refusal(GateError):
    """git ran, and refused."""


class Missing(GateError):
    """git is not installed."""


class Change(NamedTuple):
    """What became of a file. Both paths are absolute."""

    path: Path | None  # None if it was deleted
    old: Path | None  # None if it is new
    is_edited: bool


class Submodule(NamedTuple):
    path: str
    commit: str
    name: str | None  # None for a repository that was added without `git submodule`


def top(root: Path) -> Path | None:
    """Return the top of the repository that holds the project."""
    return next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), None)


def upwards(start: Path) -> Iterator[Path]:
    """Yield a folder and those above it, as far as the top of its repository."""
    for folder in (start, *start.parents):
        yield folder
        if (folder / ".git").exists() or (folder / ".hg").exists():
            break


def prefix(root: Path) -> str:
    """Return the way from the top of the repository to the project, ending in a slash."""
    workspace = os.environ.get("GITHUB_WORKSPACE")  # a checkout made without git has no .git
    start = top(root) or (Path(workspace).resolve() if workspace else root)
    return f"{root.relative_to(start).as_posix()}/" if start in root.parents else ""


def head(root: Path) -> str | None:
    """Return the commit to name in a report. No verdict rests on it."""
    with suppress(GateError):
        if commit := top(root) and commit_of(root, "HEAD"):
            return commit
    names = ("GITHUB_SHA", "CI_COMMIT_SHA", "BUILD_SOURCEVERSION")  # in a CI job without git
    return next(filter(None, map(os.environ.get, names)), None)


def commit_of(root: Path, ref: str) -> str | None:
    """Return the commit that a name stands for, or None if git does not know it."""
    answer = _run(root, "cat-file", "--batch-check", stdin=os.fsencode(f"{ref}^{{commit}}\n"))
    found = re.fullmatch(rb"(\w+) commit \d+\n", answer)
    return found[1].decode() if found else None


def merge_base(root: Path, ref: str, flag: str) -> str:
    """Return the commit at which HEAD left `ref`. `flag` is the option that asked, for messages."""
    if top(root) is None:
        raise GateError(f"{flag} needs a git repository, and {root} is not in one.")
    is_shallow = _text(root, "rev-parse", "--is-shallow-repository") == "true"
    commit = commit_of(root, ref)
    if commit is None:
        raise GateError(f"{flag}: git does not know {ref!r}. {_how_to_get(ref, flag, is_shallow)}")
    try:
        base = _text(root, "merge-base", commit, "HEAD")
    except Refusal:
        why = f"this clone is too shallow. {_DEEPEN}" if is_shallow else "they share no history."
        raise GateError(f"{flag}: {ref!r} and HEAD have no merge base: {why}") from None
    # Where history is cut off above the commit found, a nearer merge base may be hidden. None is
    # nearer than one of the two commits itself, as for the first parent of a merge.
    is_sure = not is_shallow or base in (commit, commit_of(root, "HEAD"))
    if not is_sure and _text(root, "rev-list", "--max-parents=0", commit, "HEAD", f"^{base}"):
        raise GateError(f"{flag}: this clone is too shallow to be sure of the base. {_DEEPEN}")
    return base


def _how_to_get(ref: str, flag: str, is_shallow: bool) -> str:
    if re.search(r"[~^]", ref):  # an ancestor, such as HEAD^1, is no branch to fetch
        return f"This clone is too shallow. {_DEEPEN}" if is_shallow else "There is no such commit."
    branch = re.sub(r"^origin/", "", ref)
    refspec = shlex.quote(f"+refs/heads/{branch}:refs/remotes/origin/{branch}")
    use = f"use {flag} {shlex.quote(f'origin/{branch}')}"
    if not is_shallow:
        return f"Run `git fetch origin {refspec}` and {use}."
    return (
        f"Run `git fetch --unshallow origin {refspec}` and {use}."
        " This clone is shallow. On GitHub, check out with fetch-depth: 0,"
        " or for a pull request with 2, and name HEAD^1."
    )


def file_at(root: Path, commit: str, file: Path) -> bytes | None:
    """Return what a file held in a commit, or None if it had none."""
    if not has_path(root, commit, file):
        return None
    path = relative(file, root)
    asked = os.fsencode(f"{commit}:./{path}\n")
    answer = _run(root, "cat-file", "--batch", "--follow-symlinks", stdin=asked)
    heading, _, content = answer.partition(b"\n")
    blob = re.fullmatch(rb"\w+ blob (?P<size>\d+)", heading)
    if blob is None:
        raise GateError(f"{path} is not a file that git can read in commit {commit[:12]}.")
    return content[: int(blob["size"])]


def has_path(root: Path, commit: str, path: Path) -> bool:
    """Tell whether a commit has a file or a folder."""
    return bool(_paths(root, "ls-tree", "-z", commit, "--", f":(literal){relative(path, root)}"))


def changed_since(checkout: Path, commit: str) -> list[Change]:
    """Return how the working tree differs from a commit. A move need not be staged."""
    untracked = _paths(checkout, "ls-files", "-z", "--others", "--exclude-standard")
    with scratch_folder() as scratch:
        env = {"GIT_INDEX_FILE": str(scratch / "index")}
        with suppress(FileNotFoundError):
            shutil.copy2(database(checkout) / "index", env["GIT_INDEX_FILE"])
        names = (os.fsencode(f":(literal){p}\0") for p in untracked if p.endswith(_MAY_HAVE_MOVED))
        if listed := b"".join(names):
            add = ("add", "--intent-to-add", "--pathspec-from-file=-", "--pathspec-file-nul")
            _run(checkout, *_PLAIN_CHECKOUT, *add, env=env, stdin=listed, also_ok=1)
        # Not -B: with it, a file that takes in a larger one would lose its own past.
        flags = ("-z", "--name-status", "-M", "-l0", "--ignore-submodules=none", commit, "--")
        words = iter(_paths(checkout, *_PLAIN_CHECKOUT, *_PLAIN_DIFF, *flags, env=env))
    found = []
    for status in words:
        old = checkout / next(words)
        new = checkout / next(words) if status.startswith("R") else old
        paths = (None if status == "D" else new, None if status == "A" else old)
        found.append(Change(*paths, is_edited=status != "R100"))
    added = {checkout / path for path in untracked} - {change.path for change in found}
    return found + [Change(path, None, True) for path in sorted(added)]


def hunks(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """Return the first line and the length of each run of new lines.

    A run of none stands for lines that were removed after that one.
    """
    with scratch_folder() as scratch:
        for name, lines in (("old", old), ("new", new)):
            (scratch / name).write_text("".join(f"{line}\n" for line in lines), "utf-8", "replace")
        flags = ("--no-index", "--text", "--unified=0", "--inter-hunk-context=0")
        patch = _run(scratch, *_PLAIN_DIFF, *flags, "old", "new", also_ok=1)
    found = re.findall(rb"^@@ \S+ \+(\d+)(?:,(\d+))? @@", patch, re.M)
    return [(int(start), int(length or 1)) for start, length in found]


def tracked(folder: Path, *patterns: str) -> list[str]:
    return _paths(folder, "ls-files", "-z", "--", *patterns)


def ignored(folder: Path) -> list[str]:
    """Return the untracked files that git ignores. A folder that is all ignored ends in a slash."""
    return _paths(folder, *_LIST_IGNORED, "--exclude-standard")


def in_gitignore(folder: Path) -> list[str]:
    """Return what .gitignore files match, tracked or not. No personal list counts."""
    return _paths(folder, *_LIST_IGNORED, "--exclude-per-directory=.gitignore", "--cached")


def ignored_among(root: Path, paths: Collection[str]) -> set[str]:
    """Return the paths, which need not exist, that git ignores. One that it tracks is not."""
    if not paths or top(root) is None:
        return set()
    asked = b"".join(os.fsencode(f"./{path}") + b"\0" for path in paths)
    try:
        answer = _run(root, "check-ignore", "-z", "--stdin", stdin=asked, also_ok=1)
    except Refusal:  # of them all, for one outside the repository or in a submodule
        return set() if len(paths) == 1 else {p for p in paths if ignored_among(root, [p])}
    except Missing:
        return set()
    return {os.fsdecode(entry)[len("./") :] for entry in answer.split(b"\0") if entry}


def not_checked_out(root: Path) -> list[str]:
    """Return the modules outside a sparse checkout, and the folders of empty submodules."""
    checkout = top(root)
    if checkout is None:
        return []
    signs = (".gitmodules", ".git/info/sparse-checkout")
    if (checkout / ".git").is_dir() and not any((checkout / sign).exists() for sign in signs):
        return []  # which spares most projects the question
    found = []
    for entry in _index(checkout):
        path = checkout / entry["path"]
        if entry["mode"] == _SUBMODULE_MODE:
            found += [relative(path, root)] if not any(path.glob("*")) else []
            inner = not_checked_out(path) if (path / ".git").exists() else []
            found += [relative(path / name, root) for name in inner]
        elif entry["tag"] == _NOT_CHECKED_OUT and path.suffix in MODULE_SUFFIXES:
            found += [] if path.exists() else [relative(path, root)]
    return found


def init(folder: Path) -> None:
    _run(folder, "init", "--template=")


def database(checkout: Path) -> Path:
    """Return the folder that holds a checkout's commits, and its submodules' under `modules`."""
    return Path(_text(checkout, "rev-parse", "--absolute-git-dir"))


def export(database: Path, commit: str, tree: Path) -> list[Submodule]:
    """Write a commit's files into the empty folder `tree`, and return the submodules it lacks.

    The copy is as sparse as the checkout. A partial clone fetches what it needs in one go.
    """
    with scratch_folder() as scratch:
        env = {"GIT_DIR": str(database), "GIT_WORK_TREE": str(tree)}
        env["GIT_INDEX_FILE"] = str(scratch / "index")
        check_out = ("read-tree", "--reset", "-u", "--no-recurse-submodules", commit)
        _run(tree, *_PLAIN_CHECKOUT, *check_out, env=env)
        entries = _index(tree, env)
    links = [e for e in entries if e["mode"] == _SUBMODULE_MODE and e["tag"] != _NOT_CHECKED_OUT]
    file = tree / ".gitmodules"
    rows = _paths(tree.parent, "config", "-lz", f"--file={file}") if links and file.exists() else []
    names = {m["path"]: m["name"] for m in map(_SUBMODULE_PATH.fullmatch, rows) if m}
    return [Submodule(link["path"], link["object"], names.get(link["path"])) for link in links]


def _index(checkout: Path, env: Mapping[str, str] = {}) -> list[re.Match[str]]:
    entries = _paths(checkout, *_PLAIN_CHECKOUT, "ls-files", "-z", "-t", "--stage", env=env)
    return list(filter(None, map(_INDEX_ENTRY.fullmatch, entries)))


def file_history(root: Path, path: str) -> Iterator[tuple[str, str, bytes]]:
    """Yield the commit, date and content of each version of a file on this line, oldest first."""
    flags = ("--first-parent", "--follow", "-m", "--no-show-signature", "--raw", "--no-abbrev")
    log = _run(root, "log", *flags, "--format=%H %cI", "--", f":(literal){path}")
    found = re.findall(r"^(\w+) (\S+)\n\n:\d+ \d+ \w+ (\w+)", os.fsdecode(log), re.M)
    for commit, date, blob in reversed(found):
        was_deleted = set(blob) == {"0"}
        yield commit, date, b"" if was_deleted else _run(root, "cat-file", "blob", blob)


def _text(folder: Path, *args: str) -> str:
    return os.fsdecode(_run(folder, *args)).strip()


def _paths(folder: Path, *args: str, env: Mapping[str, str] = {}) -> list[str]:
    return [os.fsdecode(entry) for entry in _run(folder, *args, env=env).split(b"\0") if entry]


def _run(
    folder: Path, *args: str, env: Mapping[str, str] = {}, stdin: bytes = b"", also_ok: int = 0
) -> bytes:
    """Some commands exit with 1 to say that they found nothing, or found a difference."""
    env = {**{k: v for k, v in os.environ.items() if _KEPT_VARIABLES.match(k)}, **env}
    try:
        done = subprocess.run(["git", *args], cwd=folder, env=env, input=stdin, capture_output=True)
    except OSError as error:
        raise Missing(f"git cannot be run: {error.strerror}") from None
    if done.returncode not in (0, also_ok):
        raise Refusal(f"git failed: {' '.join(os.fsdecode(done.stderr).split())}")
    return done.stdout
