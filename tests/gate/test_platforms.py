"""Several platforms, in the verdict, the baseline and a CI matrix."""

import json
import sys

import pytest
from harness import NEW, REPOSITORY, annotations, places

ON_WINDOWS = "import sys\nif sys.platform == 'win32':\n    only_on_windows\n"
BOTH = 'platforms = ["linux", "win32"]'
ELSEWHERE = "darwin" if sys.platform == "linux" else "linux"


def test_an_error_on_one_platform_names_it_in_every_format(project):
    project.configure(BOTH)
    project.gate("update")
    project.write("app/b.py", ON_WINDOWS)
    names = ["json", "sarif", "gitlab", "markdown", "azure", "github"]
    out = project.gate("check", *(f"--report={name}:{name}" for name in names), expect=1).stdout
    assert "[name-defined]  (win32 only, mypy " in out
    assert out.endswith("1 new error, 1 known (Python 3.12 on linux, win32)\n")
    files = {name: (project.root / name).read_text() for name in names}
    report = json.loads(files.pop("json"))
    assert [target["platform"] for target in report["targets"]] == ["linux", "win32"]
    assert [(e["versions"], e["platforms"]) for e in report["new"]] == [(["3.12"], ["win32"])]
    assert "`name-defined` | 3.12 on win32 |" in files.pop("markdown")
    assert all("(Python 3.12 on win32)" in text for text in files.values())

    project.gate("update")
    assert "{only win32; " in project.entries()[1]
    assert project.gate("list", "app/b.py").stdout.endswith("[name-defined]  (win32 only)\n")
    stats = json.loads(project.gate("stats", "--format=json").stdout)
    assert (stats["by_version"], stats["by_platform"]) == ({"3.12": 2}, {"linux": 1, "win32": 2})

    project.write("app/b.py", ON_WINDOWS.replace("sys.platform == 'win32'", "sys.argv"))
    assert [error["platforms"] for error in project.report()["new"]] == [["linux"]]


def test_a_baseline_from_another_system_loses_nothing_and_linux_is_checked_too(project):
    project.write("app/b.py", ON_WINDOWS)
    project.gate("update", "--platform=win32")
    assert project.gate("check").stdout == "No new errors, 2 known (Python 3.12 on linux, win32)\n"
    recorded = project.entries()
    project.write("app/c.py", "import sys\nif sys.platform == 'linux':\n    x: str = 1\n")
    report = project.report(command="prune")
    assert [(e["path"], e["platforms"]) for e in report["new"]] == [("app/c.py", ["linux"])]
    assert len(project.entries()) == len(recorded)


def test_a_matrix_of_platforms_needs_every_cell_and_keeps_an_ignore_that_one_needs(project):
    project.configure(BOTH, mypy="warn_unused_ignores = true")
    project.gate("update")
    project.write("app/b.py", "import os\nos.fork()  # type: ignore\nos.getpid()  # type: ignore\n")
    for platform in ("linux", "win32"):
        project.gate("check", "--platform", platform, f"--report=json:{platform}", expect=1)
    assert len(json.loads((project.root / "linux").read_text())["new"]) == 2
    together = project.report()
    assert places(together["new"]) == [("app/b.py", 3)]
    assert project.report("linux", "win32", command="combine") == together
    out = project.gate("combine", "linux", expect=2, env={"GITHUB_ACTIONS": "true"}).stdout
    assert "Python 3.12 on win32: there is no report" in annotations(out)[0]
    project.configure()  # the baseline still names both
    assert project.report("win32", command="combine")["status"] == "incomplete"


def test_jobs_on_another_system_combine_where_nothing_names_a_platform(project):
    project.gate("check", f"--platform=linux,{ELSEWHERE}", "--report=json:job", expect=1)
    assert project.report("job", command="combine")["status"] == "failed"


def test_only_a_full_update_drops_a_platform(project):
    project.configure(BOTH)
    project.write("app/b.py", ON_WINDOWS)
    project.gate("update")
    project.write("app/c.py", NEW)
    project.gate("update", "--platform", "linux")
    assert ["only win32" in line for line in project.entries()] == [False, True, False]
    assert "only linux" in project.entries()[2]
    project.configure('platforms = ["linux"]')
    assert "Python 3.12 on win32 is no longer a target" in project.gate("update").stdout
    assert "win32" not in project.baseline.read_text()


@pytest.mark.parametrize("typed", ["windows", "linux,", "Linux"])
def test_a_misspelled_platform_is_refused(project, typed):
    assert "platform" in project.gate("check", "--platform", typed, expect=2).stderr


def test_format_1_counts_as_recorded_for_the_platform_in_mypys_config(project):
    project.configure(mypy=f'platform = "{ELSEWHERE}"')
    sample = (REPOSITORY / "tests/samples/format-1/baseline.txt").read_bytes()
    project.baseline.write_bytes(sample)
    fixed = project.report()["fixed"]
    assert [error["platforms"] for error in fixed] == [[ELSEWHERE]] * 7


def test_a_needless_ignore_under_a_platform_test_counts(project):
    project.configure('platforms = ["linux", "win32"]', "warn_unused_ignores = true")
    project.gate("update")
    needless = "if sys.platform == 'linux':\n    x = 1  # type: ignore\n"
    project.write("app/b.py", f"import os, sys\n{needless}os.fork()  # type: ignore\n")
    assert [(e["line"], e["platforms"]) for e in project.report()["new"]] == [(3, ["linux"])]


def test_equal_statements_that_fail_on_different_platforms_pass_once_recorded(project):
    project.configure(BOTH)
    project.write(
        "app/b.py",
        """
        import sys
        def f(a: str) -> int:
            if sys.platform == "win32":
                return a
            else:
                return a
        """,
    )
    project.gate("update")
    assert project.gate("check").stdout.startswith("No new errors, 3 known")
