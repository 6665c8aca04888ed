import csv
import stat

import pytest

from tests.browser import visit
from tests.daemon.process import Daemon, Feed, environment
from tests.streams import retailer, upswell, write_jsonl

WEEK = "2025-02-24"
_CELLS = """topics => Object.fromEntries(topics.map(t => [
    t.id.replace("topic-", ""),
    ["button", ".posts", ".rate", ".interval"].map(part => t.querySelector(part).textContent),
]))"""


def test_the_report_the_export_and_the_metrics_agree(browser, broker, tmp_path):
    stream, feed, state = retailer(), Feed(broker), tmp_path / "state"
    feed.send(stream.posts, stream.orders)
    with Daemon(state, kafka=feed.settings) as daemon:
        metrics = daemon.wait_until_done(len(stream.posts))
    upswell("report", "--out", tmp_path / "week.html", "--state", state)
    export = upswell("export", "rates", "--format", "csv", "--state", state).stdout
    rows = {r["topic_id"]: r for r in csv.DictReader(export.splitlines()) if r["week"] == WEEK}
    gauges = metrics.by("upswell_topic_posts_per_10k_orders", "topic_id")
    assert len(gauges) > 10
    assert gauges == pytest.approx({t: float(rows[t]["per_10k_orders"]) for t in gauges})
    assert all(row["posts"] == "0" for t, row in rows.items() if t not in {"0", *gauges})
    with visit(browser, tmp_path / "week.html") as page:
        shown = page.locator("#topic-table > tbody").evaluate_all(_CELLS)
        totals = [int(n.replace(",", "")) for n in page.locator(".facts b").all_inner_texts()[:2]]
    assert totals == [sum(int(r["posts"]) for r in rows.values()), int(rows["0"]["orders"])]
    for topic_id, row in rows.items():
        if row["posts"] != "0" or topic_id in shown:
            label, posts, rate, interval = shown.pop(topic_id)
            assert (label, posts) == (row["label"], row["posts"])
            figures = [float(n) for n in (rate, *interval.split(" to "))]
            exact = [float(row[name]) for name in ("per_10k_orders", "low", "high")]
            assert figures == pytest.approx(exact, rel=0.005, abs=0.0005)
    assert not any(posts for _, posts, *_ in shown.values())


def test_a_replay_leaves_a_private_report_and_prints_its_path(tmp_path, new_store):
    posts = write_jsonl(tmp_path / "posts.jsonl", retailer().posts[:60])
    done = upswell("replay", posts, cwd=tmp_path, env=environment(store=new_store()))
    path = tmp_path / "upswell-state" / "report.html"
    assert done.stdout.splitlines()[-1] == f"Report: {path}"
    assert "Week of 6 January 2025" in path.read_text()
    assert [stat.S_IMODE(p.stat().st_mode) for p in (path, path.parent)] == [0o600, 0o700]


def test_a_replay_succeeds_even_if_its_report_cannot_be_written(tmp_path):
    posts = write_jsonl(tmp_path / "posts.jsonl", retailer().posts[:5])
    (tmp_path / "state" / "report.html").mkdir(parents=True)
    done = upswell("replay", posts, "--state", tmp_path / "state")
    assert "upswell report --out" in done.stderr


@pytest.mark.parametrize(
    ("week", "remedy"),
    [("2024-01-03", "from 2025-01-06 to 2025-02-24"), ("0001-01-01", "2025-01-06"), ("3/2", "%Y")],
)
def test_a_week_that_is_not_there_is_refused(shop, tmp_path, week, remedy):
    out = tmp_path / "week.html"
    done = upswell("report", "--week", week, "--out", out, "--state", shop.folder, status=2)
    assert remedy in done.stderr
    assert not out.exists()
