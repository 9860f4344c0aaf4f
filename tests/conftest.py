import compileall
import os
import shutil
from contextlib import suppress

import pytest
from harness import OLD, REPOSITORY, Project
from hypothesis import settings

from pytest_mypy_gate.cache.ledger import Ledger
from pytest_mypy_gate.cache.store import load

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_sessionstart():
    # Where Python may write no bytecode, every start of the gate would compile it all again.
    compileall.compile_dir(REPOSITORY / "pytest_mypy_gate", quiet=1)


@pytest.fixture(scope="session")
def pool(tmp_path_factory, worker_id):
    """Caches that earlier tests left, one for each set of mypy options, shared by all workers."""
    shared = tmp_path_factory.getbasetemp()
    folder = (shared if worker_id == "master" else shared.parent) / "pool"
    folder.mkdir(exist_ok=True)
    return folder


@pytest.fixture
def empty(tmp_path, pool):
    """Like a CI job, it starts with others' caches, so that mypy need not check the stdlib again.

    The files in its cache are hard links: replace such a file, and never write into it.
    """
    project = Project(tmp_path / "a project")
    cache = project.write(".mypy_gate_cache/.gitignore", "*\n").parent
    (cache / "base/runs").mkdir(parents=True)
    for slot in pool.glob("3.*"):
        for folder in (cache, cache / "base/runs"):
            (folder / slot.name).symlink_to(slot)
    yield project
    own_slots = (slot for slot in cache.glob("3.*") if not slot.is_symlink())
    for ledger in (ledger for slot in own_slots for ledger in slot.glob("mypy/ledger-*")):
        family = ledger.parent.parent.name.rpartition("-")[0]
        slot = pool / f"{family}-{ledger.name}"
        # Results that rest on a plugin or on an unreadable package are of no use to other tests.
        kept = None if slot.exists() else load(ledger, Ledger)
        if kept and not (kept.plugin_inputs or kept.untyped):
            copy = shutil.copytree(
                ledger.parent, tmp_path / slot.name / "mypy", copy_function=os.link
            )
            with suppress(OSError):  # the other worker was first
                copy.parent.rename(slot)


@pytest.fixture
def project(empty):
    """One target, one error, no baseline."""
    empty.configure()
    empty.write("app/__init__.py", "")
    empty.write("app/a.py", OLD)
    return empty


@pytest.fixture
def adopted(project):
    project.gate("update")
    return project
