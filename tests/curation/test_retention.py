from datetime import timedelta

import polars as pl

from tests.curation.helpers import assert_consistent, bytes_of, found, now, post, split_at
from tests.streams import MONDAY, Monitor, retailer
from upswell.curation.define import Definition, define
from upswell.curation.erasure.erase import erase
from upswell.curation.erasure.subject import Subject
from upswell.curation.retention import Expired, expire
from upswell.store import counts, rejects

OLD = post("old", 2, "my quokkaform teapot leaks", "ann", note="flat 7")
BROKEN = {"id": "broken", "created_at": "never", "text": "wombatine"}


def test_old_text_goes_and_the_figures_and_the_baseline_stay(tmp_path, new_store):
    stream = retailer(weeks=13, posts_per_week=40, problem=False)
    monitor = Monitor(tmp_path / "s", store=new_store())
    monitor.replay([*stream.posts, OLD, BROKEN], stream.orders, keep=["note"])
    rates, store = monitor.rates(), monitor.store
    assert expire(store, 180, now() + timedelta(days=179)) == Expired(0, 0)

    expired = expire(store, 180, now() + timedelta(days=181))
    posts = found(monitor)
    edge = (MONDAY + timedelta(weeks=3)).isoformat()
    old, recent = (posts.filter((pl.col("created_at") < edge) == side) for side in (True, False))
    assert expired.posts >= old.height > 0 and expired.rejects == 1
    assert (old["text"].count(), old["author"].count(), recent["text"].null_count()) == (0, 0, 0)
    assert "note" not in posts.columns and monitor.read(rejects.newest) == []
    assert [week.expired for week in monitor.read(counts.all_weeks)] == [True] * 3 + [False] * 10
    assert monitor.rates().equals(rates)
    assert expire(store, 180, now() + timedelta(days=181)) == Expired(0, 0)

    assert monitor.replay(split_at(3, stream.posts)[0]).outcome.counted == 0
    define(store, now(), Definition("Refunds", ["refund"]))
    assert (
        monitor.rates()
        .head(20)
        .select("week", "topic_id", "posts")
        .equals(rates.head(20).select("week", "topic_id", "posts"))
    )
    store.close()
    assert b"quokkaform" not in bytes_of(monitor.folder)
    assert b"wombatine" not in bytes_of(monitor.folder)

    assert erase(store, now(), Subject(post_ids=["old"]), quoting_files=[]).erased["posts"] == 1
    assert_consistent(monitor)
    store.close()
