import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest

from tests.browser import DESKTOP, PHONE, draw_charts, visit
from tests.streams import MONDAY, Monitor, retailer
from upswell.calendar import day_number
from upswell.curation import edits
from upswell.records import Incident
from upswell.report.weekly import write_report
from upswell.store import counts, incidents, schema, state
from upswell.store.database import SQLITE_FILE
from upswell.views.standings import standings

NOW = datetime(2025, 3, 3, 9, tzinfo=UTC)
LAST_WEEK = MONDAY + timedelta(weeks=7)
MARKUP = '<img src=x onerror=alert(1)></script><b>"{{7*7}}'


@pytest.fixture
def report(tmp_path):
    def written(monitor, day=None):
        write_report(tmp_path / "report.html", monitor.store, monitor.settings, NOW, day)
        return tmp_path / "report.html"

    return written


@pytest.fixture
def own_shop(shop, tmp_path):
    (folder := tmp_path / "state").mkdir()
    with (
        closing(sqlite3.connect(shop.folder / SQLITE_FILE)) as source,
        closing(sqlite3.connect(folder / SQLITE_FILE)) as copy,
    ):
        source.backup(copy)
    return Monitor(folder)


def problem(monitor):
    [alert] = [a for a in monitor.alerts("emerging", "rising") if "gift" in " ".join(a["quotes"])]
    return alert


def largest(monitor, count):
    others = ~pl.col("topic_id").is_in([0, problem(monitor)["topic_id"]])
    return monitor.read(standings).rows.filter(others).head(count).to_dicts()


def open_topic(page, topic_id):
    page.evaluate(f"goTo('#topic-{topic_id}')")
    topic = page.locator(f"#topic-{topic_id}")
    topic.locator(".main-svg").first.wait_for()
    return topic


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_it_opens_on_the_problem_and_leads_to_its_topic(browser, shop, report, width):
    alert = problem(shop)
    with visit(browser, report(shop), width) as page:
        assert page.inner_text("h1") == "Week of 24 February 2025"
        assert alert["label"] in page.inner_text(".lead")
        card = page.locator(".highlight", has_text=alert["summary"])
        assert card.locator("blockquote").all_text_contents() == alert["quotes"]
        assert draw_charts(page) >= 2
        assert page.locator("#topic-table .main-svg").count() == 0
        card.locator("a").click()
        topic = page.locator(f"#topic-{alert['topic_id']}")
        topic.locator(".main-svg").first.wait_for()
        assert "L" in topic.locator(".js-fill").first.get_attribute("d")  # the interval
        assert topic.locator(".shapelayer path").count() >= 1  # the alert
        for part in ("words", "sentiment", "segments", "typical posts", "west"):
            assert part in topic.inner_text().lower()
        topic.locator(".scatterlayer .trace:has(.js-line) .point").last.hover(force=True)
        assert "Week of 24 Feb 2025" in topic.locator(".hovertext").text_content()
        assert page.locator(".notice").count() == 0


def test_charts_fit_the_paper(browser, shop, report):
    with visit(browser, report(shop)) as page:
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        page.emulate_media(media="print")
        overhang = page.locator("#timeline .chart").evaluate(
            """chart => {
                chart.style.width = "300px";
                const bar = [...chart.querySelectorAll(".barlayer .point")].at(-1);
                return bar.getBoundingClientRect().right - chart.getBoundingClientRect().right;
            }"""
        )
        assert overhang <= 0


def test_topics_can_be_sorted_and_found(browser, shop, report):
    with visit(browser, report(shop)) as page:
        page.locator("#topic-table").get_by_role("button", name="Against").click()
        changes = page.locator("#topic-table .change").evaluate_all(
            "cells => cells.filter(c => c.dataset.key).map(c => c.dataset.key)"
        )
        assert len(changes) > 5
        assert changes == sorted(changes, key=float, reverse=True)
        page.fill("#find", problem(shop)["label"].upper())
        assert page.locator(f"#topic-{problem(shop)['topic_id']}").is_visible()
        assert not page.locator("#topic-0").is_visible()


