"""Output for people and for CI services."""

import json
import os
import re
import subprocess

import pytest
from harness import GATE, NEW, Project, annotations, environment, places

from pytest_mypy_gate.matching.merge import Error
from pytest_mypy_gate.reports import Report, TargetResult, markdown
from pytest_mypy_gate.util import Target

FILES = ["json", "sarif", "gitlab", "markdown", "azure", "github", "text"]


def write_all(project, expect):
    project.gate("check", *(f"--report={name}:out/{name}" for name in FILES), expect=expect)
    return {name: (project.root / "out" / name).read_text("utf-8") for name in FILES}


def test_the_text_report(adopted):
    adopted.write("app/a.py", NEW)
    assert adopted.gate("check", expect=1).stdout == (
        'app/a.py:2:12: error: Name "missing" is not defined  [name-defined]\n'
        "    return missing\n"
        'Fixed: app/a.py: old: Incompatible return value type (got "str", expected "int")'
        "  [return-value]\n\n"
        "1 new error, 1 fixed (Python 3.12)\n"
        "Run `mypy-gate prune` to drop the 1 fixed error from mypy-gate-baseline.txt.\n"
    )


@pytest.mark.parametrize("no_colour", ["", "1"])
def test_a_terminal_gets_progress_and_colour(project, no_colour):
    ours, theirs = pytest.importorskip("pty").openpty()
    env = environment(NO_COLOR=no_colour, TERM="xterm")
    subprocess.run([*GATE, "check"], cwd=project.root, env=env, stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown = b""
    while b"update" not in shown:
        shown += os.read(ours, 4096)
    os.close(ours)
    assert b"3.12 running" in shown
    assert (b"\x1b[" in shown) == (not no_colour)


def test_a_subproject_gets_ten_annotations_and_a_summary_of_all(empty):
    inner = Project(empty.root / "a,b")
    inner.configure()
    inner.write("app/a.py", "".join(f"missing{n}\n" for n in range(30)))
    empty.commit()
    env = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": empty.root / "summary"}
    out = inner.gate("check", expect=1, env=env).stdout
    assert [line.split(",")[0] for line in annotations(out)] == ["::error file=a%2Cb/app/a.py"] * 10
    assert "10 of 30" in out
    summary = (empty.root / "summary").read_text()
    assert all(f"a,b/app/a.py:{n}:1" in summary for n in range(1, 31))
    assert "| complete | 30 | 0 | 0 |" in summary


def test_a_summary_is_cut_to_its_limit_at_a_line():
    target = Target("3.12", "linux")
    errors = tuple(Error("a.py", n, 1, "misc", "é" * 50, (target,)) for n in range(1, 200))
    page = markdown.render(Report((TargetResult(target, "2.5.0"),), errors), most_bytes=2000)
    assert 1800 < len(page.encode()) <= 2000
    assert "199 new errors" in page
    assert page.endswith("|\n\n_Cut short to fit. The log has every new error._\n")


def test_files_hold_the_new_errors_only(adopted):
    clean = write_all(adopted, 0)
    assert json.loads(clean["gitlab"]) == json.loads(clean["sarif"])["runs"][0]["results"] == []
    adopted.write("app/b c.py", "missing\nmissing\n")
    files = write_all(adopted, 1)
    issues = json.loads(files["gitlab"])
    assert [issue["location"] for issue in issues] == [
        {"path": "app/b c.py", "lines": {"begin": line}} for line in (1, 2)
    ]
    assert issues[0]["fingerprint"] != issues[1]["fingerprint"]
    (run,) = json.loads(files["sarif"])["runs"]
    assert run["results"][1]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "app/b%20c.py"},
        "region": {"startLine": 2, "startColumn": 1},
    }
    hashes = {r["partialFingerprints"]["primaryLocationLineHash"] for r in run["results"]}
    assert len(hashes) == 2
    command = "##vso[task.logissue type=error;sourcepath=app/b c.py;linenumber=1;columnnumber=1;"
    assert files["azure"].startswith(command)
    assert command in adopted.gate("check", expect=1, env={"TF_BUILD": "True"}).stdout


@pytest.mark.parametrize("broken", ["app/b.py", "pyproject.toml"])
def test_files_never_look_clean_after_an_incomplete_run(adopted, broken):
    write_all(adopted, 0)
    adopted.write(broken, "def (")
    files = write_all(adopted, 2)
    assert all("incomplete" in text.lower() and broken in text for text in files.values())
    assert json.loads(files["sarif"])["runs"][0]["invocations"][0]["executionSuccessful"] is False


