"""Problems planted in a quiet retailer's stream, and things that only look like problems."""

import random
from datetime import timedelta

import pytest
from stop_words import get_stop_words

from tests.pipeline.posts import KETTLES, at, in_order, kettles, planted, when
from tests.streams import Monitor, retailer
from upswell.calendar import TICK, moment_of
from upswell.pipeline.evaluate import Evaluator
from upswell.records import TOPIC_KINDS
from upswell.store import topics
from upswell.trends import scan

# About one such stream in five has a false alarm at the default setting. This one has none; the
# benchmark measures the rate.
QUIET = retailer(weeks=10, seed=3, problem=False)
SPAM = "Claim your free mystery prize today, only {} left, visit promo.example/{}"


def run(folder, *extra, orders=QUIET.orders, until=70, posts=QUIET.posts, **settings):
    stream = [post for post in in_order(posts, *extra) if when(post) < at(until)]
    return Monitor(folder / "s", **settings).replay(stream, orders)


def ours(monitor):
    return [a for a in monitor.alerts(*TOPIC_KINDS) if a["post_ids"][0].startswith("x")]


def test_a_sale_with_trailing_complaints_stays_quiet(tmp_path):
    assert run(tmp_path).alerts() == []


@pytest.fixture(scope="module")
def leak(tmp_path_factory):
    return run(tmp_path_factory.mktemp("leak"), kettles(56, 42, 7, region="north"))


def test_a_new_problem_is_one_incident_with_its_evidence(leak):
    [alert] = leak.alerts()
    assert (alert["kind"], alert["status"]) == ("emerging", "resolved")
    assert "kettle" in alert["label"] or "leak" in alert["label"]
    assert at(42) == when(alert, "started_at") < when(alert, "raised_at") < at(43.5)
    assert at(49) < when(alert, "resolved_at") < at(56)
    assert alert["observed"] == alert["authors"] >= 5 > 1 > alert["expected"]
    assert alert["rate"]["low"] < alert["rate"]["value"] < alert["rate"]["high"]
    assert alert["rate"]["unit"] == "per_10k_orders"
    assert all(quote in KETTLES for quote in alert["quotes"])


def test_the_born_topics_weekly_counts_follow_the_true_ones(leak):
    [alert] = leak.alerts()
    weeks = dict(leak.rates().filter(topic_id=alert["topic_id"])["week", "posts"].iter_rows())
    assert weeks.pop(at(42).date()) == pytest.approx(56, abs=4)
    assert len(weeks) >= 8
    assert max(weeks.values()) <= 3
    assert "kettle" in leak.read(topics.read)[alert["topic_id"]].words


def test_cutting_the_stream_short_leaves_an_earlier_alert_as_it_was(leak, tmp_path):
    [alert] = leak.alerts()
    cut = (when(alert, "raised_at") - at(0)) / timedelta(days=1) + 0.4
    orders = [total for total in QUIET.orders if total["date"] < str(at(cut).date())]
    [early] = run(tmp_path, kettles(56, 42, 7, region="north"), until=cut, orders=orders).alerts()
    later = ("status", "resolved_at", "escalated_at", "severity")
    assert {k: v for k, v in early.items() if k not in later} == {
        k: v for k, v in alert.items() if k not in later
    }


def test_a_known_subject_that_rises_is_rising_in_its_own_topic(tmp_path):
    other = retailer(weeks=10, seed=2, problem=False)
    refunds = [p["text"] for p in other.posts if "refund" in other.subjects[p["id"]]]
    monitor = run(tmp_path, planted(refunds[:180], 49, 7, region="east"))
    [alert] = monitor.alerts(*TOPIC_KINDS)
    assert alert["kind"] == "rising"
    assert alert["segment"] == {"field": "region", "value": "east"}
    assert "refund" in monitor.read(topics.read)[alert["topic_id"]].words


