"""What release 0.1.0 wrote for toml 0.10.2 still passes and combines.

Never regenerate these files: users have their like. Both targets have a pinned mypy release.
"""

import shutil
import sys
from pathlib import Path

import pytest
from harness import Project, places

WRITTEN = Path(__file__).with_name("written-by-0.1.0")

pytestmark = pytest.mark.ecosystem


@pytest.fixture(scope="module")
def toml(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("toml"))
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


def test_its_reports_combine_with_each_other_and_with_todays(upgraded):
    upgraded.gate("check", "--python=3.9", "--report=json:today.json")
    for other in (WRITTEN / "passed-3.9.json", "today.json"):
        report = upgraded.report(WRITTEN / "passed-3.8.json", other, command="combine")
        assert counts(report) == ("passed", 0, 10, 0)


def test_an_error_in_an_old_report_and_in_todays_is_one_error(upgraded):
    source = (upgraded.root / "toml/decoder.py").read_text("utf-8")
    source = source.replace("implicitgroups = []", "implicitgroups: list = []")
    upgraded.write("toml/decoder.py", f'{source}\n\nLIMIT: int = "none"\n'.encode())
    upgraded.gate("check", "--python=3.9", "--report=json:today.json", expect=1)
    report = upgraded.report(WRITTEN / "failed-3.8.json", "today.json", command="combine")
    assert counts(report) == ("failed", 1, 9, 1)
    assert places(report["new"]) == [("toml/decoder.py", 1060)]
    assert report["new"][0]["versions"] == report["fixed"][0]["versions"] == ["3.8", "3.9"]
