"""Raises and resolves `feed` incidents, each change in one transaction with its messages."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from pydantic import BaseModel
from sqlalchemy import Connection

from upswell.calendar import DAY, MINUTE, date_of, moment_of
from upswell.daemon.announce import announce
from upswell.daemon.faults import Fault, Pulse, RejectShare, in_words
from upswell.daemon.watermark import Position
from upswell.records import Incident, IncidentEvent
from upswell.settings import Settings
from upswell.store import arrivals, incidents, memos, state
from upswell.store.database import Store
from upswell_connectors.records import Gap

_MEMO = "feed"
_GAP_SHOWN = DAY  # nothing mends lost messages, so that incident just expires
_OUTAGES = {
    "kafka": "Kafka cannot be read",
    "ingest": "reading has stopped",
    "evaluate": "evaluation has stopped",
}


class Memory(BaseModel):
    """Kept in the store, so that a restart or a new leader carries on."""

    watched_since: int
    rejects: RejectShare
    checked_at: int = 0
    placed_at: int = 0  # the last check that knew the position
    pulses: dict[str, Pulse] = {}
    suspected: dict[str, int] = {}  # since when each fault has been seen without a break
    mended: dict[str, int] = {}  # and since when each open incident's has not

    def steady(self, now: int, longest_break: int, placed: bool) -> bool:
        """False at the first look after a break, when what came meanwhile may yet be unread."""
        if now - self.checked_at > longest_break:
            self.suspected, self.mended = {}, {}
        steady = now - self.placed_at <= longest_break
        self.checked_at, self.placed_at = now, now if placed else self.placed_at
        return steady

    def pulse(self, name: str, figure: int, now: int) -> Pulse:
        pulse = self.pulses.setdefault(name, Pulse(figure, now, now))
        pulse.see(figure, now)
        return pulse


def recall(connection: Connection, now: datetime) -> Memory:
    if stored := memos.read(connection, _MEMO):
        return Memory.model_validate(stored)
    outcomes = state.outcomes(connection)
    before = RejectShare(sum(outcomes.values()), outcomes["rejected"])
    return Memory(watched_since=moment_of(now), rejects=before)


class FeedWatch:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._alerts = store, settings.alerts
        self._limits, self._posts_topics = settings.feed, settings.kafka.posts_topics
        self._grace = round(settings.feed.grace_minutes * MINUTE)

    def begin(self, now: datetime) -> None:
        """Before anything is read, so that an earlier replay's rejects are no surge."""
        with self._store.write() as connection:
            memos.save(connection, _MEMO, recall(connection, now).model_dump())

    def check(
        self, position: Position | None, outages: Mapping[str, str], now: datetime
    ) -> list[IncidentEvent]:
        """`position` is None while it is unknown. Then only the outages are judged."""
        moment = moment_of(now)
        with self._store.write() as connection:
            memory = recall(connection, now)
            if not memory.steady(moment, max(self._grace, MINUTE), position is not None):
                position = None
            held = incidents.read(connection, open_since=2**62)
            still_open = {i.trail["subject"]: i for i in held if i.kind == "feed"}
            memory.suspected = dict.fromkeys(still_open, moment) | memory.suspected
            faults = list(self._faults(connection, memory, position, outages, moment))
            judged = {
                subject: incident
                for subject, incident in still_open.items()
                if (position or subject in _OUTAGES)
                and (not subject.startswith("gap ") or moment - incident.raised_at > _GAP_SHOWN)
            }
            memory.suspected = {f.subject: memory.suspected.get(f.subject, moment) for f in faults}
            memory.mended = {
                s: memory.mended.get(s, moment) for s in judged if s not in memory.suspected
            }
            events = [
                _opened(fault, moment)
                for fault in faults
                if fault.subject not in still_open
                and (fault.sudden or moment - memory.suspected[fault.subject] >= self._grace)
            ]
            events += [
                _resolved(judged[subject], moment)
                for subject, since in memory.mended.items()
                if moment - since >= self._grace
            ]
            memos.save(connection, _MEMO, memory.model_dump())
            return self._record(connection, events, now)

    def report_gaps(self, gaps: Sequence[Gap], now: datetime) -> list[IncidentEvent]:
        """Any worker may call it. A gap that is met again, after a crash, is reported once."""
        moment = moment_of(now)
        with self._store.write() as connection:
            known = {incident.id for incident in incidents.read(connection)}
            events = []
            for gap in gaps:
                summary = f"Kafka no longer has a stored offset of {gap}."
                fault = Fault(f"gap {gap}", f"offsets lost in {gap.topic}", summary, moment)
                event = _opened(fault, moment, hashlib.sha256(str(gap).encode()).hexdigest()[:10])
                if event.incident.id not in known:
                    events.append(event)
            return self._record(connection, events, now)

    def _record(
        self, connection: Connection, events: list[IncidentEvent], now: datetime
    ) -> list[IncidentEvent]:
        if events:
            incidents.save(connection, (event.incident for event in events))
            announce(connection, events, self._alerts, self._store, now)
        return events

    def _faults(
        self,
        connection: Connection,
        memory: Memory,
        position: Position | None,
        outages: Mapping[str, str],
        now: int,
    ) -> Iterator[Fault]:
        for part, cause in outages.items():
            yield Fault(part, _OUTAGES[part], cause, memory.suspected.get(part, now))
        if position is None:
            return
        outcomes = state.outcomes(connection)
        memory.rejects.see(sum(outcomes.values()), outcomes["rejected"])
        if surge := memory.rejects.surge:
            summary = (
                f"{surge[0]:,} of the last {surge[1]:,} posts were rejected. "
                "`upswell rejects` gives the reasons."
            )
            yield Fault("rejects", "posts are being rejected", summary, now, sudden=True)
        existing = {partition.topic for partition in position.partitions}
        for topic in self._posts_topics:
            if topic not in existing:
                summary = f"Kafka has no topic {topic}. Create it, or correct kafka.posts_topics."
                since = memory.suspected.get(f"missing {topic}", now)
                yield Fault(f"missing {topic}", f"{topic} is missing", summary, since)
        if existing.intersection(self._posts_topics):
            yield from self._silences(memory, position, now)
            yield from self._stale_orders(connection, memory, position, now)

    def _silences(self, memory: Memory, position: Position, now: int) -> Iterator[Fault]:
        """Only new posts make a batch, so a scraper that keeps resending one page is silent."""
        figures = {"new posts": position.batch}
        for p in position.partitions:
            if p.topic in self._posts_topics and len(self._posts_topics) > 1:
                name = f"messages on {p.topic}"
                figures[name] = figures.get(name, 0) + p.end
        fixed, all_silent = self._limits.silence_minutes, False
        for name, figure in figures.items():
            pulse = memory.pulse(name, figure, now)
            allowed = round(fixed * MINUTE) if fixed else pulse.allowed_silence()
            if now - pulse.moved_at > allowed and (not all_silent or name in memory.suspected):
                all_silent |= name == "new posts"
                summary = (
                    f"There have been no {name} for {in_words(now - pulse.moved_at)}. "
                    "No alert can be raised on what does not arrive."
                )
                yield Fault(name, f"no {name}", summary, pulse.moved_at)

    def _stale_orders(
        self, connection: Connection, memory: Memory, position: Position, now: int
    ) -> Iterator[Fault]:
        """Orders are held against the posts' own dates, and only once Kafka has brought posts."""
        given = arrivals.orders_until(connection)
        if given is None or position.reached is None or not position.latest:
            return
        until, period_days = given
        pulse, calendar = memory.pulse("orders", until, now), self._store.calendar
        behind = calendar.day(position.reached) - until
        allowed = self._limits.orders_days + period_days - 1
        overdue = now - pulse.moved_at > pulse.habit() or "orders" in memory.suspected
        if behind >= allowed and overdue:
            summary = (
                f"Orders end on {date_of(until - 1)}, and posts run {behind + 1} days further. "
                "Rates per 10,000 orders are unknown for those days."
            )
            yield Fault("orders", "orders are stale", summary, calendar.midnight(until))


def _opened(fault: Fault, now: int, id: str = "") -> IncidentEvent:
    trail = {"subject": fault.subject}
    incident = Incident("feed", fault.since, now, fault.label, fault.summary, id, trail=trail)
    return IncidentEvent("opened", now, incident)


def _resolved(incident: Incident, now: int) -> IncidentEvent:
    return IncidentEvent("resolved", now, replace(incident, status="resolved", resolved_at=now))
