"""The baseline file; see docs/internals/baseline.md. Each line stands alone, so any mix reads."""

from __future__ import annotations

import functools
import itertools
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import Iterable, Iterator, Sequence
from urllib.parse import quote, unquote

from pytest_mypy_gate.baseline import FORMAT, Baseline, Entry, Package
from pytest_mypy_gate.findings import Signature, hashes
from pytest_mypy_gate.findings.defects import normalise
from pytest_mypy_gate.util import GateError, Target, versions
from pytest_mypy_gate.util.files import read_text, write_atomically
from pytest_mypy_gate.util.targets import PLATFORM_PATTERN, blocks, ordered

MAX_BYTES = 128 * 2**20  # about 600,000 entries
_MARKER = re.compile(r"([<|=>])\1{6,}(?: .*)?")
# The parts of a merge conflict, by the marker that starts each.
_OURS, _ANCESTOR, _THEIRS, _AGREED = "<", "|", "=", ">"

_VERSIONS = rf"{versions.PATTERN}(?:,{versions.PATTERN})*"
_PLATFORMS = rf"{PLATFORM_PATTERN}(?:,{PLATFORM_PATTERN})*"
_BLOCK = rf"(?:{_VERSIONS}(?: on {_PLATFORMS})?|{_PLATFORMS})"
TARGETS = rf"{_BLOCK}(?: \+ {_BLOCK})*"
_TITLE = re.compile(r"# mypy-gate baseline, format (?P<format>\d{1,9})")
# A reader of format 1 takes any other `# Python 3.` line for damage, and not for a newer format.
_TARGET = re.compile(
    rf"# Target Python (?P<version>{versions.PATTERN}) on (?P<platforms>{_PLATFORMS}):"
    r" mypy (?P<release>\S+)"
)
_FORMAT_1_TARGET = re.compile(rf"# Python (?P<version>{versions.PATTERN}): mypy (?P<release>\S+)")
_PACKAGE = re.compile(
    r"# Package (?P<name>\S+) (?P<release>\S+): types for (?P<modules>\S+)"
    rf"(?: \{{only (?P<only>{TARGETS})\}})?"
)
_SETTINGS = re.compile(r"# Recorded with mypy settings: (?P<pairs>none|\S+=\S+(?: \S+=\S+)*)")
_DAMAGED_TARGET = re.compile(r"# (Target Python 3\.\d* on |(Target )?Python 3\.\d*:? *mypy\b)")
_OWN_LINES = (_TITLE, _TARGET, _FORMAT_1_TARGET, _PACKAGE, _SETTINGS)
_ENTRY = re.compile(
    r"(?P<path>[^:]+): (?P<symbol>[^ ]+) \[(?P<code>[^] ]+)\] (?P<message>.*) "
    rf"\{{(?:only (?P<only>{TARGETS}); )?"
    r"(?P<fingerprint>[\w.-]+)"
    r"(?: #(?P<copy>[1-9]\d{0,8}))?\}",
    re.A,
)

# The groups are the fields of a Fingerprint, in order, and `h` is one character of a hash.
_HASHES = r"(h{5})(hh)(h{4})(h{4})(?:(hhh)(hhh)(hh)(hh)?)?"
_SKETCHES = r"\.((?:hh){0,4})\.((?:hh){0,4})\.((?:hh){0,8})"
_FORMAT_2 = re.compile((_HASHES + _SKETCHES).replace("h", r"[\w-]"), re.A)
_FORMAT_1 = re.compile(r"[\w-]{8}(?:\.[\w-]{4}){3}(?:\.(?:[\w-]{2}){0,12}){3}", re.A)
_UNSAFE = r"%(?=[0-9A-Fa-f]{2})|[\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff\ud800-\udfff]"
_UNSAFE_IN_MESSAGE = re.compile(_UNSAFE)
_UNSAFE_IN_PATH = re.compile(_UNSAFE + r"|[:\\]|^[\s#<|=>]")
_UNSAFE_IN_WORD = re.compile(_UNSAFE + r"|[] ]")


def render(baseline: Baseline) -> str:
    recorded = frozenset(baseline.releases)
    entries = sorted(_render_entry(entry, recorded) for entry in baseline.entries)
    return "\n".join([*_render_header(baseline), *entries]) + "\n"


