"""Finding the project, and reading its checks and platforms."""

import os
import sys

import pytest

from pytest_mypy_gate.settings import project as projects
from pytest_mypy_gate.settings.checks import plan
from pytest_mypy_gate.util import GateError, Target


@pytest.mark.parametrize(
    ("marker", "is_a_part"),
    [
        ("app/cmd/setup.py", True),
        ("tests/setup.cfg", True),
        ("packages/api/pyproject.toml", True),
        ("packages/api/mypy-gate-baseline.txt", False),
        ("examples/demo/pyproject.toml", False),
    ],
)
def test_a_folder_belongs_to_the_project_that_gates_it(project, marker, is_a_part):
    project.configure('[tool.mypy-gate.checks.members]\neach = ["packages/*"]')
    project.write("packages/api/a.py", "")
    folder = project.write(marker, "").parent
    assert projects.find_root(folder) == (project.root if is_a_part else folder)


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ('each = ["app"]', "It belongs to a check"),
        ("[tool.mypy-gate.checks.a]\njobs = 1", r"checks.a\] .* move it to \[tool.mypy-gate\]"),
        ('[tool.mypy-gate.checks.a]\neach = ["app"]\npaths = ["app"]', "both paths and each"),
        ('[tool.mypy-gate.checks.a]\neach = ["none/*"]', "matches no Python file"),
        ("[tool.mypy-gate.checks]", "one or more tables"),
        ('platforms = ["Windows"]', "Write 'win32'"),
        ('platforms = ["linux"]\nargs = ["--platform=win32"]', "remove '--platform'"),
    ],
)
def test_a_bad_check_is_refused_with_its_table(project, lines, said):
    project.configure(lines)
    with pytest.raises(GateError, match=said):
        projects.load(project.root)


def test_settings_that_have_no_effect_are_named(project):
    project.write(
        "pyproject.toml",
        '[tool.mypy]\npython_version = "3.13"\n[tool.mypy-gate.checks.a]\neach = ["app"]',
    )
    project.write("app/pyproject.toml", "[tool.mypy-gate]\njobs = 1")
    table, version = projects.load(project.root).warnings
    assert "in app/pyproject.toml does not apply" in table
    assert "python_version, 3.13, is not among" in version


def test_platforms_come_from_the_flag_the_settings_mypy_the_baseline_or_the_host(project):
    def platforms(flag=None, recorded=("aix",)):
        return [t.platform for t in plan(projects.load(project.root), None, flag, recorded)]

    assert (platforms(recorded=()), platforms()) == (
        sorted({"linux", sys.platform}),
        ["aix", "linux"],
    )
    project.configure(mypy='platform = "darwin"')
    assert (platforms(), platforms("win32")) == (["darwin"], ["win32"])
    project.configure('platforms = ["cygwin"]', mypy='platform = "darwin"')
    assert platforms() == ["cygwin"]


@pytest.mark.parametrize("own", ['["aix"]', f'["aix", "{sys.platform}"]'])
def test_recording_a_plan_does_not_change_it(project, own):
    project.configure(f"[tool.mypy-gate.checks.a]\n[tool.mypy-gate.checks.b]\nplatforms = {own}")
    settings = projects.load(project.root)
    first = plan(settings)
    assert [check.name for check in first[Target("3.12", "aix")]] == ["b"]
    assert plan(settings, recorded=[target.platform for target in first]) == first


def test_a_path_in_the_wrong_case_gets_the_disks_spelling(project, monkeypatch):
    exists, root = os.path.exists, str(project.root)
    # This disk minds case, so its answers are made those of one that does not.
    monkeypatch.setattr(os.path, "exists", lambda p: exists(root + str(p)[len(root) :].lower()))
    assert projects.relative_path(project.root, project.root, "APP/A.py") == "app/a.py"
