import socket

from tests.alerts.examples import NOW, hooked
from tests.receivers import REVOKED
from upswell_alerts.destinations import send_test_messages
from upswell_alerts.settings import AlertSettings


def test_each_destination_reports_its_own_outcome(slack_server, smtp_server, webhook_server):
    webhook_server.default = REVOKED
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        down = f"http://127.0.0.1:{closed.getsockname()[1]}/"
        slack = {"webhook_url": slack_server.url, "webhooks": {"down": down}}
        settings = hooked(webhook_server, slack=slack, email=smtp_server.settings())
        outcomes = send_test_messages(settings, NOW)
    assert outcomes.pop("webhook").startswith("HTTP 404")
    assert outcomes.pop("slack.down").startswith("the connection was refused")
    assert outcomes == {"slack": None, "email": None}
    assert smtp_server.messages[0]["Subject"] == "[Upswell] Test message"
    assert len(slack_server.messages) == 1


def test_nothing_configured_has_no_outcomes():
    assert send_test_messages(AlertSettings(), NOW) == {}
