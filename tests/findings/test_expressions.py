"""The expression that a place in a statement is taken for."""

import pytest

from pytest_mypy_gate.findings.outline import Outline


def at(marked):
    """Return the fingerprint of the place that `^` stands before."""
    outline = Outline(marked.replace("^", ""))
    return outline.site(*outline.place_of(marked.index("^"))).fingerprint


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("f(^a.b(1)[2], c)", "x = ^a.b(\n    1,\n)[2] + d"),
        ("return ^a.b", "return (\n    ^a.b\n)"),
        ("^(a + b).c", "(^a + b).c"),
        ("f'{^a.b} and more'", "'%s' % ^a.b"),
        ("{^'k': 1}", "{0: 0, ^'k': 2}"),
    ],
)
def test_an_expression_is_the_same_wherever_it_stands(one, other):
    assert at(one).expression == at(other).expression != ""


@pytest.mark.parametrize(
    ("one", "other"),
    [("^a.b", "^a.c"), ("^a(1)", "^a(2)"), ("^-a", "^-b"), ("f(^[a])", "f(^[b])")],
)
def test_it_includes_what_follows_its_first_token(one, other):
    assert at(one).expression != at(other).expression


def test_where_mypy_says_that_it_ends_makes_no_difference():
    outline = Outline("x: Box[int] = 1")
    assert outline.site(1, 3, 1, 4).fingerprint == outline.site(1, 3, 1, 11).fingerprint


@pytest.mark.parametrize(
    "marked", ["^return a", "^for a in b: c", "from a import ^b", "^def f(): a"]
)
def test_a_keyword_or_an_import_stands_for_the_whole_statement(marked):
    assert at(marked).expression == ""


def test_a_slot_is_a_keyword_key_or_position_and_grouping_is_none():
    assert at("f(k=^a)").slot == at("y = f(0, k=(^b))").slot != at("f(j=^a)").slot
    assert at("{'k': ^a}").slot == at("{0: 0, 'k': ^b}").slot != at("{'j': ^a}").slot
    assert len({at(marked).slot for marked in ("^a", "f(^a)", "f(0, ^a)", "x and ^a")}) == 4


def test_a_row_is_the_rest_of_the_nearest_item_that_has_a_rest():
    assert at("[('a', ^b)]").row == at("x = {0, ('a', ^c.d)}").row != at("[('z', ^b)]").row
    assert at("[f('a', ^b)]").row == at("[0, f('a', ^c)]").row != ""
    assert at("[0, ^b]").row == at("f(0, (^b + 1))").row == at("a[^b + 1]").row == ""


def test_match_is_a_variable_unless_it_opens_a_block():
    assert at("^match.group(1)").root == at("f(^match.end())").root != at("^other.group(1)").root
    assert at("^match (a):\n  case 1: b").expression == ""


def test_an_attribute_of_self_is_a_root_of_its_own():
    assert at("^self.a.b").root == at("^self.a.c()").root != at("^a.b").root
