from polars.testing import assert_frame_equal

from upswell.store import state


def assert_same_results(monitor, undisturbed):
    """Feed incidents aside, which speak of the disturbance itself."""
    assert monitor.read(state.outcomes) == undisturbed.read(state.outcomes)
    assert [a for a in monitor.alerts() if a["kind"] != "feed"] == undisturbed.alerts()
    assert_frame_equal(monitor.rates(), undisturbed.rates(), check_exact=True)


def planted(monitor):
    """The incidents whose evidence is about the stream's planted problem."""
    return [a for a in monitor.alerts("emerging", "rising") if "gift" in " ".join(a["quotes"])]


def events_of(monitor):
    """The messages that a state's incidents call for, as (incident, event)."""
    times = {"opened": "raised_at", "escalated": "escalated_at", "resolved": "resolved_at"}
    return sorted((a["id"], e) for a in monitor.alerts() for e, at in times.items() if a[at])


def events_heard(webhook_server):
    """The same, from what a webhook got. A repeat with the same key is heard once."""
    once = {message["key"]: message for message in webhook_server.messages}
    return sorted((message["incident_id"], message["event"]) for message in once.values())


def webhook_settings(webhook_server):
    return {
        "webhook": {"url": webhook_server.url, "secret": "a-signing-s3cret-of-some-length"},
        "notify": {"storm_limit": 1000},
    }
