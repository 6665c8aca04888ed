import subprocess
import sys

import pytest
from pydantic import ValidationError

from upswell_connectors.settings import KafkaSettings


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"bootstrap_servers": "kafka://localhost:9092"}, "host:port"),
        ({"bootstrap_servers": "localhost:99999"}, "host:port"),
        ({"posts_topics": ["a b"]}, "posts_topics"),
        ({"orders_topics": ["posts"]}, "in both"),
        ({"mappings": {"reviews": {}}}, "'reviews'"),
        ({"sasl_password": "hunter2"}, "SASL_SSL"),
        ({"security_protocol": "sasl_ssl", "sasl_password": "hunter2"}, "sasl_username"),
        ({"ssl_cafile": "ca.pem"}, "'SSL'"),
    ],
)
def test_settings_that_cannot_work_are_refused(given, cause):
    with pytest.raises(ValidationError, match=cause) as error:
        KafkaSettings(**given)
    assert "hunter2" not in str(error.value)


def test_servers_are_separated_by_commas():
    settings = KafkaSettings(bootstrap_servers="localhost:1, [::1]:2")
    assert settings.servers == ["localhost:1", "[::1]:2"]


def test_settings_load_no_heavy_library():
    code = (
        "import sys, upswell_connectors.settings, upswell_connectors.errors;"
        "sys.exit(bool({'polars', 'kafka', 'numpy'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
