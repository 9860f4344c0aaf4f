"""Each pass of the matcher alone, upgrades, format 1 entries, and how the work grows."""

import cProfile

import pytest
from madeup import project

from pytest_mypy_gate.matching.pairing import Pairing
from pytest_mypy_gate.matching.passes import Passes, match

NAME = '«[name-defined] Name "gone" is not defined»'
NONE = '«[union-attr] Item "None" of "A | None" has no attribute "x"»'
BARE = "«[no-untyped-def] Function is missing a type annotation»"
NO_RETURN = "«[no-untyped-def] Function is missing a return type annotation»"
NO_PARAMETER = "«[no-untyped-def] Function is missing a type annotation for one or more parameters»"
MODULE = '«[import-not-found] Library stubs not installed for "yaml"»'
RETURNS = '«[return-value] Incompatible return value type (got "None", expected "int")»'


def argument(position, found="str", callee="f"):
    return f'«[arg-type] Argument {position} to "{callee}" has incompatible type "{found}"; expected "int"»'  # noqa: E501


def entries_of(files, format_1=False):
    entries = [finding.signature for finding in project(files)[0]]
    if format_1:
        blank = {"expression": "", "root": "", "slot": "", "row": "", "format_1": "its hashes"}
        entries = [e._replace(fingerprint=e.fingerprint._replace(**blank)) for e in entries]
        return list(dict.fromkeys(entries))
    return entries


def new_and_fixed(before, after, upgraded=False, format_1=False):
    entries, (findings, sources) = entries_of(before, format_1), project(after)
    pairs = match(entries, findings, sources, upgraded)
    return len(findings) - len(pairs), len(entries) - len(set(pairs.values()))


# In the order in which they run, each with a change that it is the first to follow.
PASSES = {
    "unchanged": (f"f({NAME}gone)", f"g()\nf({NAME}gone)"),
    "redescribed": (f"f({argument(1)}a)", f"f({argument(1, 'bytes')}a)"),
    "edited": (f"f({argument(1)}a)", f"f(b, {argument(2)}a)"),
    "symbol_moved": ({"a.py": f"{BARE}def f(a): g(a)"}, {"b.py": f"{BARE}def f(a): g(a)"}),
    "symbol_renamed": (f"{BARE}def f(a): g(a)", f"{BARE}def h(a): g(a)"),
    "statement_moved": (
        f"def f():\n  g({NONE}a.x)\n  b\ndef h():\n  c",
        f"def f():\n  b\ndef h():\n  c\n  g({NONE}a.x)",
    ),
    "statement_reworked": (
        f"def f(a):\n  g({NONE}a.x)",
        f"def f(a):\n  h(a)\ndef h(b):\n  g({NONE}b.x)",
    ),
    "import_moved": (f"{MODULE}import yaml", f"def f():\n  {MODULE}from yaml import load"),
}


@pytest.mark.parametrize("name", PASSES)
def test_a_pass_follows_the_change_that_those_before_it_do_not(name):
    before, after = PASSES[name]
    findings, sources = project(after)
    passes = Passes(Pairing(entries_of(before), findings, sources), upgraded=False)
    for earlier in list(PASSES)[: list(PASSES).index(name)]:
        getattr(passes, earlier)()
    assert passes.pairing.pairs == {}
    getattr(passes, name)()
    assert passes.pairing.pairs == {0: 0}


def test_a_defect_that_shrinks_into_two_messages_is_known_but_not_twice():
    before = f"{BARE}def f(a, b): g"
    assert new_and_fixed(before, f"{NO_RETURN}{NO_PARAMETER}def f(a: int, b): g") == (0, 0)
    assert new_and_fixed(before, f"{BARE}{NO_PARAMETER}def f(a, b): g") == (1, 0)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('«Cannot sort "a" by this key»f(a)', '«[sort] Cannot sort "a" by that key»f(a)'),
        ('«[name-defined] Name "a" is undefined»a', '«[name-defined] Name "a" is not defined»a'),
        (f"{argument(2)}f(a, b)", f"f(a, {argument(2)}b)"),
        (f"def f():\n  {RETURNS}return None", f"def f():\n  return {RETURNS}None"),
        ("«Cannot add these»g(a, 1) + b", "g(a, 1) + «Cannot add these»b"),
        ("«Is untyped»@wrap\ndef f(): g", "@wrap\n«Is untyped»def f(): g"),
    ],
)
def test_an_upgrade_may_reword_recode_or_point_elsewhere(before, after):
    assert new_and_fixed(before, after, upgraded=True) == (0, 0)
    assert new_and_fixed(before, after) == (1, 1)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Keywords must be strings", "[arg-type] Argument after ** must have string keys"),
        (
            'Overwriting TypedDict field "x" while merging',
            'Incompatible definitions of field "x" in base classes "B" and "C"',
        ),
        (
            'No overload variant of "f" matches argument type "int"',
            'Unexpected keyword argument "a" for overloaded function "f"',
        ),
        (
            'Signature of "f" incompatible with supertype "A"',
            'Return type "int" of "f" incompatible with return type "None" in supertype "A"',
        ),
    ],
)
def test_the_rewordings_of_released_mypys_are_known_in_both_directions(old, new):
    before, after = f"«{old}»f(a)", f"«{new}»f(a)"
    assert new_and_fixed(before, after, upgraded=True) == (0, 0)
    assert new_and_fixed(after, before, upgraded=True) == (0, 0)


