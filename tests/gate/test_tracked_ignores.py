"""Switching `track_ignores` on and off."""

import json

from harness import OLD, places

IGNORE = "number: int = ''  # type: ignore\n"
ON = "track_ignores = true"


def test_comments_are_recorded_and_counted_while_the_setting_is_on(project):
    project.write("app/b.py", IGNORE)
    project.gate("update")
    project.configure(ON)
    assert "If `track_ignores` was only just set" in project.gate("check", expect=1).stdout
    project.gate("update")
    stats = json.loads(project.gate("stats", "--format=json").stdout)
    assert stats["by_code"] == {"return-value": 1, "type-ignore": 1}

    project.configure("fail_on_fixed = true")
    report = project.report(command="prune")
    assert (report["status"], report["removed"]) == ("passed", [])
    assert [error["reason"] for error in report["unchecked"]] == ["`track_ignores` is off"]
    assert "dropped 1 unchecked error" in project.gate("update").stdout


def test_a_comment_that_silences_a_file_is_new_and_later_fixed(project):
    project.configure(ON)
    project.gate("update")
    source = (project.root / "app/a.py").read_text()
    project.write("app/a.py", "# mypy: ignore-errors\n" + source)
    report = project.report()
    assert (places(report["new"]), len(report["unchecked"])) == ([("app/a.py", 1)], 1)
    project.gate("update")
    assert project.gate("check").stdout == "No new errors, 1 known (Python 3.12)\n"
    project.write("app/a.py", "")
    assert [error["code"] for error in project.report()["fixed"]] == ["type-ignore"]


def test_only_the_branch_that_switches_it_on_may_record_comments(project):
    project.write("app/b.py", IGNORE)
    project.gate("update")
    project.commit()
    project.configure(ON)
    project.gate("update")
    assert "lacks `track_ignores`" in project.gate("check", "--baseline-at=main").stdout
    project.commit()
    project.write("app/c.py", "other: str = 1  # type: ignore\n")
    project.gate("update")
    assert places(project.report("--baseline-at=main")["new"]) == [("app/c.py", 1)]


def test_no_type_check_counts_as_an_ignore(project):
    project.configure(ON)
    project.gate("update")
    project.write("app/b.py", f"import typing\n@typing.no_type_check\n{OLD}")
    assert places(project.report()["new"]) == [("app/b.py", 2)]
