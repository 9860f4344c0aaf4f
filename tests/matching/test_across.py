"""The rules that look across targets."""

from pytest_mypy_gate.matching.merge import Error, Tally, TargetResult, settle
from pytest_mypy_gate.util.targets import Target

LINUX, WINDOWS = Target("3.12", "linux"), Target("3.12", "win32")
RESULTS = [TargetResult(target, "2.5.0") for target in (LINUX, WINDOWS)]
NEEDING = [result._replace(used_ignores={"a.py": (1,), "b.py": (1,)}) for result in RESULTS]


def unused(*targets, path="a.py"):
    return Error(path, 1, 1, "unused-ignore", 'Unused "type: ignore" comment', targets)


def test_an_ignore_that_one_target_needs_is_neither_new_nor_known():
    other = unused(LINUX)._replace(code="misc", line=2)
    tally = Tally(new=(unused(LINUX), other), known=(unused(WINDOWS, path="b.py"),))
    assert settle(tally, NEEDING, is_complete=True) == Tally(new=(other,))


def test_an_ignore_is_unused_once_the_last_target_has_no_use_for_it():
    tally = Tally(new=(unused(WINDOWS),), known=(unused(LINUX),))
    assert settle(tally, RESULTS, is_complete=True) == tally


def test_a_target_that_does_not_check_the_line_has_no_say():
    results = [RESULTS[0], RESULTS[1]._replace(used_ignores={"b.py": (1,)})]
    tally = Tally(new=(unused(LINUX), unused(LINUX, path="b.py")))
    assert settle(tally, results, is_complete=True).new == (unused(LINUX),)


def test_nothing_is_fixed_without_every_answer():
    tally = Tally(fixed=(unused(LINUX),))
    assert settle(tally, RESULTS, is_complete=True) == tally
    assert settle(tally, RESULTS, is_complete=False) == Tally()
