"""One entry's line in a baseline file, and how a line names its targets.

Where they are not all, that is as `3.8,3.9`, `win32` or `3.8 on win32`, joined with ` + `.
"""

from __future__ import annotations

import functools
import re
import sys
from urllib.parse import quote, unquote

from pytest_mypy_gate.baseline import Entry
from pytest_mypy_gate.findings import Signature, hashes
from pytest_mypy_gate.findings.defects import normalise
from pytest_mypy_gate.util import versions
from pytest_mypy_gate.util.targets import PLATFORM_PATTERN, Target, blocks

_VERSIONS = rf"{versions.PATTERN}(?:,{versions.PATTERN})*"
PLATFORMS = rf"{PLATFORM_PATTERN}(?:,{PLATFORM_PATTERN})*"
_BLOCK = rf"(?:{_VERSIONS}(?: on {PLATFORMS})?|{PLATFORMS})"
TARGETS = rf"{_BLOCK}(?: \+ {_BLOCK})*"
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


def render(entry: Entry, recorded: frozenset[Target]) -> str:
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


def parse(line: str, recorded: frozenset[Target]) -> Entry:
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
    """Return nothing for all the recorded targets."""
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
