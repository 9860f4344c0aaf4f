"""The rule for reusing a module's result, on made-up ledgers."""

from hypothesis import given
from hypothesis import strategies as st

from pytest_mypy_gate.cache import ledger
from pytest_mypy_gate.cache.ledger import Changes, ImportGraph, Module


def modules(**imports):
    return {name: Module(name, "", "", tuple(others), ()) for name, others in imports.items()}


def to_check(graph, edited="", interfaces=""):
    return "".join(sorted(ImportGraph(graph).to_check(Changes(set(edited), set(interfaces)))))


CHAIN = modules(a="", b="ac", c="b", d="c", e="d", z="")


def test_an_edit_concerns_its_cycle_and_an_interface_every_importer():
    assert to_check(CHAIN) == ""
    assert to_check(CHAIN, edited="b") == "bc"
    assert to_check(CHAIN, edited="b", interfaces="b") == "bcde"


def test_only_importers_of_a_package_that_name_its_submodule_depend_on_that():
    sources = dict.fromkeys("dz", b"a.late.f()")
    assert ledger.using_submodules(["a.late"], CHAIN, sources.get) == {"d"}


def test_a_module_that_is_only_used_indirectly_has_no_place_in_a_build():
    graph = {**CHAIN, **modules(**{"p": "", "p.q": "c"})}
    graph["c"] = graph["c"]._replace(indirect=("z",))
    assert ledger.never_imported(["p.q"], graph) == set("dez")


some = st.sets(st.sampled_from("abcdef"))


def reach(imports, name):
    found = {name}
    for _ in imports:
        found |= {other for one in found for other in imports[one]}
    return found


@given(st.fixed_dictionaries(dict.fromkeys("abcdef", some)), some, some, some)
def test_all_that_reach_a_new_interface_or_share_a_cycle_with_an_edit_are_checked(
    imports, edited, redeclared, unrecorded
):
    now = modules(**imports)
    before = {name: module for name, module in now.items() if name not in unrecorded}
    now.update({name: now[name]._replace(content="new") for name in edited})
    now.update({name: now[name]._replace(interface="new") for name in redeclared})
    checked = ImportGraph(now).to_check(ledger.actual_changes(before, now))
    for name in now:
        reached = reach(imports, name)
        in_a_cycle = any(name in reach(imports, other) for other in reached & edited)
        if reached & (redeclared | unrecorded) or in_a_cycle:
            assert name in checked
        elif not reached & edited:
            assert name not in checked
