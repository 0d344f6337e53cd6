import pytest

from clusterdeck.engine.remote import connect
from clusterdeck.engine.running import batches
from tests.scheduler.cluster import Cluster


@pytest.fixture(scope="module")
def cluster():
    started = Cluster(workers=2)
    yield started
    started.stop()


@pytest.fixture(scope="module")
def executor(cluster):
    connected = connect(cluster.address)
    yield connected
    connected.close()


@pytest.fixture
def never_here(monkeypatch):
    """A job with an executor must not quietly do its batches in this process."""
    run = batches.Local.run

    def guarded(self, job, batch, start=0):
        assert job.executor is None
        return run(self, job, batch, start)

    monkeypatch.setattr(batches.Local, "run", guarded)
