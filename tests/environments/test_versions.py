"""Checks of several Python versions from one interpreter."""

import sys

import pytest
from harness import ALL, OLD

from pytest_mypy_gate.util import GateError, versions


@pytest.mark.stdlib
def test_each_error_is_reported_once_with_the_versions_that_have_it(project):
    project.configure(versions=ALL, mypy="warn_unused_ignores = true\ndisallow_any_generics = true")
    project.write(
        "app/a.py",
        """\
        from typing import List, Optional
        from typing import ParamSpec
        from typing import Self
        "a".removeprefix("a")
        "a".removesuffix("a")  # type: ignore[attr-defined]
        one = 1  # type: ignore
        def f(rows: Optional[List[int]], size: int = None) -> int:
            return rows
        bare: List
        """,
    )
    report = project.report()
    assert [(error["line"], error["versions"]) for error in report["new"]] == [
        (2, ALL[:2]),
        (3, ALL[:3]),
        (4, ALL[:1]),
        *((line, ALL) for line in (6, 7, 8, 9)),
    ]
    assert [(t["version"], t["status"]) for t in report["targets"]] == [
        (v, "complete") for v in ALL
    ]
    assert "[attr-defined]  (3.8 only, mypy 1." in project.gate("check", expect=1).stdout

    project.gate("update")
    assert len(project.entries()) == 8  # the ignore that only 3.8 needs is recorded for the others
    for version in ("3.8", "3.12"):
        alone = project.report("--python", version)
        assert (alone["new"], alone["fixed"]) == ([], [])


def test_an_error_that_spreads_to_a_recorded_version_is_new(project):
    project.configure(versions=["3.11", "3.12"])
    guarded = "import sys\nif sys.version_info >= (3, {}):\n    x: int = ''\n"
    project.write("app/a.py", guarded.format(12))
    project.gate("update")
    project.write("app/a.py", guarded.format(11))
    assert [error["versions"] for error in project.report()["new"]] == [["3.11"]]


def test_an_unrecorded_version_inherits_only_the_entries_that_hold_everywhere(project):
    project.configure(versions=["3.10", "3.12"])
    project.write("app/b.py", "import sys\nif sys.version_info >= (3, 11):\n    x: int = ''\n")
    project.gate("update")
    report = project.report("--python", "3.11")
    assert ([error["path"] for error in report["new"]], report["known"]) == (["app/b.py"], 1)


def test_a_target_takes_its_packages_from_its_environment(project):
    project.run(sys.executable, "-m", "venv", "--without-pip", "env")
    site = next((project.root / "env").glob("lib/*/site-packages"))
    project.write(site / "only_here/__init__.py", OLD)
    project.write(site / "only_here/py.typed", "")
    project.write("app/a.py", "import only_here\nonly_here.old(1)\n")
    project.configure('environments = {"3.11" = "env/bin/python"}', versions=["3.11", "3.12"])
    found = [(error["code"], error["versions"]) for error in project.report()["new"]]
    assert found == [("import-not-found", ["3.12"]), ("call-arg", ["3.11"])]


@pytest.mark.parametrize(
    ("typed", "described"),
    [("3.8-3.12", "3.8-3.12"), ("3.12, 3.9", "3.9, 3.12"), ("3.8,3.10-3.12", "3.8, 3.10-3.12")],
)
def test_sets_are_read_and_described(typed, described):
    assert versions.describe(versions.parse_set(typed)) == described


def test_current_is_the_host():
    assert versions.parse_set("current") == ("{}.{}".format(*sys.version_info),)


@pytest.mark.parametrize("typed", ["", "3.1", "3.7", "3.12-3.8", "py39", "3.9,", "3.9.1"])
def test_a_bad_set_is_refused(typed):
    with pytest.raises(GateError, match="not a set of Python versions"):
        versions.parse_set(typed)
