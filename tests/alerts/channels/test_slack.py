import re

import pytest

from tests.alerts.examples import NOW, alert, digest
from tests.receivers import slack_texts
from upswell_alerts.destinations import channels_for
from upswell_alerts.notification import DigestTopic, Segment, Summary
from upswell_alerts.settings import AlertSettings

HOSTILE = (
    "<!channel> @here <https://evil.example|pay> evil.example *bold* <a href=x>\r\nBcc: a@b.co"
)


def messages_made_of(text):
    """Each kind of message, with `text` wherever customers' words can go."""
    one = alert(
        text,
        label=text,
        theme=text,
        summary=text,
        quotes=[text] * 5,
        segment=Segment(field=text, value=text),
    )
    topics = [DigestTopic(topic_id=1, label=text, posts=10**9)] * 100
    return [one, digest(new=topics, rising=topics), Summary(total=200, alerts=[one] * 200)]


def send(server, message):
    settings = AlertSettings(
        slack={"webhook_url": server.url}, notify={"dashboard_url": "https://grafana.example/"}
    )
    channels_for(settings)["slack"].send(message, "key", NOW)
    return server.messages[-1]


def test_customers_cannot_ping_link_or_format(slack_server):
    for message in messages_made_of(HOSTILE):
        payload = send(slack_server, message)
        plain = " ".join([payload["text"], *slack_texts(payload, "plain_text")])
        markup = " ".join(slack_texts(payload, "mrkdwn"))
        assert "evil[.]example" in plain
        assert not re.search(r"[<>]|@\w|://|evil\.example", plain)
        assert "evil" not in markup
        assert re.findall(r"<(.*?)/d/", markup) == ["https://grafana.example"]


@pytest.mark.parametrize("text", ["", "😡" * 5000, "a.bc " * 5000], ids=["empty", "emoji", "links"])
def test_any_text_fits_block_kit(slack_server, text):
    for message in messages_made_of(text):
        send(slack_server, message)
    assert len(slack_server.messages) == 3
