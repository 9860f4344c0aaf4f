"""The header of a baseline, and how its lines name targets."""

import itertools
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_mypy_gate.baseline import Baseline, Package, store
from pytest_mypy_gate.util import GateError, Target

GRID = [Target(*cell) for cell in itertools.product(["3.8", "3.9", "3.10"], ["linux", "win32"])]
FINGERPRINT = "pLyxCvzk.dTkj.RaRa.----.6r.-lBYGlelho.1k6r7kC6M1NzRae8hjnxpLpQ"
FORMAT_1 = f"""\
# mypy-gate baseline, format 1
# Python 3.8: mypy 1.14.1
# Python 3.9: mypy 1.19.1
a.py: f [misc] everywhere {{{FINGERPRINT}}}
a.py: f [misc] on the oldest {{only 3.8; {FINGERPRINT}}}
"""
target_sets = st.frozensets(st.sampled_from(GRID), min_size=1)


@given(target_sets, target_sets)
def test_any_set_of_targets_is_read_as_it_was_written(some, others):
    text = store.render_targets(some, some | others)
    assert store.parse_targets(text, some | others) == some
    assert re.fullmatch(store.TARGETS, text) or (text == "" and some >= others)


@pytest.mark.parametrize("text", ["3.8,3.10", "win32", "3.9 on linux", "3.8 + 3.9 on win32"])
def test_a_set_is_written_as_briefly_as_can_be(text):
    assert store.render_targets(store.parse_targets(text, frozenset(GRID)), frozenset(GRID)) == text


words = st.text("aé :,%{}#+!\n", min_size=1, max_size=4)
packages = st.builds(Package, words, words, st.lists(words, min_size=1, max_size=2).map(tuple))


@given(st.dictionaries(packages, target_sets, max_size=3), st.randoms(use_true_random=False))
def test_a_header_is_read_as_it_was_written_in_any_order_and_with_repeats(recorded, random):
    releases = {target: frozenset([f"1.{index % 4}"]) for index, target in enumerate(GRID)}
    baseline = Baseline(releases, comments=("# Package lines are the gate's",), packages=recorded)
    lines = store.render(baseline).splitlines() * 2
    random.shuffle(lines)
    assert store.parse("\r\n".join(lines), "baseline") == baseline


def test_both_sides_of_a_conflict_keep_their_packages():
    baseline = store.parse(
        "# mypy-gate baseline, format 2\n# Target Python 3.8 on linux: mypy 1.14.1\n"
        "<<<<<<< ours\n# Package lib 2: types for lib\n"
        "||||||| base\n# Package lib 1: types for lib\n"
        "=======\n# Package lib 3: types for lib\n>>>>>>> theirs\n",
        "baseline",
    )
    assert [package.release for package in baseline.packages_for(GRID[0])] == ["2", "3"]


def test_format_1_is_for_the_assumed_platform_and_lends_each_versions_entries_to_others():
    baseline = store.parse(FORMAT_1, "baseline", "darwin")
    assert set(baseline.releases) == {Target("3.8", "darwin"), Target("3.9", "darwin")}
    assert baseline.named_platforms == ()
    assert [len(baseline.entries_for(Target(v, "linux"))) for v in ("3.8", "3.9", "3.10")] == [
        2,
        1,
        1,
    ]


def test_a_merge_of_both_formats_adds_no_platform():
    newer = "# mypy-gate baseline, format 2\n# Target Python 3.8 on linux: mypy 1.14.1\n"
    baseline = store.parse(newer + FORMAT_1, "baseline", "darwin")
    assert (baseline.named_platforms, len(baseline.entries)) == (("linux",), 2)


def test_a_damaged_target_line_is_not_taken_for_a_comment():
    with pytest.raises(GateError, match="header line is damaged"):
        store.parse(FORMAT_1 + "# Target Python 3.10 on : mypy 2.5.0\n", "baseline")


def test_a_comment_that_starts_like_a_target_is_a_comment():
    commented = FORMAT_1.replace("a.py", "# Python 3.8 goes in spring\na.py", 1)
    plain = store.parse(FORMAT_1, "baseline")
    assert store.parse(commented, "baseline") == plain._replace(
        comments=("# Python 3.8 goes in spring",)
    )
