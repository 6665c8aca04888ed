"""Figures and dates as the report writes them, and the sentences that it opens with."""

from collections.abc import Mapping
from datetime import date, timedelta
from typing import Any

import polars as pl

from upswell.report.blocks import Facts
from upswell.views.review import Review
from upswell_alerts.notification import Unit

UNITS: dict[Unit, str] = {"per_10k_orders": "per 10,000 orders", "share_of_posts": "share of posts"}
HANDFUL = 5  # from one post to three is no rise of 200%
_NAMED = 3  # alerts in the opening sentence


def number(value: float | None) -> str:
    """Three significant figures, to three decimals at most, or all of a whole number."""
    if value is None:
        return ""
    if isinstance(value, int) or value >= 99.95 or not value:
        return f"{value:,.0f}"
    return f"{value:#.3g}" if value >= 1 else f"{value:.3f}" if value >= 0.001 else "<0.001"


def amount(value: float | None) -> str:
    """An alert's observed or expected figure."""
    if value is None:
        return ""
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}" if value >= 0.1 else "<0.1"


def rate(value: float | None, unit: Unit) -> str:
    if value is None or unit == "per_10k_orders":
        return number(value)
    return f"{value:.1%}" if value >= 0.001 or not value else f"{value:.3%}"


def interval(row: Mapping[str, Any], unit: Unit) -> str:
    return "" if row["rate"] is None else f"{rate(row['low'], unit)} to {rate(row['high'], unit)}"


def change(row: Mapping[str, Any]) -> str:
    if row["change"] is None:
        return "new" if row["usual"] == 0 and row["posts"] else ""
    percent = round(100 * row["change"])
    return f"{percent:+,}%".replace("-", "−") if percent else "0%"


def day(value: date) -> str:
    return f"{value.day} {value:%b %Y}"


def count(how_many: int, noun: str) -> str:
    return f"{how_many:,} {noun}{'' if how_many == 1 else 's'}"


def shortened(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    last_space = text.rfind(" ", most - 20, most)
    return text[: last_space if last_space > 0 else most - 1] + "…"


def title(review: Review) -> str:
    week = review.standings.week
    return f"Week of {week.day} {week:%B %Y}" + ", so far" * review.standings.partial


def lead(review: Review, movers: pl.DataFrame, week_end: int) -> str:
    alerts = [a for a in review.alerts if a.current and not a.muted]
    sentences = ["No alerts."]
    if alerts:
        labels = list(dict.fromkeys(h.alert.label for h in review.highlights))[:_NAMED]
        named = [f"“{shortened(label, 60)}”" for label in labels]
        more = f" and {len(alerts) - len(named):,} more" * (len(alerts) > len(named))
        later = sum(a.incident.raised_at > week_end for a in alerts)
        since = " since the week ended" if later == len(alerts) else " in or since the week"
        opening = count(len(alerts), "alert") + since * bool(later)
        sentences = [f"{opening}: {', '.join(named)}{more}."]
    moves = {"rose": movers.filter(pl.col("z") > 0), "fell": movers.filter(pl.col("z") < 0)}
    if movers.height == 1:
        alerted = [alert.topic_id for alert in alerts] == movers["topic_id"].to_list()
        topic = "Its topic" if alerted else f"The topic “{shortened(movers['label'][0], 60)}”"
        verb = "rose" if moves["rose"].height else "fell"
        sentences.append(f"{topic} {verb} by more than the usual noise.")
    elif said := [f"{count(m.height, 'topic')} {verb}" for verb, m in moves.items() if m.height]:
        sentences.append(f"{' and '.join(said)} by more than the usual noise.")
    elif not review.standings.rows["usual"].count():
        sentences.append("Topics are not compared: this model counted no earlier week.")
    elif not review.standings.movers().height:
        sentences.append("No topic moved by more than the usual noise.")
    return " ".join(sentences)


def headline(review: Review) -> Facts:
    weeks = {row["week"]: row for row in review.trend.weeks.iter_rows(named=True)}
    now = weeks[review.standings.week]
    before = weeks.get(review.standings.week - timedelta(weeks=1))

    def figure(name: str, column: str) -> tuple[str, str, str]:
        # Part of a week has a rate like any other, but its totals cannot be compared.
        if not before or not before[column]:
            return name, number(now[column]), ""
        if column != "rate" and (now["partial"] or before["partial"]):
            return name, number(now[column]), "in part of the week" * now["partial"]
        moved = change({"change": now[column] / before[column] - 1})
        return name, number(now[column]), f"{moved} on the week before"

    figures = [figure("Posts", "posts")]
    if review.standings.unit == "per_10k_orders":
        figures += [figure("Orders", "orders"), figure("Posts per 10,000 orders", "rate")]
    else:
        active = sum(bool(p.topic and p.standing["posts"]) for p in review.profiles.values())
        figures.append(("Topics", number(active), "with posts in the week"))
    current = [a.incident for a in review.alerts if a.current and not a.muted]
    still_open = sum(incident.status == "open" for incident in current)
    remark = f"{still_open:,} still open" if current else ""
    return Facts([*figures, ("Alerts", number(len(current)), remark)])
