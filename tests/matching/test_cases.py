"""The verdict on each before-and-after project in cases/.

Starting mypy costs more than checking a case, so each side of all the cases is one project, with
a package per case. Each is then recorded and judged alone.
"""

import sys
from typing import NamedTuple

import pytest
from casebook import CASES, MYPY, PACKAGES, lay_out, lay_out_all, marked, renamed
from harness import Project, places

from pytest_mypy_gate import gate
from pytest_mypy_gate.baseline import Baseline, store
from pytest_mypy_gate.environments.releases import choose, is_before
from pytest_mypy_gate.findings.outline import Sources
from pytest_mypy_gate.matching import judge, merge
from pytest_mypy_gate.matching.revise import revise
from pytest_mypy_gate.settings import project as settings_of


class Side(NamedTuple):
    """The before or the after of one case."""

    findings: dict
    releases: dict
    sources: Sources


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    found = []
    for side in range(2):
        project = Project(tmp_path_factory.mktemp("cases"), has_real_stdlib=True)
        project.configure(mypy=MYPY, files=".")
        lay_out_all(project, side)
        settings = settings_of.load(project.root)
        [run] = gate.run(lambda g: g.runs(g.plan(())), settings, gate.Options())
        assert run.failure is None
        found.append((run, project.root))
    return found


def part(run, root, package):
    """Return one package's share of a run."""
    files = [path for path in run.files if path.startswith(f"{package}/")]
    texts = {path: (root / path).read_text("utf-8") for path in files}
    findings = [finding for finding in run.findings if finding.signature.path in texts]
    return Side({run.target: findings}, {run.target: run.release}, Sources(texts.get, files))


def judged(baseline, found):
    return judge(baseline, found.findings, found.releases, found.sources)


def updated(baseline, found):
    text = store.render(revise(baseline, judged(baseline, found), found.releases, found.sources))
    return store.parse(text, "baseline")


@pytest.mark.parametrize("name", CASES)
def test_exactly_the_marked_errors_are_new(runs, name):
    has_old_parser = is_before(choose("3.12").release, "2.4") and sys.version_info < (3, 12)
    if has_old_parser and name == "a format string becomes an f-string":
        pytest.xfail("see docs/limits.md")
    before, after = (part(run, root, PACKAGES[name]) for run, root in runs)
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
