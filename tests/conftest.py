import contextlib
from functools import partial
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"

# Kernels compile inside the first example, so no deadline can hold.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets beside the checkout."""
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the public data sets in ../shared/data")
    return SHARED_DATA


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("CLUSTERDECK_HOME", str(tmp_path / "home"))


@pytest.fixture
def serve():
    """Starts a shared server, and gives its owner and two visitors."""
    from tests.visiting import shared_server

    with contextlib.ExitStack() as stack:
        yield partial(shared_server, stack)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One process takes all pages, to share a server and a browser. The others take whole files."""
    # The engine's many short files come last, so that the processes end together.
    items.sort(key=lambda item: item.path.parent.name == "engine")
    for item in items:
        folder = item.path.parent.name
        item.add_marker(pytest.mark.xdist_group(folder if folder == "browser" else item.path.stem))