@pytest.mark.parametrize("format_1", [False, True])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"f({argument(1)}a, b)", f"f(a, {argument(2)}b)"),
        (f"f({argument(1)}a, a)", f"f(a, {argument(2)}a)"),
        ('«Invalid base class "gone"»gone', f"{NAME}gone"),
        ('«Too few arguments for "f"»f(a)', '«Too many arguments for "f"»f(a)'),
        ('«Cannot sort "a" by this key»f(a, b)', '«Cannot sort "b" by that key»f(a, b)'),
        ("«Item 1 is not a column»f(a, b)", "«Item 2 is not any column»f(a, b)"),
        (f"{NO_RETURN}def f(a): g", f"{BARE}def f(a): g"),
    ],
)
def test_only_an_upgrade_lets_an_unchanged_statement_have_another_error(before, after, format_1):
    assert new_and_fixed(before, after, upgraded=True, format_1=format_1) == (0, 0)
    if not format_1:  # which does not say where in its statement an error is
        assert new_and_fixed(before, after) == (1, 1)


def test_an_upgrade_excuses_no_further_error_and_none_in_an_edited_statement():
    before = f"f({NONE}a.x, b.x)"
    assert new_and_fixed(before, f"f({NONE}a.x, {NAME}b.x)", upgraded=True) == (1, 0)
    assert new_and_fixed(before, f"f(a.x, {NAME}c.x)", upgraded=True) == (1, 1)


def test_parsers_may_disagree_on_a_column_in_an_f_string():
    assert new_and_fixed(f"g({NONE}f'{{b}} {{a.x}}')", f"g(f'{{b}} {{{NONE}a.x}}')") == (0, 0)


def test_a_format_1_entry_stands_for_the_equal_messages_of_its_unedited_statement():
    twice = f"g({NONE}a.x, {NONE}b.x)\n"
    assert new_and_fixed(twice, twice, format_1=True) == (0, 0)
    assert new_and_fixed(twice + twice, twice + twice, format_1=True) == (0, 0)
    assert new_and_fixed({"a.py": twice}, {"b.py": twice}, format_1=True) == (0, 0)
    assert new_and_fixed(twice, twice.replace("A |", "B |"), format_1=True) == (0, 0)
    assert new_and_fixed(twice, twice + twice, format_1=True) == (2, 0)
    assert new_and_fixed(f"g({NONE}a.x)", twice, format_1=True) == (1, 0)


def test_a_format_1_entry_follows_an_edit_only_if_its_message_stays():
    before = f"f({argument(1)}a)"
    assert new_and_fixed(before, f"f({argument(1)}a, b)", format_1=True) == (0, 0)
    assert new_and_fixed(before, f"f(int(a), {argument(2)}b)", format_1=True) == (1, 1)


def renamed_parameter(size):
    def files(name):
        call = f'process({name}={argument(chr(34) + name + chr(34), callee="process")}"1")'
        return {f"m{n}.py": f"def process({name}: int): ...\n{call}" for n in range(size)}

    return files("old"), files("new")


def edited_table(size):
    rows = "".join(f"{NONE}é{number}.x, " for number in range(size))
    return f"g([{rows}])", f"g([0, {rows}])"


def moved_look_alikes(size):
    body = f"  g({NONE}a.x)\n" * size
    return f"def f():\n{body}", f"def h():\n  first()\n{body}  last()"


@pytest.mark.parametrize("change", [renamed_parameter, edited_table, moved_look_alikes])
def test_the_work_grows_no_faster_than_the_errors(change):
    def calls(size):
        with cProfile.Profile() as profile:
            assert new_and_fixed(*change(size)) == (0, 0)
        return sum(row.callcount for row in profile.getstats())

    assert calls(400) < 5 * calls(100)


def test_an_equal_expression_beside_the_fix_of_the_old_one_is_new():
    before = f"f({NONE}a.x, b)"
    assert new_and_fixed(before, f"f(b, {NONE}a.x)") == (0, 0)
    assert new_and_fixed(before, f"f(sure(a).x, {NONE}a.x)") == (1, 1)


def test_a_long_function_with_the_same_words_and_other_statements_is_no_rename():
    signs = ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "//", "**", "@", "<", ">", "=="]

    def function(name, form):
        lines = (form.format(f"row{n} {sign} size{n}") for n, sign in enumerate(signs))
        return f"{BARE}def {name}():\n" + "".join(f"    {line}\n" for line in lines)

    before = function("load", "total = {}")
    assert new_and_fixed(before, function("save", "total = {}")) == (0, 0)
    assert new_and_fixed(before, function("save", "total({})")) == (1, 1)


def test_a_copy_further_down_is_new_when_the_original_is_fixed_in_its_place():
    before = f"def f():\n    start()\n    send({NAME}gone)\n    stop()\n    close()\n"
    moved = f"def f():\n    start()\n    stop()\n    close()\n    send({NAME}gone)\n"
    assert new_and_fixed(before, moved) == (0, 0)
    assert new_and_fixed(before, moved.replace("stop()", "send(found)\n    stop()")) == (1, 1)
