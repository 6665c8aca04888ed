import json
import subprocess
import sys
from contextlib import contextmanager

import polars as pl
import pytest
from sqlalchemy import select

from tests.curation.helpers import (
    FIRST_WEEKS,
    assert_consistent,
    bytes_of,
    edit,
    found,
    largest,
    now,
    post,
    split_at,
)
from tests.streams import Monitor, retailer
from upswell.curation import edits
from upswell.curation.erasure.erase import erase
from upswell.curation.erasure.subject import Subject
from upswell.curation.revision import revise
from upswell.curation.undo import undo
from upswell.pipeline.rebuild import rebuild
from upswell.pipeline.replay import replay
from upswell.store import counts, models, rejects, schema, state, topics
from upswell.text.redaction import pseudonym
from upswell_alerts import outbox
from upswell_alerts.notification import Notification
from upswell_connectors.errors import InputError
from upswell_connectors.files import read_posts
from upswell_connectors.settings import FieldMapping

RARE = "zorblatt"
WORDINGS = (
    "my {} kettle exploded",
    "the {} kettle exploded again today",
    "another {} kettle exploded, sparks everywhere",
    "{} kettle exploded in the kitchen",
)
PEOPLE = [f"person{n}" for n in range(12)]
# Enough people use the word for it to enter the vocabulary, raise an alert and name a topic.
THEIRS = [
    post(f"z{n}", 16 + n / 50, WORDINGS[n % 4].format(RARE), name, product="Private Edition")
    for n, name in enumerate(PEOPLE)
]
BROKEN = [
    {"id": "r1", "created_at": "never", "text": f"{RARE} once more", "author": "Person0"},
    {"id": "r2", "created_at": "never", "text": "somebody else", "author": "other"},
]
LONG = (
    "the driver left my parcel with a quibbleworth neighbour who then would not hand it over to me"
)


def run(monitor, dry_run=False, patience_seconds=5, **subject):
    return erase(
        monitor.store,
        now(),
        Subject(**subject),
        quoting_files=[monitor.folder / "report.html"],
        dry_run=dry_run,
        patience_seconds=patience_seconds,
    )


def dump(connection):
    return {t.name: connection.execute(select(t)).all() for t in schema.metadata.sorted_tables}


def tables_holding(monitor, word):
    tables = monitor.read(dump).items()
    return {name for name, rows in tables if word in repr([*map(tuple, rows)]).lower()}


def queue(monitor, alert, key):
    message = Notification(
        incident_id=alert["id"],
        **{name: alert[name] for name in ("kind", "label", "summary", "started_at", "raised_at")},
        segment=alert["segment"],
        quotes=(alert["quotes"][0], "somebody else's words"),
    )
    with monitor.store.write() as connection:
        outbox.insert_once(
            connection,
            schema.outbox,
            key=key,
            destination="slack",
            message=message,
            created_at=1,
            now=1,
        )


@contextmanager
def held_open(folder, statement):
    """Another process with a connection to the state, as a daemon or an export has."""
    script = (
        "import sqlite3, sys; c = sqlite3.connect(sys.argv[1], isolation_level=None);"
        "c.execute(sys.argv[2]); c.execute('SELECT count(*) FROM posts').fetchall();"
        "print(flush=True); sys.stdin.read()"
    )
    command = [sys.executable, "-c", script, folder / "upswell.db", statement]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield


def with_a_rare_word(monitor):
    """Put the word in every place that can hold one."""
    watched = Monitor(
        monitor.folder, store=monitor.settings.store, detection={"watchlist": ["sparks"]}
    )
    everything = [*split_at(FIRST_WEEKS)[0], *THEIRS, *BROKEN]
    watched.replay(everything, retailer().orders).store.close()
    (alert,) = [a for a in monitor.alerts("emerging") if RARE in a["label"]]
    queue(monitor, alert, "pending")
    edit(monitor, edits.rename, alert["topic_id"], f"{RARE.title()} kettles")
    edit(monitor, edits.rename, alert["topic_id"], f"All {RARE} faults")
    edit(monitor, edits.mute, alert["topic_id"], None, f"{RARE} knows")
    assert tables_holding(monitor, RARE) == {
        "posts", "rejects", "models", "learner", "topics",
        "incidents", "outbox", "changes", "mutes",
    }  # fmt: skip
    return everything, alert