def test_markup_in_posts_segments_and_names_stays_text(browser, tmp_path, report):
    stream = retailer(weeks=4)
    posts = [p | {"text": f"{MARKUP} {p['text']}", "product": MARKUP[:39]} for p in stream.posts]
    monitor = Monitor(tmp_path / "state").replay(posts, stream.orders)
    topic_id = monitor.read(standings).rows.filter(pl.col("topic_id") > 0)["topic_id"][0]
    at = monitor.store.calendar.midnight(day_number(MONDAY) + 24)
    with monitor.store.write() as connection:
        edits.rename(connection, NOW, topic_id, MARKUP)
        edits.group(connection, NOW, [topic_id], MARKUP)
        incidents.save(connection, [Incident("watchlist", at, at, MARKUP, MARKUP)])
    with visit(browser, report(monitor), PHONE) as page:
        topic = open_topic(page, topic_id)
        assert topic.locator("button").text_content() == MARKUP
        assert topic.locator("blockquote").first.text_content().startswith(MARKUP)
        assert MARKUP[:39] in topic.locator(".segments").text_content()
        assert MARKUP in page.locator("h3").all_text_contents()
        assert page.text_content("#themes .name") == MARKUP
        draw_charts(page)
        page.locator("#timeline .scatterlayer .point").last.hover(force=True)
        assert page.text_content("#timeline .hovertext").startswith(MARKUP)
        assert page.locator("img").count() == 0


def test_a_segment_of_few_people_and_authors_are_named_nowhere(tmp_path, report):
    stream = retailer(weeks=4, problem=False)
    hamlet = [
        p | {"region": "hamlet", "author": f"resident{n % 4}"} if n % 2 else p
        for n, p in enumerate(stream.posts)
    ]
    html = report(Monitor(tmp_path / "state").replay(hamlet)).read_text()
    assert "<td>north</td>" in html
    assert "<td>other</td>" in html
    assert "hamlet" not in html
    assert "resident1" not in html


def test_the_analysts_changes_show(browser, own_shop, report):
    kept, merged, noise, themed, retired = largest(own_shop, 5)
    alert = problem(own_shop)
    with own_shop.store.write() as connection:
        edits.merge(connection, NOW, [merged["topic_id"]], kept["topic_id"])
        edits.reject(connection, NOW, [noise["topic_id"]])
        edits.group(connection, NOW, [kept["topic_id"], themed["topic_id"]], "Delivery")
        edits.mute(connection, NOW, alert["topic_id"], None, None)
        gone = schema.topics.c.topic_id == retired["topic_id"]
        connection.execute(schema.topics.update().where(gone).values(status="retired"))
    with visit(browser, report(own_shop)) as page:

        def text(row, part=""):
            return page.text_content(f"#topic-{row['topic_id']} {part}")

        assert int(text(kept, ".posts")) == kept["posts"] + merged["posts"]
        assert f"Merged into it: {merged['label']}" in text(kept)
        assert f"rejected as noise: {noise['label']}" in page.text_content("#topic-0")
        assert not page.locator(f"#topic-{merged['topic_id']}, #topic-{noise['topic_id']}").count()
        together = [kept, merged, themed]
        assert int(page.text_content("#themes .posts")) == sum(t["posts"] for t in together)
        rate = float(page.get_attribute("#themes .rate", "data-key"))
        assert rate == pytest.approx(sum(t["rate"] for t in together))
        assert "Retired" in text(retired, ".summary")
        assert "Muted" in text(alert, ".summary")
        assert "Muted" in page.text_content("#alerts")
        assert not page.locator(f"#attention a[href='#topic-{alert['topic_id']}']").count()


def test_a_change_of_model_is_marked_and_not_compared_across(browser, own_shop, report):
    [topic] = largest(own_shop, 1)
    with own_shop.store.write() as connection:
        counts.note_recount(connection, 0, day_number(LAST_WEEK) - 7, 1)
    with visit(browser, report(own_shop)) as page:
        assert set(page.locator("#topic-table .change").all_text_contents()) == {""}
        assert "counted no earlier week" in page.inner_text(".lead")
        chart = open_topic(page, topic["topic_id"]).locator(".chart")
        marks = chart.evaluate("c => c.data.find(t => t.marker?.symbol == 'diamond').x")
        assert marks == [LAST_WEEK.isoformat()]


