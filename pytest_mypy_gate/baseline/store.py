"""The baseline file as a whole, in memory and on disk. See docs/internals/baseline.md."""

from __future__ import annotations

import functools
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import Iterable, Iterator, NamedTuple

from pytest_mypy_gate.baseline import Baseline, Entry, header, lines
from pytest_mypy_gate.findings import Signature
from pytest_mypy_gate.util import GateError
from pytest_mypy_gate.util.files import read_text, write_atomically
from pytest_mypy_gate.util.targets import HOST_PLATFORM

_MARKER = re.compile(r"([<|=>])\1{6,}(?: .*)?")
# The parts of a merge conflict, by the marker that starts each.
_OURS, _ANCESTOR, _THEIRS, _AGREED = "<", "|", "=", ">"


class _Row(NamedTuple):
    number: int
    side: str
    text: str


def render(baseline: Baseline) -> str:
    recorded = frozenset(baseline.releases)
    entries = sorted(lines.render(entry, recorded) for entry in baseline.entries)
    return "\n".join([*header.render(baseline), *entries]) + "\n"


@functools.lru_cache(1)  # an update reads the file twice, and it has seldom changed in between
def parse(text: str, name: str, assumed_platform: str = HOST_PLATFORM) -> Baseline:
    """Read a baseline. With conflict markers, it holds the entries of both sides.

    Format 1 names no platform, and is taken to have been recorded on `assumed_platform`.
    """
    stripped = [line.strip(" \t\r\ufeff") for line in text.split("\n")]
    if not any(stripped):
        return Baseline()
    rows = list(_rows(stripped))
    heading = [row.text for row in rows if row.text.startswith("#")]
    baseline = header.parse(heading, name, assumed_platform)
    recorded = frozenset(baseline.releases)
    sides: dict[str, list[Entry]] = defaultdict(list)
    for row in rows:
        if row.text.startswith("#"):
            continue
        try:
            entry = lines.parse(row.text, recorded)
        except ValueError:
            raise GateError(
                f"{name}:{row.number}: this line is damaged: {row.text!r:.80}."
                " Restore it from version control, or delete it."
            ) from None
        if entry.targets:  # a merge can bring back the entries of a target that was dropped
            sides[row.side].append(entry)
    entries = [*sides[_AGREED], *sides[_OURS], *_only_theirs(sides[_OURS], sides[_THEIRS])]
    if any(map(_MARKER.fullmatch, stripped)):
        each = (_joined([*sides[_AGREED], *sides[side]]) for side in (_OURS, _THEIRS))
        baseline = baseline._replace(sides=tuple(each))
    return baseline._replace(entries=_joined(entries))


def _rows(stripped: list[str]) -> Iterator[_Row]:
    side = _AGREED
    for number, line in enumerate(stripped, 1):
        if marker := _MARKER.fullmatch(line):
            side = marker[1]
        elif line and side != _ANCESTOR:  # its lines were dropped by one side or both
            yield _Row(number, side, line)


def _only_theirs(ours: list[Entry], theirs: list[Entry]) -> Iterator[Entry]:
    """Drop what both sides of a conflict record, or one error would excuse two."""
    taken = Counter((e.signature.identity, target) for e in ours for target in e.targets)
    exact = {(entry.signature, entry.copy) for entry in ours}
    for entry in sorted(theirs, key=lambda entry: (entry.signature, entry.copy) not in exact):
        identity = entry.signature.identity
        left = frozenset(target for target in entry.targets if taken[identity, target] <= 0)
        taken.subtract((identity, target) for target in entry.targets)
        if left:
            yield entry._replace(targets=left)


def _joined(entries: Iterable[Entry]) -> tuple[Entry, ...]:
    """Make one entry of lines that a union merge has repeated."""
    joined: dict[tuple[Signature, int], Entry] = {}
    for entry in entries:
        first = joined.setdefault((entry.signature, entry.copy), entry)
        if first is not entry:
            joined[entry.signature, entry.copy] = first._replace(
                targets=first.targets | entry.targets
            )
    return tuple(sorted(joined.values()))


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
    return parse(read_text(path), str(path), assumed_platform)


def write(path: Path, baseline: Baseline) -> None:
    """Replace the file, keeping its line ends. The caller holds the lock."""
    path = path.resolve()  # a link stays a link
    text = render(baseline)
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
