"""The commands, as people type them."""

import csv
import json

import pytest
from typer.testing import CliRunner

from tests.curation.helpers import FIRST_WEEKS, bytes_of, found, largest, post, split_at
from tests.daemon.process import Daemon, Feed
from tests.streams import retailer, upswell
from upswell.cli.main import app
from upswell_connectors.errors import InputError


@pytest.fixture
def command(monitor):
    def run(*arguments, **options):
        line = [*map(str, arguments), "--state", str(monitor.folder)]
        result = CliRunner().invoke(app, line, catch_exceptions=False, **options)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


def test_a_mondays_curation_is_shown_logged_and_undone(monitor, command):
    a, b, c, d = largest(monitor, 4)
    before = command("export", "rates", "--format", "csv")
    command("topics", "rename", a, "=[b]Refunds\x9b|", "<i>")
    command("topics", "merge", b, "--into", a)
    command("topics", "reject", c)
    command("topics", "theme", a, d, "--name", "Money")
    command("topics", "mute", a, "--for", "2w", "--reason", "known")
    assert "just outside" in command("topics", "define", "sold out")
    assert "Split topic" in command("topics", "split", d)
    assert "=[b]Refunds | <i>" in command("topics") and "yes" in command("topics")
    assert "\\[b\\]Refunds \\| \\<i\\>" in command("export", "model-card", "--format", "markdown")
    assert "npmi" in command("export", "model-card")
    assert "Money" in command("topics", "themes")
    assert (
        len(json.loads(command("topics", "words", a, "--rank", "FREX", "--format", "json"))) == 20
    )
    week = json.loads(command("export", "themes", "--format", "json"))[1]
    traced = command("search", "--theme", "money", "--week", week["week"], "--format", "jsonl")
    assert len(traced.splitlines()) == week["posts"]
    log = list(csv.DictReader(command("topics", "log", "--format", "csv").splitlines()))
    assert len(log) == 7 and log[0]["wording"].startswith("'=")
    for _ in log:
        command("topics", "undo")
    after = command("export", "rates", "--format", "csv")
    figures = [[row[:8] for row in csv.reader(text.splitlines())] for text in (before, after)]
    assert figures[0] == figures[1]


def test_a_search_that_finds_nothing_is_still_well_formed(command):
    assert json.loads(command("search", "nonesuch", "--format", "json")) == []
    assert command("search", "nonesuch", "--format", "csv").startswith("id,created_at,topic_id")
    assert command("search", "--channel", "pigeon") == ""
    assert "refund" in command("search", "refunds")


def test_erase_asks_first(monitor, command):
    gone = found(monitor)["id"][0]
    for answer in ("", "n\n"):
        with pytest.raises(InputError, match="Nothing was erased"):
            command("erase", "--post", gone, input=answer)
    assert "Dry run" in command("erase", "--post", gone, "--dry-run")
    assert gone in found(monitor)["id"]
    assert "Beyond its reach" in command("erase", "--post", gone, input="y\n")
    assert gone not in found(monitor)["id"]


def test_starting_afresh_asks_before_it_retires_the_analysts_topics(monitor, command):
    command("topics", "define", "sold out")
    asked = upswell("rebuild", "--afresh", "--state", monitor.folder, input="", status=2).stderr
    assert "(1: sold out)" in asked
    german = {"UPSWELL_TEXT__LANGUAGE": "de"}
    assert (
        "sold out"
        in upswell("rebuild", "--state", monitor.folder, input="n", env=german, status=2).stderr
    )
    assert '"defined"' in command("topics", "--format", "json")
    command("rebuild", "--afresh", "--yes")
    assert '"defined"' not in command("topics", "--format", "json")


def test_a_merged_topic_cannot_be_given_a_theme_that_it_would_not_count_in(monitor, command):
    a, b = largest(monitor, 2)
    command("topics", "merge", b, "--into", a)
    with pytest.raises(InputError, match=f"merged into topic {a}"):
        command("topics", "theme", b, "--name", "Money")


def test_a_running_daemon_follows_a_definition_and_an_erasure(monitor, broker):
    state, feed, (past, coming) = monitor.folder, Feed(broker), split_at(FIRST_WEEKS)
    mine = post("mine", 35, "my quibbleworth kettle leaks", "ann")
    feed.send([mine, *coming[:100]], retailer().orders)
    monitor.store.close()
    with Daemon(state, kafka=feed.settings) as daemon:
        daemon.wait_until_done(len(past) + 101)
        options = ("--format", "json", "--state", state)
        made = json.loads(upswell("topics", "define", "sold out", *options).stdout)["topics"][0]
        upswell("report", "--out", state / "report.html", "--state", state)
        receipt = json.loads(upswell("erase", "--author", "ann", "--yes", *options).stdout)
        assert receipt["files_deleted"] == [str(state / "report.html")]
        feed.send([mine, *coming[100:300]])
        daemon.wait_until(lambda: coming[299]["id"] in found(monitor)["id"])
        assert b"quibbleworth" not in bytes_of(state)
        assert daemon.stop() == 0
    later = {p["id"] for p in coming[100:300]}
    assert later & set(found(monitor, topic_ids=[made["topic_id"]])["id"])
