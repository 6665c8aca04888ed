from datetime import timedelta

import pytest

from tests.alerts.examples import NOW, UNUSED_URL, alert, digest, teams
from upswell_alerts.routing import Mute, destinations_for
from upswell_alerts.settings import AlertSettings


@pytest.mark.parametrize(
    ("route", "changes", "matches"),
    [
        ({"words": "refund"}, {"label": "Refunded, twice", "topic_id": None}, True),
        ({"words": "gift card"}, {"label": "gift_cards, expired"}, True),
        ({"words": "app"}, {"label": "apple, bruised"}, False),
        ({"words": "refund"}, {"tone": "positive"}, False),
        ({"words": "refund"}, {"tone": "unknown"}, True),
        ({"tones": "positive"}, {"tone": "positive"}, True),
        ({"topics": 12, "words": "parcel"}, {}, True),
        ({"topics": 13}, {}, False),
        ({"themes": "payments"}, {}, True),
        ({"themes": "payments"}, {"theme": None}, False),
        ({"kinds": "feed"}, {"kind": "feed"}, True),
        ({"kinds": "feed", "words": "refund"}, {}, False),
        ({"min_severity": "critical"}, {}, False),
        ({"min_severity": "warning"}, {"severity": "critical"}, True),
        ({"segments": {"region": ["wales", "scotland"]}}, {}, True),
        ({"segments": {"product": "Scotland"}}, {}, False),
        ({"segments": {"region": "Scotland"}}, {"segment": None}, False),
    ],
)
def test_an_alert_follows_its_route_or_else_the_default(route, changes, matches):
    settings = teams(routes=[{"to": "slack.payments", **route}])
    expected = {"slack.payments"} if matches else {"slack"}
    assert destinations_for(settings, alert(**changes)) == expected


def test_every_matching_route_hears():
    settings = teams(routes=[{"to": "slack.payments", "words": "refund"}, {"to": "slack.ops"}])
    assert destinations_for(settings, alert()) == {"slack.payments", "slack.ops"}


def test_with_only_named_destinations_an_unmatched_alert_still_goes_out():
    routes = [{"to": "slack.ops", "kinds": "feed"}]
    settings = AlertSettings(slack={"webhooks": {"ops": UNUSED_URL}}, notify={"routes": routes})
    assert destinations_for(settings, alert()) == {"slack.ops"}


def test_the_digest_has_its_own_destinations():
    assert destinations_for(teams(routes=[{"to": "slack.ops"}]), digest()) == {"slack"}
    assert destinations_for(teams(default_to="slack.ops"), digest()) == {"slack.ops"}
    assert destinations_for(teams(digest_to="slack.payments"), digest()) == {"slack.payments"}
    assert destinations_for(teams(digest=False), digest()) == set()


@pytest.mark.parametrize(
    ("mute", "silences"),
    [
        (Mute(topic_id=12), True),
        (Mute(topic_id=0), False),
        (Mute(incident_id="a1"), True),
        (Mute(kind="emerging"), True),
        (Mute(topic_id=12, kind="rising"), False),
        (Mute(topic_id=12, expires_at=NOW + timedelta(seconds=1)), True),
        (Mute(topic_id=12, expires_at=NOW), False),
    ],
)
def test_a_mute_matches_all_its_fields_until_it_expires(mute, silences):
    assert mute.silences(alert(), NOW) is silences


def test_a_mute_of_everything_is_refused():
    with pytest.raises(ValueError, match="a topic, a kind or an incident"):
        Mute(expires_at=NOW)
