"""The dashboards' files, and what their SQL can and cannot show. test_stack.py fills them."""

import json
import re
from contextlib import closing
from datetime import UTC, datetime, time, timedelta

import pytest

from tests.deploy.history import DASHBOARDS, MENU, SOURCES, History, queries
from tests.postgres import Postgres
from tests.streams import MONDAY, Monitor, retailer
from upswell.store import schema
from upswell.views.history import refresh
from upswell.views.topics import topic_list

MARKUP = '<img src="x"> $__timeTo() ${topic}'


# The classic format, unlike its successor, loads in every recent Grafana.
@pytest.mark.filterwarnings("ignore:Prefer using dashboardv2")
def test_the_committed_dashboards_are_current():
    from grafana.build import FOLDER, files

    committed = {path.name: path.read_text() for path in FOLDER.iterdir()}
    assert committed == files(), "run `make dashboards`"


def test_links_and_data_sources_lead_somewhere():
    assert all(board["uid"] == f"upswell-{name}" for name, board in DASHBOARDS.items())
    everything = json.dumps(DASHBOARDS)
    used = set(re.findall(r'"datasource": \{"type": "(.*?)", "uid": "(.*?)"', everything))
    assert used == {(source["type"], uid) for uid, source in SOURCES.items()}
    assert set(re.findall(r"/d/(.*?)=", everything)) == {"upswell-topic?var-topic"}


def test_no_panel_renders_its_data_as_markup():
    panels = [panel for board in DASHBOARDS.values() for panel in board["panels"]]
    assert {panel["type"] for panel in panels} == {"table", "timeseries", "stat"}
    assert "cellOptions" not in json.dumps(panels)  # the Markdown, image and link cells


def test_the_variable_reaches_sql_only_encoded_and_quoted():
    for dashboard in DASHBOARDS:
        for title, sql in queries(dashboard, "rawSql"):
            rest = re.sub(r"'\$\{topic:percentencode\}'|\$__time(Filter|From|To)\(", "", sql)
            assert "$" not in rest, title


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    """A replayed state without orders. One region has one customer, who writes a lot."""
    posts = retailer().posts
    lone = [post | {"region": "Lone Farm", "author": "one"} for post in posts[-200::2]]
    with Postgres() as server, closing(History(server)) as history:
        history.now = datetime.combine(MONDAY + timedelta(weeks=9), time(), UTC)
        folder = tmp_path_factory.mktemp("dashboards") / "state"
        monitor = Monitor(folder, store={"url": history.monitor_url})
        refresh(monitor.replay(posts[:-200] + lone + posts[-199::2]).store)
        yield history, monitor
        monitor.store.close()


def change(monitor, statement):
    with monitor.store.write() as connection:
        connection.execute(statement)


def troubled_topic(monitor):
    active = monitor.read(topic_list)["topic_id"].to_list()
    alerts = reversed(monitor.alerts("emerging", "rising"))
    return next(alert["topic_id"] for alert in alerts if alert["topic_id"] in active)


def test_the_reader_can_read_the_views_and_nothing_else(stack):
    from psycopg.errors import InsufficientPrivilege

    history, _ = stack
    granted = history.ask("""
        SELECT DISTINCT relnamespace::regnamespace::text AS schema, relkind::text, privilege
        FROM pg_class, unnest('{SELECT,INSERT,UPDATE,DELETE,TRUNCATE}'::text[]) AS privilege
        WHERE relnamespace::regnamespace::text NOT IN ('pg_catalog', 'information_schema')
          AND has_table_privilege(oid, privilege)""")
    assert granted == [{"schema": "dashboard", "relkind": "v", "privilege": "SELECT"}]
    for statement in (
        "SELECT secret FROM public.state",
        "SELECT * FROM public.posts",
        "DELETE FROM dashboard.segments",
        "CREATE TABLE dashboard.mine ()",
        "CREATE TABLE public.mine ()",
        "CREATE TEMPORARY TABLE mine ()",
        "CREATE SCHEMA mine",
        "SELECT lo_create(0)",
    ):
        with pytest.raises(InsufficientPrivilege):
            history.ask(f"SET TRANSACTION READ WRITE; {statement}")


@pytest.mark.parametrize("value", ["", "9" * 30, "1' OR 'a' = 'a", "1\\", "$__timeFrom()", "%s"])
def test_a_value_that_is_no_topic_shows_nothing(stack, value):
    assert not any(stack[0].panels("topic", value).values())


def test_without_orders_rates_are_unknown_and_shares_stand_in(stack):
    shown = stack[0].panels("overview")
    assert {row["per_10k_orders"] for row in shown["Posts per 10,000 orders, by week"]} == {None}
    topics = shown["Every topic in the latest whole week"]
    assert {row["Unit"] for row in topics} == {"% of posts"}
    assert float(sum(row["Rate"] for row in topics)) == pytest.approx(100, abs=2)


def test_a_segment_of_one_customer_is_folded(stack):
    history, monitor = stack
    assert monitor.rates("region").filter(region="Lone Farm")["posts"].max() >= 5
    shown = history.ask("SELECT value, posts FROM dashboard.segments WHERE field = 'region'")
    assert "Lone Farm" not in {row["value"] for row in shown}
    assert sum(row["posts"] for row in shown if row["value"] == "other") >= 90


def test_labels_are_live_and_stay_out_of_annotations(stack):
    history, monitor = stack
    topic = troubled_topic(monitor)
    change(monitor, schema.topics.update().values(name=MARKUP))
    change(monitor, schema.incidents.update().values(label=MARKUP, summary=MARKUP))
    assert history.panels("topic", topic)["Words"][0]["Label"] == MARKUP
    assert f"{MARKUP} ({topic})" in {row["__text"] for row in history.ask(MENU)}
    for dashboard in ("overview", "topic"):
        marks = history.panels(dashboard, topic)["annotation"]
        assert marks
        assert all(re.fullmatch(r"[\w ,]+", mark["text"] + mark["tags"]) for mark in marks)


def test_a_post_that_is_deleted_or_expired_leaves_the_panels_at_once(stack):
    history, monitor = stack
    topic, posts = troubled_topic(monitor), schema.posts

    def quotes(panel):
        return [row["Post"] for row in history.panels("topic", topic)[panel]]

    for panel in ("Posts behind the incidents", "Typical posts"):
        for removal in (posts.delete(), posts.update().values(text=None)):
            quote = quotes(panel)[0]
            change(monitor, removal.where(posts.c.text == quote))
            assert not {quote, None} & set(quotes(panel))


def test_each_table_has_room_for_its_title_its_header_and_a_row():
    panels = [panel for board in DASHBOARDS.values() for panel in board["panels"]]
    assert min(panel["gridPos"]["h"] for panel in panels if panel["type"] == "table") >= 4
