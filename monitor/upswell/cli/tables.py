"""The tables that several commands print."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from upswell.cli.output import cell, say, show_table
from upswell.views.standings import COMPARED_WEEKS, Standings

_MEANINGS = {
    "counted": "in the rates",
    "duplicate": "resent with an id and time already stored",
    "campaign": "set apart as repeats, retweets or copy-paste floods",
    "rejected": "unusable; `upswell rejects` gives each reason",
}


def show_outcomes(title: str, posts: dict[str, int]) -> None:
    rows = [(outcome, f"{posts[outcome]:,}", meaning) for outcome, meaning in _MEANINGS.items()]
    read = sum(posts[outcome] for outcome in _MEANINGS)
    show_table(title, ("outcome", "posts", ""), [("read", f"{read:,}", ""), *rows])


def show_standings(title: str, standings: Standings, rows: pl.DataFrame) -> None:
    per_order = standings.unit == "per_10k_orders"

    def figure(value: float | None) -> str:
        return "" if value is None else cell(value) if per_order else f"{value:.1%}"

    def change(row: dict[str, Any]) -> str:
        if row["change"] is None:
            return "new" if row["usual"] == 0 and row["posts"] else ""
        return f"{row['change']:+z.0%}"

    unit = "per 10k orders" if per_order else "share of posts"
    show_table(
        f"{title}, week of {standings.week}" + " (so far)" * standings.partial,
        ("id", "topic", "posts", unit, "95% interval", f"vs {COMPARED_WEEKS} weeks"),
        [
            (
                r["topic_id"],
                r["label"],
                f"{r['posts']:,}",
                figure(r["rate"]),
                f"{figure(r['low'])} to {figure(r['high'])}",
                change(r),
            )
            for r in rows.iter_rows(named=True)
        ],
    )


def show_alerts(title: str, alerts: Sequence[dict[str, Any]]) -> None:
    if not alerts:
        say("No alerts.")
        say()
        return
    show_table(
        title,
        ("id", "raised", "kind", "status", "topic", "label", "posts", "expected"),
        [
            (
                a["id"],
                a["raised_at"][:16].replace("T", " "),
                a["kind"],
                a["status"],
                a["topic_id"],
                a["label"],
                cell(a["observed"]),
                cell(a["expected"]),
            )
            for a in alerts
        ],
    )
