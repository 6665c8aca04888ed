"""One POST to a secret URL, and what its answer means."""

import logging
import ssl
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from pathlib import Path
from typing import Any

import httpx
from pydantic import SecretStr

from upswell_alerts.channels.attempt import THREAD_NAME, DeliveryError, Watch, within
from upswell_alerts.settings import LOOPBACK

MAX_RETRY_AFTER_SECONDS = 86_400  # a mistyped header must not silence a destination for good
_TRY_AGAIN = (408, 425, 429)

# httpx logs each URL at INFO and httpcore each host and header at DEBUG. Only ours are dropped.
for _name in ("httpx", "httpcore.connection", "httpcore.http11", "httpcore.proxy"):
    logging.getLogger(_name).addFilter(lambda record: record.threadName != THREAD_NAME)


def post(
    url: SecretStr,
    body: bytes,
    *,
    now: datetime,
    timeout_seconds: float,
    headers: dict[str, str] | None = None,
    ca_file: Path | None = None,
) -> None:
    """Posts JSON. Follows no redirect and reads no body. Raises DeliveryError."""

    def exchange(watch: Watch) -> httpx.Response:
        def trace(event: str, info: dict[str, Any]) -> None:
            if event.endswith("connect_tcp.complete"):
                watch(info["return_value"].get_extra_info("socket"))

        target = httpx.URL(url.get_secret_value())
        with (
            httpx.Client(
                verify=ssl.create_default_context(cafile=ca_file) if ca_file else _public_trust(),
                timeout=timeout_seconds,
                trust_env=target.host not in LOOPBACK,  # a proxy's loopback is not ours
                headers={"Content-Type": "application/json", "User-Agent": "Upswell"},
            ) as client,
            client.stream(
                "POST", target, content=body, headers=headers, extensions={"trace": trace}
            ) as response,
        ):
            return response

    response = within(timeout_seconds, exchange)
    if not response.is_success:
        raise _failure(response, now)


@cache
def _public_trust() -> ssl.SSLContext:
    """Loading the authorities costs far more than a request."""
    return httpx.create_ssl_context()


def _failure(response: httpx.Response, now: datetime) -> DeliveryError:
    status = response.status_code
    if status in _TRY_AGAIN or status >= 500:
        wait = _retry_after_seconds(response.headers.get("Retry-After", ""), now)
        meaning = "too many requests" if status == 429 else "the server could not take it"
        return DeliveryError(f"HTTP {status}: {meaning}", retry_after_seconds=wait)
    if status < 400:
        meaning = "redirects are not followed; check the URL, and set the final one"
    elif status in (401, 403, 404, 410):
        meaning = "the webhook is revoked, wrong or not allowed, or its channel is gone; replace it"
    else:
        meaning = "the server refused the message"
    return DeliveryError(f"HTTP {status}: {meaning}", permanent=True)


def _retry_after_seconds(header: str, now: datetime) -> float | None:
    """The header is a number of seconds or a date."""
    try:
        seconds = float(header)
    except ValueError:
        try:
            moment = parsedate_to_datetime(header)
        except (ValueError, OverflowError):
            return None
        seconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - now).total_seconds()
    return min(seconds, MAX_RETRY_AFTER_SECONDS) if seconds > 0 else None
