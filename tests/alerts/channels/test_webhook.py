import re
from pathlib import Path

import pytest

from tests.alerts.examples import NOW, SIGNING_SECRET, alert, hooked
from tests.receivers import Reply, WebhookServer
from upswell_alerts.channels.attempt import DeliveryError
from upswell_alerts.destinations import channels_for, send_test_messages
from upswell_alerts.settings import AlertSettings


def test_the_manuals_recipe_verifies_the_signature(webhook_server):
    manual = (Path(__file__).parents[3] / "docs/notifications.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], recipe := {})
    channels_for(hooked(webhook_server))["webhook"].send(alert(), "key-1", NOW)
    [request], now = webhook_server.requests, NOW.timestamp()
    assert request.headers["Idempotency-Key"] == webhook_server.messages[0]["key"] == "key-1"
    assert recipe["is_genuine"](SIGNING_SECRET, request.headers, request.body, now)
    assert not recipe["is_genuine"](SIGNING_SECRET, request.headers, request.body + b" ", now)
    assert not recipe["is_genuine"](SIGNING_SECRET, request.headers, request.body, now + 3600)
    assert not recipe["is_genuine"]("another secret", request.headers, request.body, now)


def test_https_is_verified(tmp_path):
    with WebhookServer(tmp_path) as server:
        assert "not trusted" in send_test_messages(hooked(server), NOW)["webhook"]
        assert server.requests == []
        section = {"url": server.url, "secret": SIGNING_SECRET, "ca_file": server.ca_file}
        assert send_test_messages(AlertSettings(webhook=section), NOW) == {"webhook": None}


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("7", 7), ("soon", None), ("-1", None), ("nan", None), ("9" * 400, 86_400)],
    ids=lambda value: str(value)[:8],
)
def test_an_odd_retry_after_is_survived(webhook_server, header, seconds):
    webhook_server.default = Reply(503, headers={"Retry-After": header})
    with pytest.raises(DeliveryError) as raised:
        channels_for(hooked(webhook_server))["webhook"].send(alert(), "key", NOW)
    assert (raised.value.permanent, raised.value.retry_after_seconds) == (False, seconds)