def test_an_erasure_reaches_every_table_and_a_replay_brings_nothing_back(tmp_path, new_store):
    monitor = Monitor(tmp_path / "s", store=new_store())
    everything, alert = with_a_rare_word(monitor)
    before = monitor.read(state.outcomes)

    receipt = run(monitor, authors=[f"@{name.upper()}" for name in PEOPLE])
    assert receipt.post_ids == [p["id"] for p in THEIRS]
    assert receipt.space_cleared and all(
        n for what, n in receipt.erased.items() if what != "copies"
    )
    assert tables_holding(monitor, RARE) == tables_holding(monitor, "private edition") == set()
    assert tables_holding(monitor, "'z1'") == set()
    assert monitor.read(state.outcomes) == before | {
        "counted": before["counted"] - 12,
        "rejected": 1,
    }
    assert monitor.read(topics.read)[alert["topic_id"]].name == "All [erased] faults"
    assert tables_holding(monitor, "somebody else") == {"rejects", "outbox"}
    assert_consistent(monitor)

    monitor.replay([*everything, post("later", 36, f"{RARE} again", PEOPLE[0])])
    monitor.replay([p | {"author": None} for p in THEIRS])
    monitor.replay(split_at(FIRST_WEEKS)[1])
    assert tables_holding(monitor, RARE) == set()
    assert_consistent(monitor)
    monitor.store.close()


def test_no_trace_is_left_in_the_folder_while_another_process_has_it_open(tmp_path):
    monitor = Monitor(tmp_path / "s")
    with held_open(monitor.folder, "SELECT 1"):
        with_a_rare_word(monitor)
        (monitor.folder / "report.html").write_text(THEIRS[0]["text"])
        assert RARE.encode() in (monitor.folder / "upswell.db-wal").read_bytes()
        for name in PEOPLE:  # one at a time: the word goes when too few are left who use it
            run(monitor, authors=[name])
        left = bytes_of(monitor.folder)
    assert RARE.encode() not in left and b"explod" not in left and b"refund" in left
    waiting = monitor.read(models.learner_snapshot)["waiting_authors"]
    assert not {pseudonym(name, monitor.store.secret) for name in PEOPLE} & set(waiting.tolist())


def test_a_reader_in_the_way_is_reported_and_a_second_run_finishes(monitor):
    monitor.replay([post("mine", 20, LONG, "ann")])
    with held_open(monitor.folder, "BEGIN"):
        assert not run(monitor, authors=["ann"], patience_seconds=0).space_cleared
        assert b"quibbleworth" in bytes_of(monitor.folder)
    assert run(monitor, authors=["ann"]).space_cleared
    assert b"quibbleworth" not in bytes_of(monitor.folder)


def test_a_dry_run_foretells_the_receipt_and_changes_nothing(tmp_path, new_store):
    monitor = Monitor(tmp_path / "s", store=new_store())
    with_a_rare_word(monitor)

    before, foretold = monitor.read(dump), run(monitor, authors=PEOPLE, dry_run=True)
    assert monitor.read(dump) == before
    assert run(monitor, authors=PEOPLE).erased == foretold.erased
    assert RARE not in json.dumps(vars(foretold))
    monitor.store.close()


def test_shares_come_out_as_a_recount_gives_them_and_common_words_stay(monitor):
    posts = found(monitor)
    author = posts["author"].drop_nulls().mode().min()  # as an export shows it
    assert run(monitor, authors=[author]).erased["posts"] == posts.filter(author=author).height
    assert found(monitor).equals(posts.filter(pl.col("author").ne_missing(author)))
    assert b"refund" in monitor.read(models.published)["spellings"].tobytes()
    kept = monitor.read(counts.read).filter(pl.col("share") > 100)
    revise(monitor.store, lambda revision: revision.publish(lambda model: model, "test", id))
    recounted = monitor.read(counts.read).filter(pl.col("share") > 100)
    assert kept["share"].to_list() == pytest.approx(recounted["share"].to_list(), abs=100)


