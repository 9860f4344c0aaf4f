"""From mypy's messages to findings."""

from pytest_mypy_gate.findings import Message, ignores, locate
from pytest_mypy_gate.findings.locate import Locator


def test_a_stored_site_equals_a_fresh_one_and_needs_no_lexing(monkeypatch):
    def located(stored):
        locator = Locator({"a.py": "x = y  # type: ignore[a]\n"}.get, stored)
        errors = locator.findings([Message("a.py", 1, 4, "misc", "Wrong")])
        comment = Message("a.py", 1, -1, ignores.ON_A_LINE, "a")
        return [*errors, *locator.silencing("a.py", [comment], is_checked=True)], locator.sites

    fresh, sites = located({})
    monkeypatch.delattr(locate, "Outline")
    assert located(sites)[0] == fresh
    assert [finding.signature.code for finding in fresh] == ["misc", "type-ignore"]


def test_the_columns_of_a_signature_in_a_comment_make_no_difference():
    locator = Locator({"a.py": "def f(one, two):\n    # type: (A, A) -> A\n    pass\n"}.get, {})
    messages = [Message("a.py", 1, column, "name-defined", "No A") for column in (0, 6, 11)]
    [finding] = locator.findings(messages)
    [other] = locator.findings(messages[-1:])
    assert finding.signature == other.signature
