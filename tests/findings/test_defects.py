"""Which parts of a message are the defect."""

import re

import pytest

from pytest_mypy_gate.findings.defects import EVERYTHING, Extent, defect_of, normalise
from pytest_mypy_gate.findings.messages import WORDINGS

FILLING = {"subject": "x", "position": "1", "codes": "a, b", "list": '"a", "b"'}


def read(message):
    return defect_of(normalise(message))


@pytest.mark.parametrize("kind", WORDINGS)
def test_no_wording_is_hidden_by_an_earlier_one(kind):
    for wording in WORDINGS[kind]:
        filled = re.sub(r"\{(\w+)\}", lambda slot: FILLING.get(slot[1], '"T"'), wording)
        assert defect_of(re.sub("[«»]", "", filled)).kind == kind


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (
            'Cannot find implementation or library stub for module named "yaml"',
            'Library stubs not installed for "yaml"',
        ),
        (
            'Library stubs not installed for "yaml" (or incompatible with Python 3.8)',
            'Skipping analyzing "yaml": module is installed, but missing library stubs or py.typed',
        ),
        (
            'No overload variant of "get" of "dict" matches argument type "int"',
            'No overload variant of "get" of "Mapping" matches argument types "int", "str"',
        ),
        (
            'Argument 1 to "f" has incompatible type Module; expected "Literal[\'; expected \']"',
            'Argument 1 to "f" has incompatible type overloaded function; expected Module | None',
        ),
        ('Cannot infer type argument 1 of "f"', 'Cannot infer value of type parameter "T" of "f"'),
        (
            'TypedDict key must be a string literal; expected one of ("a")',
            'TypedDict key must be a string literal; expected one of ("a", "b", ...)',
        ),
        (
            "Cannot resolve keyword 'nme' into field. Choices are: id, name",
            "Cannot resolve keyword 'nme' into field. Choices are: age, id, name",
        ),
        (
            'Incompatible type for field "age" of "User" (got "str", expected "int")',
            'Incompatible type for field "age" of "User" (got "str | None", expected "float")',
        ),
    ],
)
def test_descriptions_are_no_part_of_a_defect(one, other):
    assert read(one).undescribed() == read(other).undescribed()


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ('Library stubs not installed for "a.b"', 'Library stubs not installed for "c.b"'),
        ('TypedDict "A" has no key "x"', 'TypedDict "A" has no key "y"'),
        (
            'Item "None" of "A | None" has no attribute "x"',
            'Item "A" of "A | None" has no attribute "x"',
        ),
        ('Unsupported operand types for + ("A" and "B")', 'Unsupported operand types for - ("A")'),
        ('"None" not callable', '"str" not callable'),
        (
            "Cannot resolve keyword 'nme' into field. Choices are: id, name",
            "Cannot resolve keyword 'ag' into field. Choices are: id, name",
        ),
        (
            'Incompatible type for field "age" of "User" (got "str", expected "int")',
            'Incompatible type for field "id" of "User" (got "str", expected "int")',
        ),
        ('A plugin dislikes "a"', 'A plugin dislikes "b"'),
        ("A plugin counts 2 columns", "A plugin counts 3 columns"),
    ],
)
def test_names_and_unknown_parts_are(one, other):
    assert read(one).undescribed() != read(other).undescribed()


@pytest.mark.parametrize(
    ("message", "listed", "unlisted"),
    [
        ('Missing positional arguments "a", "b" in call to "f" of "C"', "ab", 0),
        ('Missing keys ("a", "b") for TypedDict "T"', "ab", 0),
        ('Unexpected keyword arguments "a", "b" for overloaded function "f"', "ab", 0),
        ('Match statement has unhandled case for values of type "Union[a, b]"', "ab", 0),
        ('Unused "type: ignore[a, b]" comment', "ab", 0),
        ('Unused "type: ignore" comment', "", EVERYTHING.unlisted),
        (
            'Cannot instantiate abstract class "C" with abstract attributes "a", "b", ... and "z"'
            " (4 methods suppressed)",
            "abz",
            4,
        ),
    ],
)
def test_a_list_is_the_extent_of_a_defect(message, listed, unlisted):
    assert read(message).extent == Extent(frozenset(listed), unlisted)
