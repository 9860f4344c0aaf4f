"""Updating, pruning, merging and importing a baseline."""

import pytest
from harness import GATE, NEW, OLD, places

TWICE = "def f() -> None:\n    x: int\n    x = ''\n    x = ''\n    x = ''\n    x = ''\n"


def test_a_missing_baseline_fails_and_says_how_to_record_one(project):
    assert "mypy-gate update" in project.gate("check", expect=1).stdout
    assert not project.baseline.exists()


def test_update_says_what_it_added_and_removed(adopted):
    adopted.write("app/a.py", NEW)
    out = adopted.gate("update").stdout
    assert 'Added: app/a.py:2:12: Name "missing" is not defined' in out
    assert "Removed: app/a.py: old: Incompatible return value" in out
    assert len(adopted.entries()) == 1


def test_shifting_lines_and_editing_neighbours_does_not_touch_the_file(adopted):
    before = adopted.baseline.stat()
    adopted.write(
        "app/a.py", "import os\n\n" + OLD.replace("    return", "    print(os)\n    return")
    )
    assert "is up to date" in adopted.gate("update").stdout
    after = adopted.baseline.stat()
    assert (after.st_ino, after.st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def test_a_fixed_error_passes_with_a_hint_unless_fail_on_fixed(adopted):
    adopted.write("app/a.py", "")
    assert "mypy-gate prune" in adopted.gate("check").stdout
    adopted.configure("fail_on_fixed = true")
    assert "Fixed: app/a.py" in adopted.gate("check", expect=1).stdout
    adopted.gate("prune")
    adopted.gate("check")


def test_prune_drops_deleted_files_follows_moves_and_never_adds(project):
    project.write("app/gone.py", "x: str = 1\n")
    project.gate("update")
    project.commit()
    project.git("mv", "app/a.py", "app/moved.py")
    project.git("rm", "app/gone.py")
    project.gate("check")
    project.write("app/b.py", NEW)
    assert places(project.report(command="prune")["new"]) == [("app/b.py", 2)]
    assert [line.split(":")[0] for line in project.entries()] == ["app/moved.py"]


def test_prune_says_how_many_entries_it_moved_and_reworded(project):
    project.configure(versions=["3.11", "3.12"])
    project.write("app/b.py", "class Old: ...\nx: Old = 1\n")
    # The targets word this error differently, and share a line that needs no rewriting.
    by_version = "if sys.version_info >= (3, 12):\n    T = int\nelse:\n    T = bytes\n"
    project.write("app/c.py", f"import sys\n{by_version}y: T = ''\n")
    project.gate("update")
    (project.root / "app/a.py").rename(project.root / "app/moved.py")
    project.write("app/b.py", "class New: ...\nx: New = 1\n")
    assert ": moved 1 known error, reworded 1 known error.\n" in project.gate("prune").stdout
    assert "is up to date" in project.gate("prune").stdout


def test_update_of_a_line_accepts_its_errors_and_changes_nothing_else(adopted):
    (old,) = adopted.entries()
    adopted.write("app/a.py", "first\nprint(second, third)\nfirst\n")
    out = adopted.gate("update", "a.py:2", "a.py:3:1:", cwd="app").stdout
    assert out.endswith("Not accepted: 1 new error on other lines.\n")
    assert old in adopted.entries()
    report = adopted.report()
    assert (places(report["new"]), report["known"]) == ([("app/a.py", 1)], 3)
    assert "app/a.py:4 has no error" in adopted.gate("update", "app/a.py:4", expect=2).stderr
    assert "only `update` takes a line" in adopted.gate("prune", "app/a.py:1", expect=2).stderr


def test_update_of_a_line_leaves_a_known_error_there_in_its_old_words(adopted):
    adopted.write("app/a.py", OLD.replace('"old"', 'b"old"'))
    assert "is up to date" in adopted.gate("update", "app/a.py:2").stdout


def test_each_duplicate_has_an_entry_of_its_own(project):
    project.write("app/a.py", TWICE)
    project.gate("update")
    assert len(set(project.entries())) == 4
    project.write("app/a.py", TWICE + "    x = ''\n" * 2)
    assert len(project.report()["new"]) == 2
    project.write("app/a.py", TWICE.replace("''", "1", 1))
    project.gate("prune")
    assert len(project.entries()) == 3


@pytest.mark.parametrize("command", ["check", "update", "prune"])
def test_a_run_on_one_file_leaves_the_others_alone(project, command):
    project.write("app/b.py", NEW)
    project.gate("update")
    other = project.entries()[1]
    project.write("app/a.py", "")
    project.write("app/b.py", "y: str = 1\n")
    report = project.report("app/a.py", command=command)
    assert report["new"] == []
    assert [error["path"] for error in report.get("removed", report["fixed"])] == ["app/a.py"]
    assert project.entries()[-1] == other


def test_a_path_is_checked_though_it_is_not_configured(adopted):
    adopted.write("script.py", OLD)
    assert places(adopted.report("script.py")["new"]) == [("script.py", 2)]
    assert "typo.py does not exist" in adopted.gate("check", "typo.py", expect=2).stderr


def test_a_run_on_one_target_leaves_the_others_alone(project):
    project.configure(versions=["3.11", "3.12"])
    project.gate("update")
    project.write("app/a.py", "")
    project.gate("prune", "--python", "3.11")
    assert "{only 3.12; " in project.entries()[0]


def test_a_full_update_drops_a_target_that_is_no_longer_configured(adopted):
    adopted.configure(versions=["3.11"])
    assert "3.12 is no longer a target" in adopted.gate("update").stdout
    assert "3.12" not in adopted.baseline.read_text()


def test_five_single_version_updates_at_once_equal_one_full_update(project):
    project.configure(versions=["3.8", "3.9", "3.10", "3.11", "3.12"])
    project.write("app/b.py", "from typing import Self\n'a'.removeprefix('a')\n" + TWICE)
    updates = [project.start(*GATE, "update", "--python", f"3.{n}") for n in range(8, 13)]
    for update in updates:
        _, err = update.communicate()
        assert update.returncode == 0, err
    together = project.baseline.read_bytes()
    project.baseline.unlink()
    project.gate("update")
    assert project.baseline.read_bytes() == together


def diverge(project):
    """Make two branches that each fix one of two adjacent entries and record an error."""
    project.write("app/b.py", "b: int = ''\n")
    project.gate("update")
    project.commit()
    for branch, fixed, added in (("left", "a", "a1"), ("right", "b", "a2")):
        project.git("checkout", "-qb", branch, "main")
        project.write(f"app/{fixed}.py", "")
        project.write(f"app/{added}.py", f"{added}: bytes = {branch}\n")
        project.gate("update")
        project.commit()


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_prune_repairs_a_merge_conflict_without_accepting_a_new_error(project, style):
    diverge(project)
    project.git("-c", f"merge.conflictStyle={style}", "merge", "left", expect=1)
    project.write("app/c.py", NEW)
    assert "Run `mypy-gate prune`" in project.gate("check", expect=2).stderr
    out = project.gate("prune", expect=1).stdout
    assert "app/c.py:2:12: error" in out
    assert "repaired the merge conflict" in out
    assert [line.split(":")[0] for line in project.entries()] == ["app/a1.py", "app/a2.py"]


def test_an_error_that_both_sides_of_a_conflict_describe_excuses_no_copy(project):
    source = "def f(a: int) -> str:\n    b = a\n    return b\n"
    project.write("app/a.py", source)
    project.gate("update")
    project.commit()
    for branch, edit in (("left", ("def f", "def g")), ("right", ("return b", "return b + 1"))):
        project.git("checkout", "-qb", branch, "main")
        project.write("app/a.py", source.replace(*edit))
        project.gate("prune")
        project.commit()
    project.git("merge", "left", expect=1)
    project.write("app/copy.py", source)
    assert len(project.report(command="prune")["new"]) == len(project.entries()) == 1


def test_a_union_merge_passes(project):
    project.write(".gitattributes", "mypy-gate-baseline.txt merge=union\n")
    diverge(project)
    project.git("merge", "left")
    report = project.report()
    assert (report["status"], report["known"]) == ("passed", 2)


def test_import_records_exactly_what_the_old_file_covered(project):
    project.configure(versions=["3.8", "3.12"])
    listed = "from typing import List\nx: List[int] = 1\ny: List[int] = 2\n"
    project.write("app/b.py", listed + NEW)
    project.write(
        "mypy-baseline.txt",
        "app\\b.py:0: error: Incompatible types in assignment (expression has type"
        ' "int", variable has type "list[int]")  [assignment]\r\n'
        "app/b.py:0: note: a note\r\n\r\n"
        "app/gone.py:0: error: Fixed long ago  [misc]\r\n",
    )
    out = project.gate("import", "mypy-baseline.txt").stdout
    assert out.index("1  assignment") < out.index(" error: ")
    assert "does not cover the 3 new errors above" in out.splitlines()[-1]
    report = project.report()
    assert places(report["new"]) == [("app/a.py", 2), ("app/b.py", 3), ("app/b.py", 5)]
    assert (report["known"], report["fixed"]) == (1, [])
    assert (
        "pyproject.toml:1: not a line" in project.gate("import", "pyproject.toml", expect=2).stderr
    )


def test_another_mypy_release_is_named_until_prune_records_it(adopted):
    recorded = adopted.baseline.read_text()
    adopted.baseline.write_text(recorded.replace(": mypy ", ": mypy 0."))
    adopted.write("app/b.py", NEW)
    report = adopted.report("app/a.py", command="prune")
    assert (report["status"], report["known"]) == ("passed", 1)
    assert "release changed from 0." in report["warnings"][0]
    report = adopted.report(command="prune")
    assert places(report["new"]) == [("app/b.py", 2)]
    assert "release changed from 0." in adopted.report()["warnings"][0]
    adopted.write("app/b.py", "")
    assert adopted.report(command="prune")["warnings"] == []
    assert adopted.baseline.read_text() == recorded
