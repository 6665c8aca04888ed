"""Replay: sort records by event time, then ingest and evaluate them as the daemon does."""

from collections import Counter
from collections.abc import Callable, Iterable
from datetime import datetime

from upswell.pipeline.evaluate import Evaluator
from upswell.pipeline.features import Featuriser
from upswell.pipeline.ingest import Ingester, Outcome
from upswell.pipeline.privacy import redact_batch
from upswell.pipeline.sorting import SortedOnDisk
from upswell.settings import Settings
from upswell.store import posts
from upswell.store.database import Store
from upswell_connectors.records import Batch

# Told how many posts are done, of how many; the total is None while files are being read.
OnProgress = Callable[[int, int | None], None]


def replay(
    store: Store,
    settings: Settings,
    batches: Iterable[Batch],
    now: datetime,
    on_progress: OnProgress = lambda done, total: None,
) -> Outcome:
    """Nothing is stored until every batch has been read, so a refused file changes nothing."""
    with SortedOnDisk() as spool:
        for batch in batches:
            spool.add(redact_batch(batch, store.secret))
            on_progress(spool.posts, None)
        featuriser = Featuriser(store.text)
        ingester = Ingester(store, settings, featuriser)
        evaluator = Evaluator(store, settings, featuriser=featuriser)
        totals: Counter[str] = Counter()
        done = 0
        for part in spool.parts():
            totals.update(vars(ingester.ingest(part, now)))
            done += part.posts.height
            with store.read() as connection:
                reached = posts.time_reached(connection)
            if reached and part.posts.height:
                # Not past this part, though newer posts are stored: the next part may fall between.
                evaluator.advance(min(reached, part.posts["created_at"][-1]))
            on_progress(done, spool.posts)
        evaluator.catch_up()
    return Outcome(**totals)
