"""`gated-mypy`, called as editors' plugins call mypy."""

import json
import re
import signal
import sys

import pytest
from harness import EDITOR, NEW, OLD, mypy_processes, places, wait_until

MYPY = [EDITOR[0].with_name("mypy"), "--cache-dir=/dev/null"]
QUIET = "--no-color-output --no-error-summary --no-pretty"
FOUR_NUMBERS = (
    r"(?P<file>.+):(?P<line>\d+):(?P<column>\d+):(\d+):(\d+): (?P<severity>\w+): .*  \[[\w-]+\]"
)
NO_ENDS = r"(?P<file>[^:]+):(?P<line>\d+):(?P<column>\d+): (?P<severity>\w+): .*"
# The flags that each plugin passes, and the lines that it can read.
PLUGINS = {
    "VS Code": (
        f"{QUIET} --show-absolute-path --show-column-numbers --show-error-codes --show-error-end",
        FOUR_NUMBERS,
    ),
    "pylsp": (
        "--show-error-end --no-error-summary --no-pretty --incremental --follow-imports silent"
        " --config-file pyproject.toml",
        FOUR_NUMBERS,
    ),
    "nvim-lint": (
        f"{QUIET} --show-column-numbers --show-error-end --hide-error-context",
        FOUR_NUMBERS,
    ),
    "ALE": ("--show-column-numbers --shadow-file app/a.py app/a.py", NO_ENDS),
    "PyCharm, leinardi": ("--show-column-numbers --follow-imports silent", NO_ENDS),
}


@pytest.fixture
def edited(adopted):
    """A known error on line 2, and a new one on line 4."""
    adopted.write("app/a.py", OLD + NEW)
    return adopted


def shown(project, *args, expect=1, **options):
    done = project.run(*EDITOR, *args, expect=expect, **options)
    assert done.stderr == ""
    return done.stdout.splitlines()


@pytest.mark.parametrize("plugin", PLUGINS)
def test_a_plugin_gets_plain_mypys_lines_with_the_known_error_as_a_note(edited, plugin):
    flags, pattern = PLUGINS[plugin]
    args = [*flags.split(), "app/a.py"]
    known, new, *summary = shown(edited, *args)
    plain = edited.run(*MYPY, *args, expect=1).stdout.splitlines()
    assert [known, new] == [plain[0].replace(": error: ", ": note: Known error: "), plain[1]]
    assert [re.fullmatch(pattern, line)["line"] for line in (known, new)] == ["2", "4"]
    assert summary == ["Found 1 error in 1 file (checked 1 source file)"] * len(plain[2:])


def test_json_has_mypys_fields(edited):
    flags = "--show-column-numbers --show-absolute-path --output json --exclude build app/a.py"
    known, new = map(json.loads, shown(edited, *flags.split()))
    plain = json.loads(edited.run(*MYPY, *flags.split(), expect=1).stdout.splitlines()[1])
    assert known["severity"] == "note"
    assert {key: new[key] for key in plain} == plain


def test_known_errors_pass_and_can_be_left_out(adopted):
    assert len(shown(adopted, "app/a.py", expect=0)) == 2
    adopted.configure("known_in_editor = false")
    assert shown(adopted, "app/a.py", expect=0) == ["Success: no issues found in 1 source file"]


def test_an_error_on_some_targets_names_them_before_its_code(project):
    project.configure(versions=["3.8", "3.12"])
    project.write("app/b.py", '"a".removeprefix("a")\n')
    assert shown(project, "app/b.py")[0].endswith('"removeprefix" (3.8 only)  [attr-defined]')


def test_flags_that_are_unknown_or_would_change_the_verdict_yield(edited):
    flags = "--future-flag --disable-error-code name-defined --python-version=2.7 --other 3"
    assert shown(edited, *flags.split(), "app/a.py") == shown(edited, "app/a.py")


