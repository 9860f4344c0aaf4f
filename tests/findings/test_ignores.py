"""`track_ignores`: the comments that silence mypy are errors."""

import pytest
from harness import places

from pytest_mypy_gate.findings.ignores import ignores, may_have_ignores


def spelled(text):
    found = [ignore.message.split("`")[1] for ignore in ignores(text)]
    assert may_have_ignores(text) or not found
    return found


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x = 1  #type:ignore", "type: ignore"),
        ("x = 1  # type: ignore [b,a, b]  # why", "type: ignore[a, b]"),
        ("x = 1  # noqa  # type: ignore[a]", "type: ignore[a]"),
        ("x = 1  # type: int  # type: ignore[]", "type: ignore"),
        ("x = (\n  '#',  # type: ignore\n)", "type: ignore"),
        ("#!/bin/python\n# type: ignore[a]\nx = 1", "type: ignore"),
        ("x = 1\n# mypy: allow-untyped-defs, ignore_errors=True", "mypy: ignore-errors"),
        ("# mypy: disallow_untyped_defs = False", "mypy: allow-untyped-defs"),
        ("# mypy: no-warn-return-any, warn-unreachable", "mypy: no-warn-return-any"),
        ("# mypy: follow-imports=skip", "mypy: follow-imports=skip"),
        (
            '# mypy: disable-error-code="b, a"',
            "mypy: disable-error-code=a, disable-error-code=b",
        ),
    ],
)
def test_a_silencing_comment_has_one_spelling(text, expected):
    assert spelled(text) == [expected]


@pytest.mark.parametrize(
    "text",
    [
        "x = '# type: ignore'",
        "x = f'{x}  # type: ignore'",
        'x = """\n# mypy: ignore-errors\ny  # type: ignore\n"""',
        "x = 1  # type: ignored",
        "x = 1\n# y = 2  # type: ignore",
        "if x:\n    # mypy: ignore-errors\n    y",
        "# mypy: ignore-errors=False",
        '# mypy: disallow-any-generics, no-implicit-optional, enable-error-code="a"',
    ],
)
def test_other_text_is_not_one(text):
    assert spelled(text) == []


BEFORE = """\
# mypy: disable-error-code="misc, index"
def size(text: str) -> int:
    print(text.one, text.two)  # type: ignore
    return text  # type: ignore[return-value]
"""
REFACTORED = """\
import os
# mypy: disable-error-code=index
def length(text: str) -> int:
    print(
        text.one, text.two,  # type: ignore[attr-defined]
    )
    return text.strip()  # type: ignore[return-value]
"""
WIDENED = """\
# mypy: disable-error-code="misc, index, operator"
def size(text: str) -> int:
    print(text.one, text.two)  # type: ignore
    print(text.three, "# type: ignore")  # type: ignore
    return text  # type: ignore[return-value, misc]
"""


@pytest.mark.stdlib
def test_comments_are_followed_and_may_narrow_but_not_widen_or_spread(empty):
    empty.configure(gate="track_ignores = true")
    empty.write("app/a.py", BEFORE)
    empty.write("app/quiet.py", "# mypy: ignore-errors\nx: int = ''\n")
    assert empty.report(command="update")["known"] == 4

    (empty.root / "app/a.py").unlink()
    empty.write("app/b.py", b"\xef\xbb\xbf" + REFACTORED.replace("\n", "\r\n").encode())
    report = empty.report()
    assert (report["status"], report["known"], report["fixed"]) == ("passed", 4, [])

    (empty.root / "app/b.py").unlink()
    empty.write("app/a.py", WIDENED)
    empty.write("app/quiet.py", "x: int = 0\n")
    empty.write("app/other.py", "# mypy: ignore-errors\nimport nowhere\n")
    new = empty.report()["new"]
    assert places(new) == [("app/a.py", 1), ("app/a.py", 4), ("app/a.py", 5), ("app/other.py", 1)]
    assert {error["code"] for error in new} == {"type-ignore"}
    assert new[1]["column"] == WIDENED.splitlines()[3].rindex("#") + 1
