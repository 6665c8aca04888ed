from hypothesis import given, settings
from hypothesis import strategies as st

from tests.alerts.examples import alert
from upswell_alerts import pacing
from upswell_alerts.notification import Summary
from upswell_alerts.pacing import SECOND, Pending
from upswell_alerts.settings import NotifySettings


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.integers(0, 1800), min_size=1, max_size=40), st.integers(1, 5))
def test_any_arrivals_are_all_reported_in_time_and_within_the_limit(seconds, limit):
    notify = NotifySettings(storm_limit=limit)
    window = pacing.storm_window(notify)
    arrivals = [
        Pending(str(i), alert(str(i)), 0, at * SECOND, at * SECOND)
        for i, at in enumerate(sorted(seconds))
    ]
    pending, sent_at, reported, now = [], [], [], 0
    while arrivals or pending:
        recent = [at for at in sent_at if at > now - window]
        step = pacing.next_step(pending, recent, notify) if pending else None
        if arrivals and (step is None or arrivals[0].created_at <= max(now, step.at)):
            pending.append(arrivals.pop(0))
            now = pending[-1].created_at
        elif step.at > now:
            now = step.at
        else:
            assert len(recent) <= limit
            assert all(now - row.created_at <= window + 30 * SECOND for row in step.rows)
            sent_at.append(now)
            reported += [row.key for row in step.rows]
            pending = [row for row in pending if row not in step.rows]
    assert reported == [str(i) for i in range(len(seconds))]


def test_a_summary_keeps_each_incidents_latest_state_gravest_first():
    earlier = Summary(total=3, alerts=(alert("ended", severity="critical"), alert("mild")))
    messages = [earlier, alert("ended", event="resolved"), alert("grave", severity="critical")]
    summary = pacing.summarise([Pending("key", message, 0, 0, 0) for message in messages])
    assert summary.total == 5
    assert [(each.incident_id, each.event, each.quotes) for each in summary.alerts] == [
        ("grave", "opened", ()),
        ("mild", "opened", ()),
        ("ended", "resolved", ()),
    ]
