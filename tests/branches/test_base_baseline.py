"""`--baseline-at`: a branch cannot excuse itself."""

import pytest
from harness import NEW, OLD, Project, places

AT_MAIN = ("--baseline-at", "main")


@pytest.fixture
def branch(adopted):
    adopted.commit()
    adopted.git("checkout", "-qb", "topic")
    return adopted


def test_nothing_that_a_branch_does_to_the_baseline_excuses_its_error(branch):
    branch.write("app/b.py", "import os\nos.fork(1)\n")
    branch.gate("update")
    branch.commit()
    branch.gate("check")
    out = branch.gate("check", *AT_MAIN, expect=1).stdout
    assert out.endswith("so `mypy-gate update` excuses nothing.\n")

    branch.git("mv", "mypy-gate-baseline.txt", "debt.txt")
    branch.configure('baseline = "debt.txt"')
    report = branch.report(*AT_MAIN)
    assert (places(report["new"]), report["known"]) == ([("app/b.py", 2)], 1)


def test_a_branch_cannot_leave_a_platform_out_of_the_header(project):
    project.gate("update", "--platform", "linux,win32")
    project.commit()
    project.write("app/b.py", "import os\nos.fork()\n")
    project.baseline.write_text(project.baseline.read_text().replace("linux,win32", "linux"))
    project.gate("check")
    assert [error["platforms"] for error in project.report(*AT_MAIN)["new"]] == [["win32"]]


def test_a_branch_that_has_pruned_has_nothing_left_to_prune(branch):
    branch.configure("fail_on_fixed = true")
    branch.write("app/a.py", "")
    assert "mypy-gate prune" in branch.gate("check", *AT_MAIN, expect=1).stdout
    branch.gate("prune")
    assert branch.gate("check", *AT_MAIN).stdout.endswith("\nNo new errors (Python 3.12)\n")
    branch.write("app/a.py", OLD)
    assert "lacks 1 known error" in branch.gate("check", *AT_MAIN).stdout


def test_what_the_base_branch_accepted_later_excuses_nothing(branch):
    branch.git("checkout", "-q", "main")
    branch.write("app/b.py", NEW)
    branch.gate("update")
    branch.commit()
    branch.git("checkout", "-q", "topic")
    branch.write("app/b.py", NEW)
    assert places(branch.report(*AT_MAIN)["new"]) == [("app/b.py", 2)]


def test_the_branch_that_adopts_the_gate_passes_on_its_own_baseline(project):
    project.commit()
    project.gate("update")
    assert "has no baseline, so today's is used" in project.gate("check", *AT_MAIN).stdout
    project.write("app/b.py", NEW)
    assert places(project.report(*AT_MAIN)["new"]) == [("app/b.py", 2)]


def test_a_subproject_is_judged_with_one_run_of_mypy(empty, tmp_path):
    runs = tmp_path / "runs"
    inner = Project(empty.root / "inner")
    inner.plugin(f"open({str(runs)!r}, 'a').write('x')", gate='baseline = "ci/debt.txt"')
    inner.write("app/a.py", OLD)
    inner.gate("update")
    empty.commit()
    inner.write("app/b.py", NEW)
    runs.write_text("")
    report = inner.report(*AT_MAIN)
    assert (places(report["new"]), report["known"]) == ([("app/b.py", 2)], 1)
    assert runs.read_text() == "x"


def test_it_excludes_base(project):
    assert "Choose one" in project.gate("check", *AT_MAIN, "--base=main", expect=2).stderr
