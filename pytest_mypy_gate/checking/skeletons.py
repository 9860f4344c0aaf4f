"""A module's skeleton: its source without the function bodies that no other module can notice.

mypy gets an interface from a skeleton in half the time, and checks an import cycle in the same
order. That order matters: a variable has no type until mypy has passed the code that defines it.
"""

from __future__ import annotations

import re
from typing import Collection, Iterable, Mapping, NamedTuple, Sequence

from pytest_mypy_gate.checking.inputs import digest

_DECLARATION = re.compile(rb"^(?:[^\s#].*|[ \t]+(?:async def|def|class|import|from) .*)", re.M)
_ACTS_OUTSIDE_ITS_BODY = rb"\b(?:global|import|yield)\b|mypy:"
# mypy completes the type of such a variable from a later use, even one in a function.
_PARTLY_TYPED = re.compile(
    rb"^[ \t]*(\w+) *= *(?:None|\[\]|\{\}|(?:\w+\.)?(?:list|dict|set|OrderedDict|defaultdict)\()",
    re.M,
)
_DEFINITION = re.compile(rb"[ \t]*(?:async|def|class)\b")  # its decorators would be left behind
_STAND_IN = b"assert False"


class Lines(NamedTuple):
    """Counted from 0, as a slice."""

    start: int
    stop: int


class Function(NamedTuple):
    """A function or method that is in no other function."""

    name: str  # with its classes
    header: Lines
    body: Lines
    body_column: int
    is_plain: bool  # at the top of the module, and with no decorator
    may_be_abstract: bool


class Skeleton(NamedTuple):
    bodies: tuple[Lines, ...]  # those left out
    defining: frozenset[str]  # the methods that define an attribute
    frame: str  # a digest of the code that remains, less the plain functions that lost their body
    headers: Mapping[str, str]  # a digest for each of those functions
    declarations: str  # of the frame


def declarations(source: bytes) -> str:
    """Hash the lines that most likely make up a module's interface."""
    return digest(b"\n".join(_DECLARATION.findall(source)))


def skeleton(source: bytes, functions: Sequence[Function], defining: Collection[str]) -> Skeleton:
    lines = source.splitlines(keepends=True)
    outside_functions = _without(lines, (function.body for function in functions))
    partly_typed = (rb"\b%s\b" % name for name in _PARTLY_TYPED.findall(outside_functions))
    must_stay = re.compile(b"|".join([_ACTS_OUTSIDE_ITS_BODY, *partly_typed]))
    left_out = [
        function
        for function in functions
        if not (function.name in defining or function.may_be_abstract)
        and _starts_a_line(function, lines)
        and not must_stay.search(_text(lines, function.body))
    ]
    plain = [function for function in left_out if function.is_plain]
    bodies = tuple(function.body for function in left_out)
    frame = _without(lines, [*bodies, *(function.header for function in plain)])
    return Skeleton(
        bodies=bodies,
        defining=frozenset(defining),
        frame=digest(frame),
        headers={function.name: digest(_text(lines, function.header)) for function in plain},
        declarations=declarations(frame),
    )


def shortened(source: bytes, bodies: Iterable[Lines]) -> bytes:
    """Leave these bodies out. All other code keeps its line."""
    lines = source.splitlines(keepends=True)
    for start, stop in bodies:
        first = _indent(lines[start]) + _STAND_IN + b"\n"
        lines[start:stop] = [first, *[b"\n"] * (stop - start - 1)]
    return b"".join(lines)


def _starts_a_line(function: Function, lines: Sequence[bytes]) -> bool:
    line = lines[function.body.start]
    return len(_indent(line)) == function.body_column and not _DEFINITION.match(line)


def _indent(line: bytes) -> bytes:
    return line[: len(line) - len(line.lstrip(b" \t"))]


def _text(lines: Sequence[bytes], span: Lines) -> bytes:
    return b"".join(lines[span.start : span.stop])


def _without(lines: Sequence[bytes], spans: Iterable[Lines]) -> bytes:
    """Drop these lines, and the blank ones."""
    remaining = list(lines)
    for start, stop in spans:
        remaining[start:stop] = [b""] * (stop - start)
    return b"".join(line for line in remaining if line.strip())
