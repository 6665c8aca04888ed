"""Take erased posts out of topics, incidents, messages and what the analyst has typed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import polars as pl
from sqlalchemy import Connection

from upswell.curation.erasure.survey import ERASED, Traces
from upswell.pipeline.describe import label_for
from upswell.pipeline.features import Featuriser
from upswell.records import TOPIC_KINDS, PostKey
from upswell.store import changes, counts, erasure, incidents, posts, topics
from upswell.text.corpus import NO_TERM
from upswell.topics.model import Model
from upswell.trends.neighbours import direction_of
from upswell.trends.trail import Trail


class Mentions:
    """Works in the erasure's transaction, after the posts are deleted. Methods count changes."""

    def __init__(
        self,
        connection: Connection,
        featuriser: Featuriser,
        model: Model | None,
        traces: Traces,
        gone: pl.DataFrame,
    ) -> None:
        self._connection, self._featuriser, self._model = connection, featuriser, model
        self._traces, self._keys, self._texts = traces, set(posts.keys_of(gone)), set(gone["text"])
        self._segments = {  # those that no post is left in
            (field, value)
            for field in posts.SEGMENTS
            if gone[field].count()
            for value in set(gone[field].drop_nulls())
            - set(counts.read(connection, field)["value"])
        }
        self._found_in = cache(traces.found_in)

    def in_topics(self) -> int:
        changed = []
        for topic in topics.read(self._connection).values():
            words = tuple(word for word in topic.words if not self._found_in(word))
            typical = self._left(topic.typical)
            label = self._label(topic.label, typical, otherwise=", ".join(words[:3]))
            if (new := replace(topic, label=label, words=words, typical=typical)) != topic:
                changed.append(new)
        topics.save(self._connection, changed)
        return len(changed)

    def in_incidents(self) -> int:
        """Their figures stay as they were raised."""
        changed = []
        for incident in incidents.read(self._connection):
            new = replace(incident, evidence=self._left(incident.evidence))
            if incident.kind in TOPIC_KINDS:  # the others' labels are not customers' words
                label = self._label(new.label, new.evidence, otherwise=ERASED)
                new = replace(new, label=label, trail=new.trail and self._trail(new.trail))
            if (new.segment_field, new.segment_value) in self._segments:
                new = replace(new, segment_field=None, segment_value=None)
            if new != incident:
                changed.append(new)
        incidents.save(self._connection, changed)
        return len(changed)

    def in_messages(self) -> int:
        return erasure.reword_messages(self._connection, self._message)

    def in_notes(self) -> int:
        """Names, reasons for mutes, and the log. Not themes: routes depend on their spelling."""
        connection, blank = self._connection, self._traces.blank
        changed = erasure.reword_mutes(connection, blank)
        for topic in topics.read(connection).values():
            if topic.name and (name := blank(topic.name)) != topic.name:
                changes.set_column(connection, topic.topic_id, "name", name)
                changed += 1
        for change in changes.read(connection):
            detail = change.detail
            before = detail.before if detail.action == "theme" else self._typed(detail.before)
            detail = replace(detail, before=before, wording=self._typed(detail.wording))
            if detail != change.detail:
                changes.save(connection, replace(change, detail=detail))
                changed += 1
        return changed

    def themes_left(self) -> list[str]:
        themes = {topic.theme for topic in topics.read(self._connection).values() if topic.theme}
        return sorted(theme for theme in themes if self._traces.blank(theme) != theme)

    def _left(self, keys: Sequence[PostKey]) -> tuple[PostKey, ...]:
        return tuple(key for key in keys if key not in self._keys)

    def _label(self, old: str, keys: Sequence[PostKey], otherwise: str) -> str:
        if not self._found_in(old):
            return old
        left = posts.fetch(self._connection, posts.key_frame(keys), posts.READABLE)
        if self._model is None or left.is_empty():
            return otherwise
        direction = direction_of(self._featuriser.of(left).centred(self._model.mean).vectors)
        label = label_for(self._featuriser, self._model, left, direction)
        return label if label and not self._found_in(label) else otherwise

    def _trail(self, stored: dict[str, Any]) -> dict[str, Any]:
        trail = Trail.from_json(stored)
        rare = np.isin([signature.term for signature in trail.signatures], self._traces.terms)
        signatures = tuple(
            replace(signature, term=NO_TERM) if gone else signature
            for signature, gone in zip(trail.signatures, rare, strict=True)
        )
        return replace(trail, signatures=signatures).to_json() if rare.any() else stored

    def _message(self, part: Any) -> Any:
        if isinstance(part, list):
            return [self._message(item) for item in part]
        if not isinstance(part, dict):
            return part
        part = {name: self._message(value) for name, value in part.items()}
        if "quotes" in part:
            part["quotes"] = [quote for quote in part["quotes"] if quote not in self._texts]
        if (segment := part.get("segment")) and (
            segment["field"],
            segment["value"],
        ) in self._segments:
            part["segment"] = None
        of_a_topic = part.get("kind", TOPIC_KINDS[0]) in TOPIC_KINDS
        if of_a_topic and self._found_in(part.get("label", "")):
            part["label"] = ERASED
        return part

    def _typed(self, part: Any) -> Any:
        if isinstance(part, list):
            return [self._typed(item) for item in part]
        return self._traces.blank(part) if isinstance(part, str) else part
