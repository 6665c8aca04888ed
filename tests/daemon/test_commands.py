"""`upswell mute`, `notify test`, `rejects`, `backup` and `restore`."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import select

from tests.daemon.checks import assert_same_results
from tests.daemon.process import Daemon, Feed, environment
from tests.receivers import REVOKED, SECRET_PATH
from tests.streams import Monitor, upswell
from upswell.cli.mute import expiry
from upswell.daemon.retry import retry_rejects
from upswell.store import orders, rejects, schema, state
from upswell_connectors.errors import InputError

NOW = datetime.now(UTC)


def post(id, created_at, author="Ann Example"):
    text = f"parcel {id} is late, write to ann@example.com"
    return {"id": id, "created_at": created_at, "text": text, "author": author}


def test_mutes_are_added_listed_replaced_and_removed(tmp_path):
    def mute(*arguments, **options):
        return upswell("mute", "--state", tmp_path, *arguments, **options)

    mute("add", "--kind", "feed", "--for", "forever")
    mute("add", "--kind", "feed", "--for", "2h", "--reason", "moving the broker")
    [held] = json.loads(mute("list", "--format", "json").stdout)
    start, end = (datetime.fromisoformat(held[at]) for at in ("created_at", "expires_at"))
    assert (held["kind"], end - start) == ("feed", timedelta(hours=2))
    assert "moving the broker" in mute().stdout
    assert "no topic 9" in mute("add", "--topic", 9, status=2).stderr
    assert "--topic, --kind or --alert" in mute("add", status=2).stderr
    mute("remove", held["id"])
    assert "no mute" in mute("remove", held["id"], status=2).stderr


def test_durations():
    assert expiry(" 1.5 Days", NOW) - NOW == expiry("36h", NOW) - NOW == timedelta(hours=36)
    for wrong in ("7", "0d", "-1d", "3 months", "99999999999w"):
        with pytest.raises(InputError, match="--for"):
            expiry(wrong, NOW)


def test_a_test_message_goes_to_each_destination(slack_server, smtp_server):
    assert "No destination" in upswell("notify", "test", status=2).stderr
    slack_server.default = REVOKED
    env = environment(slack={"webhook_url": slack_server.url}, email=smtp_server.settings())
    shown = upswell("notify", "test", env=env, status=1).stdout
    assert "email: sent" in shown and "slack: failed" in shown and SECRET_PATH not in shown
    assert len(smtp_server.messages) == 1


def test_rejects_are_listed_and_those_whose_day_has_come_are_counted(tmp_path, new_store):
    monitor, soon = (
        Monitor(tmp_path / "state", store=(store := new_store())),
        NOW + timedelta(days=3),
    )
    given = [post("good", NOW.isoformat()), post("early", soon.isoformat()), post("lost", "")]
    monitor.replay([*given, given[1]])
    where = {"env": environment(store=store)}
    listed = upswell("rejects", "--format", "json", "--state", monitor.folder, **where).stdout
    assert [r["reason"].split(":")[0] for r in json.loads(listed)].count("future-dated") == 2
    assert "example" not in listed.lower()
    assert "undated" in upswell("rejects", "--state", monitor.folder, **where).stdout
    assert (
        "3 still rejected" in upswell("rejects", "retry", "--state", monitor.folder, **where).stdout
    )

    for _ in range(2):
        retry_rejects(monitor.store, monitor.settings, soon)
        tally = {"counted": 2, "duplicate": 1, "campaign": 0, "rejected": 1}
        assert monitor.read(state.outcomes) == tally
    assert [reject.fields["id"] for reject in monitor.read(rejects.newest)] == ["lost"]
    query = select(*schema.posts.c["author", "text"]).order_by("created_at")
    good, early = monitor.read(lambda connection: connection.execute(query).all())
    assert early.author == good.author is not None
    assert early.text == good.text.replace("good", "early")


def test_a_retry_does_not_bring_back_an_erased_author(tmp_path):
    monitor, soon = Monitor(tmp_path / "state"), NOW + timedelta(days=3)
    monitor.replay([post("other", NOW.isoformat(), "Bob"), post("early", soon.isoformat())])
    upswell("erase", "--author", "Ann Example", "--yes", "--state", monitor.folder)
    retry_rejects(monitor.store, monitor.settings, soon)
    assert monitor.read(state.outcomes)["counted"] == 1


def test_a_retried_total_does_not_replace_the_one_sent_in_its_place(broker, tmp_path):
    feed, folder = Feed(broker), tmp_path / "state"
    unclear = [{"date": "01/02/2025", "orders": 1}, {"date": "03/02/2025", "orders": 3}]
    feed.send([post("p", "04/02/2025 10:00")], [*unclear, {"date": "2025-02-01", "orders": 10}])
    with Daemon(folder, kafka=feed.settings) as daemon:
        daemon.wait_until(lambda: daemon.metrics().total("upswell_rejects") == 3)
        upswell("rejects", "retry", "--day-first", "--state", folder)
        found = daemon.wait_until_done(1)
    assert found.total("upswell_posts_total", outcome="counted") == 1
    assert found.total("upswell_rejects") == 0
    assert [total.orders for total in Monitor(folder).read(orders.totals)] == [10, 3]


def test_a_backup_taken_mid_stream_restores_and_carries_on(
    broker, tmp_path, new_store, stream, replayed
):
    feed, copy = Feed(broker), tmp_path / "backups" / "monday"
    feed.send(stream.posts[:2000], stream.orders)
    settings = {"kafka": feed.settings, "daemon": {"batch_records": 7}}
    with Daemon(tmp_path / "state", store=new_store(), **settings) as daemon:
        daemon.wait_until(lambda: daemon.metrics().total("upswell_model_version"))
        where = ("--state", daemon.state)
        upswell("backup", copy, *where, env=daemon.env)
        assert "already holds" in upswell("backup", copy, *where, env=daemon.env, status=2).stderr
        assert "Stop it" in upswell("restore", copy, *where, env=daemon.env, status=2).stderr
        assert daemon.stop() == 0
    assert [(file.name, file.stat().st_mode & 0o777) for file in copy.iterdir()] == [
        ("upswell.db", 0o600)
    ]

    feed.send(stream.posts[2000:])
    store, folder = new_store(), tmp_path / "restored"
    upswell("restore", copy, "--state", folder, env=environment(store=store))
    again = upswell("restore", copy, "--state", folder, env=environment(store=store), status=2)
    assert "holds data" in again.stderr
    with Daemon(folder, store=store, kafka=feed.settings) as daemon:
        daemon.wait_until_done(len(stream.posts))
    assert_same_results(Monitor(folder, store=store), replayed)


def test_a_mistyped_state_is_not_backed_up(tmp_path):
    done = upswell("backup", tmp_path / "copy", "--state", tmp_path / "typo", status=2)
    assert "nothing to back up" in done.stderr
