from datetime import UTC, date, datetime, timedelta

from upswell_alerts.notification import Digest, DigestTopic, Notification, Rate, Segment
from upswell_alerts.settings import AlertSettings

NOW = datetime(2026, 3, 9, 10, 0, tzinfo=UTC)
SIGNING_SECRET = "0123456789abcdef-signing"
UNUSED_URL = "http://127.0.0.1:9/never-called"


def alert(incident_id="a1", **changes):
    fields = {
        "incident_id": incident_id,
        "kind": "emerging",
        "topic_id": 12,
        "label": "refund, missing, bank",
        "theme": "Payments",
        "summary": "41 posts about a missing refund arrived in two days, where 3.2 were expected.",
        "started_at": NOW - timedelta(days=2),
        "raised_at": NOW,
        "observed": 41,
        "expected": 3.2,
        "authors": 38,
        "rate": Rate(value=18.4, low=13.2, high=25.0),
        "posts_change": 0.02,
        "orders_change": -0.31,
        "segment": Segment(field="region", value="Scotland"),
        "tone": "negative",
        "quotes": (
            "Returned the boots two weeks ago and the £84.99 still isn't back on my card.",
            "Your email says refunded, my bank says nothing came. Order [number].",
            "Third time asking: where is my refund?",
        ),
    }
    return Notification(**fields | changes)


def digest(**changes):
    def topic(topic_id, label, posts, change=None):
        rate = Rate(value=posts / 7.8)
        return DigestTopic(topic_id=topic_id, label=label, posts=posts, rate=rate, change=change)

    fields = {
        "week": date(2026, 3, 2),
        "posts": 5210,
        "orders": 78000,
        "new": [topic(12, "refund, missing, bank", 41)],
        "rising": [topic(3, "courier, late", 390, 0.62)],
        "falling": [topic(5, "voucher, code", 52, -0.4)],
    }
    return Digest(**fields | changes)


def teams(**notify):
    """Settings with a default Slack channel and two named ones, for tests that send nothing."""
    named = {"payments": UNUSED_URL, "ops": UNUSED_URL}
    return AlertSettings(slack={"webhook_url": UNUSED_URL, "webhooks": named}, notify=notify)


def hooked(server, **sections):
    return AlertSettings(webhook={"url": server.url, "secret": SIGNING_SECRET}, **sections)
