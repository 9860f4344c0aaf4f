import compileall
import importlib

import pytest
from harness import OLD, REPOSITORY, Project
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_sessionstart():
    # Where Python may write no bytecode, every start of the gate would compile it all again.
    compileall.compile_dir(REPOSITORY / "pytest_mypy_gate", quiet=1)
    # This is imported on demand, which each fork of the command would have to do again.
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


@pytest.fixture
def service(empty):
    """A repository whose first commit has an adopted project in the folder `service`."""
    inner = Project(empty.root / "service", has_real_stdlib=False)
    inner.write("app/a.py", OLD)
    inner.configure()
    inner.gate("update")
    empty.commit()
