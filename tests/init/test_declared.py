"""Reading the versions that a project supports."""

import pytest
from harness import Project

from pytest_mypy_gate.settings.declared import NEWEST, supported
from pytest_mypy_gate.util import versions


def classifiers(*listed):
    return [f"Programming Language :: Python :: {version}" for version in listed]


def poetry(constraint):
    return f'[tool.poetry.dependencies]\npython = "{constraint}"'


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("pyproject.toml", 'project.requires-python = ">=3.10"', f"3.10-{NEWEST}"),
        ("pyproject.toml", 'project.requires-python = ">=3.9.2, <3.14"', "3.9-3.13"),
        ("pyproject.toml", 'project.requires-python = "~=3.11.4"', "3.11"),
        ("pyproject.toml", 'project.requires-python = ">=3.40"', "3.40"),
        ("pyproject.toml", 'project.requires-python = ">=3.6.*,!=3.9.*,<3.11"', "3.8,3.10"),
        ("pyproject.toml", f"project.classifiers = {classifiers(3, 3.7, 3.9, 3.13)}", "3.9,3.13"),
        (
            "pyproject.toml",
            f'[project]\nrequires-python = ">=3.9"\nclassifiers = {classifiers(3.11, 3.31)}',
            "3.9-3.31",
        ),
        (
            "setup.py",
            f"setup(python_requires='>=3.6', classifiers={classifiers(3.8)})",
            f"3.8-{versions.CURRENT}",
        ),
        ("pyproject.toml", poetry("^3.12"), f"3.12-{NEWEST}"),
        ("pyproject.toml", poetry("~3.9 || >=3.11 <3.13"), "3.9,3.11,3.12"),
        ("pyproject.toml", poetry("3.10.*"), "3.10"),
        ("setup.cfg", "\ufeff[options]\r\npython_requires = >=3.9,<3.11 # not 3.8\r\n", "3.9,3.10"),
        ("setup.cfg", f"[metadata]\nclassifiers =\n  {classifiers('3.10')[0]}\n", "3.10"),
        ("setup.py", "raise SystemExit\nsetup(python_requires='>=3.13')", f"3.13-{NEWEST}"),
        ("setup.py", "NEEDS = '==3.9.*'\nsetup(python_requires=NEEDS)", "3.9"),
        ("setup.py", "python_requires = '<3.9'\nsetup(python_requires=python_requires)", "3.8"),
        ("setup.py", "setup(**{'python_requires': '<3.10'})", "3.8,3.9"),
        ("setup.py", f"setup(python_requires=f(), classifiers={classifiers(3.11)})", "3.11"),
        ("setup.py", "print 'Python 2'", None),
        ("setup.py", "setup(python_requires='<3')", None),
        ("pyproject.toml", "[project]", None),
    ],
)
def test_the_versions_are_found_wherever_a_project_declares_them(tmp_path, name, content, expected):
    Project(tmp_path).write(name, content)
    found = supported(tmp_path)
    assert (found and found.versions) == (expected and versions.parse_set(expected))
