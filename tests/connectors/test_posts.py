import json
from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.connectors.samples import NOW, ZONE, lines, micros, post, posts_of, save
from upswell_connectors.ids import Occurrences
from upswell_connectors.json_records import parse_values, to_raw
from upswell_connectors.limits import MAX_RECORD_CHARS, MAX_SALVAGE_CHARS, MAX_TEXT_CHARS
from upswell_connectors.mapping import Mapper
from upswell_connectors.orders import streamed_orders
from upswell_connectors.posts import Posts
from upswell_connectors.records import ORDER_SCHEMA, POST_SCHEMA, Post, Reject, retry
from upswell_connectors.rules import Rules
from upswell_connectors.settings import FieldMapping

quick = settings(derandomize=True, deadline=None, max_examples=150, database=None)


@pytest.fixture
def read(tmp_path):
    """Reads the given lines between two good posts."""

    def read(*middle, **mapping):
        text = [m + "\n" if isinstance(m, str) else lines([m]) for m in middle]
        content = lines([post(0)]) + "".join(text) + lines([post(99)])
        return posts_of(save(tmp_path, "posts.jsonl", content), **mapping)

    return read


def test_the_contract_is_read_with_no_mapping(read):
    given = Post(**post(1), author="ann", region="UK", rating=4.5, metadata={"store": "7"})
    batch = read(given.model_dump_json(), metadata=["store"])
    assert batch.posts.schema == POST_SCHEMA
    assert batch.posts.row(1, named=True) == given.model_dump() | {
        "created_at": micros("2025-03-01T10:00:01Z"),
        "metadata": '{"store":"7"}',
    }


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (post(1, created_at=None), "undated"),
        (post(1, created_at="soon"), "undated"),
        (post(1, created_at=0), "too old"),
        (post(1, created_at="0001-01-01T00:00:00+14:00"), "too old"),
        (post(1, created_at="2025-06-02T12:00:01Z"), "future-dated"),
        (post(1, text=" \0 "), "empty"),
        (post(1, text={"id": 3}), "empty"),
        (post(1, text="x" * (MAX_TEXT_CHARS + 1)), "oversized"),
        (post(1, image="x" * MAX_RECORD_CHARS), "oversized"),
        ('{"text": "deep", "more": ' + "[" * 5000 + "]" * 5000 + "}", "oversized: nested"),
        ("late again", "malformed JSON"),
        ("17", "malformed"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_record_is_a_reject_and_the_stream_goes_on(read, bad, cause):
    batch = read(bad)
    assert batch.posts["id"].to_list() == ["p0", "p99"]
    [reject] = batch.rejects
    assert (reject.kind, reject.position) == ("post", "line 2")
    assert reject.reason.startswith(cause)
    assert max(map(len, reject.fields.values()), default=0) <= MAX_SALVAGE_CHARS


def test_rejects_hold_only_mapped_fields_and_reasons_quote_no_person(read):
    private = {"address": "1 High Street", "author": "Ann Example", "store": "7"}
    whole = json.dumps(private | post(2))
    bad = [
        post(1, created_at="Ann Example", **private),
        whole[:-8],
        whole.replace('"text"', "text"),
    ]
    rejects = read(*bad, metadata=["store"]).rejects
    assert rejects[1].fields == post(2, text="parcel 2 i", author="Ann Example", store="7")
    assert all(reject.fields["author"] == "Ann Example" for reject in rejects)
    assert "High Street" not in repr(rejects)
    assert not any("Ann" in reject.reason for reject in rejects)


def test_odd_values_do_not_cost_the_post(read):
    batch = read(
        post(1, id=123456789012345678901234, rating="five stars", author={"username": "ann"}),
        post(2, id=7.0, rating="4,5 out of 5", author="Anonymous", channel=" Chat "),
        post(3, text="cafe\u0301\0 \ud83d \x1b[31m😀 \\ud83d", rating=float("nan"), product=[1, 2]),
    ).posts[1:4]
    assert batch["id"].to_list() == ["123456789012345678901234", "7", "p3"]
    assert batch["rating"].to_list() == [None, 4.5, None]
    assert batch["author"].to_list() == ["ann", None, None]
    assert (batch["channel"][1], batch["text"][2]) == ("chat", "café  😀 \\ud83d")


def test_missing_ids_are_stable_and_tell_repeats_apart(read):
    same, other = post(1, id=None), post(1, id="1.23457E+17", author="bob")
    ids = read(same, other, same).posts["id"].to_list()[1:4]
    assert len(set(ids)) == 3
    assert read(other, same, same).posts["id"].to_list()[1:4] == [ids[1], ids[0], ids[2]]


@quick
@given(st.lists(st.lists(st.integers(0, 5), min_size=1), max_size=8))
def test_occurrences_do_not_depend_on_chunks(chunks):
    seen, keys = Occurrences(), [key for chunk in chunks for key in chunk]
    numbers = [n for chunk in chunks for n in seen.number(np.array(chunk, np.uint64))]
    assert numbers == [keys[:at].count(key) for at, key in enumerate(keys)]


def test_a_retry_admits_what_time_or_a_setting_has_mended(read):
    early = post(1, created_at="2025-06-05T00:00:00Z", store="7")
    batch = read(early, post(2, text=""), json.dumps(post(3))[:-5], metadata=["store"])
    doubtful = Reject(
        "post", "posts", "partition 0 offset 7", "undated", post(4, created_at="1/2/25")
    )
    total = Reject(
        "order", "o.csv", "line 2", "future-dated", {"date": "2025-06-03", "orders": "8"}
    )

    again = retry([*batch.rejects, doubtful, total], ZONE, NOW + timedelta(days=7), day_first=True)

    assert again.posts.select("id", "created_at", "metadata").rows() == [
        ("p1", micros("2025-06-05T00:00Z"), '{"store":"7"}'),
        ("p4", micros("2025-02-01T00:00Z"), None),
    ]
    assert again.orders["orders"].to_list() == [8]
    assert again.rejects == batch.rejects[1:]


NAMES = "id created_at text title author rating date time orders order_id store data did time_us"
NAMES += " kind commit content account visibility includes users meta week_ending days"
LEAVES = st.sampled_from(["2025-03-01", "1/2/25", 1740823200, "9999-12-31T23:00-12:00", "a\ud800"])
VALUES = st.recursive(
    LEAVES | st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(NAMES.split()), inner, max_size=8)
    ),
    max_leaves=15,
)


@quick
@given(st.lists(VALUES.map(lambda v: json.dumps(v).encode()) | st.binary(), max_size=5))
def test_any_messages_are_accounted_for_alike_together_or_apart(messages):
    def check(some, kind):
        mapper = Mapper(kind, FieldMapping())
        raw = to_raw(parse_values(some), range(len(some)), mapper, "topic", "offset")
        if kind == "order":
            batch = streamed_orders(raw, Rules(ZONE, NOW))
        else:
            posts = Posts()
            posts.add(raw, Rules(ZONE, NOW))
            batch = posts.batch()
        assert (batch.posts.schema, batch.orders.schema) == (POST_SCHEMA, ORDER_SCHEMA)
        rows = batch.posts.rows() + batch.orders.rows()
        assert len(rows) + len(batch.rejects) == len(raw)
        repr(batch.rejects).encode()
        return rows

    for kind in ("post", "order"):
        assert check(messages, kind) == [row for m in messages for row in check([m], kind)]
