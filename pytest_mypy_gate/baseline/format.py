"""Format 1 of the baseline file, as docs/baseline.md describes it."""

from __future__ import annotations

import functools
import re
import sys
from collections import Counter, defaultdict
from typing import Iterable, Iterator, Tuple
from urllib.parse import quote, unquote

from pytest_mypy_gate import versions
from pytest_mypy_gate.baseline.model import Baseline, Entry
from pytest_mypy_gate.errors import GateError
from pytest_mypy_gate.findings.model import Fingerprint, Signature
from pytest_mypy_gate.findings.wording import normalise

FORMAT = 1

_TITLE = re.compile(r"# mypy-gate baseline, format (\d{1,9})")
_TARGET = re.compile(rf"# Python ({versions.PATTERN}): mypy (\S+)")
_ENTRY = re.compile(
    r"(?P<path>[^:]+): (?P<symbol>[^ ]+) \[(?P<code>[^] ]+)\] (?P<message>.*) "
    rf"\{{(?:only (?P<versions>{versions.PATTERN}(?:,{versions.PATTERN})*); )?"
    r"(?P<fingerprint>[\w-]{8}(?:\.[\w-]{4}){3}(?:\.(?:[\w-]{2}){0,12}){3})"
    r"(?: #(?P<copy>[1-9]\d{0,8}))?\}",
    re.A,
)
_MARKER = re.compile(r"([<|=>])\1{6,}(?: .*)?")
_UNSAFE = r"%(?=[0-9A-Fa-f]{2})|[\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff\ud800-\udfff]"
_UNSAFE_IN_MESSAGE = re.compile(_UNSAFE)
_UNSAFE_IN_PATH = re.compile(_UNSAFE + r"|[:\\]|^[\s#<|=>]")
_UNSAFE_IN_WORD = re.compile(_UNSAFE + r"|[] ]")

_Row = Tuple[int, str, str]  # line number, side of a merge conflict ("<", "=" or none), text


def render(baseline: Baseline) -> str:
    lines = [f"# mypy-gate baseline, format {FORMAT}"]
    for version in versions.ordered(baseline.releases):
        lines += [f"# Python {version}: mypy {name}" for name in sorted(baseline.releases[version])]
    lines += baseline.comments
    lines += sorted(_render_entry(entry, baseline) for entry in baseline.entries)
    return "\n".join(lines) + "\n"


def _render_entry(entry: Entry, baseline: Baseline) -> str:
    path, symbol, code, message, fingerprint = entry.signature
    everywhere = entry.versions == baseline.releases.keys()
    only = "" if everywhere else f"only {','.join(versions.ordered(entry.versions))}; "
    copy = f" #{entry.copy}" if entry.copy > 1 else ""
    return (
        f"{_escape(_UNSAFE_IN_PATH, path)}: {_escape(_UNSAFE_IN_WORD, symbol)}"
        f" [{_escape(_UNSAFE_IN_WORD, code)}] {_escape(_UNSAFE_IN_MESSAGE, message)}"
        f" {{{only}{'.'.join(fingerprint)}{copy}}}"
    )


@functools.lru_cache(1 << 10)  # neighbouring lines share paths, symbols and codes
def _escape(unsafe: re.Pattern[str], text: str) -> str:
    return unsafe.sub(lambda match: quote(match[0], safe="", errors="surrogatepass"), text)


@functools.lru_cache(1 << 10)
def _unescape(text: str) -> str:
    return sys.intern(unquote(text, errors="surrogatepass"))


