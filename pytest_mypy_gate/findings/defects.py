"""Reading a message as a defect: the kind of complaint, what it is about, and its description."""

from __future__ import annotations

import functools
import re
from collections import defaultdict
from typing import Hashable, NamedTuple

from pytest_mypy_gate.findings.messages import IMPLIED_LISTS, NARROWER_CODES, WORDINGS


class Extent(NamedTuple):
    """The size of a defect: its missing arguments, keys, methods, annotations, cases or codes."""

    listed: frozenset[str]
    unlisted: int = 0  # how many more there are, where mypy cuts a long list short


EVERYTHING = Extent(frozenset(), unlisted=1_000_000)  # as for a `type: ignore` with no codes


class Defect(NamedTuple):
    """The parts of a message. messages.py says what each means; one that is absent is empty."""

    kind: str
    subject: str = ""
    names: tuple[str, ...] = ()
    callee: str = ""
    module: str = ""
    member: str = ""
    position: str = ""
    extent: Extent | None = None
    owner: str = ""  # the class of the callee, or the one that lacks the attribute
    found: str = ""
    expected: str = ""

    @property
    def key(self) -> Hashable:
        """The parts of the defect that no edit, rename or annotation can change."""
        return (self.kind, self.subject)

    @property
    def is_listed(self) -> bool:
        return self.kind in WORDINGS

    @property
    def names_its_culprit(self) -> bool:
        return bool(self.subject or self.names)

    def undescribed(self) -> Defect:
        return self._replace(owner="", found="", expected="")


_SLOT = re.compile(r"\{(\w+)\}")
# A quoted type may hold anything, so text is skipped a whole quotation at a time.
_ANY_TEXT = r'(?:[^"]|"[^"]*")+?'
_SLOT_TEXT = {
    "subject": r".+?",
    "name": r'"[^"]*"',
    "callee": r'"[^"]*"(?: of "[^"]*")?|[^"]+?',
    "position": r'\d+|"[^"]*"',
    "codes": r"[^]`]+",
}
_QUOTED = re.compile(r'"([^"]*)"')
_SUPPRESSED = re.compile(r"\((\d+) methods suppressed\)")
_MORE_ITEMS = re.compile(r"<(\d+) more items>")
_OUTER_TYPE = re.compile(r"(?:type\[)?[\w.]+")

# What an unlisted message is taken to offer as alternatives, and to quote as a type.
_ALTERNATIVES = re.compile(
    r"\b(choices are|(?:expected|must be|should be) one of|(?:valid|allowed) \w+ are)\b.*",
    re.I | re.S,
)
_LABELLED_TYPE = re.compile(r'\b(got|expected|(?:has|with|of|incompatible) type) "[^"]*"')


@functools.lru_cache(None)
def defect_of(message: str) -> Defect:
    """Read a normalised message."""
    for kind, wording in _wordings_for(message[:1]):
        if match := _pattern(wording).fullmatch(message):
            return _listed(kind, wording, match)
    return _unlisted(message)


def _listed(kind: str, wording: str, match: re.Match[str]) -> Defect:
    parts = defaultdict(str, match.groupdict(""))
    callee, _, callee_class = parts["callee"].replace('"', "").partition(" of ")
    return Defect(
        kind,
        subject=parts["subject"],
        names=tuple(_QUOTED.findall(parts["name"])),
        callee=callee,
        module=parts["module"].strip('"'),
        member=_outer_type(parts["member"]),
        position=parts["position"].strip('"'),
        extent=_extent(kind, wording, parts),
        owner=callee_class or _outer_type(parts["owner"]),
        found=parts["found"],
        expected=parts["expected"],
    )


def _unlisted(message: str) -> Defect:
    """Take all of a message for the defect, except what is plainly a description.

    A plugin's quotation can be a name as well as a type. To call a name a description would let
    a new error pass, so it is one only where the message says "type", "got" or "expected".
    """
    types = " ".join(match[0] for match in _LABELLED_TYPE.finditer(message))
    message = _LABELLED_TYPE.sub(r"\1 ...", _ALTERNATIVES.sub(r"\1 ...", message))
    return Defect(_QUOTED.sub('""', message), names=tuple(_QUOTED.findall(message)), found=types)


def _extent(kind: str, wording: str, parts: dict[str, str]) -> Extent | None:
    if wording in IMPLIED_LISTS:
        return Extent(frozenset(IMPLIED_LISTS[wording]))
    if parts["list"]:
        suppressed = _SUPPRESSED.findall(parts["list"])
        return Extent(frozenset(_QUOTED.findall(parts["list"])), sum(map(int, suppressed)))
    if parts["cases"]:
        cases = parts["cases"].strip('"').split(" | ")
        listed = frozenset(case for case in cases if not _MORE_ITEMS.fullmatch(case))
        return Extent(listed, sum(map(int, _MORE_ITEMS.findall(parts["cases"]))))
    if parts["codes"]:
        codes = parts["codes"].split(", ")
        return Extent(frozenset(codes).union(*(NARROWER_CODES.get(code, ()) for code in codes)))
    return EVERYTHING if any("{codes}" in other for other in WORDINGS[kind]) else None


def _outer_type(quoted: str) -> str:
    """`list[Any]` and `list[str]` are one member of a union, before and after an annotation."""
    match = _OUTER_TYPE.search(quoted)
    return match[0] if match else quoted


@functools.lru_cache(None)
def _wordings_for(initial: str) -> list[tuple[str, str]]:
    """Return the wordings that a message can have, given its first character."""
    return [
        (kind, wording)
        for kind, wordings in WORDINGS.items()
        for wording in wordings
        if wording.startswith((initial, "{", "«"))
    ]


@functools.lru_cache(None)
def _pattern(wording: str) -> re.Pattern[str]:
    pattern = ""
    for index, part in enumerate(_SLOT.split(wording)):
        if index % 2 == 0:
            pattern += re.escape(part).replace("«", "(?:").replace("»", ")?")
        elif part == "_":
            pattern += _ANY_TEXT
        else:
            pattern += f"(?P<{part}>{_SLOT_TEXT.get(part, _ANY_TEXT)})"
    return re.compile(pattern, re.S)
