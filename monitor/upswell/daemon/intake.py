"""The ingest loop, which every worker runs: poll, redact, store, and look how far it has come."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from upswell.calendar import moment_of, tick_start
from upswell.daemon import clock
from upswell.daemon.health import Health
from upswell.daemon.lease import Lease
from upswell.daemon.metrics import Instruments
from upswell.daemon.reader import Reader
from upswell.daemon.watermark import Position, Watermark
from upswell.pipeline.ingest import Ingester
from upswell.pipeline.privacy import redact_batch
from upswell.pipeline.progress import Progress
from upswell.settings import Settings
from upswell.store import arrivals, posts, state
from upswell.store.database import Store
from upswell_connectors.records import Batch, Gap, join_batches

_GATHER_S = 0.25  # a batch costs much the same at one post as at a few hundred
_POLL_EVERY_S = 0.05
_IDLE_WAIT_S = 0.9
_SURVEY_EVERY_S, _IDLE_SURVEY_EVERY_S = 1.0, 1.8
_FIRST_RETRY_S, _LONGEST_RETRY_S = 0.25, 5.0
# Each publication recounts all that lies ahead of the evaluator, so a backlog is read in step
# with it. A live feed never waits, nor does any for an evaluator that has stopped moving.
_BACKLOG_OFFSETS = 20_000
_AHEAD_POSTS = 20_000
_FIRST_STRIDE = 640  # it doubles with each batch: a young state publishes often
_WAIT_FOR_EVALUATOR_S, _EVALUATOR_PATIENCE_S = 0.1, 30.0


@dataclass(frozen=True)
class Survey:
    position: Position
    watermark: int | None


class Intake:
    """Other threads may read `survey`, which is None while Kafka or the store is away."""

    def __init__(
        self,
        store: Store,
        settings: Settings,
        health: Health,
        instruments: Instruments,
        lease: Lease,
        ingester: Ingester,
        on_gaps: Callable[[Sequence[Gap]], None],
    ) -> None:
        self._store, self._health, self._instruments = store, health, instruments
        self._on_gaps, self._batch_records = on_gaps, settings.daemon.batch_records
        self._ingester = ingester
        self._lease, self._reader = lease, Reader(store, settings.kafka, lease.shared)
        self._source = self._reader.source
        self._watermark = Watermark(settings.kafka.posts_topics)
        self.survey: Survey | None = None
        self._surveyed_at = float("-inf")
        self._evaluator_moved_at = time.monotonic()
        self._stored_since_survey = self._far_ahead = False

    def run(self, stopping: threading.Event) -> None:
        delay = _FIRST_RETRY_S
        while not stopping.is_set():
            done = False
            with self._health.attempt("ingest"):
                self._turn(stopping)
                done = True
            if done:
                delay = _FIRST_RETRY_S
            else:
                self.survey = None
                self._reader.rewind()
                stopping.wait(delay)
                delay = min(2 * delay, _LONGEST_RETRY_S)
        try:
            self._source.mirror()
        finally:
            self._reader.close()

    def _turn(self, stopping: threading.Event) -> None:
        if self._far_ahead:
            stopping.wait(_WAIT_FOR_EVALUATOR_S)
            self._look()
            return
        batch = self._gather(_GATHER_S if self._stored_since_survey else _IDLE_WAIT_S)
        if batch:
            self._store_batch(batch)
        age = time.monotonic() - self._surveyed_at
        every = _SURVEY_EVERY_S if batch else _IDLE_SURVEY_EVERY_S
        ran_dry = self._stored_since_survey and not batch
        if age >= every or ran_dry or self.backlog or not self.survey:
            self._look()

    def _gather(self, wait_s: float) -> Batch | None:
        parts: list[Batch] = []
        room, deadline = min(self._batch_records, self._stride), time.monotonic() + wait_s
        while room > 0 and (left := deadline - time.monotonic()) > 0:
            part = self._reader.poll(left, room)
            if not part.spans and not part.gaps:
                break
            if not parts:
                deadline = time.monotonic() + _GATHER_S
            parts.append(part)
            room -= part.posts.height + part.orders.height + len(part.rejects)
            if room > 0 and not self.backlog:
                time.sleep(_POLL_EVERY_S)
        return join_batches(parts) if parts else None

    def _store_batch(self, batch: Batch) -> None:
        if batch.gaps:  # first, so that no crash can pass over them in silence
            self._on_gaps(batch.gaps)
        with self._instruments.batch_seconds.time():
            outcome = self._ingester.ingest(redact_batch(batch, self._store.secret), clock.now())
        for name, count in vars(outcome).items():
            self._instruments.posts.labels(name).inc(count)
        self._instruments.orders.inc(batch.orders.height)
        self._instruments.gaps.inc(len(batch.gaps))
        self._health.progressed("ingest")
        self._stored_since_survey = True

    @property
    def _stride(self) -> int:
        return _FIRST_STRIDE << min(self.survey.position.batch if self.survey else 0, 10)

    @property
    def backlog(self) -> bool:
        survey = self.survey
        return survey is not None and survey.position.lag > _BACKLOG_OFFSETS

    def _look(self) -> None:
        before, position = self.survey, self._position()
        self._surveyed_at, self._far_ahead = time.monotonic(), False
        missing = self._source.missing_topics
        self._health.report("kafka", self._source.problem)
        self._health.report("topics", f"waiting for {', '.join(missing)}" if missing else None)
        self._health.started()
        if position is None:
            self.survey = None
            return
        self.survey = Survey(position, self._watermark.at(position))
        if self._stored_since_survey:
            self._source.mirror()
            self._stored_since_survey = False
        self._far_ahead = before is not None and self._is_far_ahead(self.survey, before.position)
        self._reader.watch(() if self._far_ahead else position.partitions, self._lease.held)
        stuck = ", ".join(f"{topic} partition {number}" for topic, number in self._reader.stuck)
        stalled = stuck and "ingest" in self._health.stalled  # in a backlog some always wait
        self._health.report("partitions", f"Messages wait unread in {stuck}" if stalled else None)
        if before and not self._source.problem and not stuck:
            self._health.progressed("ingest")

    def _position(self) -> Position | None:
        with self._store.read() as connection:
            current = state.read(connection)
            reached, stored_at = posts.time_reached(connection), arrivals.last_stored(connection)
            latest = arrivals.times_reached(connection)
        if (partitions := self._source.partitions()) is None:
            return None
        cursors = (current.batch, current.revision, current.evaluated_until)
        scanned = Progress.from_json(current.progress).batch if current.progress else 0
        now, unscanned = moment_of(clock.now()), current.batch > scanned
        return Position(now, *cursors, reached, stored_at, latest, partitions, unscanned)

    def _is_far_ahead(self, survey: Survey, before: Position) -> bool:
        evaluated, now = survey.position.evaluated_until, time.monotonic()
        ahead = posts.between(evaluated or 0, tick_start(survey.watermark or 0))
        far = False
        if self.backlog:
            most = min(_AHEAD_POSTS, self._stride // 2)
            with self._store.read() as connection:
                far = posts.count(connection, ahead, most=most) == most
        if not far or evaluated != before.evaluated_until:
            self._evaluator_moved_at = now
        return far and now - self._evaluator_moved_at < _EVALUATOR_PATIENCE_S
