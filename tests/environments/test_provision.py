"""Installing the older mypy releases."""

import os
import site
import sys
import textwrap

import pytest
from harness import GATE, REPOSITORY

from pytest_mypy_gate.environments.releases import choose

pytestmark = pytest.mark.skipif(choose("3.8").home is None, reason="the installed mypy accepts 3.8")


@pytest.fixture
def home(project, tmp_path):
    project.configure(versions=["3.8"])
    return {"MYPY_GATE_CACHE_DIR": tmp_path / "user cache", "PIP_NO_COMPILE": 0}


@pytest.mark.stdlib
def test_simultaneous_first_runs_install_once_and_a_damaged_install_heals(project, home):
    runs = [project.start(*GATE, "prepare", env=home) for _ in range(3)]
    assert sum(run.communicate()[1].count("Installing mypy 1.14.1") for run in runs) == 1
    assert [run.returncode for run in runs] == [0, 0, 0]
    offline = {**home, "PIP_NO_INDEX": "1"}
    assert project.report(command="update", env=offline)["targets"][0]["mypy"] == "1.14.1"

    next(home["MYPY_GATE_CACHE_DIR"].glob("*/mypy/typeshed/stdlib/builtins.pyi")).unlink()
    offline["PIP_FIND_LINKS"] = project.root
    assert "Installing mypy 1.14.1" in project.gate("check", env=offline, expect=2).stderr


@pytest.fixture
def without_pip(project):
    project.run(sys.executable, "-m", "venv", "--without-pip", "env")
    packages = next(project.root.glob("env/lib/*/site-packages"))
    for source in site.getsitepackages():
        for package in REPOSITORY.joinpath(source).iterdir():
            if not package.name.startswith("pip"):
                (packages / package.name).symlink_to(package)
    return [project.root / "env/bin/python", *GATE[1:]]


def installed(home):
    return [path.name for path in home["MYPY_GATE_CACHE_DIR"].glob("*/mypy-*.dist-info")]


def test_a_venv_without_pip_can_provision_whatever_pip_is_told_about_it(project, home, without_pip):
    pins = project.write("pins.txt", "mypy==1.18.1\n")
    config = project.write("pip.conf", "[install]\nprefix = there\nrequire-hashes = true\n")
    env = {"PIP_CONSTRAINT": pins.as_uri(), "PIP_PREFIX": "here", "PIP_CONFIG_FILE": config}
    project.run(*without_pip, "prepare", env={**home, **env, "PATH": ""})
    assert installed(home) == ["mypy-1.14.1.dist-info"]


def test_uv_keeps_the_projects_index_but_not_its_pins(project, home, without_pip):
    uv = """
        [tool.uv]
        override-dependencies = ["mypy>=2"]
        constraint-dependencies = ["mypy>=2"]
        [tool.uv.pip]
        require-hashes = true
        """
    env = {**home, "PATH": os.path.dirname(sys.executable)}
    download = [sys.executable, "-m", "pip", "download", "-d", "wheels", "mypy==1.14.1"]
    project.run(*download)
    project.configure(textwrap.dedent(uv) + "no-index = true", versions=["3.8"])
    assert "could not install" in project.run(*without_pip, "prepare", env=env, expect=2).stderr
    with (project.root / "pyproject.toml").open("a") as settings:
        settings.write('find-links = ["wheels"]\n')
    project.run(*without_pip, "prepare", env=env)
    assert installed(home) == ["mypy-1.14.1.dist-info"]


def test_a_folder_that_holds_another_release_is_not_trusted(project, home):
    folder = home["MYPY_GATE_CACHE_DIR"] / choose("3.8").home.name
    project.write(folder / "mypy-2.5.0.dist-info/METADATA", "")
    project.write(folder / "mypy-gate-manifest.json", '{"mypy-2.5.0.dist-info/METADATA": 0}')
    offline = {**home, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": project.root}
    assert "Installing mypy 1.14.1" in project.gate("prepare", env=offline, expect=2).stderr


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
