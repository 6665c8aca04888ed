import pytest

pytest.register_assert_rewrite("tests.daemon.checks")
pytest_plugins = ["tests.broker", "tests.postgres"]
