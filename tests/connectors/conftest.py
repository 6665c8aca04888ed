import pytest

from tests.connectors.store import Store


@pytest.fixture
def store():
    store = Store()
    yield store
    for source in store.sources:
        source.close()
