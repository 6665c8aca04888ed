"""Feed incidents, as timelines on a real store with a clock that the test moves."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.streams import Monitor, retailer
from upswell.calendar import HOUR, moment_of
from upswell.daemon.faults import Pulse, RejectShare
from upswell.daemon.feed import FeedWatch
from upswell.daemon.watermark import Position
from upswell.store import state
from upswell_connectors.kafka import Partition
from upswell_connectors.records import Gap

START = datetime(2026, 6, 1, tzinfo=UTC)
FEBRUARY = moment_of(datetime(2025, 2, 10, 12, tzinfo=UTC))


class Timeline:
    def __init__(self, monitor):
        self.monitor, self.now = monitor, START
        self.ends = dict.fromkeys(monitor.settings.kafka.posts_topics, 0)
        self.reached, self.problem = FEBRUARY, None
        FeedWatch(monitor.store, monitor.settings).begin(self.now)

    def passes(self, minutes, arriving=()):
        """Gives the news. A new watch at each step shows that the store holds all its memory."""
        news = []
        for _ in range(minutes // 5):
            self.now += timedelta(minutes=5)
            self.ends |= {topic: self.ends[topic] + 1 for topic in arriving}
            partitions = [Partition(topic, 0, 0, end, end) for topic, end in self.ends.items()]
            latest = {(topic, 0): self.reached for topic, end in self.ends.items() if end}
            cursors = (moment_of(self.now), sum(self.ends.values()), 0, None, self.reached, None)
            position = None if self.problem else Position(*cursors, latest, partitions)
            watch = FeedWatch(self.monitor.store, self.monitor.settings)
            news += watch.check(position, {"kafka": self.problem} if self.problem else {}, self.now)
        return [(event.event, event.incident.label) for event in news]

    def read(self, **outcomes):
        with self.monitor.store.write() as connection:
            state.add_outcomes(connection, outcomes)


@pytest.fixture
def monitor(tmp_path, new_store):
    return lambda **settings: Monitor(tmp_path / "state", store=new_store(), **settings)


def orders(first, last, **more):
    return [{"date": f"2025-02-{day:02}", "orders": 100} | more for day in range(first, last + 1)]


def test_old_data_without_orders_is_no_fault(monitor):
    line = Timeline(monitor())
    assert line.passes(30, ["posts"]) + line.passes(600) == []


def test_silence_opens_one_incident_and_arrivals_resolve_it(monitor):
    line = Timeline(monitor(feed={"silence_minutes": 60}))
    assert line.passes(30, ["posts"]) + line.passes(60) == []
    assert line.passes(300) == [("opened", "no new posts")]
    assert line.passes(30, ["posts"]) == [("resolved", "no new posts")]


def test_one_silent_topic_is_named_and_a_whole_silent_feed_is_one_incident(monitor):
    settings = {"feed": {"silence_minutes": 60}, "kafka": {"posts_topics": ["a", "b", "c"]}}
    line = Timeline(monitor(**settings))
    assert line.passes(120, ["a", "b"]) == [("opened", "no messages on c")]
    assert line.passes(120) == [("opened", "no new posts")]


def test_an_outage_of_kafka_must_last_and_settles_nothing_else(monitor):
    line = Timeline(monitor(feed={"silence_minutes": 20}))
    assert line.passes(60) == [("opened", "no new posts")]
    for minutes, news in ((10, []), (60, [("opened", "Kafka cannot be read")])):
        line.problem = "Kafka at broker:9092 cannot be used"
        assert line.passes(minutes) == news
        line.problem = None
        assert line.passes(20) == [("resolved", label) for _, label in news]


def test_orders_that_trail_arriving_posts_are_stale(monitor):
    line = Timeline(monitor().replay(orders=orders(1, 6)))
    assert line.passes(60) == []  # a replay's short file of orders is not the feed's fault
    assert line.passes(60, ["posts"]) == [("opened", "orders are stale")]
    assert "end on 2025-02-06, and posts run 4 days" in line.monitor.alerts("feed")[0]["summary"]
    line.monitor.replay(orders=orders(7, 7))
    assert line.passes(60, ["posts"]) == [("resolved", "orders are stale")]


def test_a_surge_of_rejects_is_reported_at_once_but_an_earlier_replays_is_not(monitor):
    before = monitor()
    with before.store.write() as connection:
        state.add_outcomes(connection, {"counted": 1000, "rejected": 30})
    line = Timeline(before)
    line.read(counted=200, rejected=12)
    assert line.passes(10) == []
    line.read(counted=10, rejected=90)
    assert line.passes(5) == [("opened", "posts are being rejected")]
    assert line.passes(60) == []
    line.read(counted=100)
    assert line.passes(20) == [("resolved", "posts are being rejected")]


def test_a_gap_is_reported_once_and_shown_for_a_day(monitor):
    line = Timeline(monitor())
    watch, gap = FeedWatch(line.monitor.store, line.monitor.settings), Gap("posts", 0, 5, 9)
    assert [len(watch.report_gaps([gap], START + timedelta(seconds=s))) for s in (0, 9)] == [1, 0]
    assert line.passes(60) == []
    line.now += timedelta(days=1)
    assert line.passes(20) == [("resolved", "offsets lost in posts")]


def alarms(arrives, weeks=6):
    """The hours at which a stream, looked at hourly, is held to be silent."""
    pulse, found = Pulse(0, 0, 0), []
    for hour in range(1, weeks * 168):
        pulse.see(pulse.figure + arrives(hour), hour * HOUR)
        if hour * HOUR - pulse.moved_at > pulse.allowed_silence():
            found.append(hour)
    return found


@pytest.mark.parametrize(
    "arrives",
    [
        lambda hour: 8 <= hour % 24 < 20,
        lambda hour: hour % 168 < 120 and 9 <= hour % 24 < 17,
        lambda hour: hour % 24 == 3,
    ],
    ids=["quiet nights", "office hours", "a daily scraper"],
)
def test_a_streams_own_habits_are_no_silence(arrives):
    assert alarms(arrives) == []


def test_a_busy_stream_is_missed_within_hours_even_after_a_long_outage():
    outages = (range(400, 450), range(600, 610))
    found = alarms(lambda hour: not any(hour in outage for outage in outages))
    assert found == [*range(401, 450), *range(601, 610)]


def test_the_daemons_own_downtime_is_neither_silence_nor_a_habit(monitor):
    line = Timeline(monitor())
    line.passes(30, ["posts"])
    line.now += timedelta(days=8)
    assert line.passes(5) + line.passes(30, ["posts"]) == []  # it looks before it has read
    assert line.passes(90) == [("opened", "no new posts")]


def test_a_thin_stream_of_nothing_but_rejects_is_a_surge_and_a_retry_is_none():
    share = RejectShare(500, 5)
    for more in range(1, 11):
        assert not share.surge
        share.see(500 + more, 5 + more)
    assert share.surge == [10, 10]
    retried = RejectShare(500, 400)
    retried.see(500, 0)
    assert not retried.surge


def test_days_of_silence_raise_nothing_when_posts_return(tmp_path):
    stream = retailer(problem=False)
    posts = [p for p in stream.posts if not "2025-02-11" <= p["created_at"] < "2025-02-16"]
    assert len(posts) < len(stream.posts) - 100

    def raised_since(name, posts):
        alerts = Monitor(tmp_path / name).replay(posts, stream.orders).alerts()
        return sum(alert["raised_at"] > "2025-02-11" for alert in alerts)

    assert raised_since("gap", posts) <= raised_since("whole", stream.posts)