@pytest.mark.parametrize("args", [["-V"], ["--version"], ["tool.py"], ["../other/b.py"]])
def test_plain_mypy_answers_for_what_the_gate_does_not_cover(edited, args):
    edited.write("tool.py", OLD)
    edited.write("../other/b.py", OLD)
    status = 0 if args[0].startswith("-") else 1
    plain = edited.run(*MYPY, *args, expect=status).stdout.splitlines()
    assert shown(edited, *args, expect=status) == plain


def test_the_project_is_found_from_the_file(edited):
    file = edited.root / "app/a.py"
    assert shown(edited, file, cwd="/")[1].startswith(f"{str(file)[1:]}:4: error:")
    assert shown(edited, "a.py", cwd="app")[1].startswith("a.py:4: error:")


def test_a_checked_folder_may_have_a_pyproject_for_another_tool(edited):
    edited.write("app/pyproject.toml", "[tool.ruff]\n")
    assert "note: Known error" in shown(edited, "app/a.py")[0]


def test_unsaved_text_is_judged_at_its_own_lines_and_leaves_no_trace(adopted):
    shadow = adopted.write("../unsaved", f"\n{NEW}{OLD}")
    lines = shown(adopted, "--shadow-file", "app/a.py", shadow, "app/a.py")
    assert [line.split()[:2] for line in lines[:2]] == [
        ["app/a.py:3:", "error:"],
        ["app/a.py:5:", "note:"],
    ]
    assert "cached" in adopted.gate("check", "--verbose").stderr
    assert shown(adopted, "app/a.py", expect=0)[0].startswith("app/a.py:2: note:")


def test_an_edit_elsewhere_is_seen_and_no_exact_run_follows(adopted):
    adopted.write("app/b.py", "from app.a import old\nold()\n")
    shown(adopted, "app/b.py", expect=0)
    adopted.write("app/a.py", OLD.replace("()", "(x: int)"))
    assert "[call-arg]" in shown(adopted, "app/b.py")[0]


def test_a_syntax_error_is_shown_at_its_place_or_else_named(adopted):
    shadow = adopted.write("../unsaved", f"{OLD}def half(:\n")
    error, _ = shown(adopted, "--shadow-file", "app/a.py", shadow, "app/a.py", expect=2)
    assert re.fullmatch(r"app/a.py:3: error: .*  \[syntax\]", error)
    adopted.write("app/b.py", "def half(:\n")
    assert shown(adopted, "app/a.py", expect=2)[0].startswith(
        "app/a.py:1: error: mypy-gate: app/b.py:1:"
    )


@pytest.mark.parametrize("file", ["pyproject.toml", "mypy-gate-baseline.txt"])
def test_a_failure_of_the_gate_is_one_diagnostic_on_the_file(adopted, file):
    adopted.write(file, "[damaged\n")
    (line,) = shown(adopted, *PLUGINS["nvim-lint"][0].split(), "app/a.py", expect=2)
    assert re.fullmatch(FOUR_NUMBERS, line)["file"] == "app/a.py"
    assert file in line


@pytest.fixture
def slow(adopted):
    """A project whose mypy waits while the file `hold` exists, if HOLD is set."""
    adopted.plugin("while 'HOLD' in os.environ and os.path.exists('../hold'): time.sleep(0.02)")
    adopted.write("../hold", "")
    return adopted


def held(project, text):
    shadow = project.write(f"../unsaved{len(text)}", text)
    return project.start(*EDITOR, "--shadow-file", "app/a.py", shadow, "app/a.py", env={"HOLD": 1})


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
@pytest.mark.parametrize("how", [signal.SIGTERM, getattr(signal, "SIGKILL", 9)])
def test_a_killed_run_leaves_no_process_and_a_check_does_not_wait_for_one(slow, how):
    running = held(slow, NEW)
    wait_until(lambda: mypy_processes(slow.root))
    assert slow.report()["status"] == "passed"
    running.send_signal(how)
    assert running.communicate() == ("", "")
    wait_until(lambda: not mypy_processes(slow.root))
    slow.write("app/a.py", OLD + NEW)
    assert shown(slow, "app/a.py")[1].startswith("app/a.py:4: error:")
    assert places(slow.report()["new"]) == [("app/a.py", 4)]
