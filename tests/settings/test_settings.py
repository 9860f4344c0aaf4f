"""Settings, mypy's config, and what gets checked."""

import codecs
import sys

import pytest
from harness import ALL, NEW, OLD, places

from pytest_mypy_gate.settings.project import load
from pytest_mypy_gate.util.processes import usable_cores


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('python_version = ["3.9"]', "Did you mean 'python_versions'"),
        ("python_versions = [3.8, 3.10]", "in quotes"),
        ('python_versions = ["3.7"]', "from 3.8 up"),
        ("python_versions = []", "must be a list"),
        ('paths = "app"', "must be a list"),
        ('paths = ["nowhere"]', "'nowhere' does not exist"),
        ("jobs = true", "whole number"),
        ("timeout = 0", "above 0"),
        ('fail_on_fixed = "yes"', "true or false"),
        ('environments = {3.12 = "python"}', "in quotes"),
        ('args = ["--python-version=3.9"]', "python_versions instead"),
        ('args = ["--python-v", "3.9"]', "python_versions instead"),
        ('args = ["-Ojson"]', "--format or --report"),
        ('args = ["--version"]', "would not check"),
        ("args = [", "not valid TOML"),
    ],
)
def test_a_bad_setting_names_the_file_and_the_cause(project, line, said):
    project.write("pyproject.toml", f"[tool.mypy-gate]\n{line}\n")
    message = project.gate("check", expect=2).stderr
    assert "pyproject.toml" in message
    assert said in message


def test_a_malformed_mypy_config_is_refused(project):
    project.write("mypy.ini", "strict = True\n")
    assert "mypy.ini: not a valid INI file" in project.gate("check", expect=2).stderr


@pytest.mark.parametrize(
    ("required", "expected"),
    [
        (None, ALL),
        (">=3.10", ALL[2:]),
        (">=3.9.2,<3.11", ["3.9", "3.10"]),
        ("==3.11.4", ["3.11"]),
        (">=3.13", ["3.13"]),
    ],
)
def test_the_default_versions_follow_requires_python(empty, required, expected):
    if required:
        empty.write("pyproject.toml", f'[project]\nrequires-python = "{required}"\n')
    assert list(load(empty.root).python_versions) == expected


def test_without_settings_the_project_is_checked_but_not_its_venv_or_build_folder(empty):
    empty.run(sys.executable, "-m", "venv", "--without-pip", "my env")
    for path in ("a.py", "my env/bin/tool.py", "build/lib/a.py", "pkg/build/step.py"):
        empty.write(path, OLD)
    assert places(empty.report("--python", "3.12")["new"]) == [
        ("a.py", 2),
        ("pkg/build/step.py", 2),
    ]
    assert (empty.root / ".mypy_gate_cache/.gitignore").read_text() == "*\n"


def test_the_result_is_the_same_from_a_subfolder(adopted):
    adopted.write("app/b.py", NEW)
    assert adopted.report(cwd="app") == adopted.report()
    assert places(adopted.report("b.py", cwd="app")["new"]) == [("app/b.py", 2)]


def test_mypys_exclude_applies(project):
    project.configure(mypy='exclude = ["generated"]')
    project.write("app/generated/b.py", NEW)
    assert (
        places(project.report()["new"]) == places(project.report("app")["new"]) == [("app/a.py", 2)]
    )


def test_args_and_ignore_codes_apply(project):
    project.write("app/b.py", "def f(x): ...\n")
    project.configure('args = ["--strict"]\nignore_codes = ["return-value"]')
    assert [error["code"] for error in project.report()["new"]] == ["no-untyped-def"]


def test_display_settings_and_python_version_never_change_a_verdict(project):
    project.write("app/b.py", "".join(f"import nowhere{n}\n" for n in range(4)))
    project.configure(versions=["3.8", "3.12"])
    before = project.report()
    switches = "pretty show_absolute_path show_error_context hide_error_codes show_error_end"
    display = "".join(f"{name} = true\n" for name in f"{switches} show_error_code_links".split())
    display += 'many_errors_threshold = 1\npython_version = "3.8"'
    project.configure(versions=["3.8", "3.12"], mypy=display)
    assert project.report("--exact") == before


def test_mypys_warnings_about_its_config_are_shown_once(project):
    project.configure(versions=["3.11", "3.12"], mypy="no_such_option = true")
    for _ in ("checked", "cached"):
        assert project.gate("check", expect=1).stdout.count("no_such_option") == 1


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pyproject.toml", "# größe\n[tool.mypy]\n\nstrict = true\n"),
        ("mypy.ini", "[mypy]\n# größe\nstrict = True\n"),
    ],
)
def test_a_config_saved_on_windows_applies(empty, name, text):
    empty.write(name, codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode())
    empty.write("a.py", "def f(x): ...\n")
    report = empty.report("--python", "3.12", env={"LC_ALL": "C"})
    assert ([error["code"] for error in report["new"]], report["warnings"]) == (
        ["no-untyped-def"],
        [],
    )


def test_a_containers_cpu_quota_limits_the_jobs(tmp_path):
    unlimited = usable_cores(tmp_path)
    (tmp_path / "cpu.max").write_text("max 100000\n")
    assert usable_cores(tmp_path) == unlimited
    (tmp_path / "cpu.max").write_text("50000 100000\n")
    assert usable_cores(tmp_path) == 1
