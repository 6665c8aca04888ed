"""Email over SMTP. TLS is verified, and a server that lacks it gets nothing."""

import smtplib
import socket
import ssl
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import datetime
from email.message import EmailMessage

from upswell_alerts.channels.attempt import DeliveryError, Watch, within
from upswell_alerts.channels.letter import compose
from upswell_alerts.notification import Message
from upswell_alerts.settings import EmailSettings

PORTS = {"starttls": 587, "tls": 465, "none": 25}
_REMEMBERED = 100  # partly delivered messages; forgetting one costs a copy, never a loss
_MEANINGS: dict[type[Exception], str] = {
    smtplib.SMTPAuthenticationError: "the login was refused; check email.username and password",
    smtplib.SMTPSenderRefused: "the sender was refused; check email.sender and the login",
    smtplib.SMTPDataError: "the message was refused",
}


@dataclass
class EmailChannel:
    settings: EmailSettings
    recipients: tuple[str, ...]
    dashboard_url: str | None
    gap_seconds: float = 0
    # Who still lacks a message, by key, so that one full mailbox does not flood the others.
    _waiting: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def send(self, message: Message, key: str, now: datetime) -> None:
        assert self.settings.sender is not None  # settings demand it wherever there are recipients
        letter = compose(
            message,
            key,
            now,
            sender=self.settings.sender,
            recipients=self.recipients,
            dashboard_url=self.dashboard_url,
        )
        waiting = self._waiting.get(key, self.recipients)
        refused = within(
            self.settings.timeout_seconds,
            lambda watch: _submit(self.settings, letter, waiting, watch),
        )
        self._waiting.pop(key, None)
        if refused:
            self._waiting = dict(list(self._waiting.items())[-_REMEMBERED:]) | {key: (*refused,)}
            who = ", ".join(f"{address} (SMTP {code})" for address, code in refused.items())
            others = "; the others have it" if len(refused) < len(self.recipients) else ""
            raise DeliveryError(
                f"refused for {who}{others}", permanent=min(refused.values()) >= 500
            )


class _Client(smtplib.SMTP):
    """Shows its socket to the deadline before any TLS handshake or greeting."""

    def __init__(self, settings: EmailSettings, watch: Watch) -> None:
        assert settings.host is not None
        self._settings = settings
        self._watch = watch
        port = settings.port or PORTS[settings.security]
        super().__init__(settings.host, port, timeout=settings.timeout_seconds)

    def _get_socket(self, host: str, port: int, timeout: float) -> socket.socket:
        opened = socket.create_connection((host, port), timeout)
        self._watch(opened)
        if self._settings.security == "tls":
            return self.trust().wrap_socket(opened, server_hostname=host)
        return opened

    def trust(self) -> ssl.SSLContext:
        return ssl.create_default_context(cafile=self._settings.ca_file)


def _submit(
    settings: EmailSettings, letter: EmailMessage, recipients: tuple[str, ...], watch: Watch
) -> dict[str, int]:
    """Returns the reply code for each recipient who did not get the letter."""
    try:
        with closing(_Client(settings, watch)) as client:
            if settings.security == "starttls":
                client.starttls(context=client.trust())
            if settings.username and settings.password:
                client.login(settings.username, settings.password.get_secret_value())
            refused = client.send_message(letter, settings.sender, recipients)
            with suppress(OSError):  # the letter is accepted, so do not wait on the farewell
                client.putcmd("quit")
    except smtplib.SMTPRecipientsRefused as error:
        # Nobody has it. After a 421 smtplib stops early, and lists only some of them.
        return {name: error.recipients.get(name, (421,))[0] for name in recipients}
    except smtplib.SMTPNotSupportedError:
        raise DeliveryError(
            "the server does not offer STARTTLS, or a login; check email.port and email.security",
            permanent=True,
        ) from None
    except smtplib.SMTPResponseException as error:
        meaning = _MEANINGS.get(type(error), "the server turned the connection away")
        raise DeliveryError(
            f"SMTP {error.smtp_code}: {meaning}", permanent=error.smtp_code >= 500
        ) from None
    return {name: code for name, (code, _) in refused.items()}
