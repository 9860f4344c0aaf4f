"""The rule for reusing a module's result, on made-up ledgers."""

from hypothesis import given
from hypothesis import strategies as st

from pytest_mypy_gate.checking import reuse
from pytest_mypy_gate.checking.inputs import digest

SOURCE = b"import x\ndef f():\n    return 1\n"


def ledger(**imports):
    return {
        name: reuse.Module(
            name, digest(SOURCE), reuse.declarations(SOURCE), "", tuple(others), (), exposed="old"
        )
        for name, others in imports.items()
    }


def reading(**sources):
    return lambda path: sources.get(path, SOURCE)


CHAIN = ledger(a="", b="ac", c="b", d="c", e="d", z="")


def test_an_edited_body_is_expected_to_concern_only_its_cycle():
    assert reuse.expected_stale(CHAIN, reading()) == set()
    assert reuse.expected_stale(CHAIN, reading(b=SOURCE.replace(b"1", b"2"))) == set("bc")


def test_an_edited_declaration_or_a_deletion_is_expected_to_concern_every_importer():
    for source in (SOURCE.replace(b"f()", b"f(x)"), None):
        assert reuse.expected_stale(CHAIN, reading(b=source)) == set("bcde")


def test_a_module_that_was_checked_against_an_outdated_one_is_outdated():
    now = {**CHAIN, "c": CHAIN["c"]._replace(exposed="new")}
    assert reuse.outdated(CHAIN, now, checked=set("bce")) == set("de")
    assert reuse.outdated(CHAIN, now, checked=set("bcde")) == set()


def test_only_importers_of_a_package_that_name_its_submodule_depend_on_that():
    use = b"a.late.f()"
    assert reuse.using_submodules(["a.late"], CHAIN, reading(d=use, z=use)) == {"d"}


def test_a_module_that_is_only_used_indirectly_has_no_place_in_a_build():
    modules = {**CHAIN, **ledger(**{"p": "", "p.q": "c"})}
    modules["c"] = modules["c"]._replace(indirect=("z",))
    assert reuse.never_imported(["p.q"], modules) == set("dez")


names = st.sampled_from("abcdef")
some = st.sets(names)


@given(st.fixed_dictionaries(dict.fromkeys("abcdef", some)), some, some, some)
def test_no_result_stands_that_can_reach_a_change_unless_it_was_checked(
    imports, changed, unrecorded, checked
):
    now = ledger(**imports)
    before = {name: module for name, module in now.items() if name not in unrecorded}
    now.update({name: now[name]._replace(exposed="new") for name in changed})

    def reach(name):
        found = {name}
        for _ in imports:
            found |= {other for one in found for other in imports[one]}
        return found

    wrong = {name for name in now if name not in checked and reach(name) & (changed | unrecorded)}
    assert reuse.outdated(before, now, checked) == {name for name in now if reach(name) & wrong}