@functools.lru_cache(1)  # an update reads the file twice, and it has seldom changed in between
def parse(text: str, name: str, assumed_platform: str = sys.platform) -> Baseline:
    """Read a baseline. With conflict markers, it holds the entries of both sides.

    Format 1 names no platform, and is taken to have been recorded on `assumed_platform`.
    """
    side, heading, rows = _AGREED, [], []
    stripped = [line.strip(" \t\r\ufeff") for line in text.split("\n")]
    if not any(stripped):
        return Baseline()
    for number, line in enumerate(stripped, 1):
        if marker := _MARKER.fullmatch(line):
            side = marker[1]
        elif line.startswith("#") and side != _ANCESTOR:  # one side or both dropped its lines
            heading.append(line)
        elif line and side != _ANCESTOR:
            rows.append((number, side, line))
    baseline = _parse_header(heading, name, assumed_platform)
    recorded = frozenset(baseline.releases)
    sides: dict[str, list[Entry]] = defaultdict(list)
    for number, side, line in rows:
        try:
            entry = _parse_entry(line, recorded)
        except ValueError:
            raise GateError(
                f"{name}:{number}: this line is damaged: {line!r:.80}."
                " Restore it from version control, or delete it."
            ) from None
        if entry.targets:  # a merge can bring back the entries of a target that was dropped
            sides[side].append(entry)
    entries = [*sides[_AGREED], *sides[_OURS], *_only_theirs(sides[_OURS], sides[_THEIRS])]
    if any(map(_MARKER.fullmatch, stripped)):
        each = (_joined([*sides[_AGREED], *sides[side]]) for side in (_OURS, _THEIRS))
        baseline = baseline._replace(sides=tuple(each))
    return baseline._replace(entries=_joined(entries))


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
    found: dict[tuple[Signature, int], frozenset[Target]] = {}
    for signature, copy, on in entries:
        found[signature, copy] = found[signature, copy] | on if (signature, copy) in found else on
    return tuple(sorted(Entry(*line, on) for line, on in found.items()))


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


def _render_header(baseline: Baseline) -> Iterator[str]:
    yield f"# mypy-gate baseline, format {FORMAT}"
    platforms = defaultdict(list)
    for target in ordered(baseline.releases):
        for release in sorted(baseline.releases[target]):
            platforms[target.version, release].append(target.platform)
    for (version, release), names in platforms.items():
        yield f"# Target Python {version} on {','.join(names)}: mypy {release}"
    for package, on in sorted(baseline.packages.items()):
        modules = ",".join(map(quote, package.modules))
        release = quote(package.release, safe="+!")
        line = f"# Package {quote(package.name)} {release}: types for {modules}"
        some = render_targets(on, frozenset(baseline.releases))
        yield f"{line} {{only {some}}}" if some else line
    if baseline.settings is not None:
        pairs = " ".join(f"{quote(name)}={value}" for name, value in sorted(baseline.settings))
        yield f"# Recorded with mypy settings: {pairs or 'none'}"
    yield from baseline.comments


def _parse_header(header: Sequence[str], name: str, assumed_platform: str) -> Baseline:
    """Return a baseline without its entries."""

    def matches(kind: re.Pattern[str]) -> Iterator[re.Match[str]]:
        return filter(None, map(kind.fullmatch, header))

    # A merge with an older branch leaves two titles.
    format = max((int(title["format"]) for title in matches(_TITLE)), default=None)
    if format is None:
        raise GateError(
            f"{name}: not a mypy-gate baseline, as it has no '# mypy-gate baseline' line. Set"
            " `baseline` to another name; `mypy-gate import FILE` adopts a mypy-baseline file."
        )
    if not 1 <= format <= FORMAT:
        raise GateError(
            f"{name}: written in format {format}, and this release reads up to {FORMAT}."
            " A newer format needs a newer release: upgrade pytest-mypy-gate."
        )
    comments = [line for line in header if not any(own.fullmatch(line) for own in _OWN_LINES)]
    if damaged := next(filter(_DAMAGED_TARGET.match, comments), None):
        raise GateError(f"{name}: this header line is damaged: {damaged!r:.80}. Restore it.")

    releases: dict[Target, frozenset[str]] = defaultdict(frozenset)
    for match in matches(_TARGET):
        for platform in match["platforms"].split(","):
            releases[Target(match["version"], platform)] |= {match["release"]}
    platforms = {target.platform for target in releases} or {assumed_platform}
    for match, platform in itertools.product(matches(_FORMAT_1_TARGET), platforms):
        releases[Target(match["version"], platform)] |= {match["release"]}
    if not releases:
        raise GateError(f"{name}: its 'Python 3.N ...: mypy ...' lines are missing. Restore them.")

    packages: dict[Package, frozenset[Target]] = defaultdict(frozenset)
    for match in matches(_PACKAGE):
        modules = tuple(map(unquote, match["modules"].split(",")))
        package = Package(unquote(match["name"]), unquote(match["release"]), modules)
        packages[package] |= parse_targets(match["only"], frozenset(releases))

    words = [word for match in matches(_SETTINGS) for word in match["pairs"].split()]
    pairs = (word.partition("=") for word in words if word != "none")
    return Baseline(
        dict(releases),
        comments=tuple(dict.fromkeys(comments)),
        packages={package: on for package, on in packages.items() if on},
        settings=frozenset((unquote(key), value) for key, _, value in pairs) if words else None,
        format=format,
    )


