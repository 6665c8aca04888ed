"""Every post is accounted for, and every figure traces to posts."""

import random
from collections import Counter
from datetime import date, timedelta
from itertools import pairwise

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.pipeline.posts import at, in_order, kettles, planted, when
from tests.streams import Monitor, retailer
from upswell.pipeline import sorting
from upswell.pipeline.ingest import Outcome
from upswell.pipeline.privacy import Redacted
from upswell.store import bulk, counts, rejects
from upswell.trends import window
from upswell.views.posts import counted_posts
from upswell_connectors.errors import InputError

STREAM = retailer()


def stored(monitor):
    return monitor.read(lambda c: pl.concat(counted_posts(c, monitor.store.calendar)))


def assert_counts_trace_to_posts(monitor):
    days = ((when(p).date(), p["topic_id"]) for p in stored(monitor).iter_rows(named=True))
    by_hand = Counter((day - timedelta(day.weekday()), topic_id) for day, topic_id in days)
    rates = monitor.rates()
    assert {(w, t): n for w, t, n in rates["week", "topic_id", "posts"].iter_rows() if n} == by_hand
    assert rates.group_by("week").agg(pl.sum("share"))["share"].to_numpy() == pytest.approx(1)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return Monitor(tmp_path_factory.mktemp("whole") / "s").replay(STREAM.posts, STREAM.orders)


def test_rates_agree_with_a_hand_calculation(whole):
    assert_counts_trace_to_posts(whole)
    orders = Counter()
    for total in STREAM.orders:
        day = date.fromisoformat(total["date"])
        orders[day - timedelta(day.weekday())] += total["orders"]
    for row in whole.rates().iter_rows(named=True):
        assert row["orders"] == orders[row["week"]]
        assert row["per_10k_orders"] == pytest.approx(10_000 * row["posts"] / orders[row["week"]])
        assert row["low"] <= row["per_10k_orders"] < row["high"]


def test_a_segments_rate_uses_its_own_orders_where_they_are_given(whole):
    week = date(2025, 1, 13)
    days = [str(week + timedelta(n)) for n in range(7)]
    mine = [o for o in STREAM.orders if o["date"] in days]
    west = whole.rates("region").filter(week=week, region="west")
    assert set(west["orders"]) == {sum(o["orders"] for o in mine if o["region"] == "west")}
    assert west["posts"].sum() == sum(
        p["region"] == "west" and p["created_at"][:10] in days for p in STREAM.posts
    )
    assert set(whole.rates("channel").filter(week=week)["orders"]) == {
        sum(o["orders"] for o in mine)
    }


def test_both_databases_give_the_same_result_and_a_second_replay_changes_nothing(
    whole, new_store, tmp_path
):
    monitor = Monitor(tmp_path / "s", store=new_store()).replay(STREAM.posts, STREAM.orders)
    monitor.replay(STREAM.posts, STREAM.orders)
    assert monitor.outcome == Outcome(duplicate=len(STREAM.posts))
    assert monitor.rates().equals(whole.rates())
    assert monitor.alerts() == whole.alerts() != []


@pytest.mark.parametrize("order", ["seconds first", "minutes first", "together"])
def test_an_export_that_lost_its_seconds_counts_once(tmp_path, new_store, order):
    exact = [
        {"id": n, "created_at": f"2025-01-06T10:0{n}:3{n}Z", "text": f"late {n}"} for n in range(4)
    ]
    cut = [post | {"created_at": post["created_at"][:16]} for post in exact]
    # Other posts, from a file that also numbers its rows.
    others = [cut[0] | {"text": "broken"}, exact[1] | {"created_at": "2025-01-06T10:02:00Z"}]
    files = {
        "seconds first": [exact, cut[1:] + others],
        "minutes first": [cut[1:] + others, exact],
        "together": [exact + cut[1:] + others],
    }
    monitor = Monitor(tmp_path / "s", store=new_store())
    for posts in files[order]:
        monitor.replay(posts)
    texts = ["broken", "late 0", "late 1", "late 1", "late 2", "late 3"]
    assert sorted(stored(monitor)["text"]) == texts


def test_parts_shuffling_and_page_size_make_no_difference(whole, tmp_path, monkeypatch):
    monkeypatch.setattr(bulk, "PAGE_ROWS", 97)
    monitor, rng = Monitor(tmp_path / "s").replay(orders=STREAM.orders), random.Random(0)
    cuts = [0, 7, 300, 301, 1234, len(STREAM.posts) - 90, len(STREAM.posts)]
    for first, last in pairwise(cuts):
        monitor.replay(rng.sample(STREAM.posts[first:last], last - first))
    assert monitor.rates().equals(whole.rates())
    assert monitor.alerts() == whole.alerts()


def test_older_posts_loaded_later_restate_their_weeks_and_raise_nothing(tmp_path):
    monitor = Monitor(tmp_path / "s", detection={"watchlist": ["kettle"]}).replay(STREAM.posts)
    before = monitor.alerts()
    monitor.replay([*kettles(60, day=1, days=1), *kettles(60, day=35, days=1)])
    assert [alert["id"] for alert in monitor.alerts()] == [alert["id"] for alert in before]
    assert_counts_trace_to_posts(monitor)
    weeks = monitor.read(counts.all_weeks)
    assert [week.late_posts for week in weeks] == [60, 0, 0, 0, 0, 60, 0, 0]
    assert not any(week.stale for week in weeks)


