"""The analyst's first page: what is open, what has moved, and the weekly rates."""

from grafana_foundation_sdk.models.dashboard import Dashboard

from grafana.parts import (
    INCIDENT,
    STANDING,
    Panel,
    board,
    filled,
    incident_marks,
    listing,
    style,
    weekly,
)


def _leading_topics(column: str) -> str:
    """The eight largest topics and the four clearest movers, since a new problem is small."""
    return f"""
        SELECT starts_at AS "time", label || ' (' || topic_id || ')' AS metric, {column}
        FROM dashboard.rates
        WHERE $__timeFilter(starts_at) AND topic_id IN (
            (SELECT topic_id FROM dashboard.rates
             WHERE $__timeFilter(starts_at) AND topic_id <> 0
             GROUP BY topic_id ORDER BY sum(posts) DESC, topic_id LIMIT 8)
            UNION SELECT topic_id FROM dashboard.standings WHERE mover <= 4)
        ORDER BY 1, 2"""


def overview() -> Dashboard:
    frame = board("upswell-overview", "Upswell: overview", "now-16w", "1m")
    frame.annotation(incident_marks("kind IN ('emerging', 'rising', 'volume')"))
    panels: list[Panel] = [
        listing(
            "Figures as of",
            "If the first of these is old, silence means nothing: see the operations dashboard.",
            """
            SELECT evaluated_until AS "Evaluated until",
                   (SELECT max(week)::text FROM dashboard.standings) AS "Latest whole week begins",
                   (SELECT count(*) FROM dashboard.incidents WHERE status = 'open')
                       AS "Open incidents",
                   zone AS "Weeks follow the zone"
            FROM dashboard.about""",
            height=4,
        ),
        listing(
            "Open incidents",
            "All that are open now, whatever the time range.",
            f"""
            SELECT topic_id AS "Topic", {INCIDENT}
            FROM dashboard.incidents WHERE status = 'open' ORDER BY raised_at DESC""",
            height=7,
            empty="None",
        ),
        weekly(
            "Posts per 10,000 orders, by week",
            "The largest topics and the clearest movers. A point stands at its week's start. "
            "A week with unknown orders has none.",
            _leading_topics("per_10k_orders"),
            span=24,
            height=11,
        ),
        listing(
            "Movers",
            "The latest whole week against the four before it, where the change is unlikely to be "
            "noise. The clearest come first.",
            f"""
            SELECT topic_id AS "Topic", label AS "Label", {STANDING}
            FROM dashboard.standings WHERE mover IS NOT NULL ORDER BY mover""",
            height=7,
            empty="None",
        ),
        weekly(
            "Share of the conversation, by week",
            "Each topic's mean proportion over posts. It needs no orders.",
            _leading_topics("share"),
            "percentunit",
        ),
        weekly(
            "Posts and orders, by week",
            "The two sides of every rate.",
            """
            SELECT starts_at AS "time", all_posts AS "Posts", orders AS "Orders"
            FROM dashboard.rates WHERE topic_id = 0 AND $__timeFilter(starts_at) ORDER BY 1""",
        ).override_by_name("Orders", style(custom__axisPlacement="right")),
        listing(
            "Every topic in the latest whole week",
            "Usual is the rate over the four weeks before.",
            f"""
            SELECT topic_id AS "Topic", label AS "Label", {STANDING}
            FROM dashboard.standings ORDER BY posts DESC, topic_id""",
            height=12,
        ),
        listing(
            "Incidents in the time range",
            "Resolved ones too.",
            f"""
            SELECT topic_id AS "Topic", {INCIDENT}
            FROM dashboard.incidents WHERE $__timeFilter(raised_at) ORDER BY raised_at DESC""",
            empty="None",
        ),
    ]
    return filled(frame, panels)
