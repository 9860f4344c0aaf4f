"""Reading a message: one spelling for it in all releases, and the defect that it is about."""

from __future__ import annotations

import functools
import re
from collections import defaultdict
from typing import Hashable, NamedTuple

from pytest_mypy_gate.findings.messages import IMPLIED_LISTS, NARROWER_CODES, WORDINGS

_REWRITES = [
    (r'; (?:maybe|did you mean) "[^"]*"(?:,? (?:or )?"[^"]*")*\??', ""),
    (r' \(hint: ".*"\)$', ""),
    (r" (?:on|at) line \d+| \(possibly by an import\)", ""),
    (r"(?<=\w)@\d+|(?<=\w)`-?\d+|(?<=>)\d+", ""),
    (r"Missing type parameters", "Missing type arguments"),
    (r"default for argument (.*), argument has", r"default for parameter \1, parameter has"),
    (r"for one or more arguments", "for one or more parameters"),
    (r"<nothing>|\bNoReturn\b", "Never"),
]
# Most messages need neither step, and these two tests are far quicker than the steps.
_MAY_NEED_REWRITING = re.compile(r"; [md]|\([hp]| line |[@`>]|type param| argument|NoReturn")
_HAS_COMPOUND_TYPE = re.compile(r"[.\[(|,]|List|Dict|Set|Tuple|Type")
# A name that is missing is not a type, and keeps its spelling.
_MISSING_NAME = re.compile(
    r'(?:^Name(?= "[^"]*" is not defined)|has no attribute|explicitly export attribute'
    r"|module named|stubs not installed for|Skipping analyzing|Unexpected keyword argument"
    r'|has no key|Extra keys?|Unused|^Revealed type is) ("[^"]*")'
)
_TYPE_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|\w+(?:\.\w+)*|\s+|.""", re.S)
_OLD_GENERICS = ("List", "Dict", "Set", "FrozenSet", "Tuple", "Type")
_ARGUMENT_OF = re.compile(r"(?<=has incompatible type )(\w+\[.*\])(; expected )(\w+\[.*\])$")


@functools.lru_cache(None)
def normalise(message: str) -> str:
    """Baselines are normalised again when read, so text that would not settle is left as it is."""
    once = _normalise(message)
    return once if once == message or _normalise(once) == once else message


def _normalise(message: str) -> str:
    if _MAY_NEED_REWRITING.search(message):
        for pattern, replacement in _REWRITES:
            message = re.sub(pattern, replacement, message)
    if not _HAS_COMPOUND_TYPE.search(message):
        return message
    kept = {match.start(1) for match in _MISSING_NAME.finditer(message)}

    def quoted(match: re.Match[str]) -> str:
        return match[0] if match.start() in kept else f'"{_respell(match[1])}"'

    message = re.sub(r'"([^"]*)"', quoted, message)
    return _ARGUMENT_OF.sub(lambda m: _respell(m[1]) + m[2] + _respell(m[3]), message)


@functools.lru_cache(None)
def _respell(text: str) -> str:
    """Write a type with short names, built-in generics and sorted `|` unions."""
    # Each open bracket holds its finished arguments, and the union members of the current one.
    stack: list[tuple[list[list[str]], list[str]]] = [([], [""])]
    for token in _TYPE_TOKEN.findall(text):
        arguments, members = stack[-1]
        if token in ("[", "("):
            members[-1] += token
            stack.append(([], [""]))
        elif token in ("]", ")") and len(stack) > 1:
            stack.pop()
            _close(stack[-1][1], [*arguments, members], token)
        elif token == ",":
            arguments.append(members[:])
            members[:] = [""]
        elif token == "|":
            members.append("")
        else:
            name = token.rpartition(".")[2] if token[0].isalpha() or token[0] == "_" else token
            members[-1] += name.lower() if name in _OLD_GENERICS else name
    arguments, members = stack[0]
    if len(stack) > 1 or not all(member.strip() for member in members):
        return text  # not a type, but an operator such as "|"
    return ", ".join(map(_union, [*arguments, members]))


def _close(outer: list[str], arguments: list[list[str]], bracket: str) -> None:
    """Finish `Name[...]`, the last of the `outer` members, with its arguments."""
    flat = [member for argument in arguments for member in argument]
    wrapper = re.fullmatch(r"(?P<label>.*?)\b(?P<name>Optional|Union|Literal)\[", outer[-1], re.S)
    if wrapper is None:
        outer[-1] += ", ".join(map(_union, arguments)) + bracket
        return
    if wrapper["name"] == "Literal":
        flat = [f"Literal[{member.strip()}]" for member in flat]
    elif wrapper["name"] == "Optional":
        flat.append("None")
    outer[-1:] = [wrapper["label"] + flat[0].strip(), *flat[1:]]


def _union(members: list[str]) -> str:
    # A label, as in `x: int | None`, `-> int | None` or `*int`, stays in front.
    first = members[0].lstrip()
    label = next(re.finditer(r"[^'\[]*(?::|->) |.*\) -> |", first))[0]
    names = {member.strip() for member in (first[len(label) :], *members[1:])}
    return label + " | ".join(sorted(names, key=lambda name: (name == "None", name)))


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
    def complaint(self) -> tuple[Hashable, ...]:
        """The key, and the parts that only a rename can change."""
        return (self.key, self.callee, self.names)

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
    starts = (message[:1], "{", "«")  # so that most patterns are never compiled
    for kind, wordings in WORDINGS.items():
        for wording in wordings:
            if wording.startswith(starts) and (match := _pattern(wording).fullmatch(message)):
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
