"""The [slack], [email], [webhook] and [notify] sections, and the destinations they name."""

import re
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FilePath,
    HttpUrl,
    ModelWrapValidatorHandler,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic_core import InitErrorDetails, PydanticCustomError

Kind = Literal["emerging", "rising", "volume", "campaign", "watchlist", "model_drift", "feed"]
Severity = Literal["info", "warning", "critical"]
Tone = Literal["negative", "neutral", "positive", "unknown"]
Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]

HIDDEN = "[hidden]"
LOOPBACK = ("localhost", "127.0.0.1", "::1")
_ADDRESS = re.compile(r"[A-Za-z0-9.!#$%&'*+/=?^_`{|}~-]+@[A-Za-z0-9.-]+")


def _as_list(value: object) -> object:
    """Lets people write `to = "a, b"` or `topics = 7` for a list."""
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    return [value] if isinstance(value, int) else value


def _as_values(value: object) -> object:
    """One segment value is never split: product names hold commas."""
    return [value] if isinstance(value, str | int) else value


def _url(value: str) -> str:
    try:
        return str(HttpUrl(value))
    except ValidationError:
        raise ValueError("must be a whole URL that starts with https:// or http://") from None


def _secret_url(value: SecretStr) -> SecretStr:
    return SecretStr(_url(value.get_secret_value()))


def _dashboard_url(value: str) -> str:
    parts = urlsplit(_url(value))
    if parts.query or parts.fragment or "@" in parts.netloc:
        raise ValueError("must be Grafana's root URL, without a password, '?' or '#'")
    return parts.geturl().rstrip("/")


def _address(value: str) -> str:
    if not _ADDRESS.fullmatch(value):
        raise ValueError("must be a bare email address, such as alerts@example.com")
    return value


def _name(value: str) -> str:
    if not re.fullmatch(r"[a-z0-9_-]{1,40}", value):
        raise ValueError("a name has up to 40 lower-case letters, digits, '-' and '_'")
    return value


T = TypeVar("T")
# The environment can give a list as "a, b", and not only as JSON, where it is `Many[...] | None`.
Many = Annotated[tuple[T, ...], BeforeValidator(_as_list)]
Address = Annotated[str, AfterValidator(_address)]
Name = Annotated[str, AfterValidator(_name)]
SecretUrl = Annotated[SecretStr, AfterValidator(_secret_url)]
Seconds = Annotated[float, Field(gt=0, le=300)]


