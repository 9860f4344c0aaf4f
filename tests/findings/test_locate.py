"""From a run's messages to findings."""

from pytest_mypy_gate.findings import Message, locate
from pytest_mypy_gate.findings.locate import Locator
from pytest_mypy_gate.util.targets import Target

RUN = Run(Target("3.12", "linux"), "2.5.0", messages=(Message("a.py", 1, 4, "misc", "Wrong"),))


def located(root, run=RUN, stored=None):
    locator = Locator(lambda path: (root / path).read_text(), dict(stored or {}))
    findings = locator.findings(run, track_ignores=True)
    if stored is not None:
        stored.update(locator.sites)
    return findings


def test_a_stored_site_equals_a_fresh_one_and_needs_no_lexing(tmp_path, monkeypatch):
    (tmp_path / "a.py").write_text("x = y  # type: ignore[a]\n")
    run = Run(RUN.target, RUN.release, messages=RUN.messages, files=("a.py",))
    stored = {}
    fresh = located(tmp_path, run, stored)
    monkeypatch.delattr(locate, "Outline")
    assert located(tmp_path, run, stored) == fresh
    assert [finding.signature.code for finding in fresh] == ["misc", "type-ignore"]


def test_the_columns_of_a_signature_in_a_comment_make_no_difference(tmp_path):
    (tmp_path / "a.py").write_text("def f(one, two):\n    # type: (A, A) -> A\n    pass\n")
    messages = [Message("a.py", 1, column, "name-defined", "No A") for column in (0, 6, 11)]
    [finding] = located(tmp_path, Run(RUN.target, RUN.release, messages=tuple(messages)))
    [other] = located(tmp_path, Run(RUN.target, RUN.release, messages=(messages[-1],)))
    assert finding.signature == other.signature