def test_copies_go_with_their_original_and_never_the_other_way(monitor):
    monitor.replay(
        [
            post("original", 20, LONG, "ann"),
            post("repeat", 21, LONG.upper(), "ann"),
            post("retweet", 22, f"RT @ann: {LONG}", "bob"),
            post("cut", 23, f"RT @ann: {LONG[:60]}…", "cy"),
            post("own", 24, f"RT @ann: {LONG}", "di"),
            post("pasted", 25, LONG, "eve"),
        ]
    )
    assert run(monitor, authors=["di"]).post_ids == ["own"]
    receipt = run(monitor, post_ids=["original"])
    assert receipt.post_ids == ["original", "repeat", "retweet", "cut"]
    assert receipt.not_reached[0].endswith("would erase: pasted")
    run(monitor, post_ids=["pasted"])
    assert b"quibbleworth" not in bytes_of(monitor.folder)
    assert monitor.replay([post("retweet", 22, f"RT @ann: {LONG}", "bob")]).outcome.duplicate == 1


def test_a_shared_id_needs_a_time_and_blocks_no_other_post(monitor):
    monitor.replay([post("7", 20, "first file", "ann"), post("7", 21, "second file", "bob")])
    with pytest.raises(InputError, match=r"2025-01-26T00:00:00\+00:00, 2025-01-27.*--at"):
        run(monitor, post_ids=["7"])
    run(monitor, post_ids=["7"], times=["2025-01-26"])
    monitor.replay([post("7", 20, "first file", "ann"), post("7", 22, "third file", "ann")])
    assert found(monitor, "file")["text"].to_list() == ["second file", "third file"]


def test_an_erased_reject_stays_out_even_once_its_row_is_mended(monitor):
    monitor.replay([*BROKEN, post("fine", 20, "all well")])
    assert run(monitor, post_ids=["r1"]).erased["rejects"] == 1
    monitor.replay([*BROKEN, BROKEN[0] | {"created_at": "2025-01-20T00:00:00Z"}])
    assert [reject.fields["id"] for reject in monitor.read(rejects.newest)] == ["r2"]
    assert RARE.encode() not in bytes_of(monitor.folder)


def test_a_theme_is_left_and_named_and_an_erasure_is_final(monitor):
    monitor.replay([post("mine", 20, LONG, "ann")])
    change = edit(monitor, edits.group, largest(monitor), "Quibbleworth")
    assert "'Quibbleworth'" in run(monitor, authors=["ann"]).not_reached[0]
    with pytest.raises(InputError, match="final"):
        undo(monitor.store, now(), change.id + 1)
    assert undo(monitor.store, now()).id == change.id


def test_the_last_post_of_a_state_without_topics_can_go(tmp_path):
    monitor = Monitor(tmp_path / "s").replay([post("only", 0, LONG, "ann")])
    run(monitor, authors=["ann"])
    assert monitor.rates().is_empty() and sum(monitor.read(state.outcomes).values()) == 0
    assert_consistent(monitor.replay(retailer().posts[:30]))


def test_broken_records_go_by_name_and_a_strangers_stay(monitor, tmp_path):
    lines = [
        json.dumps(post("7", 20, "mine", "ann")),
        json.dumps({"id": "7", "created_at": "never", "text": "another file's", "channel": "ann"}),
        json.dumps({"id": "7", "created_at": "never", "text": "mine"}),
        'garbage {"author": "Ann", "text": "quibbleworth"}',
    ]
    (file := tmp_path / "posts.jsonl").write_text("\n".join(lines))
    batches = read_posts([file], FieldMapping(), monitor.store.calendar.zone, now())
    assert replay(monitor.store, monitor.settings, batches, now()).rejected == 3
    run(monitor, authors=["ann"], post_ids=["7"])
    assert [reject.fields["text"] for reject in monitor.read(rejects.newest)] == ["another file's"]


def test_the_wrong_state_gives_no_receipt(tmp_path):
    with pytest.raises(InputError, match="Check --state"):
        run(Monitor(tmp_path / "mistyped"), authors=["ann"])


def test_an_erasure_reaches_the_topics_and_incidents_from_before_a_rebuild(tmp_path):
    monitor = Monitor(tmp_path / "s")
    with_a_rare_word(monitor)
    rebuild(monitor.store, monitor.settings, monitor.store.text, True, print)
    run(monitor, authors=PEOPLE)
    assert RARE.encode() not in bytes_of(monitor.folder)
