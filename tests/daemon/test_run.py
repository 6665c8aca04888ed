import pytest
from polars.testing import assert_frame_equal

from tests.daemon.process import Daemon, Feed
from tests.streams import Monitor


@pytest.mark.parametrize("batch_records", [23, 10_000])
def test_one_partition_gives_what_a_replay_gives(
    broker, tmp_path, new_store, stream, replayed, batch_records
):
    feed, store = Feed(broker), new_store()
    feed.send(stream.posts, stream.orders)
    settings = {"kafka": feed.settings, "store": store, "daemon": {"batch_records": batch_records}}
    with Daemon(tmp_path / "state", **settings) as daemon:
        daemon.wait_until_done(len(stream.posts))
        assert daemon.stop() == 0
    monitor = Monitor(tmp_path / "state", store=store)
    assert monitor.alerts() == replayed.alerts()
    assert_frame_equal(monitor.rates(), replayed.rates(), check_exact=True)
