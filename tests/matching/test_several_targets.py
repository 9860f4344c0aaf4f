"""One defect on several targets is one error, and one line of the baseline where it can be."""

import itertools

from madeup import project

from pytest_mypy_gate.baseline import Baseline
from pytest_mypy_gate.matching import judge, merge
from pytest_mypy_gate.matching.revise import revise
from pytest_mypy_gate.util import Target

OLD, NEW = Target("3.8", "linux"), Target("3.12", "linux")
RELEASES = {OLD: "1.14.1", NEW: "2.5.0"}


def wrong(found):
    return f'«[arg-type] Argument 1 to "f" has incompatible type "{found}"; expected "int"»'


def updated(baseline, texts):
    findings = {target: project(text)[0] for target, text in texts.items()}
    sources = project(next(iter(texts.values())))[1]
    releases = {target: RELEASES[target] for target in texts}
    return revise(baseline, judge(baseline, findings, releases, sources), releases, sources)


def errors(texts):
    merged = merge.of_findings({target: project(text)[0] for target, text in texts.items()})
    return [(error.column, error.targets) for error in merged]


def test_other_words_share_a_line_in_the_newest_targets_whatever_the_order_of_updates():
    texts = {OLD: f"f({wrong('Text')}a)", NEW: f"f({wrong('str')}a)"}
    whole = updated(Baseline(), texts)
    [entry] = whole.entries
    assert entry.targets == {OLD, NEW}
    assert '"str"' in entry.signature.message
    for order in itertools.permutations(texts):
        baseline = Baseline()
        for target in order * 2:
            baseline = updated(baseline, {target: texts[target]})
        assert baseline == whole


def test_a_known_errors_description_is_rewritten():
    before = updated(Baseline(), dict.fromkeys(RELEASES, f"f({wrong('str')}a)"))
    after = dict.fromkeys(RELEASES, f"f({wrong('bytes')}a)")
    assert updated(before, after) == updated(Baseline(), after) != before


def test_other_columns_are_one_error_though_not_one_line():
    texts = {OLD: f"{wrong('str')}f(a)", NEW: f"f({wrong('str')}a)"}
    baseline = updated(Baseline(), texts)
    assert errors(texts) == [(3, (OLD, NEW))]
    assert len(baseline.entries) == 2
    assert len(merge.of_entries({target: baseline.entries_for(target) for target in texts})) == 1


def test_equal_messages_in_one_statement_stay_apart_and_keep_their_own_targets():
    texts = {OLD: f"f(a), f({wrong('str')}b)", NEW: f"f({wrong('str')}a), f({wrong('str')}b)"}
    assert errors(texts) == [(3, (NEW,)), (9, (OLD, NEW))]
    baseline = updated(Baseline(), texts)
    assert len(merge.of_entries({target: baseline.entries_for(target) for target in texts})) == 2
    assert sorted(len(entry.targets) for entry in baseline.entries) == [1, 2]


def lacking(keys):
    return f'job = «[typeddict-item] Missing keys ({keys}) for TypedDict "Job"»{{}}'


def test_keys_in_another_order_leave_a_line_alone_and_fewer_keys_rewrite_it():
    cold, cached = lacking('"z", "a", "m"'), lacking('"a", "m", "z"')
    baseline = updated(Baseline(), {OLD: cold})
    assert updated(baseline, {OLD: cached}) == baseline

    [joined] = updated(baseline, {NEW: cached}).entries
    assert joined.signature == baseline.entries[0].signature

    [shrunk] = updated(baseline, {OLD: lacking('"a", "z"')}).entries
    assert '("a", "z")' in shrunk.signature.message


def test_equal_statements_that_fail_on_different_targets_get_a_line_each():
    call = f"f({wrong('str')}a)"
    texts = {OLD: f"{call}\ng()\nf(a)", NEW: f"f(a)\ng()\n{call}"}
    baseline = updated(Baseline(), texts)
    assert sorted(sorted(entry.targets) for entry in baseline.entries) == [[NEW], [OLD]]


def test_a_line_in_other_words_stays_shared_when_its_neighbours_change():
    texts = {OLD: f"f({wrong('Text')}a)", NEW: f"f({wrong('str')}a)"}
    baseline = updated(Baseline(), texts)
    assert updated(baseline, {on: f"g()\n{text}\nh()" for on, text in texts.items()}) == baseline


def test_a_new_target_inherits_no_entry_for_an_equal_statement_elsewhere():
    call = f"f({wrong('str')}a)"
    baseline = updated(Baseline(), {OLD: f"{call}\ng()\nf(a)"})
    findings, sources = project(f"f(a)\ng()\n{call}")
    [verdict] = judge(baseline, {NEW: findings}, RELEASES, sources).values()
    assert [finding.line for finding in verdict.new] == [3]


def test_a_target_joins_the_first_of_equal_lines_in_whatever_order_they_were_touched():
    call = f"f({wrong('str')}a)"
    baseline = updated(Baseline(), {OLD: "\n".join([call] * 5)})
    one = {NEW: "\n".join(["f(a)", call, "f(a)", "f(a)", "f(a)"])}
    backwards = baseline._replace(entries=baseline.entries[::-1])
    releases = {target: frozenset([release]) for target, release in RELEASES.items()}
    for old in (baseline, backwards):
        new = updated(old._replace(releases=releases), one)
        assert [entry.copy for entry in new.entries if NEW in entry.targets] == [1]
