"""`emerging` and `rising` incidents. One problem is one incident, whichever test sees it."""

from dataclasses import replace
from typing import Literal

import numpy as np
import polars as pl

from upswell.arrays import Flags, Floats, Ints
from upswell.calendar import DAY, WEEK
from upswell.pipeline import evidence
from upswell.pipeline.births import Births
from upswell.pipeline.describe import label_for
from upswell.pipeline.evidence import Period
from upswell.pipeline.features import Featuriser
from upswell.pipeline.ledger import Ledger
from upswell.pipeline.modeller import Modeller
from upswell.records import TOPIC_KINDS, UNASSIGNED, Incident
from upswell.store import counts, posts
from upswell.store.database import Store
from upswell.text.corpus import NO_TERM, OUT_OF_REACH, Signature
from upswell.trends.chance import Exposure
from upswell.trends.neighbours import direction_of, is_new, outline
from upswell.trends.scan import Find, voices
from upswell.trends.surprise import LEAST_POSTS
from upswell.trends.trail import CALM_SPAN, Trail
from upswell.trends.window import Window

# A find is a known incident if it shares this many posts with it, or lies this close to it.
_SAME_POSTS = 0.4
_SAME_COSINE = 0.6
_SAME_COSINE_IF_CRITICAL = 0.3  # a large outage has many side effects
# People put one problem in quite different ways, but those all begin together.
_SAME_COSINE_IF_SIMULTANEOUS, _SIMULTANEOUS = 0.22, 3 * DAY
_SAME_RISE = 0.2  # of a weekly rise, likewise
_NEW_OLDER = 2.5  # older posts for each recent one; with more, a subject has a past
_RESHAPE_GROWTH = 1.6
_RESHAPE_SPAN = 2 * WEEK
_ESCALATION = 3  # times both the first day's posts and those expected
_ESCALATION_POSTS = 20
_MOST_READ = 2_000


