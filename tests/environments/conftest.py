import pytest
from index import NEW_API, OLD_API, Index


@pytest.fixture
def index(tmp_path):
    with Index(tmp_path / "index").serving() as served:
        served.publish("arrays", "1.0", OLD_API)
        served.publish("arrays", "2.0", OLD_API + NEW_API, "Requires-Python: >=3.12")
        yield served


@pytest.fixture
def env(index):
    return index.variables()
