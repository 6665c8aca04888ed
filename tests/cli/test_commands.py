"""The real command, in a process of its own."""

import csv
import gzip
import io
import json
import stat

import pytest

from tests.pipeline.posts import planted
from tests.streams import retailer, upswell, write_jsonl


def rows(*arguments):
    return list(csv.DictReader(io.StringIO(upswell(*arguments, "--format", "csv").stdout)))


def parsed(*arguments):
    return json.loads(upswell(*arguments, "--format", "json").stdout)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    state = tmp_path_factory.mktemp("demo") / "state"
    return state, upswell("demo", "--state", state).stdout


def test_the_demo_finds_its_problem_and_nothing_else(demo):
    state, summary = demo
    for part in ("Top topics", "Movers", "Alerts", "What became of every post", "synthetic"):
        assert part in summary
    [line] = upswell("alerts", "--state", state, "--format", "jsonl").stdout.splitlines()
    alert = json.loads(line)
    assert (alert["kind"], alert["status"]) == ("emerging", "open")
    assert "gift" in alert["label"]
    assert alert["quotes"][0][:30] in upswell("alerts", alert["id"], "--state", state).stdout


def test_the_demos_topics_have_labels_words_and_typical_posts(demo):
    listed = parsed("topics", "--state", demo[0])
    labels = [topic["label"] for topic in listed]
    assert len(set(labels)) == len(labels)
    for word in ("refund", "checkout", "box", "deliver"):
        assert any(word in label for label in labels)
    refunds = next(topic for topic in listed if "refund" in topic["label"])
    shown = parsed("topics", "--state", demo[0], "show", refunds["topic_id"])
    assert all("refund" in text.lower() for text in shown["typical_posts"][:3])
    assert sum(week["posts"] for week in shown["weeks"]) == refunds["posts"]


def test_the_exports_and_the_status_agree(demo):
    state = ("--state", demo[0])
    rates, posts = rows("export", "rates", *state), rows("export", "posts", *state)
    assert (
        ",".join(rates[0])
        == "week,topic_id,label,posts,orders,per_10k_orders,low,high,share,model_version"
    )
    assert list(posts[0])[:4] == ["id", "created_at", "topic_id", "text"]
    tally = parsed("status", *state)["posts"]
    assert sum(int(row["posts"]) for row in rates) == len(posts) == tally["counted"]
    assert tally.pop("read") == sum(tally.values())
    assert len(parsed("export", "posts", *state)) == len(posts)


def test_synthetic_and_real_posts_never_mix(demo, tmp_path):
    posts = write_jsonl(tmp_path / "posts.jsonl", retailer().posts[:5])
    assert "synthetic" in upswell("replay", posts, "--state", demo[0], status=2).stderr
    upswell("replay", posts, cwd=tmp_path)
    assert "already holds data" in upswell("demo", cwd=tmp_path, status=2).stderr
    for path in (tmp_path / "upswell-state", *(tmp_path / "upswell-state").iterdir()):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0


def test_thirty_posts_give_counts_and_say_that_it_is_too_little(tmp_path):
    with gzip.open(tmp_path / "few.csv.gz", "wt", newline="") as file:
        lines = [("2025-01-06", post["text"]) for post in retailer().posts[:30]]
        csv.writer(file).writerows([("Date", "Review Text"), *lines])
    summary = upswell("replay", "few.csv.gz", cwd=tmp_path).stdout
    assert "too little for alerts" in summary
    assert "share of posts" in summary
    rates = rows("export", "rates", "--state", tmp_path / "upswell-state")
    assert sum(int(row["posts"]) for row in rates if row["topic_id"] != "0") >= 25
    assert {(row["orders"], row["per_10k_orders"]) for row in rates} == {("", "")}


def test_a_refused_file_stores_nothing_from_any_file(tmp_path):
    write_jsonl(tmp_path / "a.jsonl", retailer().posts[:5])
    (tmp_path / "b.csv").write_text("date,colour\n2025-01-06,red\n")
    assert "text" in upswell("replay", "a.jsonl", "b.csv", cwd=tmp_path, status=2).stderr
    assert (
        "FIELD=PATH" in upswell("replay", "b.csv", "--map", "colour", cwd=tmp_path, status=2).stderr
    )
    upswell("replay", "b.csv", "--map", "text=colour", cwd=tmp_path)
    assert parsed("status", "--state", tmp_path / "upswell-state")["posts"]["read"] == 1


