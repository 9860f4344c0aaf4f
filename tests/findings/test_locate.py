"""From a run's messages to findings."""

from pytest_mypy_gate.common.runs import Message, Run
from pytest_mypy_gate.common.targets import Target
from pytest_mypy_gate.findings import locate
from pytest_mypy_gate.findings.locate import Locator

RUN = Run(Target("3.12", "linux"), "2.5.0", messages=(Message("a.py", 1, 4, "misc", "Wrong"),))


def located(root, run=RUN):
    locator = Locator(root, root / "sites")
    findings = locator.findings(run, track_ignores=True)
    locator.save()
    return findings


def test_a_stored_site_equals_a_fresh_one_and_needs_no_lexing(tmp_path, monkeypatch):
    (tmp_path / "a.py").write_text("x = y  # type: ignore[a]\n")
    run = Run(RUN.target, RUN.release, messages=RUN.messages, files=("a.py",))
    fresh = located(tmp_path, run)
    monkeypatch.delattr(locate, "Outline")
    assert located(tmp_path, run) == fresh
    assert [finding.signature.code for finding in fresh] == ["misc", "type-ignore"]


def test_the_columns_of_a_signature_in_a_comment_make_no_difference(tmp_path):
    (tmp_path / "a.py").write_text("def f(one, two):\n    # type: (A, A) -> A\n    pass\n")
    messages = [Message("a.py", 1, column, "name-defined", "No A") for column in (0, 6, 11)]
    [finding] = located(tmp_path, Run(RUN.target, RUN.release, messages=tuple(messages)))
    [other] = located(tmp_path, Run(RUN.target, RUN.release, messages=(messages[-1],)))
    assert finding.signature == other.signature


def test_a_file_saved_between_two_readings_does_not_poison_the_store(tmp_path, monkeypatch):
    file = tmp_path / "a.py"
    file.write_text("x = first\n")
    read_bytes = type(file).read_bytes

    def read_then_save(path):
        data = read_bytes(path)
        if path == file:
            file.write_text("x = second\n")
        return data

    with monkeypatch.context() as patch:
        patch.setattr(type(file), "read_bytes", read_then_save)
        locator = Locator(tmp_path, tmp_path / "sites")
        locator.findings(RUN)
        assert locator.read("a.py") == "x = first\n"
        locator.save()
    assert [finding.site.source for finding in located(tmp_path)] == ["x = second"]
    file.write_text("x = first\n")
    assert [finding.site.source for finding in located(tmp_path)] == ["x = first"]
