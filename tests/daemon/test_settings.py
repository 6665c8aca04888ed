"""Settings from the environment, as a service manager or a container gives them."""

import pytest

from upswell.settings import load_settings
from upswell_connectors.errors import InputError


@pytest.mark.parametrize(
    "name", ["UPSWELL_SLACK_WEBHOOK_URL", "UPSWELL_STORE_URL", "UPSWELL_KAFKA_BOOTSTRAP_SERVERS"]
)
def test_a_variable_that_lacks_an_underscore_is_not_ignored(monkeypatch, name):
    monkeypatch.setenv(name, "s3cret")
    with pytest.raises(InputError, match=f"^{name}: write two underscores") as raised:
        load_settings()
    assert "s3cret" not in str(raised.value)


def test_what_kubernetes_sets_for_a_service_is_ignored(monkeypatch):
    for name in ("UPSWELL_PORT", "UPSWELL_SERVICE_HOST", "UPSWELL_KAFKA_PORT", "UPSWELL_HTTP_PORT"):
        monkeypatch.setenv(name, "tcp://127.0.0.1:1")
    monkeypatch.setenv("UPSWELL_HTTP__PORT", "7")
    assert load_settings().http.port == 7


def test_a_list_that_is_not_json_is_named_alone(monkeypatch):
    monkeypatch.setenv("UPSWELL_KAFKA__GROUP_ID", "monitor")
    monkeypatch.setenv("UPSWELL_KAFKA__POSTS_TOPICS", "reviews")
    with pytest.raises(InputError, match=r"^UPSWELL_KAFKA__POSTS_TOPICS: write a list"):
        load_settings()
