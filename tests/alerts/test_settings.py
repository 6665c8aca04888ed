import pytest
from pydantic import ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from tests.alerts.examples import teams
from upswell_alerts.settings import EmailSettings, NotifySettings, SlackSettings, WebhookSettings

EMAIL = {"host": "mail.example", "sender": "a@shop.example", "to": "b@shop.example"}


class Mounted(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="UPSWELL_", env_nested_delimiter="__")
    slack: SlackSettings = SlackSettings()
    email: EmailSettings = EmailSettings()
    webhook: WebhookSettings = WebhookSettings()
    notify: NotifySettings = NotifySettings()


@pytest.mark.parametrize(
    ("sections", "remedy"),
    [
        ({"slack": {"webhook_url": "hooks.example/SECRET"}}, "https://"),
        ({"slack": {"webhook": "https://hooks.example/SECRET"}}, "Extra inputs"),
        ({"slack": {"webhooks": "https://hooks.example/SECRET"}}, "dictionary"),
        ({"slack": {"webhooks": {"Pay Team": "https://hooks.example/SECRET"}}}, "lower-case"),
        ({"slack": "https://hooks.example/SECRET"}, "dictionary"),
        ({"webhook": {"url": "https://hooks.example/SECRET"}}, "webhook.secret"),
        ({"webhook": {"url": "https://hooks.example/", "secret": "SECRET"}}, "16 characters"),
        ({"email": EMAIL | {"password": "SECRET"}}, "email.username"),
        ({"email": EMAIL | {"host": "smtp://a:SECRET@mail.example"}}, "bare host"),
        ({"email": EMAIL | {"host": "mail.example:587"}}, "email.port"),
        (
            {"email": EMAIL | {"username": "a", "password": "SECRET", "security": "none"}},
            "starttls",
        ),
        ({"email": EMAIL | {"to": "a@shop.example\r\nBcc: b@evil.example"}}, "bare email"),
        ({"email": {"host": "mail.example"}}, "email.sender"),
        ({"notify": {"dashboard_url": "https://a:SECRET@grafana.example"}}, "password"),
        ({"notify": {"routes": [{"to": "slack", "url": "SECRET"}]}}, "Extra inputs"),
        ({"notify": {"routes": [{"to": "slack", "kinds": "refund"}]}}, "'emerging'"),
    ],
)
def test_an_error_gives_the_remedy_and_no_secret(sections, remedy):
    with pytest.raises(ValidationError) as raised:
        Mounted(**sections)
    assert remedy in str(raised.value)
    assert "SECRET" not in f"{raised.value} {raised.value.errors()} {raised.value.json()}"


def test_an_error_quotes_a_harmless_value():
    with pytest.raises(ValidationError) as raised:
        Mounted(notify={"digest_day": "someday"})
    [error] = raised.value.errors()
    assert (error["loc"], error["input"]) == (("notify", "digest_day"), "someday")


@pytest.mark.parametrize(
    "notify", [{"routes": [{"to": "email"}]}, {"default_to": "email"}, {"digest_to": "email"}]
)
def test_a_destination_must_be_configured(notify):
    with pytest.raises(ValidationError, match=r"'email'.*slack, slack\.payments, slack\.ops"):
        teams(**notify)


@pytest.mark.parametrize("to", ["a@x.example, b@x.example", '["a@x.example", "b@x.example"]'])
def test_settings_come_from_the_environment(monkeypatch, to):
    for name, value in {
        "SLACK__WEBHOOK_URL": "",
        "SLACK__WEBHOOKS__PAYMENTS": "https://hooks.example/SECRET\n",
        "EMAIL__HOST": "mail.example",
        "EMAIL__SENDER": "upswell@x.example",
        "EMAIL__TO": to,
        "NOTIFY__ROUTES": '[{"to": "slack.payments", "topics": 7}]',
    }.items():
        monkeypatch.setenv(f"UPSWELL_{name}", value)
    settings = Mounted()
    [(name, url)] = settings.slack.destinations().items()
    assert (name, url.get_secret_value()) == ("slack.payments", "https://hooks.example/SECRET")
    assert settings.email.to == ("a@x.example", "b@x.example")
    assert settings.notify.routes[0].topics == (7,)
    assert "SECRET" not in repr(settings) + settings.model_dump_json()
