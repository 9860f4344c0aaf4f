"""mypy's configuration has the effect that it has on plain mypy, on every release."""

import sys

import pytest
from harness import NEW, OLD, places, plain_mypy

from pytest_mypy_gate.environments.releases import choose


def codes(report):
    assert report["status"] != "incomplete", report
    return [(error["line"], error["code"]) for error in report["new"]]


def test_python_executable_applies(project):
    project.run(sys.executable, "-m", "venv", "--without-pip", "env")
    site = next((project.root / "env").glob("lib/*/site-packages"))
    project.write(site / "only_here/__init__.py", OLD)
    project.write(site / "only_here/py.typed", "")
    project.write("app/a.py", "import only_here\nonly_here.old(1)\n")
    project.configure(mypy='python_executable = "env/bin/python"')
    assert codes(project.report()) == [(2, "call-arg")]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('packages = ["app"]', "only one of `files` and"),
        ('exclude = ["*.py"]', "invalid regular expression"),
        ('python_executable = "no/python"', "python_executable: 'no/python' does not exist"),
    ],
)
def test_what_mypy_refuses_is_refused_with_its_reason(project, line, said):
    project.configure(mypy=line)
    assert said in project.report()["targets"][0]["cause"]


def test_a_named_file_that_is_missing_is_no_crash(project):
    project.configure(files="gone.py")
    assert "Correct its name" in project.gate("check", expect=2).stdout


def test_an_explicit_dot_leaves_nothing_out(project):
    project.configure(files=".")
    project.write("build/release.py", NEW)
    assert places(project.report()["new"]) == [("app/a.py", 2), ("build/release.py", 2)]


def test_flags_in_an_args_file_are_seen(project):
    project.write("strict.ini", "[mypy]\nfiles = app\ndisable_error_code = return-value\n")
    project.write("flags.txt", b"\xef\xbb\xbf--config-file\r\nstrict.ini\r\n\r\n")
    project.configure('args = ["@flags.txt"]')
    project.gate("check")
    project.write("flags.txt", "--ignore-errors\n")
    assert "remove '--ignore-errors'" in project.gate("check", expect=2).stderr
    project.write("flags.txt", "@flags.txt\n")
    assert "includes itself" in project.gate("check", expect=2).stderr


@pytest.mark.skipif(choose("3.12", True).release < "2", reason="needs mypy's native parser")
def test_workers_switch_to_the_native_parser(project):
    project.write("app/a.py", "x = t'only the native parser gets past this line'\n" + NEW)
    project.configure(mypy="native_parser = false\nnum_workers = 2")
    assert (3, "name-defined") in codes(project.report())


@pytest.mark.stdlib
def test_an_old_release_gets_what_it_knows_of_a_newer_config(project):
    project.configure(
        'args = ["--strict-equality-for-none", "--enable-error-code", "deprecated"]',
        mypy="""
enable_error_code = ["possibly-undefined", "exhaustive-match"]
disable_error_code = ["explicit-any"]
disallow_any_explicit = true
disallow_untyped_decorators = true
warn_unused_ignores = true
strict_bytes = true
exclude_gitignore = true
""",
    )
    project.write(".gitignore", "generated.py\n")
    project.write("app/generated.py", NEW)
    project.git("init", "-q")
    project.write(
        "app/a.py",
        """\
        from typing import Any
        if input():
            x = 1
        print(x)
        def untyped(f): return f
        @untyped  # type: ignore[untyped-decorator]
        def quiet() -> None: ...
        @untyped
        def loud() -> None: ...
        data: bytes = bytearray()
        anything: Any
        """,
    )
    report = project.report("--python", "3.8")
    assert codes(report) == [
        (4, "possibly-undefined"),
        (8, "untyped-decorator"),
        (10, "assignment"),
    ]
    if report["targets"][0]["mypy"] == "1.14.1":
        assert report["warnings"] == [
            "mypy 1.14.1 has no exhaustive-match or strict_equality_for_none, and checks without."
        ]


def test_a_typo_in_own_code_beside_the_project_is_no_unreadable_dependency(project):
    project.write("../libs/shared.py", "def broken(:\n")
    project.write("app/a.py", "import shared\n")
    project.configure(mypy='mypy_path = "../libs"')
    report = project.report()
    assert (report["status"], places(report["blockers"])) == (
        "incomplete",
        [("../libs/shared.py", 1)],
    )


def test_a_typed_folder_is_checked_whole_though_the_project_imports_from_it(project):
    project.write("app/a.py", "import tools.used\n")
    project.write("tools/__init__.py", "")
    project.write("tools/used.py", OLD)
    project.write("tools/unused.py", NEW)
    found = {(e["path"], e["line"], e["code"]) for e in project.report("tools")["new"]}
    assert found == plain_mypy(project.root, "3.12", "tools")
    assert len(found) == 2
