"""Every option, flag, error code and feature of the tested releases is classified.

When this fails for a new release, decide what older ones are to do with the newcomer, and list
it in environments/releases.py.
"""

import json
import re
import sys
from pathlib import Path

import pytest
from harness import mypy_home, places

from pytest_mypy_gate.environments import releases
from pytest_mypy_gate.settings import mypy_config

SECTIONS = re.split(r"(?m)^#.*\n", Path(__file__).with_name("oldest-options.txt").read_text())
ALWAYS_ON, *OTHERS = (set(text.split()) for text in SECTIONS if text)
# No config can set these, or they are for mypyc.
INTERNAL = {"mypyc_annotation_file", "mypyc_skip_c_generation", "pos_only_special_methods"}
INTERNAL |= {"-a", "--skip-c-gen"}
# Each release checks with its own default, as it would in a tox matrix.
ON_IN_NEWER_RELEASES = {
    *("disable_bytearray_promotion", "disable_memoryview_promotion", "strict_bytes"),
    *("local_partial_types", "native_parser", "fixed_format_cache", "sqlite_cache"),
}
DESCRIBE = """
import argparse, json, sys
sys.path[:0] = sys.argv[1:]
from mypy import errorcodes, main, options
flags, add = {}, argparse._ActionsContainer.add_argument
def recording(self, *names, **how):
    action = add(self, *names, **how)
    flags.update(dict.fromkeys(action.option_strings, action.nargs is None))
    return action
argparse._ActionsContainer.add_argument = recording
main.process_options(["--config-file=", "-c", "1"])
on = {name: value is True for name, value in options.Options().snapshot().items()}
others = [*errorcodes.error_codes, *options.INCOMPLETE_FEATURES, *options.COMPLETE_FEATURES]
print(json.dumps([on, flags, others]))
"""


@pytest.mark.parametrize("version", ["3.8", "3.9", "3.12"])
def test_nothing_is_unclassified(project, version):
    project.gate("prepare", "--python", version)
    home = mypy_home(version)
    printed = project.run(sys.executable, "-c", DESCRIBE, *filter(None, [home])).stdout
    is_on, takes_value, codes_and_features = json.loads(printed)
    newer = {option.name for option in releases.NEWER_OPTIONS}
    known = ALWAYS_ON.union(*OTHERS, INTERNAL, newer, releases.NEWER_FEATURES, ["-n"])
    known.update(releases.NEWER_NEGATIONS, (code.name for code in releases.NEWER_CODES))
    known.update(f"--{no}{name.replace('_', '-')}" for name in newer for no in ("", "no-"))
    assert {*is_on, *takes_value, *codes_and_features} - known == set()

    on = {name for name in is_on if is_on[name]} - INTERNAL - {"color_output"}
    assert on - ON_IN_NEWER_RELEASES == ALWAYS_ON
    grouped = {flag: next(mypy_config.grouped([flag, "x"])) for flag in takes_value}
    with_value = {flag for flag in grouped if grouped[flag] == (flag, "x")}
    assert with_value == {flag for flag in takes_value if takes_value[flag]}


REDEFINES = "def f(b: bool) -> None:\n    if b:\n        x = 1\n    else:\n        x = ''\n"
needs_mypy_2 = pytest.mark.skipif(
    releases.is_before(releases.installed().release, "2.0"), reason="the names meant other rules"
)


@needs_mypy_2
@pytest.mark.stdlib
@pytest.mark.parametrize(
    ("gate", "mypy", "comment"),
    [
        ("", "allow_redefinition = true", ""),
        ('args = ["--allow-redefinition-new"]', "", ""),
        ("", '[[tool.mypy.overrides]]\nmodule = "a"\nallow_redefinition = true', ""),
        ("", "", "# mypy: allow-redefinition\n"),
    ],
    ids=["config", "flag", "override", "comment"],
)
def test_the_rules_for_redefinition_are_the_same_on_an_old_target(empty, gate, mypy, comment):
    empty.configure(gate, mypy, versions=["3.9"])
    empty.write("app/a.py", f"{REDEFINES}missing\n{comment}")
    assert places(empty.report()["new"]) == [("app/a.py", 6)]


@needs_mypy_2
def test_a_release_without_a_rule_or_a_feature_checks_without_and_says_so(empty):
    config = 'allow_redefinition = true\nenable_incomplete_feature = ["TypeForm"]'
    empty.configure(mypy=config, versions=["3.8"])
    empty.write("app/a.py", REDEFINES)
    report = empty.report()
    assert places(report["new"]) == [("app/a.py", 5)]
    assert "has no TypeForm or new rules for allow_redefinition" in report["warnings"][0]


@pytest.mark.parametrize("version", ["3.8", "3.9", "3.12"])
@pytest.mark.parametrize("mypy", ["", "native_parser = true", "native_parser = false"])
def test_columns_count_characters_with_any_parser(empty, version, mypy):
    empty.configure(mypy=mypy, versions=[version])
    empty.write("app/a.py", '"é€é"; "".nope\n')
    (error,) = empty.report()["new"]
    assert (error["column"], error["end_column"]) == (8, 14)
