import pytest

from tests.receivers import slack_server, smtp_server, webhook_server  # noqa: F401
from tests.streams import Monitor, retailer


@pytest.fixture(scope="session")
def stream():
    return retailer()


@pytest.fixture(scope="session")
def replayed(stream, tmp_path_factory):
    """The undisturbed run that others are held against. Do not change it."""
    monitor = Monitor(tmp_path_factory.mktemp("replayed") / "state")
    monitor.replay(stream.posts, stream.orders)
    assert monitor.alerts("emerging", "rising")
    return monitor