def test_late_posts_and_what_became_of_each_are_told(browser, own_shop, report):
    late = {"id": "late", "created_at": "2025-02-11T10:00:00Z", "text": "my parcel never came"}
    own_shop.replay([late, late, {"id": "undated", "created_at": "soon", "text": "hello"}])
    with own_shop.store.write() as connection:
        state.update(connection, synthetic=True)
    with visit(browser, report(own_shop)) as page:
        assert "10 Feb 2025 (1 post)" in page.inner_text("#restated")
        cells = page.locator("#outcomes td.n").all_inner_texts()
        figures = [int(cell.replace(",", "")) for cell in cells]
        assert figures == [*own_shop.read(state.outcomes).values(), len(retailer().posts) + 3]
        assert figures[1] == figures[3] == 1
        assert "synthetic" in page.inner_text(".notice")


def test_an_earlier_week_knows_nothing_of_later_alerts(browser, shop, report):
    with visit(browser, report(shop, date(2025, 2, 5))) as page:
        assert page.inner_text("h1") == "Week of 3 February 2025"
        assert problem(shop)["id"] not in page.inner_html("#timeline")
        draw_charts(page)
        assert page.locator("#timeline .barlayer .point").count() == 5


def test_a_week_that_lacks_orders_is_measured_by_share(browser, tmp_path, report):
    stream = retailer(weeks=4, problem=False)
    orders = [total for total in stream.orders if total["date"] != "2025-01-15"]
    monitor = Monitor(tmp_path / "state").replay(stream.posts, orders)
    with visit(browser, report(monitor, date(2025, 1, 15))) as page:
        assert "orders are missing" in page.inner_text(".notice")
        assert page.locator("#topic-table .rate b").first.inner_text().endswith("%")
    topic_id = monitor.read(standings).rows["topic_id"][0]
    with visit(browser, report(monitor)) as page:
        chart = open_topic(page, topic_id).locator(".chart")
        rates = chart.evaluate("c => c.data.find(t => t.customdata).y")
        assert [rate is None for rate in rates] == [False, True, False, False]


@pytest.mark.parametrize("posts", [0, 1, 30])
def test_few_posts_and_no_orders_give_a_page_that_says_so(
    browser, tmp_path, report, new_store, posts
):
    monitor = Monitor(tmp_path / "state", store=new_store()).replay(retailer().posts[:posts])
    with visit(browser, report(monitor), PHONE) as page:
        notices = " ".join(page.locator(".notice").all_inner_texts())
        if posts:
            assert "share of posts" in notices
            assert "too little for alerts" in notices
            assert page.inner_text("h1").endswith("so far")
            assert sum(map(int, page.locator("#topic-table .posts").all_text_contents())) == posts
            page.locator(".summary").first.click()
            assert not {"None", "nan", "NaN"} & set(page.inner_text("#topics").split())
            assert draw_charts(page) == 2
        else:
            assert "No posts yet" in notices
    monitor.store.close()


def test_another_language_has_no_sentiment(tmp_path, report):
    monitor = Monitor(tmp_path / "state", text={"language": "de"}).replay(retailer().posts[:200])
    html = report(monitor).read_text()
    assert 'class="split"' not in html
    assert "for English only" in html


def test_the_same_state_gives_the_same_bytes(shop, report):
    assert report(shop).read_bytes() == report(shop).read_bytes()


def test_the_timeline_shows_how_many_posts_the_orders_explain(browser, shop, report):
    weeks = shop.rates().group_by("week").agg(pl.sum("posts"), pl.first("orders")).sort("week")
    expected = weeks["orders"] * (weeks["posts"] / weeks["orders"]).median()
    with visit(browser, report(shop)) as page:
        draw_charts(page)
        drawn = page.locator("#timeline .js-plotly-plot").evaluate(
            "chart => chart.data.find(trace => trace.name == 'orders').y"
        )
        assert drawn == pytest.approx(expected.to_list(), rel=1e-4)
        quiet = open_topic(page, largest(shop, 1)[0]["topic_id"])
        assert "Alert" not in quiet.locator(".legend").inner_text()
        assert "Alert" in page.locator(".highlight .legend").first.inner_text()