def test_a_report_cannot_replace_the_baseline(adopted):
    refused = adopted.gate("check", "--report", "json:mypy-gate-baseline.txt", expect=2)
    assert "is the baseline" in refused.stderr
    assert len(adopted.entries()) == 1


@pytest.mark.stdlib
def test_users_text_stays_text(project):
    nasty = "##[error]a ##vso[task.complete]b \x1b[31m <img src=x> `|` %0A"
    project.write("app/a.py", f'from typing import Literal\nx: Literal[1] = "{nasty}"\n')
    project.write("app/b.py", "y: int = [1][\n    ::2]; z: int = ''\n")
    project.write("app/c\n::warning::d.py", NEW)
    files = write_all(project, 1)
    files["log"] = project.gate("check", expect=1, env={"GITHUB_ACTIONS": "true"}).stdout
    for name, text in files.items():
        assert not re.search(r"\x1b|##\[|##vso\[(?!task.logissue)", text), name
        commands = re.findall(r"^\s*::.{10}", text, re.M)
        assert commands == ["::error file"] * (4 if name in ("log", "github") else 0), name
    assert "<img" not in files["markdown"]
    assert "%250A" in files["github"]
    assert "##[error]" in json.loads(files["json"])["new"][0]["message"]


@pytest.mark.parametrize("name", ["", "xml"])
def test_an_unknown_format_is_refused(project, name):
    assert "there is no format" in project.gate("check", f"--format={name}", expect=2).stderr


def test_a_matrix_combines_to_one_verdict(project):
    matrix = ["3.8", "3.11", "3.12"]
    project.configure(versions=matrix, mypy="warn_unused_ignores = true")
    project.gate("update")
    project.write(
        "app/b.py",
        "from typing import List\nx: List[int] = 1\n''.removeprefix('')  # type: ignore\n",
    )
    project.commit()
    for version in matrix:
        project.gate("check", "--python", version, f"--report=json:{version}.json", expect=1)
    files = [f"{version}.json" for version in matrix]
    out = project.gate("combine", *files, expect=1, env={"GITHUB_ACTIONS": "true"}).stdout
    (annotation,) = annotations(out)
    assert annotation.endswith("(Python 3.8, 3.11, 3.12)")
    assert project.report(*files, command="combine") == project.report()

    assert "3.8: there is no report" in project.gate("combine", *files[1:], expect=2).stdout
    project.write("3.8.json", '{"format": 1, "sta')
    cut = project.report(*files, command="combine")
    assert (cut["status"], places(cut["new"])) == ("incomplete", [("app/b.py", 2)])
    project.commit()
    project.gate("check", "--python=3.8", "--report=json:3.8.json", expect=1)
    assert "different commits" in project.gate("combine", *files, expect=2).stderr


def test_list_shows_known_errors_at_their_current_lines(project):
    project.write("app/b.py", NEW)
    project.gate("update")
    project.write("app/b.py", "\n\n" + NEW + "unrecorded\n")

    def listed(*args):
        return places(json.loads(project.gate("list", "--format=json", *args).stdout)["known"])

    assert listed() == [("app/a.py", 2), ("app/b.py", 4)]
    assert listed("--code", "name-defined") == listed("app/b.py") == [("app/b.py", 4)]
    assert project.gate("list", "app/b.py").stdout.startswith("app/b.py:4:12: Name")


def test_stats_count_the_debt_and_its_history_without_mypy(project):
    project.configure(files=".")
    project.write("<b>/b.py", NEW + "x: str = 1\n")
    project.gate("update")
    project.commit(env={"GIT_COMMITTER_DATE": "2026-01-05T10:00:00Z"})
    project.git("checkout", "-qb", "fix")
    project.write("<b>/b.py", NEW)
    project.gate("prune")
    project.commit()
    project.git("checkout", "-q", "main")
    project.git("merge", "--no-ff", "fix")
    project.plugin("os._exit(1)")
    stats = json.loads(project.gate("stats", "--history", "--format=json").stdout)
    assert stats["by_code"] == {"name-defined": 1, "return-value": 1}
    assert (stats["by_folder"], stats["by_version"]) == ({"<b>": 1, "app": 1}, {"3.12": 2})
    assert [point["total"] for point in stats["history"]] == [3, 2]
    assert "3      +3  2026-01-05" in project.gate("stats", "--html", "debt.html").stdout
    page = (project.root / "debt.html").read_text()
    assert page.count("<circle") == 2
    assert "&lt;b&gt;" in page
    assert not re.search(r"<b>|<script|https?:", page)