class _Section(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", hide_input_in_errors=True, coerce_numbers_to_str=True
    )
    # The only keys whose values an error may quote: a misspelt key may hold a secret.
    _quotable: ClassVar[tuple[str, ...]] = ()

    @model_validator(mode="wrap")
    @classmethod
    def _hide_secrets(cls, data: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        """Masks inputs here, since `hide_input_in_errors` lapses inside another model."""
        if isinstance(data, dict):
            # Compose files pass an unset variable as an empty one.
            data = {key: value for key, value in data.items() if value != ""}
        try:
            section = validate(data)
            section._check()
        except ValidationError as error:
            details = [
                cls._detail(each["type"], each["msg"], each["loc"], each["input"])
                for each in error.errors()
            ]
        except ValueError as error:
            details = [cls._detail("value_error", str(error), (), None)]
        else:
            return section
        raise ValidationError.from_exception_data(cls.__name__, details, hide_input=True)

    @classmethod
    def _detail(
        cls, kind: str, message: str, place: tuple[int | str, ...], value: object
    ) -> InitErrorDetails:
        safe = place and place[0] in cls._quotable and isinstance(value, str | int | float)
        return InitErrorDetails(
            type=PydanticCustomError(kind, message.removeprefix("Value error, ")),
            loc=place,
            input=value if safe and kind != "extra_forbidden" else HIDDEN,
        )

    def _check(self) -> None:
        """Raises ValueError when valid keys do not fit together."""


class SlackSettings(_Section):
    """`webhook_url` is the destination "slack"; `webhooks.NAME` is "slack.NAME"."""

    _quotable = ("timeout_seconds",)

    webhook_url: SecretUrl | None = None
    webhooks: dict[Name, SecretUrl] = {}
    timeout_seconds: Seconds = 10

    def destinations(self) -> dict[str, SecretStr]:
        named = {f"slack.{name}": url for name, url in self.webhooks.items()}
        return ({"slack": self.webhook_url} if self.webhook_url else {}) | named


class EmailSettings(_Section):
    """`to` is the destination "email"; `lists.NAME` is "email.NAME"."""

    _quotable = ("port", "security", "ca_file", "sender", "to", "lists", "timeout_seconds")

    host: str | None = None
    port: Annotated[int, Field(ge=1, le=65535)] | None = None
    security: Literal["starttls", "tls", "none"] = "starttls"
    ca_file: FilePath | None = None
    username: str | None = None
    password: SecretStr | None = None
    sender: Address | None = None
    to: Many[Address] | None = None
    lists: dict[Name, Annotated[Many[Address], Field(min_length=1)]] = {}
    timeout_seconds: Seconds = 30

    def destinations(self) -> dict[str, tuple[str, ...]]:
        named = {f"email.{name}": addresses for name, addresses in self.lists.items()}
        return ({"email": self.to} if self.to else {}) | named

    def _check(self) -> None:
        if (self.host or self.destinations()) and not (
            self.host and self.sender and self.destinations()
        ):
            raise ValueError("email needs all of email.host, email.sender and email.to (or lists)")
        if self.host and not re.fullmatch(r"[\w.-]+|[0-9a-fA-F]*:[0-9a-fA-F]*:[\w:.]*", self.host):
            raise ValueError("email.host must be a bare host name; the port goes in email.port")
        if (self.username is None) != (self.password is None):
            raise ValueError("set both email.username and email.password, or neither")
        if self.password and not f"{self.username}{self.password.get_secret_value()}".isascii():
            raise ValueError("email.username and email.password must be ASCII")
        if self.password and self.security == "none" and self.host not in LOOPBACK:
            raise ValueError(
                "email.password would cross the network unencrypted; "
                'set email.security to "starttls" or "tls"'
            )


class WebhookSettings(_Section):
    """`url` is the destination "webhook"; `secret` signs each request."""

    _quotable = ("ca_file", "timeout_seconds")

    url: SecretUrl | None = None
    secret: SecretStr | None = None
    ca_file: FilePath | None = None
    timeout_seconds: Seconds = 10

    def destinations(self) -> dict[str, SecretStr]:
        return {"webhook": self.url} if self.url else {}

    def _check(self) -> None:
        if self.url and (self.secret is None or len(self.secret) < 16):
            raise ValueError(
                "webhook.url needs a webhook.secret of at least 16 characters to sign with; "
                "make one with `openssl rand -hex 32`"
            )


class Route(_Section):
    """Sends alerts that meet every stated condition to `to`.

    `topics`, `themes` and `words` are three ways to name a subject, so any one of them is enough.
    """

    _quotable = ("to", "kinds", "topics", "themes", "words", "segments", "min_severity", "tones")

    to: Annotated[Many[str], Field(min_length=1)]
    kinds: Many[Kind] = ()
    topics: Many[int] = ()
    themes: Many[str] = ()
    words: Many[Annotated[str, Field(pattern=r"\w")]] = ()
    segments: dict[str, Annotated[tuple[str, ...], BeforeValidator(_as_values)]] = {}
    min_severity: Severity = "info"
    tones: Annotated[Many[Tone], Field(min_length=1)] = ("negative", "neutral", "unknown")


class NotifySettings(_Section):
    """Who hears what, and how often."""

    _quotable = (
        *("routes", "default_to", "digest", "digest_to", "digest_day", "digest_hour"),
        *("storm_limit", "storm_window_minutes"),
    )

    routes: tuple[Route, ...] = ()
    default_to: Many[str] | None = None
    dashboard_url: Annotated[str, AfterValidator(_dashboard_url)] | None = None
    digest: bool = True
    digest_to: Many[str] | None = None
    digest_day: Weekday = "monday"
    digest_hour: Annotated[int, Field(ge=0, le=23)] = 9
    storm_limit: Annotated[int, Field(ge=1, le=1000)] = 5
    storm_window_minutes: Annotated[float, Field(gt=0, le=1440)] = 10


class AlertSettings(_Section):
    """The four sections together. Building it checks that every named destination exists."""

    slack: SlackSettings = SlackSettings()
    email: EmailSettings = EmailSettings()
    webhook: WebhookSettings = WebhookSettings()
    notify: NotifySettings = NotifySettings()

    def destinations(self) -> tuple[str, ...]:
        return (
            *self.slack.destinations(),
            *self.email.destinations(),
            *self.webhook.destinations(),
        )

    def _check(self) -> None:
        known = self.destinations()
        uses = {"default_to": self.notify.default_to, "digest_to": self.notify.digest_to}
        uses |= {f"routes[{i}].to": route.to for i, route in enumerate(self.notify.routes)}
        for setting, names in uses.items():
            for name in names or ():
                if name not in known:
                    shown = "a URL" if "/" in name else repr(name)
                    raise ValueError(
                        f"notify.{setting} names {shown}, which is not a configured destination; "
                        f"configure it or use one of: {', '.join(known) or '(none is configured)'}"
                    )
