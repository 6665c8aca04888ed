"""Slack's incoming webhooks, in Block Kit. Customers' words appear only as `plain_text`."""

import html
import json
from dataclasses import dataclass
from datetime import datetime

from pydantic import SecretStr

from upswell_alerts.channels.http import post
from upswell_alerts.notification import Message
from upswell_alerts.wording import Accent, Card, card_for, dashboard_link

Block = dict[str, object]

HEADER_CHARS = 150
SECTION_CHARS = 3000
_MARKS: dict[Accent, str] = {"info": "🔵", "warning": "🟠", "critical": "🔴", "good": "🟢"}


@dataclass
class SlackChannel:
    url: SecretStr
    timeout_seconds: float
    dashboard_url: str | None
    gap_seconds: float = 1  # Slack's limit for one webhook

    def send(self, message: Message, key: str, now: datetime) -> None:
        payload = slack_payload(card_for(message), dashboard_link(message, self.dashboard_url))
        post(self.url, json.dumps(payload).encode(), now=now, timeout_seconds=self.timeout_seconds)


def slack_payload(card: Card, link: str | None) -> Block:
    headline = f"{card.status} · {card.title}"
    blocks: list[Block] = [
        {"type": "header", "text": _plain(f"{_MARKS[card.accent]} {headline}", HEADER_CHARS)}
    ]
    if card.lead:
        blocks.append(_section(_plain(card.lead)))
    if card.facts:
        fields = [_plain(f"{name}\n{value}") for name, value in card.facts]
        blocks.append({"type": "section", "fields": fields})
    for heading, lines in card.lists:
        blocks.append(_section(_markup(f"*{heading}*")))
        blocks.append(_section(_plain("\n".join(f"• {line}" for line in lines))))
    if card.quotes:
        blocks.append(_section(_markup("*What customers wrote*")))
        blocks.extend(_section(_plain(f"“{quote}”")) for quote in card.quotes)
    if link:
        blocks.append(_section(_markup(f"<{html.escape(link, quote=False)}|Open the dashboard>")))
    if card.footer:
        blocks.append({"type": "context", "elements": [_plain(card.footer)]})
    return {
        "text": html.escape(headline, quote=False),  # shown in push notifications
        "blocks": blocks,
        "mrkdwn": False,
        "unfurl_links": False,
        "unfurl_media": False,
    }


def _section(text: Block) -> Block:
    return {"type": "section", "text": text}


def _plain(text: str, limit: int = SECTION_CHARS) -> Block:
    # An overlong block is refused for good, so count the stricter way: in UTF-16 units.
    cut = text.encode("utf-16-le")[: 2 * limit].decode("utf-16-le", "ignore")
    return {"type": "plain_text", "text": cut, "emoji": False}


def _markup(text: str) -> Block:
    return {"type": "mrkdwn", "text": text, "verbatim": True}
