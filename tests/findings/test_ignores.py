"""`track_ignores`: the comments that silence mypy are errors."""

import pytest
from harness import places, plain_mypy

SPELLINGS = {
    "x = 1  #type:ignore": "type: ignore",
    "x = 1  # type: ignore [b,a, b]  # why": "type: ignore[a, b]",
    "x = (\n  '#',  # type: ignore\n)": "type: ignore",
    "#!/bin/python\n# type: ignore\nx = 1": "type: ignore",
    "x = 1\n# mypy: allow-untyped-defs, ignore_errors=True": "mypy: ignore-errors",
    "# mypy: disallow_untyped_defs = False": "mypy: allow-untyped-defs",
    "# mypy: no-warn-return-any, warn-unreachable": "mypy: no-warn-return-any",
    "# mypy: follow-imports=skip": "mypy: follow-imports=skip",
    '# mypy: disable-error-code="misc, index"': (
        "mypy: disable-error-code=index, disable-error-code=misc"
    ),
    "x = '# type: ignore'": None,
    "x = 1  # type: ignored": None,
    "if 1:\n    # mypy: ignore-errors\n    pass": None,
    "# mypy: ignore-errors=False": None,
    '# mypy: disallow-any-generics, no-implicit-optional, enable-error-code="misc"': None,
}


@pytest.mark.parametrize("version", ["3.8", "3.12"])
def test_each_comment_that_mypy_obeys_has_one_spelling(empty, version):
    empty.configure("track_ignores = true", versions=[version])
    for number, text in enumerate(SPELLINGS):
        empty.write(f"app/m{number}.py", text + "\n")
    new = [error for error in empty.report()["new"] if error["code"] == "type-ignore"]
    found = {error["path"]: error["message"].split("`")[1] for error in new}
    assert {text: found.get(f"app/m{n}.py") for n, text in enumerate(SPELLINGS)} == SPELLINGS


def test_a_comment_that_the_older_releases_obey_inside_a_string_is_tracked(empty):
    empty.configure("track_ignores = true", versions=["3.8"])
    empty.write("app/a.py", 'x: int = """\n# mypy: ignore-errors\n"""\n')
    assert [(e["line"], e["code"]) for e in empty.report()["new"]] == [(2, "type-ignore")]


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


@pytest.mark.parametrize("version", ["3.8", "3.12"])
@pytest.mark.parametrize(
    "text", ["x: str = 1  # noqa  # type: ignore", "'''\n# mypy: ignore-errors\n'''\nx: str = 1"]
)
def test_a_comment_that_only_some_releases_obey_counts_for_those(empty, version, text):
    empty.configure("track_ignores = true", versions=[version])
    empty.write("app/a.py", f"{text}\n")
    expected = "assignment" if plain_mypy(empty.root, version) else "type-ignore"
    assert [error["code"] for error in empty.report()["new"]] == [expected]
