from datetime import UTC, datetime, timedelta

import polars as pl

from tests.streams import MONDAY, retailer
from upswell.store import counts, state
from upswell.views.search import Query, found_posts
from upswell.views.topics import topic_list

FIRST_WEEKS = 5  # the stream's one problem comes later


def now():
    return datetime.now(UTC)


def split_at(weeks, posts=None):
    edge, posts = (MONDAY + timedelta(weeks=weeks)).isoformat(), posts or retailer().posts
    return [p for p in posts if p["created_at"] < edge], [
        p for p in posts if p["created_at"] >= edge
    ]


def post(post_id, day, text, author=None, **more):
    at = datetime.combine(MONDAY, datetime.min.time(), UTC) + timedelta(days=day)
    return {"id": post_id, "created_at": at.isoformat(), "text": text, "author": author} | more


def edit(monitor, change, *arguments):
    with monitor.store.write() as connection:
        return change(connection, now(), *arguments)


def found(monitor, *phrases, **query):
    store = monitor.store
    with store.read() as connection:
        pages = found_posts(
            connection, store.calendar, store.text.language, Query(phrases, **query)
        )
        return pl.concat(pages)


def largest(monitor, count=1):
    return monitor.read(topic_list)["topic_id"].head(count).to_list()


def subjects_in(monitor, topic_id):
    """What the generator meant each of the topic's posts to be about."""
    return pl.Series([retailer().subjects[i] for i in found(monitor, topic_ids=[topic_id])["id"]])


def assert_consistent(monitor):
    """The counts, the days and the tally all agree with the stored posts."""
    posts = found(monitor).with_columns(day=pl.col("created_at").str.head(10).str.to_date())
    posts = posts.with_columns(week=pl.col("day").dt.truncate("1w"))
    for by in ([], ["channel"], ["region"]):
        keys = ["week", "topic_id", *by]
        counted = monitor.rates(*by).filter(pl.col("posts") != 0).select(*keys, "posts")
        assert sorted(counted.rows()) == sorted(posts.drop_nulls(keys).group_by(keys).len().rows())
    by_day = posts.group_by(pl.col("day").cast(pl.Int64)).len()
    assert monitor.read(counts.by_day) == dict(by_day.rows())
    assert monitor.read(state.outcomes)["counted"] == posts.height


def bytes_of(folder):
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file()).lower()
