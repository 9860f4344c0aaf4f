import compileall
import importlib
import pkgutil

import pytest
from harness import OLD, REPOSITORY, Project
from hypothesis import settings

from pytest_mypy_gate import commands

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_sessionstart():
    # Where Python may write no bytecode, every start of the gate would compile it all again.
    compileall.compile_dir(REPOSITORY / "pytest_mypy_gate", quiet=1)
    # The command's modules are imported on demand, which each fork of it would have to do again.
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}")
    importlib.import_module("filelock")


@pytest.fixture
def empty(request, tmp_path):
    """An empty folder. `configure` gives it tests/typeshed, unless the test is marked `stdlib`."""
    return Project(tmp_path / "a project", bool(request.node.get_closest_marker("stdlib")))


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
