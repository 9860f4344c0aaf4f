"""Turning a flag on: the report says why there are new errors, and how to accept just those."""

import pytest
from harness import NEW, places

STRICTER = "disallow_untyped_defs = true"


@pytest.fixture
def tightened(adopted):
    adopted.configure(mypy=STRICTER)
    adopted.write("app/b.py", "def f(x): ...\n")
    adopted.write("app/c.py", f"def g(x): ...\n{NEW}")
    return adopted


def test_the_offered_command_accepts_the_flags_errors_and_no_mistake(tightened):
    out = tightened.gate("check", expect=1).stdout
    assert "differ from the baseline's in disallow_untyped_defs." in out
    assert "run `mypy-gate update --code no-untyped-def`." in out
    assert "Not accepted: 1 new error" in tightened.gate("update", "--code=no-untyped-def").stdout
    assert places(tightened.report()["new"]) == [("app/c.py", 3)]


def test_codes_add_up_and_combine_with_paths(tightened):
    tightened.write("app/a.py", "")
    report = tightened.report(
        "--code=no-untyped-def", "--code=name-defined", "app/c.py", "app/a.py", command="update"
    )
    assert (places(report["added"]), report["removed"]) == ([("app/c.py", 1), ("app/c.py", 3)], [])


def test_once_their_errors_are_recorded_the_settings_explain_nothing(tightened):
    tightened.gate("update", "--code=name-defined")
    assert "differ" in tightened.gate("check", expect=1).stdout
    tightened.write("app/d.py", "other\n")
    tightened.gate("update", "--code=no-untyped-def")
    assert "differ" not in tightened.gate("check", expect=1).stdout


def test_a_baseline_without_settings_gains_them_at_its_next_real_change(adopted):
    lines = adopted.baseline.read_text().splitlines(keepends=True)
    before = "".join(line for line in lines if "mypy settings" not in line)
    adopted.baseline.write_text(before)
    adopted.configure(mypy=STRICTER)
    for command in ("check", "update", "prune"):
        adopted.gate(command)
    assert adopted.baseline.read_text() == before
    adopted.write("app/b.py", "def f(x): ...\n")
    assert "differ" not in adopted.gate("check", expect=1).stdout
    adopted.gate("update")
    assert "mypy settings: disallow_untyped_defs" in adopted.baseline.read_text()
