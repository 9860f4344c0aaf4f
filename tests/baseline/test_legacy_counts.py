"""Which of today's errors a mypy-baseline file covers."""

from pytest_mypy_gate.baseline import mypy_baseline
from pytest_mypy_gate.findings import Message
from pytest_mypy_gate.findings.locate import describe
from pytest_mypy_gate.findings.outline import Outline
from pytest_mypy_gate.util import Target


def test_one_of_its_lines_covers_the_equal_messages_that_mypy_prints_as_one():
    outline = Outline("f(a, a)\nf(a)")
    findings = [
        describe(Message("a.py", line, column, "misc", "Wrong"), outline.site(line, column))
        for line, column in [(1, 2), (1, 5), (2, 2)]
    ]
    counts = mypy_baseline.parse("a.py:0: error: Wrong  [misc]\n", "old")
    covered = mypy_baseline.covered(
        counts, {Target("3.12", "linux"): findings}, mypy_baseline.Config()
    )
    assert covered == set(findings[:2])
