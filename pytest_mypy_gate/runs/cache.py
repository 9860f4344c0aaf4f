"""The project's cache: the stored run of each job, and whether it still holds."""

from __future__ import annotations

import enum
import functools
import io
import pickle
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Iterator, Mapping, NamedTuple, TypeVar

from pytest_mypy_gate.runs import Job, Run
from pytest_mypy_gate.runs.inputs import PREFIX, Snapshot, digest, spelled
from pytest_mypy_gate.settings import Check, mypy_config
from pytest_mypy_gate.util import Target
from pytest_mypy_gate.util.files import scratch_folder
from pytest_mypy_gate.util.paths import has_code, source_files

FOLDER = ".mypy_gate_cache"

T = TypeVar("T")


class Stored(NamedTuple):
    key: str
    git_ignored: tuple[str, ...]
    wanted: frozenset[str]  # as in the job that gave the run
    run: Run


@contextmanager
def cache_folder(root: Path) -> Iterator[Path]:
    """Yield the project's cache, or a temporary one where the checkout is read-only."""
    folder = root / FOLDER
    try:
        folder.mkdir(exist_ok=True)
        (folder / ".gitignore").open("a").close()  # fails where nothing may be written
        if not (folder / ".gitignore").stat().st_size:
            (folder / ".gitignore").write_text("*\n")
    except OSError:
        with scratch_folder() as temporary:
            yield temporary
    else:
        yield folder


def folder_name(root: Path, check: Check, target: Target, part: int) -> str:
    """Name the folder that holds a job's last exact and quick runs, and mypy's own cache."""
    # tox environments run side by side, so each environment in the project has its own folders.
    # One elsewhere may exist for a single run, so those share theirs.
    environment = spelled(sys.prefix, str(root)) if root in Path(sys.prefix).parents else ""
    which = (target.platform, check.name, part, sys.version_info[:2], environment)
    return f"{target.version}-{digest(ascii(which).encode())[:16]}"


def key_of(job: Job, variables: Mapping[str, str]) -> str:
    """Hash all that bears on a job's answer, apart from the inputs that mypy tells of."""
    config = job.check.config
    if config and config.path.suffix == ".toml" and not mypy_config.listed("plugins", config):
        # Only a plugin may read the other tables, so a new version number changes nothing.
        config = config._replace(text=ascii(config.options), sections={})
    names = sorted({"MYPY_NUM_WORKERS", *mypy_config.variables_in(config)})
    environment = job.environment._replace(interpreter="")  # only its import path counts
    facts = (job.root, job.check._replace(config=config), job.target, environment, job.redirect)
    text = ascii((facts, job.part, sys.version, [variables.get(name) for name in names]))
    return digest(text.replace(PREFIX, "<prefix>/").encode())


def why_stale(stored: Stored, job: Job, snapshot: Snapshot) -> str:
    """Say why a stored run does not answer a job, or nothing if it does."""
    if stored.key != key_of(job, snapshot.environment):
        return "its settings, its mypy, its packages or an environment variable changed"
    folder = job.check.folder
    for path in sorted(set(stored.git_ignored) ^ set(job.git_ignored or ())):
        if has_code(folder / path):
            return f"git's view of {path} changed"
    changed = next(snapshot.changes(stored.run.inputs, str(folder)), None)
    return f"{changed} changed" if changed else ""


def save(path: Path, value: object) -> None:
    """Store a value if the disk allows. The seal makes a torn write read as no value."""
    data = pickle.dumps(value, protocol=4)
    draft = path.with_name(f"{path.name}.draft")
    with suppress(OSError):
        draft.write_bytes(_seal(data) + b"\n" + data)
        draft.replace(path)  # a run that is killed before this leaves the old value


def load(path: Path, kind: type[T]) -> T | None:
    """Return what this very code saved, or None if it is absent, damaged or another's."""
    try:
        seal, _, data = path.read_bytes().partition(b"\n")
        value = _Decoder(io.BytesIO(data)).load() if seal == _seal(data) else None
    except (OSError, pickle.UnpicklingError):
        return None
    return value if isinstance(value, kind) else None


class _Decoder(pickle.Unpickler):
    """Builds plain values and our own records, so that a cache from elsewhere can run no code."""

    def find_class(self, module: str, name: str) -> type:
        ours = sys.modules.get(module) if module.startswith("pytest_mypy_gate.") else None
        found = getattr(ours, name, None)
        if not (isinstance(found, type) and issubclass(found, (tuple, enum.Enum))):
            raise pickle.UnpicklingError(f"{module}.{name} is not one of the gate's records")
        return found


def _seal(data: bytes) -> bytes:
    return f"{_our_code()} {digest(data)}".encode()


@functools.lru_cache(None)
def _our_code() -> str:
    """Hash the package itself, since its version stays the same for those who install from git."""
    return digest(b"".join(map(Path.read_bytes, sorted(source_files(Path(__file__).parents[1])))))
