"""The command, wherever its output goes."""

import os
import shlex

import pytest
from harness import GATE, OLD

ASCII = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": 0, "PYTHONUTF8": 0}


def shell(project, ending, **options):
    return project.run("sh", "-c", f"{shlex.join(GATE)} {ending}", **options)


def test_closed_streams_leave_the_verdict_in_the_exit_status(project):
    assert shell(project, "check >&-", expect=1).stderr.count("Error") == 0
    shell(project, "update >&- 2>&- <&-")
    assert shell(project, "check 2>&-").stdout == "No new errors, 1 known (Python 3.12)\n"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_output_that_cannot_be_written_is_no_answer(adopted):
    message = shell(adopted, "stats >/dev/full", expect=2).stderr
    assert message == "mypy-gate: [Errno 28] No space left on device\n"


def test_an_ascii_locale_gives_the_same_verdict_and_baseline(project):
    project.write("app/mód.py", OLD)
    project.gate("update")
    recorded = project.baseline.read_bytes()
    for arguments in (["check", "--no-cache"], ["check", "app/mód.py"], ["list"], ["update"]):
        project.gate(*arguments, env=ASCII)
    assert project.baseline.read_bytes() == recorded
