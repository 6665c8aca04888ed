"""Turns settings into channels, and tests them."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

from upswell_alerts.channels.attempt import Channel, DeliveryError
from upswell_alerts.channels.slack import SlackChannel
from upswell_alerts.channels.smtp import EmailChannel
from upswell_alerts.channels.webhook import WebhookChannel
from upswell_alerts.notification import Probe
from upswell_alerts.settings import AlertSettings


def channels_for(settings: AlertSettings) -> dict[str, Channel]:
    dashboard_url = settings.notify.dashboard_url
    channels: dict[str, Channel] = {}
    for name, url in settings.slack.destinations().items():
        channels[name] = SlackChannel(url, settings.slack.timeout_seconds, dashboard_url)
    for name, recipients in settings.email.destinations().items():
        channels[name] = EmailChannel(settings.email, recipients, dashboard_url)
    hook = settings.webhook
    for name, url in hook.destinations().items():
        assert hook.secret is not None  # settings demand it wherever there is a URL
        channels[name] = WebhookChannel(
            url, hook.secret, hook.ca_file, hook.timeout_seconds, dashboard_url
        )
    return channels


def send_test_messages(settings: AlertSettings, now: datetime) -> dict[str, str | None]:
    """Tries every destination once, all at a time. Maps each to None, or to what went wrong."""
    channels = channels_for(settings)

    def attempt(name: str) -> str | None:
        try:
            channels[name].send(Probe(destination=name), uuid.uuid4().hex, now)
        except DeliveryError as error:
            return str(error)
        return None

    with ThreadPoolExecutor(len(channels) or 1) as pool:
        return dict(zip(channels, pool.map(attempt, channels), strict=True))
