"""Baselines as each released format wrote them. Never regenerate these: users have such files."""

import pytest
from harness import REPOSITORY, interpreters

from pytest_mypy_gate.baseline import FORMAT, store

SAMPLES = REPOSITORY / "tests/samples"


@pytest.mark.parametrize("sample", sorted(SAMPLES.iterdir()), ids=lambda path: path.name)
@pytest.mark.stdlib
def test_a_released_baseline_opens_whole(empty, sample):
    empty.configure(versions=["3.8", "3.12"])
    empty.write("app/a: b.py", (sample / "source.txt").read_bytes())
    empty.baseline.write_bytes((sample / "baseline.txt").read_bytes())
    report = empty.report()
    assert (report["new"], report["fixed"], report["known"]) == ([], [], len(empty.entries()))


def test_todays_format_is_written_as_its_sample_was(empty):
    sample = SAMPLES / f"format-{FORMAT}"
    text = (sample / "baseline.txt").read_text("utf-8")
    assert store.render(store.parse(text, "sample")) == text
    empty.write("app/a: b.py", (sample / "source.txt").read_bytes())
    empty.gate("update", "--python", "3.8,3.12", "--platform", "linux")
    assert empty.entries() == [line for line in text.splitlines() if not line.startswith("#")]


def test_fingerprints_are_the_same_on_every_python(empty):
    pythons = interpreters()
    if len(pythons) < 2:
        pytest.skip("needs two Pythons")
    script = (
        "import sys; from pytest_mypy_gate.findings.outline import Outline\n"
        "text = open(sys.argv[1], encoding='utf-8').read(); outline = Outline(text)\n"
        "print(ascii([outline.site(*outline.place_of(at)) for at in range(len(text))]))"
    )
    modern = "type X[T] = T\nmatch x:\n    case 1: y = f'{a['k']}'\n"
    source = empty.write("a.py", (SAMPLES / "format-1/source.txt").read_bytes() + modern.encode())
    env = {"PYTHONPATH": REPOSITORY}
    outputs = {
        empty.run(python, "-Bc", script, source, env=env).stdout for python in pythons.values()
    }
    assert len(outputs) == 1
    assert "Box.fill" in outputs.pop()