def test_text_stays_text_in_a_terminal_and_in_a_spreadsheet(tmp_path):
    texts = ["=SUM(A1:A9)", "[bold red]hi[/oops] \x1b[2Jthere", " +cmd"]
    write_jsonl(tmp_path / "posts.jsonl", planted(texts, 0, channel="-x"))
    upswell("replay", "posts.jsonl", cwd=tmp_path)
    state = ("--state", tmp_path / "upswell-state")
    exported = rows("export", "posts", *state)
    assert [(row["text"].replace(" ", "")[:2], row["channel"]) for row in exported[::2]] == [
        ("'=", "'-x"),
        ("'+", "'-x"),
    ]
    table = upswell("export", "posts", *state).stdout
    assert "[bold red]hi[/oops]" in table
    assert "\x1b" not in table
    assert parsed("export", "posts", *state)[0]["text"] == texts[0]


@pytest.mark.parametrize("command", ["status", "alerts", "topics", "export rates", "export posts"])
def test_an_empty_state_is_no_error(tmp_path, command):
    done = upswell(*command.split(), "--format", "json", cwd=tmp_path)
    assert json.loads(done.stdout) == [] or json.loads(done.stdout)["posts"]["read"] == 0


@pytest.mark.parametrize(
    ("toml", "env", "named"),
    [
        ("[topics]\ncont = 5", {}, "topics.cont: no such setting. Did you mean topics.count?"),
        ("[topix]\ncount = 5", {}, "topix"),
        ("[time]\nzone = 'Mars/Olympus'", {}, "time.zone"),
        ("[time", {}, "Cannot read the settings"),
        ("", {"UPSWELL_TOPICS__CONT": "5"}, "UPSWELL_TOPICS__CONT"),
        ("", {"UPSWELL_TOPIX__COUNT": "5"}, "UPSWELL_TOPIX__COUNT"),
        ("[topics]\ncount = 5", {"UPSWELL_TOPICS__COUNT": "many"}, "topics.count"),
        ("", {"UPSWELL_DETECTION__WATCHLIST": "fire"}, "UPSWELL_DETECTION__WATCHLIST"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, toml, env, named):
    (tmp_path / "upswell.toml").write_text(toml)
    done = upswell("status", "--config", "upswell.toml", cwd=tmp_path, env=env, status=2)
    assert named in done.stderr


def test_a_damaged_state_is_an_error_without_a_traceback(tmp_path):
    (tmp_path / "upswell.db").write_bytes(b"not a database" * 100)
    assert "not a database" in upswell("status", "--state", tmp_path, status=1).stderr


def test_a_week_with_a_rejected_order_total_says_so_until_the_orders_are_mended(tmp_path):
    posts, orders, state = tmp_path / "posts.csv", tmp_path / "orders.csv", tmp_path / "state"
    posts.write_text("date,text\n2025-03-10,late parcel\n2025-03-16,no refund\n")
    totals = "date,orders\n" + "".join(f"2025-03-{day},1000\n" for day in range(10, 17))
    orders.write_text(totals.replace("12,1000", "12,n/a"))
    summary = upswell("replay", posts, "--orders", orders, "--state", state).stdout
    assert "Rows of orders rejected: 1." in summary
    assert "The week of 2025-03-10 lacks some or all of its orders" in summary
    assert "No movers" not in summary  # there is no earlier week to move from
    orders.write_text(totals)
    summary = upswell("replay", "--orders", orders, "--state", state).stdout
    assert "orders rejected" not in summary and "lacks" not in summary
    assert [row["orders"] for row in rows("export", "rates", "--state", state)] == ["7000"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["search", "caf\udce9"], "not UTF-8"),
        (["search", "--region", "caf\udce9"], "not UTF-8"),
        (["erase", "--yes", "--author", "Zo\udceb"], "not UTF-8"),
        (["search", "--since", "2025-05-01", "--until", "2025-04-01"], "is after --until"),
        (["replay"], "Name a file of posts"),
        (["report", "--out", "monday.pdf"], "print that to PDF"),
    ],
)
def test_bad_usage_is_named(tmp_path, arguments, cause):
    assert cause in upswell(*arguments, status=2, cwd=tmp_path).stderr
