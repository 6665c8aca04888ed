"""The queries, panels and frame that the dashboards share.

Grafana renders annotations and text panels as HTML, so customers' words go only in tables, legends
and the topic menu, which show them as text.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import dedent
from typing import Any, Literal

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, table, timeseries
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.cog.runtime import UnknownDataquery
from grafana_foundation_sdk.cog.variants import Dataquery
from grafana_foundation_sdk.models import common as options
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

HISTORY = options.DataSourceRef("grafana-postgresql-datasource", "upswell-history")
METRICS = options.DataSourceRef("prometheus", "upswell-metrics")

# Columns for a table of `dashboard.standings`. Without orders, a rate is a share of posts.
_SCALE = "CASE unit WHEN 'per_10k_orders' THEN 1 ELSE 100 END"
STANDING = (
    f'round((rate * {_SCALE})::numeric, 1) AS "Rate", '
    f"round((low * {_SCALE})::numeric, 1) || ' to ' || round((high * {_SCALE})::numeric, 1)"
    ' AS "95% interval", '
    f'round((usual * {_SCALE})::numeric, 1) AS "Usual", '
    "CASE unit WHEN 'per_10k_orders' THEN 'per 10k orders' ELSE '% of posts' END AS \"Unit\", "
    'change AS "Change", posts AS "Posts"'
)
INCIDENT = (
    'raised_at AS "Raised", kind AS "Kind", severity AS "Severity", status AS "Status", '
    'label AS "Label", summary AS "What happened", id AS "Incident"'
)
_PERCENTAGES = ("Change", "Of this topic", "Of all posts")
_PROSE = ("Post", "Words", "What happened")
_SHORT = ("Topic", "Kind", "Severity", "Status", "Incident", "Posts", "Rate", "Usual", "Change")

Panel = table.Panel | timeseries.Panel | stat.Panel


@dataclass(frozen=True)
class Sql(Builder[Dataquery]):
    """A query of the history. The SDK has no builder for PostgreSQL."""

    text: str
    shape: Literal["table", "time_series"] = "table"

    def build(self) -> Dataquery:
        raw = {"rawSql": dedent(self.text).strip(), "rawQuery": True, "editorMode": "code"}
        return UnknownDataquery({"refId": "A", "datasource": HISTORY, "format": self.shape} | raw)


def board(uid: str, title: str, since: str, refresh: str) -> dashboard.Dashboard:
    others = dashboard.DashboardLink("Upswell").type(model.DashboardLinkType.DASHBOARDS)
    return (
        dashboard.Dashboard(title)
        .uid(uid)
        .tags(["upswell"])
        .time(since, "now")
        .refresh(refresh)
        .tooltip(model.DashboardCursorSync.CROSSHAIR)
        .link(others.tags(["upswell"]))
    )


def filled(frame: dashboard.Dashboard, panels: Sequence[Panel]) -> model.Dashboard:
    for number, panel in enumerate(panels, start=1):
        frame.with_panel(panel.id(number))
    built = frame.build()
    for link in built.links or ():
        link.placement = None  # type: ignore[assignment]  # the SDK tucks every link into a menu
    return built


def incident_marks(condition: str) -> dashboard.AnnotationQuery:
    """Shades each incident from its start until it was resolved. No label: this becomes HTML."""
    query = Sql(f"""
        SELECT started_at AS "time",
               coalesce(resolved_at, greatest(raised_at, evaluated_until)) AS timeend,
               'Incident ' || id || coalesce(', topic ' || topic_id, '') AS text,
               kind || ',' || status AS tags
        FROM dashboard.incidents, dashboard.about
        WHERE {condition}
          AND started_at <= $__timeTo() AND coalesce(resolved_at, now()) >= $__timeFrom()""")
    marks = dashboard.AnnotationQuery().name("Incidents").icon_color("red").enable(True)
    return marks.datasource(HISTORY).target(query)


def style(**properties: Any) -> list[model.DynamicConfigValue]:
    """Overrides for one field. `custom__width` stands for `custom.width`."""
    return [model.DynamicConfigValue(k.replace("__", "."), v) for k, v in properties.items()]


def listing(
    title: str, note: str, sql: str, span: int = 24, height: int = 8, empty: str = "-"
) -> table.Panel:
    """A table from SQL. A column's name decides how it is shown; "Topic" links to the topic."""
    panel = table.Panel().title(title).description(note).span(span).height(height).no_value(empty)
    url = "/d/upswell-topic?var-topic=${__value.raw}&${__url_time_range}"
    styles = [
        ("Topic", style(links=[{"title": "Open this topic", "url": url}])),
        *((name, style(unit="percentunit", decimals=0)) for name in _PERCENTAGES),
        *((name, style(custom__wrapText=True, custom__minWidth=400)) for name in _PROSE),
        *((name, style(custom__width=100)) for name in _SHORT),
    ]
    for name, properties in styles:
        if f'AS "{name}"' in sql:
            panel.override_by_name(name, properties)
    return panel.datasource(HISTORY).with_target(Sql(sql))


def _chart(title: str, note: str, unit: str, span: int, height: int) -> timeseries.Panel:
    legend = common.VizLegendOptions().show_legend(True)
    return (
        timeseries.Panel()
        .title(title)
        .description(note)
        .unit(unit)
        .span(span)
        .height(height)
        .axis_soft_min(0)
        .legend(legend)
        .tooltip(common.VizTooltipOptions().mode(options.TooltipDisplayMode.MULTI))
    )


def weekly(
    title: str, note: str, sql: str, unit: str = "short", span: int = 12, height: int = 9
) -> timeseries.Panel:
    chart = _chart(title, note, unit, span, height).show_points(options.VisibilityMode.ALWAYS)
    return chart.line_width(2).datasource(HISTORY).with_target(Sql(sql, "time_series"))


def trace(title: str, unit: str, series: dict[str, str], note: str = "") -> timeseries.Panel:
    """A chart from Prometheus. `series` maps each legend to its expression."""
    chart = _chart(title, note, unit, span=8, height=8).datasource(METRICS)
    for ref_id, (legend, expression) in zip("ABCDEF", series.items(), strict=False):
        query = prometheus.Dataquery().expr(expression).legend_format(legend)
        chart.with_target(query.range().ref_id(ref_id))
    return chart


def figure(title: str, expression: str, unit: str = "short", least: int = 0) -> stat.Panel:
    """The present value from Prometheus; red if it is under `least`."""
    steps = [model.Threshold(None, "red"), model.Threshold(least, "text")]
    return (
        stat.Panel()
        .title(title)
        .unit(unit)
        .span(3)
        .height(4)
        .graph_mode(options.BigValueGraphMode.NONE)
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .thresholds(dashboard.ThresholdsConfig().mode(model.ThresholdsMode.ABSOLUTE).steps(steps))
        .datasource(METRICS)
        .with_target(prometheus.Dataquery().expr(expression).instant().ref_id("A"))
    )


def gauges(title: str, note: str, expression: str, span: int, empty: str = "-") -> table.Panel:
    """A table of the present samples from Prometheus, with a column for each label."""
    query = prometheus.Dataquery().expr(expression).instant().format(PromQueryFormat.TABLE)
    untimed = model.DataTransformerConfig("organize", options={"excludeByName": {"Time": True}})
    panel = table.Panel().title(title).description(note).span(span).height(8).no_value(empty)
    return panel.with_transformation(untimed).datasource(METRICS).with_target(query.ref_id("A"))
