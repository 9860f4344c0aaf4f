"""Reading mypy's lines, and storing the result."""

import json
import os
from types import SimpleNamespace

import pytest

from pytest_mypy_gate.findings import Message
from pytest_mypy_gate.launcher import Stop, output
from pytest_mypy_gate.runs import Failure, Why, cache

FILES = SimpleNamespace(name_of=str, source=lambda path: b"")
ERROR = Message("a.py", 3, 4, "misc", "Bad")


def row(**fields):
    usual = {"file": "a.py", "line": 3, "column": 4, "code": "misc", "message": "Bad"}
    return json.dumps({**usual, "hint": None, "severity": "error", **fields})


def record(column, message="Bad", severity="error"):
    span = {"line": 3, "column": column, "end_line": 3, "end_column": column + 1}
    return SimpleNamespace(message=message, severity=severity, **span)


def test_notes_join_the_error_on_their_line_and_never_count():
    lines = [
        row(hint="first"),
        row(severity="note", message="second", column=0),
        row(severity="note", message="alone", line=9),
    ]
    assert output.parse(lines, str) == ([ERROR._replace(notes="first\nsecond")], [])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (
            "C:/a b.py:3:5: error: x: note: y  [misc]",
            Message("C:/a b.py", 3, 4, "misc", "x: note: y"),
        ),
        ("a.py: error: Duplicate", Message("a.py", 1, -1, "misc", "Duplicate")),
        (row(line=-1, column=-1, code=None), Message("a.py", 1, -1, "misc", "Bad")),
        (row(severity="warning"), ERROR),
    ],
)
def test_every_shape_of_error_is_read(line, message):
    assert output.parse([line], str) == ([message], [])


def test_equal_messages_on_one_line_are_one_for_each_expression():
    counted = {"a.py": [record(4), record(9), record(9), record(0, "Hint", "note")]}
    sample = row(file=output.SAMPLE, column=19, code=output.SAMPLE_CODE)
    verified = output.verified([row(), sample], counted, FILES)
    assert [(m.column, m.end_column) for m in verified] == [(4, 5), (9, 10)]


@pytest.mark.parametrize(
    ("lines", "counted", "said"),
    [
        (["a.py(3): Bad"], [], "unknown shape"),
        (['{"path": "a.py"}'], [], "unknown shape"),
        ([row()], [record(4), record(4, "Lost")], "1 of the 2 errors"),
        ([row()], [record(4)], "sample"),
    ],
)
def test_output_that_fails_a_check_is_not_trusted(lines, counted, said):
    with pytest.raises(Stop) as stopped:
        output.verified(lines, {"a.py": counted}, FILES)
    assert said in stopped.value.reply.cause
    assert stopped.value.reply.why is Why.UNTRUSTED


def test_the_cache_builds_our_records_and_nothing_else(tmp_path):
    def reloaded(value):
        cache.save(tmp_path / "stored", value)
        return cache.load(tmp_path / "stored", Failure)

    failure = Failure("\udcff", blockers=(ERROR,))
    assert reloaded(failure) == failure
    for foreign in (Failure(os.getcwd), Failure(cache.save), ERROR):
        assert reloaded(foreign) is None
