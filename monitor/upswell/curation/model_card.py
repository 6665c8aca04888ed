"""A model card: what the topics were learned from, how, how well, and what the analyst changed."""

from collections import Counter
from datetime import datetime
from importlib.metadata import version
from typing import Any

import numpy as np
from sqlalchemy import Connection

from upswell.pipeline.features import Featuriser
from upswell.records import UNASSIGNED
from upswell.settings import Settings
from upswell.store import counts, models, mutes, posts, search, topics
from upswell.store.database import Store
from upswell.text.corpus import Corpus
from upswell.text.tokens import PAIR
from upswell.topics import learning, ranking, step, vocabulary
from upswell.topics import model as scoring
from upswell.topics.model import Model
from upswell.views.changes import change_records
from upswell.views.status import status
from upswell.views.topics import standing, topic_list

_SAMPLE_POSTS = 20_000
_TOP_WORDS = 10
_LIMITS = (
    "A post counts once, under its main topic. Labels are phrases from posts, chosen by rule.",
    "The quality figures come from stored posts, which the model may have learned from.",
    "The settings are those in force now. Earlier versions may have been made with others.",
    "The topics describe those who write, who are not all customers. Nothing infers who they are.",
)


def model_card(
    connection: Connection, store: Store, settings: Settings, now: datetime
) -> dict[str, Any]:
    """JSON. It holds no post and no secret."""
    about, arrays = status(connection, store.calendar), models.published(connection)
    model = Model.from_arrays(arrays) if arrays else None
    stored = topics.read(connection).values()
    active = topic_list(connection).select("topic_id", "label", "origin", "posts", "words")
    return {
        "corpus": _corpus(connection, about),
        "preprocessing": {
            "redacted": ["e-mail addresses", "links", "handles", "card and phone numbers"],
            "authors": "keyed pseudonyms",
            "copies": "repeats, retweets and copy-paste floods are set apart",
            "language": store.text.language,
            "terms": "stems and two-word phrases, without small words",
            "authors_to_admit_a_word": vocabulary.AUTHORS_TO_ADMIT,
            "encoder": store.text.encoder,
        },
        "model": {
            "upswell": version("upswell"),
            "version": about["model_version"],
            "method": "online LDA (CVB0), with a prior from each post's vector",
            "seed": settings.topics.seed,
            "topics": dict(Counter(active["origin"])),
            "terms": len(model.terms) if model else 0,
            "minibatch": learning.MINIBATCH,
            "decay": learning.DECAY,
            "sweeps": step.SWEEPS,
            "smoothing": step.SMOOTHING,
            "prior_mass": scoring.PRIOR_MASS,
            "least_fit": scoring.LEAST_FIT,
        },
        "settings": {
            "time": {"zone": about["zone"], "week_start": about["week_start"]},
            **settings.model_dump(mode="json", include={"topics", "detection", "privacy"}),
        },
        "quality": _quality(connection, store, model) if model else {},
        "topics": active.to_dicts(),
        "overrides": {
            "names": {t.topic_id: t.name for t in stored if t.name},
            "themes": {t.topic_id: t.theme for t in stored if t.theme},
            "merged_into": {t.topic_id: t.counted_as for t in stored if t.counted_as},
            "noise": [t.topic_id for t in stored if standing(t)[0] == "noise"],
            "muted": [mute.topic_id for mute in mutes.active(connection, now) if mute.topic_id],
        },
        "changes": change_records(connection, store.calendar).to_dicts(),
        "limits": list(_LIMITS),
    }


def _corpus(connection: Connection, about: dict[str, Any]) -> dict[str, Any]:
    weeks = counts.all_weeks(connection)
    return {
        **{name: about[name] for name in ("posts", "first_post", "last_post", "unit", "synthetic")},
        "weeks": len(weeks),
        "weeks_counted_by_this_version": sum(
            week.model_version == about["model_version"] for week in weeks
        ),
        "weeks_with_expired_text": sum(week.expired for week in weeks),
        "segment_values": {
            field: counts.read(connection, field)["value"].n_unique() for field in posts.SEGMENTS
        },
    }


def _quality(connection: Connection, store: Store, model: Model) -> dict[str, Any]:
    sample = search.spread(connection, _SAMPLE_POSTS)
    corpus = Featuriser(store.text).of(sample).centred(model.mean)
    # A phrase always stands beside its own words, which would flatter coherence.
    words = np.flatnonzero(model.terms & PAIR == 0)
    tops = [
        model.terms[words[ranking.ranked(model.counts[words], k, "probability", _TOP_WORDS)[0]]]
        for k in range(len(model.topic_ids))
    ]
    if not len(corpus) or not (tops := [top for top in tops if len(top) > 1]):
        return {}
    scores, every = model.score(corpus), np.concatenate(tops)
    figures = {
        "npmi": np.mean([npmi(corpus, top.tolist()) for top in tops]),
        "diversity": len(np.unique(every)) / len(every),
        "unassigned_share": np.mean(scores.topic_ids == UNASSIGNED),
        "mean_fit": np.minimum(scores.fit, 1).mean(),
    }
    return {"sample_posts": len(corpus)} | {k: round(float(v), 3) for k, v in figures.items()}


def npmi(corpus: Corpus, terms: list[int]) -> float:
    """The mean over pairs of terms: 1 if posts always have both or neither, -1 if never both."""
    used = np.array([corpus.having(term) for term in terms], np.float64)
    together = used @ used.T / len(corpus)
    first, second = np.triu_indices(len(terms), 1)
    both, apart = together[first, second], together[first, first] * together[second, second]
    with np.errstate(divide="ignore", invalid="ignore"):
        values = np.log(both / apart) / -np.log(both)
    return float(np.select([both == 0, both == 1], [-1.0, 1.0], values).mean())
