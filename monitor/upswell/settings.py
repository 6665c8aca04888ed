"""Settings, from a TOML file and from `UPSWELL_<SECTION>__<KEY>` variables, which win."""

import difflib
import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict, SettingsError

from upswell_alerts.settings import (
    AlertSettings,
    EmailSettings,
    NotifySettings,
    SlackSettings,
    WebhookSettings,
)
from upswell_connectors.errors import InputError
from upswell_connectors.settings import FieldMapping, KafkaSettings

_PREFIX = "UPSWELL_"
_AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)

Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
LanguageCode = Literal[
    "ar", "da", "de", "en", "es", "fi", "fr", "hu", "id", "it",
    "nb", "nl", "pl", "pt", "ro", "ru", "sv", "tr", "none",
]  # fmt: skip
STATIC_ENCODER = "wordllama"
MOST_TOPICS = 500


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)


class TimeSettings(Section):
    zone: ZoneInfo = ZoneInfo("UTC")
    week_start: Annotated[Weekday, _AnyCase] = "monday"


class TextSettings(Section):
    language: Annotated[LanguageCode, _AnyCase] = "en"
    encoder: str = STATIC_ENCODER  # or an ONNX sentence encoder: a hub name or a folder


class TopicSettings(Section):
    count: int | None = Field(default=None, ge=1, le=MOST_TOPICS - 100)
    seed: int = Field(default=0, ge=0)


class DetectionSettings(Section):
    false_alarms_per_month: float = Field(default=0.15, ge=0.001, le=30)
    watchlist: list[Annotated[str, Field(pattern=r"\w")]] = []
    watchlist_posts: int = Field(default=1, ge=1)


class FileSettings(Section):
    posts: FieldMapping = FieldMapping()
    orders: FieldMapping = FieldMapping()


class StoreSettings(Section):
    url: SecretStr | None = None


class PrivacySettings(Section):
    keep_text_days: int = Field(default=180, ge=1)


class HttpSettings(Section):
    host: str = "127.0.0.1"
    port: int = Field(default=9464, ge=0, le=65535)


class DaemonSettings(Section):
    batch_records: int = Field(default=16_000, ge=1, le=100_000)
    lease_seconds: float = Field(default=15, ge=2, le=600)
    stall_seconds: float = Field(default=120, ge=1)  # without progress, before /healthz fails


class FeedSettings(Section):
    silence_minutes: float | None = Field(default=None, gt=0, le=10**6)  # None: learned
    orders_days: int = Field(default=3, ge=1, le=10**4)
    grace_minutes: float = Field(default=10, gt=0, le=1440)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=_PREFIX,
        env_nested_delimiter="__",
        env_ignore_empty=True,
        extra="forbid",
        frozen=True,
        hide_input_in_errors=True,
    )

    time: TimeSettings = TimeSettings()
    text: TextSettings = TextSettings()
    topics: TopicSettings = TopicSettings()
    detection: DetectionSettings = DetectionSettings()
    files: FileSettings = FileSettings()
    kafka: KafkaSettings = KafkaSettings()
    store: StoreSettings = StoreSettings()
    privacy: PrivacySettings = PrivacySettings()
    http: HttpSettings = HttpSettings()
    daemon: DaemonSettings = DaemonSettings()
    feed: FeedSettings = FeedSettings()
    slack: SlackSettings = SlackSettings()
    email: EmailSettings = EmailSettings()
    webhook: WebhookSettings = WebhookSettings()
    notify: NotifySettings = NotifySettings()

    @property
    def alerts(self) -> AlertSettings:
        return AlertSettings(
            slack=self.slack, email=self.email, webhook=self.webhook, notify=self.notify
        )

    @model_validator(mode="after")
    def _routes_lead_somewhere(self) -> "Settings":
        self.alerts.destinations()
        return self

    @classmethod
    def settings_customise_sources(cls, *_: Any, **sources: Any) -> tuple[Any, ...]:
        return sources["env_settings"], sources["init_settings"]


def load_settings(path: Path | None = None) -> Settings:
    """Raises InputError, which names each wrong or unknown key and never quotes a value."""
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path else {}
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the settings in {path}: {error}") from error
    variables = {
        name: tuple(name.lower()[len(_PREFIX) :].split("__"))
        for name, value in sorted(os.environ.items())
        if name.upper().startswith(_PREFIX) and value
    }
    for name, place in variables.items():
        if len(place) > 1 and place[0] not in Settings.model_fields:
            raise InputError(f"{name}: {_unknown(place[:1])}")
        section, _, key = place[0].partition("_")
        if key in _keys((section,)) and (section, key) not in variables.values():
            raise InputError(f"{name}: write two underscores after {section.upper()}.")
    if private := [key for key in values if key.startswith("_")]:  # BaseSettings would obey them
        raise InputError(f"{private[0]}: {_unknown((private[0],))}")
    try:
        return Settings(**values)
    except ValidationError as error:
        problems = "\n".join(f"  {_explain(problem)}" for problem in error.errors())
        raise InputError(f"The settings are not valid:\n{problems}") from None
    except SettingsError as error:
        failed = str(error).split('"')[1]
        suspects = (n for n, at in variables.items() if at[0] == failed and _takes_json(at))
        names = " or ".join(suspects)
        raise InputError(f'{names}: write a list or a table as JSON, such as ["one"].') from None


def _explain(problem: ErrorDetails) -> str:
    place = tuple(str(part) for part in problem["loc"])
    unknown = problem["type"] == "extra_forbidden"
    message = _unknown(place) if unknown else problem["msg"].removeprefix("Value error, ")
    variable = _PREFIX + "__".join(place).upper()
    origin = f" (from {variable})" if variable in os.environ else ""
    return f"{'.'.join(place)}{origin}: {message}" if place else message


def _keys(place: tuple[str, ...]) -> dict[str, FieldInfo]:
    keys = Settings.model_fields
    for part in place:
        keys = getattr(keys[part].annotation, "model_fields", {}) if part in keys else {}
    return keys


def _takes_json(place: tuple[str, ...]) -> bool:
    field = _keys(place[:-1]).get(place[-1])
    return field is None or EnvSettingsSource(Settings).field_is_complex(field)


def _unknown(place: tuple[str, ...]) -> str:
    known = list(_keys(place[:-1]))
    if close := difflib.get_close_matches(place[-1], known, n=1):
        return f"no such setting. Did you mean {'.'.join([*place[:-1], *close])}?"
    return "no such setting." + (f" Choose from: {', '.join(known)}." if known else "")
