from datetime import timedelta, timezone

from tests.alerts.examples import NOW, alert, digest
from upswell_alerts.notification import MESSAGE, Rate
from upswell_alerts.wording import card_for, dashboard_link


def test_an_alert_says_what_since_when_how_many_and_which_side_moved():
    card = card_for(alert())
    assert card.subject == "Warning: emerging topic (topic 12, incident a1)"
    assert dict(card.facts) == {
        "Since": "Sat 7 Mar 2026, 10:00 UTC",
        "Observed": "41 posts from 38 authors, against 3.2 expected",
        "Rate": "18.4 per 10,000 orders (95% interval 13.2 to 25)",
        "Against the baseline": "All posts held steady (+2%); orders fell 31%",
        "Concentrated in": "region: Scotland",
        "Theme": "Payments",
        "Tone": "Negative",
    }


def test_without_orders_the_rate_is_a_share_and_says_so():
    share = Rate(value=0.042, low=0.03, high=0.056, unit="share_of_posts")
    facts = dict(card_for(alert(rate=share, orders_change=None, posts_change=1.5)).facts)
    assert facts["Rate"] == "4.2% of posts (95% interval 3% to 5.6%); orders are unknown"
    assert facts["Against the baseline"] == "All posts rose 150%"


def test_unknown_figures_survive_storage_and_are_left_out():
    nan, inf = float("nan"), float("inf")
    odd = alert(observed=nan, rate=Rate(value=inf), posts_change=inf, orders_change=nan)
    stored = MESSAGE.validate_json(odd.model_dump_json())
    assert stored == odd
    assert list(dict(card_for(stored).facts)) == ["Since", "Concentrated in", "Theme", "Tone"]


def test_times_keep_their_offset_through_storage():
    local = alert(started_at=NOW.astimezone(timezone(timedelta(hours=5, minutes=30))))
    card = card_for(MESSAGE.validate_json(local.model_dump_json()))
    assert dict(card.facts)["Since"] == "Mon 9 Mar 2026, 15:30 UTC+05:30"


def test_praise_and_recovery_do_not_look_like_trouble():
    cards = [card_for(alert(tone="positive")), card_for(alert(event="resolved"))]
    assert [(c.status, c.accent) for c in cards] == [("Praise", "good"), ("Resolved", "good")]


def test_the_digest_lists_new_rising_and_falling_topics():
    assert dict(card_for(digest()).lists) == {
        "New": ("refund, missing, bank (topic 12): 41 posts, 5.3 per 10,000 orders",),
        "Rising": ("courier, late (topic 3): 390 posts, 50 per 10,000 orders, rose 62%",),
        "Falling": ("voucher, code (topic 5): 52 posts, 6.7 per 10,000 orders, fell 40%",),
    }
    assert dict(card_for(digest(new=digest().new * 25)).lists)["New"][-1] == "and 15 more"


def test_the_link_opens_the_topic_or_else_the_overview():
    root = "https://grafana.example"
    assert dashboard_link(alert(), root) == f"{root}/d/upswell-topic?var-topic=12"
    assert dashboard_link(alert(topic_id=None), root) == f"{root}/d/upswell-overview"
    assert dashboard_link(alert(), None) is None
