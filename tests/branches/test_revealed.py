"""`diff` and `--allow-revealed`, on a branch that annotates a function."""

import json

import pytest
from harness import OLD, annotations, places

LEGACY = "def total(rows):\n    size: int = ''\n    return rows\n"
ANNOTATED = LEGACY.replace("(rows)", "(rows: int) -> int")
AT_MAIN = "--baseline-at=main"
ALLOWING = (AT_MAIN, "--allow-revealed")


@pytest.fixture
def annotated(project):
    project.configure(mypy="disallow_untyped_defs = true")
    project.write("app/b.py", LEGACY)
    project.gate("update")
    project.commit()
    project.git("checkout", "-qb", "topic")
    project.write("app/b.py", ANNOTATED)
    return project


def test_recorded_errors_on_untouched_lines_pass_as_warnings(annotated):
    refusal = annotated.gate("check", *ALLOWING, expect=1).stdout
    assert refusal.endswith("today's baseline. `mypy-gate update` records revealed errors.\n")
    annotated.gate("update")
    (error,) = annotated.report(AT_MAIN)["new"]
    assert (error["line"], error["revealed"], error["accepted"]) == (2, True, True)
    out = annotated.gate("check", *ALLOWING, env={"GITHUB_ACTIONS": "true"}).stdout
    assert "app/b.py:2:17: warning:" in out
    assert [line.split()[0] for line in annotations(out)] == ["::warning"]
    flags = ["--mypy-gate-baseline-at=main", "--mypy-gate-allow-revealed"]
    assert "app/b.py:2:17" in annotated.pytest("--mypy-gate-only", *flags).stdout


@pytest.mark.parametrize(
    "text",
    [
        f"{ANNOTATED}mistake: str = 1\n",
        ANNOTATED.replace("''", "b''"),
        ANNOTATED.replace("    return", "    size = ''\n    return"),
    ],
    ids=["added", "edited", "added inside"],
)
def test_an_error_on_a_line_that_the_branch_wrote_never_passes(annotated, text):
    annotated.write("app/a.py", "")  # so that the total does not rise
    annotated.write("app/b.py", text)
    annotated.gate("update")
    assert "on a line that the branch wrote" in annotated.gate("check", *ALLOWING, expect=1).stdout


def test_a_definition_is_written_by_an_edit_of_any_line_of_its_header(project):
    method = "    def f(\n        self,\n    ) -> None: ...\n"
    project.write("app/b.py", f"class A:\n{method}class B(A):\n{method}")
    project.gate("update")
    project.commit()
    project.write("app/a.py", "")  # so that the total does not rise
    wider = method.replace("self,\n", "self,\n        extra: int,\n")
    project.write("app/b.py", f"class A:\n{method}class B(A):\n{wider}")
    project.gate("update")
    assert "on a line that the branch wrote" in project.gate("check", *ALLOWING, expect=1).stdout


def test_the_total_may_not_rise(annotated):
    annotated.write("app/b.py", ANNOTATED.replace("-> int", "-> str"))
    annotated.gate("update")
    assert "the total rises by 1" in annotated.gate("check", *ALLOWING, expect=1).stdout


def test_lines_stay_untouched_in_a_renamed_file_with_other_line_ends(annotated):
    annotated.git("mv", "app/b.py", "app/moved.py")
    annotated.commit()
    annotated.write("app/moved.py", ANNOTATED.replace("\n", "\r\n").encode("utf-8-sig"))
    annotated.gate("update")
    assert places(annotated.report(*ALLOWING)["new"]) == [("app/moved.py", 2)]
    annotated.gate("check", *ALLOWING)


def test_diff_says_what_the_branch_did_also_after_it_has_pruned(annotated):
    annotated.gate("update")
    annotated.write("app/c <b>.py", OLD.replace('"old"', "b''"))
    diff = json.loads(annotated.gate("diff", "main", "--format=json").stdout)
    assert (diff["before"], diff["after"]) == (2, 3)
    assert [(error["symbol"], error["code"]) for error in diff["fixed"]] == [
        ("total", "no-untyped-def")
    ]
    assert places(diff["new"]) == [("app/b.py", 2), ("app/c <b>.py", 2)]
    assert places(diff["accepted"]) == places(diff["revealed"]) == [("app/b.py", 2)]
    assert (
        "3 now (+1): 1 fixed, 2 new, of which 1 accepted and 1 revealed"
        in annotated.gate("diff", "main").stdout
    )
    assert (
        "c &#60;b&#62;.py:2:12</code> | `old` |"
        in annotated.gate("diff", "main", "--format=markdown").stdout
    )

    annotated.write("app/b.py", "def (")
    assert annotated.gate("diff", "main", expect=2).stdout == ""


def test_diff_checks_a_base_that_has_no_baseline(project):
    project.commit()
    project.write("app/a.py", "")
    assert "0 now (-1): 1 fixed" in project.gate("diff", "main").stdout
