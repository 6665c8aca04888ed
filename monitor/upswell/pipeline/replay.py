"""Replay: sort records by event time, then ingest and evaluate them as the daemon does."""

from collections import Counter, deque
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from datetime import datetime

from upswell.pipeline.evaluate import Evaluator
from upswell.pipeline.handover import Handover
from upswell.pipeline.ingest import Ingester, Outcome
from upswell.pipeline.privacy import redact_batch
from upswell.pipeline.sorting import SortedOnDisk
from upswell.settings import Settings
from upswell.store import posts
from upswell.store.database import Store
from upswell_connectors.records import Batch

_PARTS_AHEAD = 2  # evens out the two threads; the handover holds this many and one more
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
    with SortedOnDisk() as spool, ThreadPoolExecutor(1) as beside:

        def spooled(batch: Batch) -> None:
            spool.add(redact_batch(batch, store.secret))

        spooling = beside.submit(lambda: None)
        for batch in batches:
            spooling.result()
            spooling = beside.submit(spooled, batch)
            on_progress(spool.posts, None)
        spooling.result()
        return _run(store, settings, spool, now, on_progress, beside)


def _run(
    store: Store,
    settings: Settings,
    spool: SortedOnDisk,
    now: datetime,
    on_progress: OnProgress,
    beside: Executor,
) -> Outcome:
    """Each part is evaluated while the next ones are ingested."""
    handover = Handover()
    ingester = Ingester(store, settings, handover)
    evaluator = Evaluator(store, settings, handover=handover)
    totals: Counter[str] = Counter()
    evaluating: deque[Future[None]] = deque()
    done = 0
    for part in spool.parts():
        totals.update(vars(ingester.ingest(part, now)))
        with store.read() as connection:
            reached = posts.time_reached(connection)
        if reached and part.posts.height:
            if len(evaluating) == _PARTS_AHEAD:
                evaluating.popleft().result()
            # Not past this part, though newer posts may be stored: the next part lies between.
            watermark = min(reached, part.posts["created_at"][-1])
            evaluating.append(beside.submit(evaluator.advance, watermark, lazily=True))
        on_progress(done := done + part.posts.height, spool.posts)
    for pending in evaluating:
        pending.result()
    evaluator.catch_up()
    return Outcome(**totals)
