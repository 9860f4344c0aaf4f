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
    # Each fork of the command would have to import these again.
    for name in ("branches", "environments.suitability"):
        importlib.import_module(f"pytest_mypy_gate.{name}")
    importlib.import_module("filelock")


@pytest.fixture
def empty(request, tmp_path):
    """An empty folder. `configure` gives it tests/typeshed, unless the test is marked `stdlib`."""
    return Project(tmp_path / "a project", bool(request.node.get_closest_marker("stdlib")))


def with_one_error(project):
    project.configure()
    project.write("app/__init__.py", "")
    project.write("app/a.py", OLD)
    return project


@pytest.fixture
def project(empty):
    """One target, one error, no baseline."""
    return with_one_error(empty)


@pytest.fixture(scope="session")
def first_baseline(tmp_path_factory):
    """What `update` writes for that project. Recording it once saves many tests a start of mypy."""
    project = with_one_error(Project(tmp_path_factory.mktemp("first")))
    project.gate("update")
    return project.baseline.read_bytes()


@pytest.fixture
def adopted(project, first_baseline):
    project.baseline.write_bytes(first_baseline)
    return project


@pytest.fixture
def service(empty, first_baseline):
    """A repository whose first commit has an adopted project in the folder `service`."""
    inner = Project(empty.root / "service")
    inner.write("app/a.py", OLD)
    inner.configure()
    inner.baseline.write_bytes(first_baseline)
    empty.commit()
