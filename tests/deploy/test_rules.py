import re
import subprocess

import pytest

from tests.deploy.places import ROOT, RULES, program

UNIT_TESTS = RULES.with_name("rules.test.yml")


@pytest.mark.parametrize(
    "arguments",
    [("check", "config", RULES.with_name("prometheus.yml")), ("test", "rules", UNIT_TESTS)],
    ids=["configuration", "rules"],
)
def test_promtool_passes(arguments):
    done = subprocess.run([program("promtool"), *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_rule_fires_in_a_unit_test_and_is_documented():
    rules = set(re.findall(r"alert: (\w+)", RULES.read_text()))
    assert rules == set(re.findall(r'alertname="(\w+)"', UNIT_TESTS.read_text()))
    assert rules == set(re.findall(r"`(Upswell\w+)`", (ROOT / "docs/deployment.md").read_text()))
