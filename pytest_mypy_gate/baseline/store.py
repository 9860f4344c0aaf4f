"""The baseline on disk."""

from __future__ import annotations

from pathlib import Path

from pytest_mypy_gate.baseline import format
from pytest_mypy_gate.baseline.model import Baseline
from pytest_mypy_gate.common.errors import GateError
from pytest_mypy_gate.common.files import read_text, write_atomically

MAX_BYTES = 128 * 2**20  # about 600,000 entries


def read(path: Path, assumed_platform: str) -> Baseline:
    """Read the baseline, which may be missing. `assumed_platform` is for one that names none."""
    if not path.exists():
        return Baseline()
    if not path.is_file():
        raise GateError(f"{path}: the baseline must be a regular file")
    if path.stat().st_size > MAX_BYTES:
        raise GateError(
            f"{path}: too large: the limit for a baseline is {MAX_BYTES >> 20} MiB."
            " Check that `baseline` names the right file."
        )
    return format.parse(read_text(path), str(path), assumed_platform)


def write(path: Path, baseline: Baseline) -> None:
    """Replace the file, keeping its line ends. The caller holds the lock."""
    path = path.resolve()  # a link stays a link
    text = format.render(baseline)
    try:
        if path.exists() and b"\r\n" in path.read_bytes():
            text = text.replace("\n", "\r\n")
        data = text.encode()
        if len(data) > MAX_BYTES:
            raise GateError(
                f"{path}: would pass the limit of {MAX_BYTES >> 20} MiB."
                " Narrow `paths`, or set `ignore_codes`."
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        # Under the lock one name will do, so a killed run's leftover goes with the next write.
        write_atomically(path, data, path.with_name(f".{path.name}.tmp"))
    except OSError as error:
        raise GateError(f"{path}: cannot be written, and is unchanged: {error.strerror}") from None