def test_sampling_busy_ticks_thins_the_scan_but_never_the_counts(tmp_path, monkeypatch):
    monkeypatch.setattr(window, "POSTS_PER_TICK", 6)
    monitor = Monitor(tmp_path / "s").replay(in_order(STREAM.posts, kettles(100, 30.5, 0.05)))
    assert_counts_trace_to_posts(monitor)
    [alert] = [a for a in monitor.alerts("emerging") if a["post_ids"][0].startswith("x")]
    ours = stored(monitor).filter(pl.col("id").str.starts_with("x"))
    assert alert["observed"] > 3 * len(alert["post_ids"])
    assert (ours["topic_id"] == alert["topic_id"]).mean() > 0.8


def test_weeks_follow_the_zone_and_the_week_start(tmp_path):
    monitor = Monitor(tmp_path / "s", time={"zone": "America/New_York", "week_start": "Sunday"})
    times = [
        "2025-03-09T04:59:00Z",
        "2025-03-09T05:00:00Z",
        "2025-03-16T03:59:00Z",
        "2025-03-16T04:00:00Z",
    ]
    monitor.replay([{"id": t, "created_at": t, "text": "late"} for t in times])
    assert monitor.rates()["week", "posts"].rows() == [
        (date(2025, 3, 2), 1),
        (date(2025, 3, 9), 2),
        (date(2025, 3, 16), 1),
    ]
    with pytest.raises(InputError, match=r"time\.zone is 'UTC'.*America/New_York"):
        Monitor(tmp_path / "s", time={"zone": "UTC"})


def test_a_revised_total_replaces_and_a_resent_order_counts_once(tmp_path):
    monitor = Monitor(tmp_path / "s")
    singles = [{"order_id": n, "created_at": at(0.5).isoformat()} for n in (1, 2, 2, 3)]
    monitor.replay(planted(["late"], 0.5), singles).replay(orders=singles)
    assert monitor.rates()["orders"].to_list() == [3]
    for orders in (500, 400):
        monitor.replay(orders=[{"date": "2025-01-06", "orders": orders}])
    assert monitor.rates()["per_10k_orders"].to_list() == [25]


def test_two_files_that_both_number_from_one_lose_nothing(tmp_path):
    monitor = Monitor(tmp_path / "s").replay(kettles(5, 0, 1)).replay(kettles(5, 9, 1))
    assert monitor.outcome == Outcome(counted=5)


def test_bad_records_are_kept_redacted_and_no_secret_reaches_the_disk(tmp_path):
    secrets = ["someone@example.com", "4111 1111 1111 1111", "realname", "12 Private Road"]
    good = {
        "id": "5550100123",
        "created_at": at(0).isoformat(),
        "text": f"mail {secrets[0]}",
        "author": secrets[2],
        "address": secrets[3],
        "note": secrets[1],
    }
    bad = [
        good | {"created_at": "2999-01-01"},
        good | {"created_at": secrets[0]},
        good | {"text": secrets[0] + " x" * 40_000},
    ]
    monitor = Monitor(tmp_path / "s").replay([*bad, good], keep=["note"])
    assert monitor.outcome == Outcome(counted=1, rejected=3)
    assert stored(monitor)["id", "text", "note"].rows() == [
        ("5550100123", "mail [email]", "[card]")
    ]
    assert [r.position for r in monitor.read(rejects.newest)] == ["line 1", "line 2", "line 3"]
    on_disk = b"".join(file.read_bytes() for file in monitor.folder.iterdir())
    assert b"mail [email]" in on_disk
    assert [secret for secret in secrets if secret.encode() in on_disk] == []


def test_text_in_any_script_is_counted(tmp_path):
    texts = [
        "退款还没有到账",
        "Заказ не пришёл",
        "الطلب لم يصل",
        "ऑर्डर नहीं आया",
        "ยังไม่ได้รับของ",
        "😡",
        "?!",
    ]
    monitor = Monitor(tmp_path / "s").replay(planted(texts * 10, 0, 2))
    assert monitor.rates()["posts"].sum() == 70
    topics = stored(monitor).group_by("text").agg(pl.col("topic_id").n_unique())
    assert topics["topic_id"].to_list() == [1] * len(texts)
    assert stored(monitor)["topic_id"].n_unique() >= 4


def test_one_misdated_post_closes_no_window(whole, tmp_path):
    monitor = Monitor(tmp_path / "s").replay(
        [*STREAM.posts[:900], *planted(["hello"], 300)], STREAM.orders
    )
    monitor.replay(STREAM.posts[900:])
    assert [a["raised_at"] for a in monitor.alerts()] == [a["raised_at"] for a in whole.alerts()]


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.lists(st.integers(0, 30), max_size=40), max_size=8))
def test_the_sort_on_disk_is_complete_and_stable(batches):
    small = {"PART_POSTS": 12, "_FIRST_PART_POSTS": 5, "_RUN_POSTS": 30, "_BLOCK_POSTS": 4}
    given_rows = []
    with pytest.MonkeyPatch.context() as patch, sorting.SortedOnDisk() as spool:
        for name, value in small.items():
            patch.setattr(sorting, name, value)
        for times in batches:
            rows = [(time, str(len(given_rows) + n)) for n, time in enumerate(times)]
            given_rows += rows
            spool.add(Redacted(pl.DataFrame(rows, {"created_at": int, "id": str}, orient="row")))
        result = [row for part in spool.parts() for row in part.posts.iter_rows()]
    assert result == sorted(given_rows, key=lambda row: row[0])
