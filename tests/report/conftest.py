import pytest

from tests.browser import chromium
from tests.streams import Monitor, retailer


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """Eight weeks that end in a problem. Do not change it."""
    stream = retailer()
    return Monitor(tmp_path_factory.mktemp("shop") / "state").replay(stream.posts, stream.orders)
