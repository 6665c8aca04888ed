import re

import pytest

from tests.alerts.channels.test_slack import HOSTILE, messages_made_of
from tests.alerts.examples import NOW, alert
from tests.receivers import HANG, SmtpServer, email_text
from upswell_alerts.channels.attempt import DeliveryError
from upswell_alerts.destinations import channels_for
from upswell_alerts.settings import AlertSettings

pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data is deprecated")
LOGIN = ("upswell", "s3cret-password")


def channel(server, **changes):
    notify = {"dashboard_url": "https://grafana.example"}
    return channels_for(AlertSettings(email=server.settings(**changes), notify=notify))["email"]


def failure(channel):
    with pytest.raises(DeliveryError) as raised:
        channel.send(alert(), "key", NOW)
    return raised.value


@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_tls_is_verified_and_the_login_is_used(tmp_path, security):
    with SmtpServer(security, tmp_path, LOGIN) as server:
        assert "not trusted" in str(failure(channel(server, ca_file=None)))
        refused = failure(channel(server, password="wrong"))
        assert refused.permanent
        assert str(refused).startswith("SMTP 535: the login was refused")
        assert server.messages == []
        channel(server).send(alert(), "key", NOW)
        assert server.messages[0]["Message-ID"] == "<key@shop.example>"


def test_by_default_a_server_without_tls_gets_nothing(smtp_server):
    section = smtp_server.settings()
    del section["security"]
    assert "STARTTLS" in str(failure(channels_for(AlertSettings(email=section))["email"]))
    assert smtp_server.messages == []


@pytest.mark.parametrize(("reply", "permanent"), [("451 later", False), ("554 never", True)])
def test_the_reply_code_decides_on_a_retry(smtp_server, reply, permanent):
    smtp_server.replies.append(reply)
    assert failure(channel(smtp_server)).permanent is permanent


def test_a_hanging_server_is_cut_off(smtp_server):
    smtp_server.replies.append(HANG)
    error = failure(channel(smtp_server, timeout_seconds=0.2))
    assert (str(error), error.permanent) == ("no complete answer within 0.2 s", False)


def test_one_full_mailbox_neither_blocks_nor_floods_the_others(smtp_server):
    email = channel(smtp_server, to="a@shop.example, full@shop.example")
    smtp_server.refuse["full@shop.example"] = "452 mailbox full"
    for _ in range(2):
        error = failure(email)
        assert str(error) == "refused for full@shop.example (SMTP 452); the others have it"
        assert not error.permanent
    smtp_server.refuse.clear()
    email.send(alert(), "key", NOW)
    assert smtp_server.recipients == [["a@shop.example"], ["full@shop.example"]]


def test_customers_cannot_reach_a_header_or_make_a_link(smtp_server):
    for message in messages_made_of(HOSTILE):
        if message.type == "alert":
            message = message.model_copy(update={"incident_id": "a1\r\nBcc: x"})
        channel(smtp_server).send(message, "key", NOW)
        letter = smtp_server.messages[-1]
        assert "evil" not in str(letter.items())
        assert letter["Bcc"] is None
        assert smtp_server.recipients[-1] == ["care@shop.example"]
        assert email_text(letter, "html").count("<a ") == 1
        for body in (email_text(letter), email_text(letter, "html")):
            assert "evil[.]example" in body
            assert re.findall(r"\w+://[^/]+|evil\.example|@\w", body) == ["https://grafana.example"]
