import compileall
import os
import shutil

import filelock
import pytest
from harness import ALL, OLD, REPOSITORY, Project
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_sessionstart():
    # Where Python may write no bytecode, every start of the gate would compile it all again.
    compileall.compile_dir(REPOSITORY / "pytest_mypy_gate", quiet=1)


@pytest.fixture(scope="session")
def warm_cache(tmp_path_factory, worker_id):
    """The cache of a project with no code, as CI would restore it: mypy's work on the stdlib."""
    shared = tmp_path_factory.getbasetemp()
    template = Project((shared if worker_id == "master" else shared.parent) / "template")
    with filelock.FileLock(template.root / "lock"):
        if not template.baseline.exists():
            template.configure(versions=ALL)
            template.write("app/__init__.py", "")
            template.gate("update")
    return template.root / ".mypy_gate_cache"


@pytest.fixture
def empty(tmp_path, warm_cache):
    """Its cache is made of hard links: replace such a file, and never write into it."""
    project = Project(tmp_path / "a project")
    own_files = shutil.ignore_patterns("*lock", "answer", "job", "log", "sites")
    shutil.copytree(warm_cache, project.root / warm_cache.name, False, own_files, os.link)
    return project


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
