import pytest
from harness import OLD, Project
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture
def empty(tmp_path):
    return Project(tmp_path / "a project")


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
