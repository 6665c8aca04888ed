"""A signed JSON webhook, for programs. Text is sent as data: the receiver escapes it."""

import hmac
import json
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pydantic import SecretStr

from upswell_alerts.channels.http import post
from upswell_alerts.notification import Message
from upswell_alerts.wording import dashboard_link


@dataclass
class WebhookChannel:
    url: SecretStr
    secret: SecretStr
    ca_file: Path | None
    timeout_seconds: float
    dashboard_url: str | None
    gap_seconds: float = 0

    def send(self, message: Message, key: str, now: datetime) -> None:
        link = dashboard_link(message, self.dashboard_url)
        # The key is in the body too, where the signature covers it.
        body = json.dumps({"key": key, **message.model_dump(mode="json"), "link": link}).encode()
        timestamp = str(int(now.timestamp()))
        signed = timestamp.encode() + b"." + body
        signature = hmac.new(self.secret.get_secret_value().encode(), signed, "sha256").hexdigest()
        post(
            self.url,
            body,
            now=now,
            timeout_seconds=self.timeout_seconds,
            ca_file=self.ca_file,
            headers={
                "Idempotency-Key": key,
                "Upswell-Timestamp": timestamp,
                "Upswell-Signature": f"sha256={signature}",
            },
        )
