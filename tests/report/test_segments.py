from collections import Counter, defaultdict
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.streams import MONDAY, Monitor
from upswell.calendar import day_number
from upswell.records import Incident, Topic
from upswell.store import counts, people, posts, schema, topics
from upswell.views.segments import OTHER, incident_segment, topic_segments

POST = st.tuples(
    st.integers(1, 3),
    st.sampled_from(["north", "south", "Other"]),
    st.none() | st.integers(1, 6),
    st.sampled_from([0, 0, 0, 7]),
)


def store_posts(connection, calendar, rows):
    """Rows of topic, region, author and day. Topic 3 is merged into topic 2."""
    for table in (schema.posts, schema.counts, schema.topics):
        connection.execute(table.delete())
    topics.save(connection, [Topic(3, "learned", 0, counted_as=2)])
    first = day_number(MONDAY)
    frame = pl.DataFrame(
        [(calendar.midnight(first + d), str(n), first + d, *r) for n, (*r, d) in enumerate(rows)],
        {"created_at": int, "id": str, "week": int, "topic_id": int, "region": str, "author": int},
        orient="row",
    ).with_columns(batch=1)
    posts.insert(connection, frame)
    for field, value in (("", pl.lit("")), ("region", pl.col("region"))):
        tally = frame.group_by("week", "topic_id", value=value).agg(posts=pl.len())
        counts.add(connection, tally.with_columns(field=pl.lit(field), share=0))


@settings(
    derandomize=True,
    max_examples=25,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(rows=st.lists(POST, min_size=40, max_size=80))
def test_a_segment_is_named_exactly_when_five_people_are_in_it(empty, monkeypatch, rows):
    monkeypatch.setattr(people, "_PAGE_ROWS", 7)
    with empty.store.write() as connection:
        store_posts(connection, empty.store.calendar, rows)
    cells = defaultdict(list)
    for n, (topic_id, region, author, day) in enumerate(rows):
        if day == 0:
            cells[min(topic_id, 2), region].append(author or f"nobody {n}")
    expected = Counter()
    for (topic_id, region), authors in cells.items():
        named = len(set(authors)) >= 5 and region != "Other"
        expected[topic_id, region if named else OTHER] += len(authors)
    found = empty.read(topic_segments, empty.store.calendar, MONDAY, MONDAY)
    assert {(t, v): n for t, v, n in found.select("topic_id", "value", "posts").rows()} == expected


@pytest.fixture
def empty(tmp_path, new_store):
    monitor = Monitor(tmp_path / "state", store=new_store())
    yield monitor
    monitor.store.close()


def test_rates_are_those_of_the_export_by_segment(shop):
    week = MONDAY + timedelta(weeks=7)
    found = shop.read(topic_segments, shop.store.calendar, week, week)
    named = found.filter(pl.col("value") != OTHER, field="region")
    columns = ("topic_id", "posts", "per_10k_orders", "low", "high", "segment_orders")
    exported = shop.rates("region").filter(week=week).select("region", *columns)
    assert named.height > 3
    assert set(named.select("value", *columns).rows()) <= set(exported.rows())
    shares = found.group_by("topic_id", "field").agg(pl.sum("share"))["share"]
    assert shares.to_list() == pytest.approx([1] * len(shares))


def test_only_the_largest_values_of_one_topic_can_be_asked_for(shop):
    span = (shop.store.calendar, MONDAY, MONDAY + timedelta(weeks=7))
    every = shop.read(topic_segments, *span).filter(field="region")
    topic_id, largest = every.sort("posts").select("topic_id", "value").row(-1)
    few = shop.read(topic_segments, *span, topic_id, 1).filter(field="region")
    assert few["value"].to_list() == [largest, OTHER]
    assert few["posts"].sum() == every.filter(topic_id=topic_id)["posts"].sum()


def test_an_alert_names_its_segment_only_with_five_people_in_it(tmp_path):
    at = datetime(2025, 1, 6, tzinfo=UTC).isoformat()
    texts = ["late parcel", "torn box", "wrong size", "no refund", "rude driver", "lost order"]
    authors = ["ann", "ann", "bo", "cy", "di", None]
    monitor = Monitor(tmp_path / "state").replay(
        [
            {"id": str(n), "created_at": at, "text": text, "author": author, "region": "west"}
            for n, (text, author) in enumerate(zip(texts, authors, strict=True))
        ]
    )
    keys = posts.keys_of(next(iter(monitor.read(lambda c: list(posts.pages(c, posts.KEY))))))
    alert = Incident("rising", 0, 0, "", "", segment_field="region", segment_value="west")
    assert monitor.read(incident_segment, replace(alert, evidence=keys)) == ("region", "west")
    assert monitor.read(incident_segment, replace(alert, evidence=keys[:5])) is None
