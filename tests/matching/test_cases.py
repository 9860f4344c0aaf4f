"""The verdict on each before-and-after project in cases/.

Starting mypy costs more than checking a case, so each side of all the cases is one project, with
a package per case. Each is then recorded and judged alone.
"""

import sys

import pytest
from casebook import CASES, MYPY, PACKAGES, lay_out, lay_out_all, marked, renamed
from harness import Project, places

from pytest_mypy_gate.baseline import Baseline, store
from pytest_mypy_gate.environments.checkers import choose
from pytest_mypy_gate.environments.releases import is_before
from pytest_mypy_gate.findings.sources import Sources
from pytest_mypy_gate.matching import judge, merge
from pytest_mypy_gate.matching.revise import revise
from pytest_mypy_gate.settings import project as settings_of
from pytest_mypy_gate.workflow import gate
from pytest_mypy_gate.workflow.request import Request
from pytest_mypy_gate.workflow.selection import Selection


@pytest.fixture(scope="module")
def surveys(tmp_path_factory):
    found = []
    for side in range(2):
        project = Project(tmp_path_factory.mktemp("cases"))
        project.configure(mypy=MYPY, files=".")
        lay_out_all(project, side)
        settings = settings_of.load(project.root)
        whole = gate.run(lambda g: g.survey(g.plan(()), Selection()), settings, Request())
        assert [run.failure for run in whole.runs] == [None]
        found.append((whole, project.root))
    return found


def part(surveyed, package):
    """Return one package's share of a survey."""
    whole, root = surveyed
    files = [path for path in whole.sources.files if path.startswith(f"{package}/")]
    texts = {path: (root / path).read_text("utf-8") for path in files}
    findings = {
        target: [finding for finding in found if finding.signature.path in texts]
        for target, found in whole.findings.items()
    }
    return whole._replace(findings=findings, sources=Sources(texts.get, files))


def judged(baseline, found):
    return judge(baseline, found.findings, found.releases, found.sources)


def updated(baseline, found):
    text = store.render(revise(baseline, judged(baseline, found), found.releases))
    return store.parse(text, "baseline")


@pytest.mark.parametrize("name", CASES)
def test_exactly_the_marked_errors_are_new(surveys, name):
    has_old_parser = is_before(
        choose("3.12", provision=True).release, "2.4"
    ) and sys.version_info < (3, 12)
    if has_old_parser and name == "a format string becomes an f-string":
        pytest.xfail("see docs/limits.md")
    before, after = (part(surveyed, PACKAGES[name]) for surveyed in surveys)
    baseline = updated(Baseline(), before)
    [(target, verdict)] = judged(baseline, after).items()
    had, has = len(before.findings[target]), len(after.findings[target])
    expected = marked(renamed(CASES[name][1], PACKAGES[name]))
    known = has - len(expected)

    assert [(e.path, e.line) for e in merge.of_findings({target: verdict.new})] == expected
    assert len(baseline.entries) == had > 0
    assert len(merge.of_findings({target: [found for _, found in verdict.known]})) == known
    assert len(merge.of_entries({target: verdict.fixed})) == max(had - known, 0)

    accepted = updated(baseline, after)
    assert [entry.signature.message for entry in accepted.entries] == [
        signature.message for signature in sorted(f.signature for f in after.findings[target])
    ]
    assert updated(accepted, after) == accepted


@pytest.mark.parametrize(
    ("name", "status", "known", "fixed"),
    [
        ("an unannotated function gets half of its annotations", "passed", 1, 0),
        ("a second use with the same message on the same line", "failed", 1, 0),
        ("one row is fixed and another broken in its old position", "failed", 0, 1),
    ],
)
@pytest.mark.stdlib
def test_the_command_gives_the_same_verdict(empty, name, status, known, fixed):
    before, after = CASES[name]
    empty.configure(mypy=MYPY)
    lay_out(empty, before)
    empty.gate("update")
    lay_out(empty, after)
    report = empty.report()
    assert (report["status"], report["known"], len(report["fixed"])) == (status, known, fixed)
    assert places(report["new"]) == marked(after)
