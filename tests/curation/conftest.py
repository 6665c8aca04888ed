import shutil

import pytest

from tests.curation.helpers import FIRST_WEEKS, split_at
from tests.streams import Monitor, retailer


@pytest.fixture(scope="session")
def replayed(tmp_path_factory):
    """The folder of a state that holds the first weeks of the retailer's stream."""
    monitor = Monitor(tmp_path_factory.mktemp("curation") / "state")
    monitor.replay(split_at(FIRST_WEEKS)[0], retailer().orders).store.close()
    return monitor.folder


@pytest.fixture
def monitor(replayed, tmp_path):
    monitor = Monitor(shutil.copytree(replayed, tmp_path / "state"))
    yield monitor
    monitor.store.close()
