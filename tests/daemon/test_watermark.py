from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from upswell.calendar import DAY, HOUR, SECOND, TICK
from upswell.daemon.watermark import LEAST_IDLE, ORDERS_WAIT, Position, Watermark
from upswell_connectors.kafka import Partition

NOW = 1000 * DAY
OLD = 900 * DAY


def position(reached, *partitions, at=NOW, idle=0):
    """Each partition is (topic, stored, end, latest)."""
    latest = {(p[0], n): p[3] for n, p in enumerate(partitions) if p[3]}
    offsets = [Partition(p[0], n, 0, p[2], p[1]) for n, p in enumerate(partitions)]
    return Position(at, 1, 1, None, reached, at - idle, latest, offsets)


def mark(*positions):
    watermark = Watermark(["posts"])
    return [watermark.at(each) for each in positions][-1]


def test_the_slowest_partition_with_something_to_read_sets_it():
    caught_up, slow, fast = ("posts", 5, 5, OLD - DAY), ("posts", 1, 9, OLD), ("posts", 8, 9, NOW)
    assert mark(position(NOW, caught_up, slow, fast)) == OLD
    assert mark(position(NOW, fast, ("posts", None, 9, None))) is None
    assert mark(position(OLD + 7, caught_up, ("posts", None, 0, None))) == OLD + 7


def test_nothing_is_complete_without_a_posts_topic():
    assert mark(position(OLD, ("orders", 3, 3, None), idle=DAY)) is None


def test_a_busy_partition_with_no_usable_post_holds_nothing_for_long():
    good = ("posts", 5, 5, OLD)
    looks = [position(OLD, good, ("posts", n, n + 1, None)) for n in (1, 2)]
    assert (mark(looks[0]), mark(*looks)) == (None, OLD)


def test_a_backlog_of_orders_is_awaited_until_a_deadline():
    def look(waited, stored=1):
        return position(OLD, ("posts", 5, 5, OLD), ("orders", stored, 9, None), at=NOW + waited)

    assert mark(look(0), look(ORDERS_WAIT - 1)) is None
    assert mark(look(0), look(ORDERS_WAIT)) == OLD
    assert mark(look(0), look(1, stored=9)) == OLD


def test_a_steady_flow_of_orders_is_no_backlog():
    looks = [position(OLD + n, ("posts", n, n, OLD), ("orders", n, n + 1, None)) for n in (1, 2)]
    assert mark(*looks) == OLD + 1


def test_an_idle_feed_closes_its_open_tick_and_no_other():
    def after(idle, into_tick):
        return mark(position(OLD + into_tick, ("posts", 5, 5, OLD), idle=idle)) - OLD

    assert after(TICK - 2 * SECOND, SECOND) == SECOND
    assert after(TICK - SECOND, SECOND) == after(30 * DAY, SECOND) == TICK
    assert after(LEAST_IDLE - 1, TICK - 1) == TICK - 1


def test_late_posts_at_a_streams_end_get_one_more_tick():
    def after(idle, unscanned):
        last = position(OLD + 7, ("posts", 5, 5, OLD), idle=idle)
        return mark(replace(last, evaluated_until=OLD + TICK, unscanned=unscanned)) - OLD

    assert after(TICK, unscanned=True) == 2 * TICK
    assert after(TICK - 1, unscanned=True) == after(DAY, unscanned=False) == TICK


def test_a_post_dated_ahead_does_not_close_the_day_but_a_fast_clock_is_followed():
    assert mark(position(NOW + 20 * HOUR, ("posts", 5, 5, NOW - 9))) == NOW
    assert mark(position(NOW + 20 * HOUR, ("posts", 5, 5, NOW - 9), idle=HOUR)) == NOW
    assert mark(position(NOW + HOUR + 9, ("posts", 5, 5, NOW + HOUR))) == NOW + HOUR


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(["send", "store"]), st.integers(0, 2)), max_size=60))
def test_it_never_passes_a_post_that_is_still_unread(steps):
    watermark, logs, stored = Watermark(["posts"]), [[], [], []], [0, 0, 0]
    for time, (action, number) in enumerate(steps, OLD):
        if action == "send":
            logs[number].append(time)
        else:
            stored[number] = min(stored[number] + 1, len(logs[number]))
        pairs = list(zip(logs, stored, strict=True))
        parts = [("posts", n, len(log), log[n - 1] if n else None) for log, n in pairs]
        found = watermark.at(position(max(part[3] or 0 for part in parts), *parts))
        assert all(at >= (found or 0) for log, n in pairs for at in log[n:])
