import pytest
from serving import Running


@pytest.fixture
def start(tmp_path):
    """Starts servers, which are stopped after the test."""
    started = []

    def start_one(*arguments, **options):
        started.append(Running(*arguments, cwd=tmp_path, **options))
        return started[-1]

    yield start_one
    for server in started:
        server.stop()
