"""The rules that look across targets."""

from pytest_mypy_gate.matching.merge import Error
from pytest_mypy_gate.reports import Report, TargetResult, json_report
from pytest_mypy_gate.util import Target

LINUX, WINDOWS = Target("3.12", "linux"), Target("3.12", "win32")
RESULTS = [TargetResult(target, "2.5.0") for target in (LINUX, WINDOWS)]
NEEDING = [result._replace(used_ignores={"a.py": (1,), "b.py": (1,)}) for result in RESULTS]


def unused(*targets, path="a.py"):
    return Error(path, 1, 1, "unused-ignore", 'Unused "type: ignore" comment', targets)


def test_an_ignore_that_one_target_needs_is_neither_new_nor_known():
    other = unused(LINUX)._replace(code="misc", line=2)
    report = Report(NEEDING, new=(unused(LINUX), other), known=(unused(WINDOWS, path="b.py"),))
    assert report.settled() == Report(NEEDING, new=(other,))


def test_an_ignore_is_unused_once_the_last_target_has_no_use_for_it():
    report = Report(RESULTS, new=(unused(WINDOWS),), known=(unused(LINUX),))
    assert report.settled() == report


def test_a_target_that_does_not_check_the_line_has_no_say():
    results = [RESULTS[0], RESULTS[1]._replace(used_ignores={"b.py": (1,)})]
    report = Report(results, new=(unused(LINUX), unused(LINUX, path="b.py")))
    assert report.settled().new == (unused(LINUX),)


def test_nothing_is_fixed_without_every_answer():
    report = Report(RESULTS, fixed=(unused(LINUX),))
    assert report.settled() == report
    failed = [RESULTS[0], RESULTS[1]._replace(cause="mypy crashed")]
    assert report._replace(results=failed).settled().fixed == ()


def test_a_target_without_an_answer_may_need_the_ignore():
    failed = [RESULTS[0], RESULTS[1]._replace(cause="mypy crashed")]
    assert Report(failed, new=(unused(LINUX),)).settled().new == ()


def test_of_two_reports_for_a_target_the_incomplete_one_stands():
    passed, failed = Report(RESULTS), Report([RESULTS[0]._replace(cause="mypy crashed")])
    for reports in ({"a": passed, "b": failed}, {"a": failed, "b": passed}):
        assert json_report.combine(reports, [LINUX, WINDOWS], Report()).unanswered == [LINUX]
