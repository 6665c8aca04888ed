pytest_plugins = ["tests.broker", "tests.postgres"]
