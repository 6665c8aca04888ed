"""`campaign` and `watchlist` incidents, from posts flagged at ingest. They wait for no tick."""

from collections import defaultdict, deque
from dataclasses import replace

import polars as pl

from upswell.calendar import DAY
from upswell.pipeline.evidence import MOST_EVIDENCE
from upswell.pipeline.ledger import Ledger
from upswell.records import Incident, PostKey
from upswell_alerts.settings import Kind

SPAN = 3 * DAY  # flags count together within this, and an incident ends after this long with none
CAMPAIGN_COPIES = 10


def review(
    ledger: Ledger, flags: pl.DataFrame, after_batch: int, not_before: int, watchlist_posts: int
) -> None:
    """Go through flags in time order. Those of earlier batches, or of the past, raise nothing."""
    recent: dict[tuple[Kind, str], deque[PostKey]] = defaultdict(deque)
    for at, post_id, kind, subject, batch in flags.iter_rows():
        run = recent[kind, subject]
        run.append(PostKey(at, post_id))
        while run[0].created_at <= at - SPAN:
            run.popleft()
        enough = len(run) >= (CAMPAIGN_COPIES if kind == "campaign" else watchlist_posts)
        if batch <= after_batch or at < not_before or not enough:
            continue
        close_quiet(ledger, at)
        # Floods that overlap in time are one campaign; each watched phrase is its own matter.
        same = [i for i in ledger.open_ones(kind) if kind == "campaign" or i.label == subject]
        if same:
            ledger.update(
                replace(same[0], trail={"last_seen": max(at, same[0].trail["last_seen"])})
            )
        else:
            ledger.open(_incident(kind, subject, list(run)))


def close_quiet(ledger: Ledger, now: int) -> None:
    for incident in ledger.open_ones("campaign", "watchlist"):
        if (ended := incident.trail["last_seen"] + SPAN) <= now:
            ledger.resolve(incident, ended)


def _incident(kind: Kind, subject: str, run: list[PostKey]) -> Incident:
    campaign = kind == "campaign"
    posts = "A post mentions" if len(run) == 1 else f"{len(run)} posts mention"
    return Incident(
        kind=kind,
        started_at=run[0].created_at,
        raised_at=run[-1].created_at,
        label="copies of one post" if campaign else subject,
        summary=(
            f"One post has been copied or retweeted {len(run)} times. No rate counts the copies."
            if campaign
            else f"{posts} a phrase on the watchlist."
        ),
        severity="info" if campaign else "critical",
        observed=len(run),
        evidence=tuple(run[:MOST_EVIDENCE]),
        trail={"last_seen": run[-1].created_at},
    )
