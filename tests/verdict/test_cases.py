"""The verdict on each before-and-after project in cases/."""

import pytest
from casebook import CASES, MYPY, lay_out, marked
from harness import places


@pytest.mark.parametrize("name", CASES)
def test_exactly_the_marked_lines_are_new(empty, name):
    before, after = CASES[name]
    empty.configure(mypy=MYPY)
    lay_out(empty, before)
    assert empty.report(command="update")["known"]
    lay_out(empty, after)
    assert set(places(empty.report()["new"])) == marked(after)
