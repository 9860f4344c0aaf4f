"""Installing the older mypy releases."""

import site
import sys

import pytest
from harness import GATE, REPOSITORY

from pytest_mypy_gate.checking.checkers import choose

pytestmark = pytest.mark.skipif(
    choose("3.8", provision=True).home is None, reason="the installed mypy accepts 3.8"
)


@pytest.fixture
def home(project, tmp_path):
    project.configure(versions=["3.8"])
    return {"MYPY_GATE_CACHE_DIR": tmp_path / "user cache"}


def test_simultaneous_first_runs_install_once_and_a_damaged_install_heals(project, home):
    runs = [project.start(*GATE, "prepare", env=home) for _ in range(3)]
    assert sum(run.communicate()[1].count("Installing mypy 1.14.1") for run in runs) == 1
    assert [run.returncode for run in runs] == [0, 0, 0]
    offline = {**home, "PIP_NO_INDEX": "1"}
    assert project.report(command="update", env=offline)["targets"][0]["mypy"] == "1.14.1"

    next(home["MYPY_GATE_CACHE_DIR"].glob("*/mypy/typeshed/stdlib/builtins.pyi")).unlink()
    assert "Installing mypy 1.14.1" in project.gate("check", env=home).stderr


def test_a_venv_without_pip_can_provision_whatever_pins_its_own_mypy(project, home):
    project.run(sys.executable, "-m", "venv", "--without-pip", "env")
    packages = next(project.root.glob("env/lib/*/site-packages"))
    for source in site.getsitepackages():
        for package in REPOSITORY.joinpath(source).iterdir():
            if not package.name.startswith("pip"):
                (packages / package.name).symlink_to(package)
    pins = project.write("pins.txt", "mypy==1.18.1\n")
    env = {**home, "PATH": "", "PIP_CONSTRAINT": pins.as_uri()}
    project.run(project.root / "env/bin/python", *GATE[1:], "update", env=env)
    assert "mypy 1.14.1" in project.baseline.read_text()


def test_a_failed_install_says_why_and_the_other_targets_still_answer(project, home):
    offline = {**home, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": project.root}
    report = project.report("--python", "3.8,3.12", env=offline)
    assert "could not install mypy 1.14.1: ERROR: No matching" in report["targets"][0]["cause"]
    assert "mypy-gate prepare" in report["targets"][0]["cause"]
    assert len(report["new"]) == 1


def test_provision_false_installs_nothing(project, home):
    project.configure("provision = false", versions=["3.8"])
    assert "provision = false" in project.gate("check", expect=2, env=home).stdout
    assert not home["MYPY_GATE_CACHE_DIR"].exists()
