"""What the last exact run saw, so that a quick run can tell when it is about to blame old code.

Lines are known by their text alone, so code that only moved, even to another file, is unchanged.
"""

from __future__ import annotations

import zlib
from array import array
from collections import Counter
from typing import Callable, Iterable, Mapping, NamedTuple, Sequence, Tuple

from pytest_mypy_gate.common.runs import Message

Read = Callable[[str], bytes]
_Error = Tuple[int, str, str]  # the hash of a line, and an error's code and message


class LastExact(NamedTuple):
    lines: bytes  # a hash for each line of each file
    errors: Mapping[_Error, int]  # with how many there were


def of(messages: Sequence[Message], files: Iterable[str], read: Read) -> LastExact:
    lines = _lines(messages, files, read)
    errors = Counter(_error(message, lines) for message in messages)
    return LastExact(b"".join(hashes.tobytes() for hashes in lines.values()), dict(errors))


def unconfirmed(
    last: LastExact, messages: Sequence[Message], files: Iterable[str], read: Read
) -> list[Message]:
    """Return the errors that stand on unchanged lines, and that the last exact run did not have.

    If there are two more lines `f(x)` than before, they explain two more of an error on such lines.
    """
    lines = _lines(messages, files, read)
    errors = [_error(message, lines) for message in messages]
    added_errors = Counter(errors) - Counter(last.errors)
    faulty = {line for line, _, _ in added_errors}
    before = Counter(line for line in array("I", last.lines) if line in faulty)
    now = Counter(line for hashes in lines.values() for line in hashes if line in faulty)
    doubtful = {
        error
        for error, number in added_errors.items()
        if before[error[0]] and number > now[error[0]] - before[error[0]]
    }
    return [message for message, error in zip(messages, errors) if error in doubtful]


def _lines(messages: Sequence[Message], files: Iterable[str], read: Read) -> dict[str, array[int]]:
    paths = {*files, *(message.path for message in messages)}
    return {
        path: array("I", map(zlib.crc32, map(bytes.strip, read(path).splitlines())))
        for path in paths
    }


def _error(message: Message, lines: Mapping[str, Sequence[int]]) -> _Error:
    hashes = lines[message.path]
    line = hashes[message.line - 1] if message.line <= len(hashes) else 0
    return (line, message.code, message.text)
