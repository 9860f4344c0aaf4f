"""An entry whose statement is unchanged is fixed only if mypy checked it as before."""

import pytest
from harness import OLD, places, plain_mypy

BODY = "def f(x: int) -> None:\n    pass\n    y: int = ''\n"
SILENCING = {
    "has no annotations": BODY.replace("(x: int) -> None", "(x)"),
    "does not reach": BODY.replace("pass", "return"),
    "starts with `# type: ignore`": f"#!/bin/python\n# type: ignore\n{BODY}",
    "comment loosens": f'# mypy: disable-error-code="assignment"\n{BODY}',
}


@pytest.fixture(params=["3.8", "3.12"])
def recorded(request, project):
    project.configure(versions=[request.param])
    project.write("app/a.py", BODY)
    project.gate("update")
    return project


@pytest.mark.parametrize("reason", SILENCING)
def test_prune_keeps_what_mypy_no_longer_looks_at(recorded, reason):
    recorded.write("app/a.py", SILENCING[reason])
    report = recorded.report(command="prune")
    assert (report["removed"], len(recorded.entries())) == ([], 1)
    assert reason in report["unchecked"][0]["reason"]


def test_a_change_of_mypys_settings_fixes_no_unchanged_statement(adopted):
    adopted.configure(mypy='disable_error_code = "return-value"')
    report = adopted.report()
    assert (report["fixed"], len(report["unchecked"])) == ([], 1)
    adopted.write("app/a.py", OLD.replace('"old"', "1"))
    assert len(adopted.report()["fixed"]) == 1


def test_another_tools_table_is_no_setting_of_mypys(adopted):
    adopted.configure("[tool.pylsp-mypy]\nenabled = true")
    assert adopted.report()["changed_settings"] == []


@pytest.mark.parametrize(("ignored", "fate"), [("a.py", "unchecked"), ("", "fixed")])
def test_a_file_that_is_gone_is_fixed_unless_git_ignores_it(adopted, ignored, fate):
    adopted.write(".gitignore", ignored)
    adopted.commit()
    (adopted.root / "app/a.py").unlink()
    assert len(adopted.report()[fate]) == 1


def test_an_error_that_is_fixed_from_afar_is_fixed(project):
    project.write("app/lib.py", "size = ''\n")
    project.write("app/a.py", "from app.lib import size\nx: int = size\n")
    project.gate("update")
    project.write("app/lib.py", "size = 1\n")
    assert len(project.report()["fixed"]) == 1


def test_a_new_target_may_word_a_known_error_in_a_third_way(project):
    text = "import sys\nif sys.version_info >= (3, 12):\n    x = 1\nelse:\n    x = ''\n"
    project.configure(versions=["3.10", "3.12"])
    project.write("app/a.py", f"{text}x.absent\n")
    project.gate("update")
    report = project.report("--python=3.13")
    assert (report["new"], report["known"]) == ([], 1)


def test_scripts_without_a_suffix_are_checked_as_plain_mypy_checks_them(project):
    project.write("bin/run", "x: int = ''\n")
    project.configure('paths = ["bin/*"]')
    expected = [(error.path, error.line) for error in plain_mypy(project.root, "3.12", "bin/run")]
    assert places(project.report()["new"]) == expected == [("bin/run", 1)]


def test_a_named_notebook_is_refused(adopted):
    adopted.write("book.ipynb", '{"cells": []}')
    assert "is a notebook" in adopted.gate("check", "book.ipynb", expect=2).stdout


def test_update_refuses_a_code_that_nobody_has(project):
    assert "retrun-value" in project.gate("update", "--code=retrun-value", expect=2).stderr
    assert not project.baseline.exists()


@pytest.mark.parametrize(("code", "is_a_crash"), [('x: "Gone"', False), ("x = Gone", True)])
def test_only_a_name_that_python_looks_up_is_probably_a_crash(project, code, is_a_crash):
    project.write("app/a.py", f"{code}\n")
    assert ("probably a crash" in project.gate("update").stdout) == is_a_crash
