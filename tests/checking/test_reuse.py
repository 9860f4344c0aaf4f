"""The rule for reusing a module's result, on made-up ledgers."""

from hypothesis import given
from hypothesis import strategies as st

from pytest_mypy_gate.cache import ledger
from pytest_mypy_gate.cache.ledger import Changes, Module, Symbols, Work
from pytest_mypy_gate.checking import changes


def ledger(**imports):
    return {name: Module(name, "", "", tuple(others), ()) for name, others in imports.items()}


def reading(**sources):
    return lambda path: sources.get(path, b"")


def changed(edited="", frames="", functions=None, interfaces=""):
    return Changes(set(edited), set(frames), functions or {}, set(interfaces))


def work(whole="", as_skeleton=""):
    return Work(set(whole), set(as_skeleton))


CHAIN = ledger(a="", b="ac", c="b", d="c", e="d", z="")


def test_an_edited_body_concerns_only_the_skeletons_of_its_cycle():
    assert ledger.work(CHAIN, changed(), reading()) == work()
    assert ledger.work(CHAIN, changed("b"), reading()) == work("b", "c")


def test_an_edited_frame_concerns_its_cycle_and_an_interface_every_importer():
    assert ledger.work(CHAIN, changed("b", frames="b"), reading()) == work("bc")
    assert ledger.work(CHAIN, changed("b", interfaces="b"), reading()) == work("bcde")


def test_a_changed_function_concerns_the_cycles_that_name_it():
    edit = changed("a", functions={"a": {"make"}})
    assert ledger.work(CHAIN, edit, reading(d=b"remake()", z=b"make()")) == work("a", "bcde")
    assert ledger.work(CHAIN, edit, reading(c=b"b.a.make()")) == work("abc", "de")
    assert ledger.work(CHAIN, edit, reading(e="\uff4dake()".encode())) == work("ae", "bcd")


def test_a_function_that_can_be_used_without_its_name_concerns_every_importer():
    modules = {**CHAIN, "z": CHAIN["z"]._replace(passes_on=frozenset(["make"]))}
    for name in ("make", "__getattr__", "cr\xe9er"):
        assert ledger.work(modules, changed("a", functions={"a": {name}}), reading()) == work(
            "abcde"
        )


def test_only_a_difference_in_functions_or_serial_numbers_excuses_another_interface():
    def difference(symbols, old=Symbols({"f": "1", "g": "1"}, "rest")):  # noqa: B008
        before = CHAIN["a"]._replace(interface="old", symbols=old)
        return changes.actual(
            {"a": before}, {"a": before._replace(interface="new", symbols=symbols)}
        )

    assert difference(Symbols({"f": "2", "h": "1"}, "rest")).functions == {"a": set("fgh")}
    assert difference(Symbols({"f": "1", "g": "1"}, "rest", True)) == changed()
    for symbols in (None, Symbols({}, "other"), Symbols({"f": "1", "g": "1"}, "rest")):
        assert difference(symbols) == changed(interfaces="a")


def test_a_module_that_was_checked_against_an_outdated_one_is_outdated():
    assert ledger.outdated(CHAIN, needed=work("bcde"), done=work("bce", "d")) == set("de")
    assert ledger.outdated(CHAIN, needed=work("b", "cd"), done=work("bc")) == set("de")
    assert ledger.outdated(CHAIN, needed=work("b", "cd"), done=work("bc", "d")) == set()


def test_only_importers_of_a_package_that_name_its_submodule_depend_on_that():
    use = b"a.late.f()"
    assert ledger.using_submodules(["a.late"], CHAIN, reading(d=use, z=use)) == {"d"}


def test_a_module_that_is_only_used_indirectly_has_no_place_in_a_build():
    modules = {**CHAIN, **ledger(**{"p": "", "p.q": "c"})}
    modules["c"] = modules["c"]._replace(indirect=("z",))
    assert ledger.never_imported(["p.q"], modules) == set("dez")


names = st.sampled_from("abcdef")
some = st.sets(names)
graphs = st.fixed_dictionaries(dict.fromkeys("abcdef", some))


def reach(imports, name):
    found = {name}
    for _ in imports:
        found |= {other for one in found for other in imports[one]}
    return found


@given(graphs, some, some, some, some)
def test_no_result_stands_that_can_reach_a_new_interface_unless_it_was_checked_whole(
    imports, redeclared, unrecorded, checked, skeletons
):
    now = ledger(**imports)
    before = {name: module for name, module in now.items() if name not in unrecorded}
    now.update({name: now[name]._replace(interface="new") for name in redeclared})
    new = redeclared | unrecorded
    wrong = {name for name in now if name not in checked and reach(imports, name) & new}
    needed = ledger.work(now, changes.actual(before, now), reading())
    outdated = ledger.outdated(now, needed, work(checked, skeletons))
    assert outdated == {name for name in now if reach(imports, name) & wrong}


@given(graphs, names, some)
def test_all_that_reach_a_changed_function_are_gone_through_and_its_users_whole(
    imports, home, users
):
    read = reading(**dict.fromkeys(users, b"make()"))
    needed = ledger.work(ledger(**imports), changed(home, functions={home: {"make"}}), read)
    reaching = {name for name in imports if home in reach(imports, name)}
    assert needed.whole | needed.as_skeleton == reaching
    for user in users & reaching:
        assert needed.whole >= {
            name for name in reach(imports, user) if user in reach(imports, name)
        }