class Problems:
    def __init__(
        self, store: Store, featuriser: Featuriser, modeller: Modeller, ledger: Ledger
    ) -> None:
        self._store, self._featuriser, self._modeller, self._ledger = (
            store,
            featuriser,
            modeller,
            ledger,
        )
        self._births = Births(store, featuriser, modeller)
        self._trails: dict[str, Trail] = {}

    def explained(self, window: Window, rows: Ints) -> Flags:
        """Which of these posts belong to an incident that is already known."""
        flags = np.zeros(len(rows), np.bool_)
        if len(rows):
            for incident in self._followed(window, rows):
                flags |= self._claims(incident, window, rows)
        return flags

    def report(self, find: Find, window: Window, exposure: Exposure) -> None:
        """Take a find of the scan's."""
        since = window.row_at(find.start)
        direction = direction_of(window.vectors[find.recent])
        signature, inside = outline(window, direction, since, _cost(find.chance))
        recent = find.recent
        if find.term != NO_TERM:
            if np.isin(recent, inside).mean() < 0.5:  # only the term holds these posts together
                signature = Signature(direction, OUT_OF_REACH, find.term)
            else:  # a word's users include strays
                recent = recent[np.argsort(~np.isin(recent, inside), kind="stable")]
        if self._joins(signature, recent, window):
            return
        new = is_new(window, find.recent) and find.older < _NEW_OLDER * len(find.recent)
        expected = find.older * find.chance / (1 - find.chance)
        scale = float(window.weights[recent].mean())
        period = Period(find.start, window.now)
        kind: Literal["emerging", "rising"] = "emerging" if new else "rising"
        self._open(
            kind, signature, recent, len(recent) * scale, expected * scale, period, window, exposure
        )

    def report_week(
        self,
        topic_id: int,
        observed: float,
        expected: float,
        period: Period,
        window: Window,
        exposure: Exposure,
    ) -> None:
        """Take a rise that the weekly test saw in a topic."""
        model = self._modeller.catalogue.model
        assert model is not None
        first, last = window.row_at(period.start), window.row_at(period.end)
        with self._store.read() as connection:
            merged = counts.counted_as(connection)
        sample = np.unique(np.linspace(window.start, last - 1, 50_000).astype(np.int64))
        main = pl.Series(model.score(window.take(sample)).topic_ids).replace(merged).to_numpy()
        own, before = (
            sample[(main == topic_id) & side] for side in (sample >= first, sample < first)
        )
        excess = 1 - expected / observed
        if len(own) < LEAST_POSTS or self.explained(window, own).mean() >= _SAME_RISE * excess:
            return
        # What the week's posts have over the topic's usual ones points at the extra posts.
        usual = window.vectors[before].mean(axis=0) if len(before) else 0
        extra: Floats = window.vectors[own].mean(axis=0) - expected / observed * usual
        own = voices(window, own[np.argsort(-(window.vectors[own] @ extra), kind="stable")])
        core = own[: max(LEAST_POSTS, round(len(own) * excess))]
        cost = _cost((window.end - first) / len(window))
        signature, _ = outline(window, direction_of(window.vectors[core]), first, cost)
        if len(own) >= LEAST_POSTS and not self._joins(signature, core, window):
            self._open(
                "rising", signature, own, observed, expected, period, window, exposure, topic_id
            )

    def escalate(self, window: Window, new: Ints) -> None:
        for incident in self._ledger.open_ones(*TOPIC_KINDS):
            trail = self._trail(incident)
            if incident.severity == "critical" or not trail.matches(window, new).any():
                continue
            level = trail.level(window, DAY)
            bar = max(_ESCALATION * max(trail.first_day_posts, level.expected), _ESCALATION_POSTS)
            if level.observed >= bar:
                figures = evidence.in_words(level.observed, level.expected, Period(0, DAY))
                self._ledger.escalate(
                    incident,
                    window.now,
                    observed=level.observed,
                    expected=level.expected,
                    summary=f"It has grown to {figures}",
                )

    def close_day(self, window: Window) -> None:
        """Resolve what has calmed down, and redraw newborn topics from their new posts."""
        for incident in self._ledger.open_ones(*TOPIC_KINDS):
            if incident.kind == "emerging" and window.now - incident.started_at <= _RESHAPE_SPAN:
                self._reshape(incident, window)
            if window.now - incident.raised_at >= CALM_SPAN and self._trail(incident).is_calm(
                window
            ):
                self._ledger.resolve(self._ledger[incident.id], window.now)
        recent = {incident.id for incident in self._ledger.since(window.now - WEEK, *TOPIC_KINDS)}
        self._trails = {key: trail for key, trail in self._trails.items() if key in recent}

    def _followed(self, window: Window, rows: Ints) -> list[Incident]:
        """The incidents that these posts could belong to. A rebuild leaves some with no trail."""
        return [
            i for i in self._ledger.since(int(window.times[rows].min()), *TOPIC_KINDS) if i.trail
        ]

    def _trail(self, incident: Incident) -> Trail:
        if incident.id not in self._trails:
            self._trails[incident.id] = Trail.from_json(incident.trail)
        return self._trails[incident.id]

    def _keep(self, incident: Incident, trail: Trail) -> None:
        self._trails[incident.id] = trail
        self._ledger.update(replace(incident, trail=trail.to_json()))

    def _claims(self, incident: Incident, window: Window, rows: Ints) -> Flags:
        times = window.times[rows]
        during = (times >= incident.started_at - DAY) & (
            times < (incident.resolved_at or window.now)
        )
        claimed: Flags = during & self._trail(incident).matches(window, rows)
        return claimed

    def _joins(self, signature: Signature, recent: Ints, window: Window) -> bool:
        """If these posts are a known problem, add their wording to it."""
        likeness = {}
        for incident in self._followed(window, recent):
            shared = self._claims(incident, window, recent).mean() / _SAME_POSTS
            alike = (self._trail(incident).directions @ signature.direction).max()
            if abs(incident.started_at - window.times[recent].min()) <= _SIMULTANEOUS:
                alike /= _SAME_COSINE_IF_SIMULTANEOUS
            else:
                alike /= (
                    _SAME_COSINE_IF_CRITICAL if incident.severity == "critical" else _SAME_COSINE
                )
            likeness[incident.id] = max(shared, alike if incident.status == "open" else 0)
        best = max(likeness, key=lambda key: likeness[key], default=None)
        if best is None or likeness[best] < 1:
            return False
        if (incident := self._ledger[best]).status == "open":
            self._keep(incident, self._trail(incident).widened(signature))
        return True

    def _open(
        self,
        kind: Literal["emerging", "rising"],
        signature: Signature,
        recent: Ints,
        observed: float,
        expected: float,
        period: Period,
        window: Window,
        exposure: Exposure,
        topic_id: int | None = None,
    ) -> None:
        catalogue = self._modeller.catalogue
        assert catalogue.model is not None
        with self._store.read() as connection:
            group = posts.fetch(connection, window.keys(recent[:_MOST_READ]), evidence.COLUMNS)
            merged = counts.counted_as(connection)
        if group.is_empty():
            return
        if topic_id is None:
            home, share = _main_topic(group)
            if share >= 0.5 and self._births.is_narrow(home):  # an earlier problem is back
                kind = "rising"
            if share >= 0.5 and kind == "rising" and merged.get(home) == UNASSIGNED:
                return  # the analyst called this topic noise
            topic_id = merged.get(home, home) or None
        if topic_id is None:
            kind = "emerging"
        label = label_for(self._featuriser, catalogue.model, group, signature.direction)
        if kind == "emerging":
            topic_id = self._births.give_birth(signature, recent, window) or topic_id
        label = label or (catalogue.topics[topic_id].title if topic_id else "a new subject")
        first = window.row_at(period.start)
        all_posts = window.posts_between(first, window.row_at(period.end))
        opening = "A new subject" if kind == "emerging" else "A known subject is rising"
        trail = Trail.of(signature, window, first, len(recent))
        incident = Incident(
            kind=kind,
            started_at=int(window.times[recent].min()),
            raised_at=window.now,
            label=label,
            summary=f"{opening}: {evidence.in_words(observed, expected, period)}",
            severity="critical"
            if evidence.is_critical(observed, expected, all_posts)
            else "warning",
            topic_id=topic_id,
            observed=round(observed),
            expected=round(expected, 2),
            trail=trail.to_json(),
        )
        with self._store.read() as connection:
            incident = evidence.with_posts(connection, self._store.calendar, incident, group)
        self._ledger.open(evidence.with_rate(replace(incident, id=""), period, window, exposure))

    def _reshape(self, incident: Incident, window: Window) -> None:
        trail, since = self._trail(incident), window.row_at(incident.started_at)
        core, topic_id = trail.signatures[0], incident.topic_id
        born = topic_id and self._modeller.catalogue.topics[topic_id].origin == "born"
        if not (topic_id and born and self._births.is_narrow(topic_id)) or core.term != NO_TERM:
            return
        claimed = since + np.flatnonzero(trail.matches(window, np.arange(since, window.end)))
        ending = window.now - incident.raised_at >= CALM_SPAN and trail.is_calm(window)
        if len(claimed) >= trail.shaped_posts * (1.1 if ending else _RESHAPE_GROWTH):
            around = replace(core, direction=direction_of(window.vectors[claimed]))
            self._births.draw(topic_id, around, claimed, window)
            self._keep(incident, replace(trail, shaped_posts=len(claimed)))


def _cost(chance: float) -> float:
    """For `outline`: an incident reaches as far as posts come at three times their rate."""
    return max(3 * chance / max(1 - chance, 0.1), 0.2)


def _main_topic(group: pl.DataFrame) -> tuple[int, float]:
    topic_id, count = group["topic_id"].value_counts().sort("count", "topic_id").row(-1)
    return topic_id, count / group.height
