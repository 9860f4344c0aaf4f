"""What release 0.1.0 wrote for toml 0.10.2 still passes.

Never regenerate these files: users have their like. Both targets have a pinned mypy release.
"""

import shutil
import sys
from pathlib import Path

import pytest
from harness import Project

WRITTEN = Path(__file__).with_name("written-by-0.1.0")

pytestmark = pytest.mark.ecosystem


@pytest.fixture(scope="module")
def toml(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("toml"), has_real_stdlib=True)
    project.run(sys.executable, "-m", "pip", "install", "--target", ".", "toml==0.10.2")
    shutil.copy(WRITTEN / "pyproject.txt", project.root / "pyproject.toml")
    return project


@pytest.fixture
def upgraded(toml):
    shutil.copy(WRITTEN / "baseline.txt", toml.baseline)
    decoder = toml.root / "toml/decoder.py"
    source = decoder.read_bytes()
    yield toml
    decoder.write_bytes(source)


def counts(report):
    return report["status"], len(report["new"]), report["known"], len(report["fixed"])


def test_its_baseline_passes_before_and_after_it_is_converted(upgraded):
    # One of its ten entries stands for three equal errors in one statement.
    assert counts(upgraded.report()) == ("passed", 0, 12, 0)
    assert upgraded.baseline.read_bytes() == (WRITTEN / "baseline.txt").read_bytes()
    assert (
        "Wrote mypy-gate-baseline.txt: converted it to format 2" in upgraded.gate("update").stdout
    )
    assert counts(upgraded.report()) == ("passed", 0, 12, 0)
    assert "is up to date" in upgraded.gate("update").stdout