def test_the_weekly_test_alone_finds_a_rise_once_its_weeks_orders_are_in(tmp_path, monkeypatch):
    monkeypatch.setattr(scan, "scan", lambda *_: iter(()))
    other = retailer(weeks=10, seed=2, problem=False)
    refunds = [p["text"] for p in other.posts if "refund" in other.subjects[p["id"]]]
    so_far = [total for total in QUIET.orders if total["date"] < str(at(55).date())]
    monitor = run(tmp_path, planted(refunds[:90], 49, 7), orders=so_far, until=56.5)
    assert monitor.alerts(*TOPIC_KINDS) == []
    monitor.replay([post for post in QUIET.posts if when(post) >= at(56.5)], QUIET.orders)
    [alert] = monitor.alerts(*TOPIC_KINDS)
    assert (alert["kind"], alert["status"]) == ("rising", "resolved")
    assert at(56.25) < when(alert, "raised_at") <= at(57)
    week = monitor.rates().filter(week=at(49).date(), topic_id=alert["topic_id"])
    assert alert["observed"] == pytest.approx(week["posts"].item(), rel=0.1)
    assert alert["observed"] > 2.5 * alert["expected"]
    assert "refund" in alert["label"]


def test_an_outage_is_raised_within_the_hour_and_escalates(tmp_path):
    monitor = run(
        tmp_path,
        kettles(8, 44.5, 0.02),
        planted(KETTLES * 2, 44.6, 0.3, name="xx", author=lambda n: f"later{n}"),
        until=47,
    )
    [alert] = monitor.alerts()
    assert when(alert, "raised_at") <= at(44.5) + timedelta(hours=1)
    assert (alert["severity"], alert["status"]) == ("critical", "open")
    assert None not in (alert["posts_change"], alert["orders_change"])
    assert at(44.6) < when(alert, "escalated_at") < at(44.7)


def test_a_lasting_problem_does_not_fade_into_its_baseline(tmp_path):
    long = retailer(weeks=14, problem=False, posts_per_week=150)
    monitor = run(tmp_path, kettles(280, 21, 77), posts=long.posts, orders=long.orders, until=98)
    assert [alert["status"] for alert in ours(monitor)] == ["open"]


def test_a_problem_that_comes_back_is_a_new_incident_in_the_same_topic(tmp_path):
    again = kettles(40, 60, 2, author=lambda n: f"again{n}")
    first, second = ours(run(tmp_path, kettles(14, 22, 2), again))
    assert (first["kind"], second["kind"]) == ("emerging", "rising")
    assert first["topic_id"] == second["topic_id"]


def test_a_silent_topic_retires_and_keeps_its_id_and_history(tmp_path):
    long = retailer(weeks=14, problem=False, posts_per_week=150)
    monitor = run(tmp_path, kettles(30, 15, 2), posts=long.posts, orders=long.orders, until=98)
    [alert] = ours(monitor)
    assert monitor.read(topics.read)[alert["topic_id"]].status == "retired"
    assert monitor.rates().filter(topic_id=alert["topic_id"])["posts"].sum() >= 27


def test_fifty_posts_a_week_are_enough(tmp_path):
    thin = retailer(weeks=10, seed=3, problem=False, posts_per_week=50)
    monitor = run(tmp_path, kettles(12, 56, 7), posts=thin.posts, orders=[])
    [alert] = monitor.alerts(*TOPIC_KINDS)  # with no orders to explain it, the sale is `volume`
    assert alert in ours(monitor)
    assert alert["rate"]["unit"] == "share_of_posts"


def test_a_subject_with_a_weekly_rhythm_raises_nothing_once_it_is_known(tmp_path):
    mondays = [
        kettles(25, day, 0.5, author=lambda n, day=day: f"{day}-{n}") for day in range(0, 70, 7)
    ]
    assert [a for a in ours(run(tmp_path, *mondays)) if when(a, "raised_at") > at(21)] == []


def test_a_new_channel_is_more_volume_and_no_topics_rise(tmp_path):
    busier = [
        p | {"id": f"x{p['id']}", "author": f"x{p['id']}", "channel": "phone"}
        for p in retailer(10, 4, 500, False).posts
        if when(p) > at(49)
    ]
    assert [alert["kind"] for alert in run(tmp_path, busier, until=63).alerts()] == ["volume"]


