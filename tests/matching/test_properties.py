"""Properties of the pure core, on generated projects and baselines."""

import itertools

from hypothesis import given
from hypothesis import strategies as st

from pytest_mypy_gate.baseline import Baseline, Entry, store
from pytest_mypy_gate.findings import Message, Signature
from pytest_mypy_gate.findings.defects import normalise
from pytest_mypy_gate.findings.locate import describe
from pytest_mypy_gate.findings.outline import Outline, Sources
from pytest_mypy_gate.matching import judge
from pytest_mypy_gate.matching.revise import revise
from pytest_mypy_gate.util import Target

RELEASES = {Target("3.8", "linux"): "1.14.1", Target("3.12", "linux"): "2.5.0"}
# Few choices, so that duplicates, moves and look-alikes are common.
statements = st.tuples(
    st.sampled_from(["send(a)", "send(b)", "x = a", "return a.b", "pass"]),
    st.sampled_from(['Name "a" is not defined', 'Argument 1 to "send" is wrong']),
    st.sets(st.sampled_from(list(RELEASES))),
)
functions = st.dictionaries(st.sampled_from("fgh"), st.lists(statements, min_size=1, max_size=5))
projects = st.dictionaries(st.sampled_from(["a.py", "b.py", "c/a.py"]), functions)


def survey(project):
    texts, findings = {}, {target: [] for target in RELEASES}
    for path, defined in project.items():
        lines, errors = [], []
        for name, body in defined.items():
            lines.append(f"def {name}(a, b):")
            for text, message, targets in body:
                lines.append(f"    {text}")
                errors.append((Message(path, len(lines), 4, "misc", message), targets))
        texts[path] = "\n".join(lines)
        outline = Outline(texts[path])
        for error, targets in errors:
            for target in targets:
                findings[target].append(describe(error, outline.site(error.line, error.column)))
    return findings, Sources(texts.get, texts)


def verdicts(baseline, project):
    findings, sources = survey(project)
    return judge(baseline, findings, RELEASES, sources)


def revised(baseline, project, accept=True, only=tuple(RELEASES)):
    chosen = {v: verdict for v, verdict in verdicts(baseline, project).items() if v in only}
    if not accept:
        chosen = {target: verdict._replace(new=()) for target, verdict in chosen.items()}
    new = revise(baseline, chosen, {v: RELEASES[v] for v in only}, survey(project)[1])
    return store.parse(store.render(new), "baseline")


@given(projects, projects)
def test_after_an_update_nothing_is_new_or_fixed_and_another_changes_nothing(before, after):
    baseline = revised(revised(Baseline(), before), after)
    assert all(not v.new and not v.fixed for v in verdicts(baseline, after).values())
    assert revised(baseline, after) == baseline


@given(projects, projects)
def test_no_entry_excuses_two_errors_and_nothing_is_lost(before, after):
    baseline = revised(Baseline(), before)
    for target, verdict in verdicts(baseline, after).items():
        entries = [*(entry for entry, _ in verdict.known), *verdict.fixed]
        findings = [*(finding for _, finding in verdict.known), *verdict.new]
        assert len(set(entries)) == len(entries) == len(survey(before)[0][target])
        assert sorted(findings) == sorted(survey(after)[0][target])


@given(projects, projects, st.randoms(use_true_random=False))
def test_the_order_of_lines_and_of_errors_does_not_matter(before, after, random):
    baseline = revised(Baseline(), before)
    lines = store.render(baseline).splitlines()
    findings, sources = survey(after)
    for items in (lines, *findings.values()):
        random.shuffle(items)
    shuffled = judge(store.parse("\n".join(lines), "baseline"), findings, RELEASES, sources)
    for target, verdict in verdicts(baseline, after).items():
        assert set(verdict.known) == set(shuffled[target].known)


@given(projects, projects)
def test_prune_never_adds(before, after):
    baseline = revised(Baseline(), before)
    pruned = revised(baseline, after, accept=False)
    for target, verdict in verdicts(baseline, after).items():
        assert len(pruned.entries_for(target)) == len(verdict.known)
        assert len(verdicts(pruned, after)[target].new) == len(verdict.new)


@given(projects)
def test_single_target_updates_in_any_order_pass_like_a_full_one(project):
    for order in itertools.permutations(RELEASES):
        baseline = Baseline()
        for target in order:
            baseline = revised(baseline, project, only=[target])
        assert all(not v.new and not v.fixed for v in verdicts(baseline, project).values())


awkward = st.sampled_from(
    [*'%#:\\ "[]{}|<=>\r\n\t\x85\ufeff\udcff', "%41", "{only 3.8; ", "======="]
)
texts = st.lists(awkward | st.characters(), min_size=1, max_size=8).map("".join)


@given(texts, texts, texts, texts, st.sets(st.sampled_from(list(RELEASES)), min_size=1))
def test_the_baseline_round_trips_any_path_and_message(path, symbol, code, message, targets):
    fingerprint = Outline(message).site(1, 0).fingerprint
    signature = Signature(path, symbol, code, normalise(message), fingerprint)
    entries = tuple(Entry(signature, copy, frozenset(targets)) for copy in (1, 2))
    baseline = Baseline({v: frozenset([name]) for v, name in RELEASES.items()}, entries)
    assert store.parse(store.render(baseline).encode().decode(), "baseline") == baseline


code_bits = [
    *"\"'{}()[]:;=\\\n#@ .,",
    "f'",
    '"""',
    "def ",
    "case ",
    "lambda",
    "async",
    "1e",
    "0x",
    "é",
]


@given(st.lists(st.sampled_from(code_bits), max_size=30).map("".join), st.integers(1, 9))
def test_any_text_has_a_fingerprint(text, line):
    assert len(Outline(text).site(line, 0).fingerprint.statement) == 5


type_bits = [*"\"[](),|' ", "List", "Optional[", "Union[", "Literal[", "a.B", "None", "x: ", " -> "]


@given(st.lists(st.sampled_from(type_bits), max_size=12).map("".join))
def test_normalising_twice_changes_nothing_more(text):
    once = normalise(f'got "{text}"')
    assert normalise(once) == once
