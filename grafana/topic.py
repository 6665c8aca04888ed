"""One topic in depth. Alerts link here."""

from grafana_foundation_sdk.builders.dashboard import QueryVariable
from grafana_foundation_sdk.models.dashboard import Dashboard, VariableRefresh

from grafana.parts import (
    HISTORY,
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

# A link can set the variable to anything. Percent-encoded, it can hold no quote and no macro.
# A link to a topic that has since been merged shows the topic that it joined.
CHOSEN = "(SELECT shown_as FROM dashboard.topics WHERE topic_id::text = '${topic:percentencode}')"

_MENU = """\
SELECT t.topic_id::text AS __value,
       t.label || ' (' || t.topic_id || coalesce(', ' || nullif(t.status, 'active'), '') || ')'
           AS __text
FROM dashboard.topics t LEFT JOIN dashboard.standings s USING (topic_id)
ORDER BY t.status <> 'active', t.topic_id = 0, s.posts DESC NULLS LAST, t.topic_id"""


def _by_week(columns: str) -> str:
    return f"""
        SELECT starts_at AS "time", {columns}
        FROM dashboard.rates WHERE topic_id = {CHOSEN} AND $__timeFilter(starts_at) ORDER BY 1"""


def topic() -> Dashboard:
    menu = QueryVariable("topic").label("Topic").datasource(HISTORY).query(_MENU)
    frame = board("upswell-topic", "Upswell: topic", "now-16w", "1m")
    frame.with_variable(menu.refresh(VariableRefresh.ON_DASHBOARD_LOAD).allow_custom_value(False))
    frame.annotation(incident_marks(f"topic_id = {CHOSEN}"))
    blue = {"mode": "fixed", "fixedColor": "blue"}
    edge = {"color": blue, "custom__lineWidth": 0, "custom__showPoints": "never"}
    panels: list[Panel] = [
        listing(
            "Words",
            "The words and phrases that set this topic apart.",
            f"""
            SELECT label AS "Label", words AS "Words", theme AS "Theme", origin AS "Origin",
                   status AS "Status"
            FROM dashboard.topics WHERE topic_id = {CHOSEN}""",
            height=5,
        ),
        listing(
            "The latest whole week",
            "Usual is the rate over the four weeks before.",
            f"""
            SELECT week::text AS "Week", {STANDING}
            FROM dashboard.standings WHERE topic_id = {CHOSEN}""",
            height=4,
        ),
        weekly(
            "Posts per 10,000 orders, with the 95% interval",
            "A point stands at its week's start. A week with unknown orders has none, nor has one "
            "that was counted before the topic existed.",
            _by_week('per_10k_orders AS "Rate", low AS "Low", high AS "High"'),
            span=14,
            height=10,
        )
        .override_by_name("Rate", style(color=blue))
        .override_by_name("Low", style(**edge))
        .override_by_name("High", style(**edge, custom__fillBelowTo="Low", custom__fillOpacity=20)),
        weekly(
            "Posts and share of the conversation",
            "Neither needs orders.",
            _by_week('posts AS "Posts", share AS "Share"'),
            span=10,
            height=10,
        ).override_by_name("Share", style(unit="percentunit", custom__axisPlacement="right")),
        listing(
            "Typical posts",
            "Redacted, and read live: an erased or expired post is gone from here too.",
            f"""
            SELECT e.created_at AS "Written", e.text AS "Post"
            FROM dashboard.examples e JOIN dashboard.topics t USING (topic_id)
            WHERE t.shown_as = {CHOSEN} ORDER BY e.place, e.created_at LIMIT 20""",
            height=9,
        ),
        listing(
            "Segments in the last four weeks",
            'Whatever the time range. Segments of under five people are folded into "other".',
            f"""
            SELECT field AS "Field", value AS "Segment", posts AS "Posts",
                   share AS "Of this topic", usual_share AS "Of all posts",
                   round(per_10k_orders::numeric, 1) AS "Rate",
                   round(low::numeric, 1) || ' to ' || round(high::numeric, 1) AS "95% interval",
                   CASE WHEN per_10k_orders IS NULL THEN NULL
                        WHEN segment_orders THEN 'per 10k of its own orders'
                        ELSE 'per 10k of all orders' END AS "Unit",
                   since::text AS "Since"
            FROM dashboard.segments WHERE topic_id = {CHOSEN}
            ORDER BY field, value = 'other', posts DESC""",
            height=10,
        ),
        listing(
            "Incidents",
            "All of this topic's, whatever the time range.",
            f"""
            SELECT {INCIDENT}
            FROM dashboard.incidents WHERE topic_id = {CHOSEN} ORDER BY raised_at DESC""",
            height=6,
            empty="None",
        ),
        listing(
            "Posts behind the incidents",
            "The most typical of each incident's evidence, the newest incident first.",
            f"""
            SELECT i.id AS "Incident", e.created_at AS "Written", e.text AS "Post"
            FROM dashboard.incidents i JOIN dashboard.evidence e ON e.incident_id = i.id
            WHERE i.topic_id = {CHOSEN} ORDER BY i.raised_at DESC, e.place LIMIT 50""",
            empty="None",
        ),
    ]
    return filled(frame, panels)
