"""The metrics that are looked up at each scrape."""

import time
from collections import Counter
from collections.abc import Iterator
from statistics import fmean
from typing import get_args

from prometheus_client.core import Metric
from prometheus_client.registry import Collector
from sqlalchemy import Connection

from upswell.calendar import SECOND, day_number
from upswell.daemon import clock, metrics
from upswell.daemon.health import Health
from upswell.daemon.intake import Intake
from upswell.daemon.lease import Lease
from upswell.daemon.logs import describe
from upswell.pipeline.progress import Progress
from upswell.records import UNASSIGNED
from upswell.settings import Settings
from upswell.store import arrivals, incidents, models, posts, rejects, schema, state
from upswell.store.database import Store
from upswell.views.standings import standings
from upswell.views.status import active_topics
from upswell_alerts import outbox
from upswell_alerts.settings import Kind

_WEEK_KEPT_S, _WEEK_KEPT_IN_BACKLOG_S = 1.0, 15.0
_LABEL_CHARS = 80
_RECENT_FITS = 5


class StateCollector(Collector):
    def __init__(
        self, store: Store, settings: Settings, health: Health, intake: Intake, lease: Lease
    ) -> None:
        self._store, self._health, self._intake, self._lease = store, health, intake, lease
        self._kafka_topics, self._destinations = (
            settings.kafka.topics,
            settings.alerts.destinations(),
        )
        self._week: tuple[object, list[Metric]] = (None, [])
        self._vocabulary = (0, 0)  # a model's version, and its terms

    def collect(self) -> Iterator[Metric]:
        leading, found, problem = False, [], None
        try:
            with self._store.read() as connection:
                if leading := self._lease.confirmed(connection):
                    found = [
                        *self._progress(connection),
                        *self._alerts(connection),
                        *self._model(connection),
                        *self._latest_week(connection),
                        *self._lag(),
                    ]
        except Exception as error:
            problem = describe(error)
        self._health.report("metrics", problem)
        yield from found
        yield metrics.LEADER.of(leading)
        yield metrics.STORE_UP.of(problem is None)
        yield metrics.KAFKA_UP.of(not self._health.problems.keys() & ("start", "kafka"))
        yield metrics.HEALTHY.of(not self._health.stalled)

    def _progress(self, connection: Connection) -> Iterator[Metric]:
        yield metrics.POSTS.by({(name,): n for name, n in state.outcomes(connection).items()})
        held = rejects.count_by_kind(connection)
        yield metrics.REJECTS.by({(kind,): held.get(kind, 0) for kind in ("post", "order")})
        yield metrics.LAST_STORED.of(_seconds(arrivals.last_stored(connection)))
        yield metrics.NEWEST_POST.of(_seconds(posts.time_reached(connection)))
        yield metrics.EVALUATED.of(_seconds(state.read(connection).evaluated_until))
        if until := arrivals.orders_until(connection):
            yield metrics.ORDERS_UNTIL.of(_seconds(self._store.calendar.midnight(until[0])))

    def _lag(self) -> Iterator[Metric]:
        if survey := self._intake.survey:
            lags: Counter[str] = Counter()
            for partition in survey.position.partitions:
                lags[partition.topic] += partition.lag
            yield metrics.LAG.of(lags.total())
            yield metrics.TOPIC_LAG.by({(topic,): lag for topic, lag in lags.items()})
            yield metrics.TOPIC_EXISTS.by({(topic,): topic in lags for topic in self._kafka_topics})

    def _alerts(self, connection: Connection) -> Iterator[Metric]:
        still_open = Counter(i.kind for i in incidents.read(connection, open_since=2**62))
        yield metrics.ALERTS_OPEN.by({(kind,): still_open[kind] for kind in get_args(Kind)})
        unused = {name: dict.fromkeys(outbox.STATUSES, 0) for name in self._destinations}
        rows = unused | outbox.counts(connection, schema.outbox)
        yield metrics.OUTBOX.by({(to, s): n for to in rows for s, n in rows[to].items()})
        now = clock.now()
        oldest = outbox.oldest_pending(connection, schema.outbox) or now
        yield metrics.OUTBOX_AGE.of((now - oldest).total_seconds())

    def _model(self, connection: Connection) -> Iterator[Metric]:
        current = state.read(connection)
        if self._vocabulary[0] != current.model_version:
            arrays = models.published(connection)
            self._vocabulary = (current.model_version, len(arrays["terms"]) if arrays else 0)
        yield metrics.MODEL_VERSION.of(current.model_version)
        yield metrics.VOCABULARY.of(self._vocabulary[1])
        yield metrics.TOPICS.of(active_topics(connection))
        if current.progress and (fits := Progress.from_json(current.progress).fit.fit):
            yield metrics.MODEL_FIT.of(fmean(fits[-_RECENT_FITS:]))

    def _latest_week(self, connection: Connection) -> list[Metric]:
        # A commit of the evaluator's may have recounted it; a rename shows when the time is up.
        held: object = (state.read(connection).revision, time.monotonic() // _WEEK_KEPT_S)
        if self._intake.backlog:  # the week is long past, and the time is better spent on reading
            held = (None, time.monotonic() // _WEEK_KEPT_IN_BACKLOG_S)
        if held != self._week[0]:
            self._week = (held, list(self._topic_gauges(connection)))
        return self._week[1]

    def _topic_gauges(self, connection: Connection) -> Iterator[Metric]:
        if (week := standings(connection)) is None:
            return
        rows = week.rows.select("topic_id", "label", "posts", "rate").rows()
        sizes = {topic_id: size for topic_id, _, size, _ in rows}
        yield metrics.WEEK.of(_seconds(self._store.calendar.midnight(day_number(week.week))))
        yield metrics.UNASSIGNED_RATIO.of(sizes.get(UNASSIGNED, 0) / max(sum(sizes.values()), 1))
        yield metrics.TOPIC_INFO.by({(n, label[:_LABEL_CHARS]): 1 for n, label, _, _ in rows})
        yield metrics.TOPIC_POSTS.by({(topic_id,): size for topic_id, size in sizes.items()})
        if week.unit == "per_10k_orders":
            yield metrics.TOPIC_RATE.by({(topic_id,): rate for topic_id, _, _, rate in rows})


def _seconds(moment: int | None) -> float | None:
    return None if moment is None else moment / SECOND