def _render_entry(entry: Entry, recorded: frozenset[Target]) -> str:
    """`recorded` holds the targets that the header names."""
    path, symbol, code, message, fingerprint = entry.signature
    some = render_targets(entry.targets, recorded)
    targets = f"only {some}; " if some else ""
    copy = f" #{entry.copy}" if entry.copy > 1 else ""
    # The hashes of format 1 stay, until a run finds the expressions.
    *joined, words, outline, vocabulary, format_1 = fingerprint
    spelled = format_1 or ".".join(["".join(joined), words, outline, vocabulary])
    return (
        f"{_escape(_UNSAFE_IN_PATH, path)}: {_escape(_UNSAFE_IN_WORD, symbol)}"
        f" [{_escape(_UNSAFE_IN_WORD, code)}] {_escape(_UNSAFE_IN_MESSAGE, message)}"
        f" {{{targets}{spelled}{copy}}}"
    )


def _parse_entry(line: str, recorded: frozenset[Target]) -> Entry:
    """Read a line of any format, since a merge can mix them. Raise ValueError if it is damaged."""
    match = _ENTRY.fullmatch(line)
    if match is None:
        raise ValueError(line)
    signature = Signature(
        _unescape(match["path"].replace("\\", "/")),
        _unescape(match["symbol"]),
        _unescape(match["code"]),
        normalise(_unescape(match["message"])),
        _parse_hashes(match["fingerprint"]),
    )
    return Entry(signature, int(match["copy"] or 1), parse_targets(match["only"], recorded))


def _parse_hashes(text: str) -> hashes.Fingerprint:
    if match := _FORMAT_2.fullmatch(text):
        return hashes.Fingerprint(*map(sys.intern, match.groups("")))  # most recur
    if not _FORMAT_1.fullmatch(text):
        raise ValueError(text)
    statement, shape, before, after, words, outline, vocabulary = text.split(".")
    return hashes.Fingerprint(
        statement=statement[: hashes.STATEMENT_LENGTH],
        shape=shape[: hashes.SHAPE_LENGTH],
        before=before,
        after=after,
        words=hashes.shrunk(words, hashes.WORDS_SIZE),
        outline=hashes.shrunk(outline, hashes.OUTLINE_SIZE),
        vocabulary=hashes.shrunk(vocabulary, hashes.VOCABULARY_SIZE),
        format_1=text,
    )


@functools.lru_cache(1 << 10)  # neighbouring lines share paths, symbols and codes
def _escape(unsafe: re.Pattern[str], text: str) -> str:
    return unsafe.sub(lambda match: quote(match[0], safe="", errors="surrogatepass"), text)


@functools.lru_cache(1 << 10)
def _unescape(text: str) -> str:
    return sys.intern(unquote(text, errors="surrogatepass"))


@functools.lru_cache(None)
def render_targets(targets: frozenset[Target], recorded: frozenset[Target]) -> str:
    """Write `3.8,3.9`, `win32` or `3.8 on win32`, joined with ` + `; for all targets, nothing."""
    if targets == recorded:
        return ""
    parts = []
    for names, platforms in blocks(targets):
        by_version, by_platform = ",".join(names), ",".join(platforms)
        in_full = f"{by_version} on {by_platform}"
        meant = parse_targets(in_full, recorded)
        enough = (t for t in (by_version, by_platform) if parse_targets(t, recorded) == meant)
        parts.append(next(enough, in_full))
    return " + ".join(parts)


@functools.lru_cache(None)  # also lets the many entries of one set share it
def parse_targets(text: str | None, recorded: frozenset[Target]) -> frozenset[Target]:
    if not text:
        return recorded
    found: set[Target] = set()
    for block in text.split(" + "):
        members = set(recorded)
        for listed in block.split(" on "):
            names = listed.split(",")
            members = {t for t in members if t.version in names or t.platform in names}
        found |= members
    return frozenset(found)