@functools.lru_cache(1)  # an update reads the file twice, and it has seldom changed in between
def parse(text: str, name: str) -> Baseline:
    """Read a baseline. With conflict markers, it holds the entries of both sides."""
    lines = [line.strip(" \t\r\ufeff") for line in text.split("\n")]
    rows = list(_rows(lines))
    if not any(lines):
        return Baseline()
    releases, comments = _header([row for row in rows if row[2].startswith("#")], name)
    sets: dict[str | None, frozenset[str]] = {None: frozenset(releases)}
    sides: dict[str, list[Entry]] = defaultdict(list)
    for number, side, line in rows:
        if line.startswith("#"):
            continue
        try:
            sides[side].append(_parse_entry(line, sets))
        except ValueError:
            raise GateError(
                f"{name}:{number}: this line is damaged: {line[:80]!r}."
                " Restore it from version control, or delete it."
            ) from None
    return Baseline(
        releases,
        _joined([*sides[""], *sides["<"], *_only_theirs(sides["<"], sides["="])]),
        comments,
        conflicted=any(_MARKER.fullmatch(line) for line in lines if line[:1] in "<|=>"),
    )


def _rows(lines: list[str]) -> Iterator[_Row]:
    side = ""
    for number, line in enumerate(lines, 1):
        if _MARKER.fullmatch(line):
            side = line[0].replace(">", "")
        elif line and side != "|":  # the common ancestor's lines were dropped by one side or both
            yield number, side, line


def _header(rows: list[_Row], name: str) -> tuple[dict[str, frozenset[str]], tuple[str, ...]]:
    formats, comments = set(), []
    releases: dict[str, frozenset[str]] = {}
    for _, _, line in rows:
        if title := _TITLE.fullmatch(line):
            formats.add(int(title[1]))
        elif target := _TARGET.fullmatch(line):
            releases[target[1]] = releases.get(target[1], frozenset()) | {target[2]}
        elif line.startswith("# Python 3."):
            raise GateError(f"{name}: this header line is damaged: {line[:80]!r}. Restore it.")
        else:
            comments.append(line)
    if not formats:
        raise GateError(
            f"{name}: not a mypy-gate baseline, as it has no '# mypy-gate baseline' line. Set"
            " `baseline` to another name; `mypy-gate import FILE` adopts a mypy-baseline file."
        )
    if formats != {FORMAT}:
        raise GateError(
            f"{name}: written in format {max(formats)}, and this release reads format {FORMAT}."
            " A newer format needs a newer release: upgrade pytest-mypy-gate."
        )
    if not releases:
        raise GateError(f"{name}: its '# Python 3.N: mypy ...' lines are missing. Restore them.")
    return releases, tuple(dict.fromkeys(comments))


def _parse_entry(line: str, sets: dict[str | None, frozenset[str]]) -> Entry:
    match = _ENTRY.fullmatch(line)
    if match is None:
        raise ValueError(line)
    path, symbol, code, message, only, fingerprint, copy = match.groups()
    if only not in sets:
        sets[only] = frozenset(only.split(","))
    signature = Signature(
        _unescape(path.replace("\\", "/")),
        _unescape(symbol),
        _unescape(code),
        normalise(_unescape(message)),
        Fingerprint(*fingerprint.split(".")),
    )
    return Entry(signature, int(copy or 1), sets[only])


def _only_theirs(ours: list[Entry], theirs: list[Entry]) -> Iterator[Entry]:
    """Drop what both sides of a conflict record, or one error would excuse two."""
    taken = Counter((e.signature.identity, version) for e in ours for version in e.versions)
    exact = {entry[:2] for entry in ours}
    for entry in sorted(theirs, key=lambda entry: entry[:2] not in exact):
        keys = [(entry.signature.identity, version) for version in entry.versions]
        left = frozenset(key[1] for key in keys if taken[key] <= 0)
        taken.subtract(keys)
        if left:
            yield entry._replace(versions=left)


def _joined(entries: Iterable[Entry]) -> tuple[Entry, ...]:
    """Make one entry of lines that a union merge has repeated."""
    joined: dict[tuple[Signature, int], Entry] = {}
    for entry in entries:
        first = joined.setdefault((entry.signature, entry.copy), entry)
        if first is not entry:
            joined[entry.signature, entry.copy] = first._replace(
                versions=first.versions | entry.versions
            )
    return tuple(sorted(joined.values()))