def test_orders_that_collapse_are_one_volume_alert_and_missing_ones_are_none(tmp_path):
    down = [str(at(day).date()) for day in range(50, 54)]
    collapsed = [o | {"orders": o["orders"] // 4} if o["date"] in down else o for o in QUIET.orders]
    [alert] = run(tmp_path, orders=collapsed).alerts()
    assert (alert["kind"], alert["label"], alert["status"]) == ("volume", "orders fell", "resolved")
    (tmp_path / "b").mkdir()
    missing = run(tmp_path / "b", orders=[o for o in QUIET.orders if o["date"] not in down])
    assert missing.alerts() == []
    assert missing.rates().filter(week=at(49).date())["per_10k_orders"].count() == 0


def test_a_gap_in_the_feed_raises_nothing_afterwards(tmp_path):
    assert (
        run(tmp_path, posts=[p for p in QUIET.posts if not at(38) < when(p) < at(50)]).alerts()
        == []
    )


def test_posts_that_arrive_hours_late_are_still_scanned(tmp_path):
    monitor = run(tmp_path, until=45).replay(kettles(12, 44.2, 0.3))
    monitor.replay([post for post in QUIET.posts if at(45) <= when(post) < at(46)])
    assert len(ours(monitor)) == 1


def test_late_posts_are_scanned_though_the_next_tick_is_empty(tmp_path):
    monitor = run(tmp_path, until=44.6)
    evaluator, closed = Evaluator(monitor.store, monitor.settings), moment_of(at(44.75))
    evaluator.advance(closed)  # as an idle daemon does
    monitor.replay(kettles(12, 44.2, 0.3))
    evaluator.advance(closed + TICK)
    assert len(ours(monitor)) == 1


def test_a_stream_that_changes_its_subjects_is_model_drift(tmp_path):
    busy = retailer(weeks=6, problem=False, posts_per_week=1400)
    words, rng = [word for word in get_stop_words("en") if len(word) > 4], random.Random(0)
    changed = [
        post | {"text": " ".join(rng.sample(words, 2))}
        if when(post) > at(35) and n % 3 == 0
        else post
        for n, post in enumerate(busy.posts)
    ]
    monitor = run(
        tmp_path, posts=changed, orders=busy.orders, detection={"false_alarms_per_month": 0.001}
    )
    assert {a["kind"] for a in monitor.alerts() if when(a, "raised_at") < at(35)} == set()
    assert len(monitor.alerts("model_drift")) == 1


@pytest.mark.parametrize("author", [lambda n: f"bot{n % 3}", lambda n: f"bot{n}", lambda n: None])
def test_a_flood_is_set_apart_and_is_one_campaign(tmp_path, author):
    monitor = run(
        tmp_path, planted([SPAM.format(n, n) for n in range(60)], 20, 1.5, author=author), until=28
    )
    assert [(a["kind"], a["status"]) for a in monitor.alerts()] == [("campaign", "resolved")]
    assert 56 <= monitor.outcome.campaign <= 57


def test_retweets_are_set_apart(tmp_path):
    monitor = run(tmp_path, planted(["RT @someone: kettles leak"] * 30, 20), until=22)
    assert ([a["kind"] for a in monitor.alerts()], monitor.outcome.campaign) == (["campaign"], 30)


def test_one_persons_repeats_count_once_and_their_variations_raise_nothing(tmp_path):
    repeats = planted(
        ["Where is order 123?", "where is order 456"] * 3, 18, 5, name="r", author=lambda n: "one"
    )
    monitor = run(tmp_path, repeats, kettles(40, 20, 2, author=lambda n: "another"), until=25)
    assert (monitor.alerts(), monitor.outcome.campaign) == ([], 5)


@pytest.mark.parametrize("author", [lambda n: f"person{n}", lambda n: None, lambda n: "Anonymous"])
def test_two_hundred_people_writing_site_down_all_count(tmp_path, author):
    monitor = run(tmp_path, planted(["site down"] * 200, 20.5, 0.1, author=author), until=23)
    assert monitor.outcome.campaign == 0
    assert [(a["kind"], a["label"]) for a in monitor.alerts()] == [("emerging", "site down")]


def test_the_watchlist_alerts_on_the_first_post_even_the_last_of_a_tiny_file(tmp_path):
    posts = planted(["fine", "It caught fire!", "ok", "caught FIRE too"], 0, 1)
    monitor = Monitor(tmp_path / "s", detection={"watchlist": ["caught fire"]})
    [alert] = monitor.replay(posts[:2]).alerts()
    assert (alert["kind"], alert["label"], alert["post_ids"]) == (
        "watchlist",
        "caught fire",
        ["x1"],
    )
    assert len(monitor.replay(posts).alerts()) == 1
    patient = Monitor(
        tmp_path / "t", detection={"watchlist": ["caught fire"], "watchlist_posts": 2}
    )
    assert [a["post_ids"] for a in patient.replay(posts).alerts()] == [["x1", "x3"]]
