"""How many mypy processes run at once."""

import os
import sys

import pytest
from harness import GATE, mypy_processes, wait_until

from pytest_mypy_gate.util.processes import usable_cores

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.mark.skipif(usable_cores() < 2, reason="needs two cores")
def test_the_last_invocation_does_not_wait_for_a_core(project):
    project.plugin("time.sleep(600)", versions=["3.10", "3.11", "3.12"])
    two_cores = sorted(os.sched_getaffinity(0))[:2]
    gate = project.start(*GATE, "check", preexec_fn=lambda: os.sched_setaffinity(0, two_cores))
    try:
        wait_until(lambda: len(mypy_processes(project.root)) == 3)
    finally:
        gate.terminate()
        gate.communicate()


def test_jobs_is_a_limit_for_the_last_invocation_too(project):
    project.plugin("time.sleep(1)", gate="jobs = 1", versions=["3.11", "3.12"])
    gate, counts = project.start(*GATE, "check"), set()

    def has_ended():
        counts.add(len(mypy_processes(project.root)))
        return gate.poll() is not None

    wait_until(has_ended)
    gate.communicate()
    assert max(counts) == 1
