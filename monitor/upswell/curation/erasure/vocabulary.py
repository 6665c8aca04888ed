"""Take erased posts' rare terms out of a model, and out of the learner."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import orjson

from upswell.curation.erasure.survey import Traces
from upswell.store.models import Arrays
from upswell.text.corpus import NO_TERM
from upswell.text.tokens import pair_key, word_key
from upswell.topics.model import Model


def without_traces(model: Model, traces: Traces) -> Model:
    """The same object if it holds none. A term that others earn again is admitted again."""
    misspelled = [
        any(word.removeprefix("#") in traces.words for word in spelling.split(" "))
        for spelling in model.spellings
    ]
    gone = np.isin(model.terms, traces.terms) | np.array(misspelled, np.bool_)
    marked = np.isin(model.markers, traces.terms)
    if not gone.any() and not marked.any():
        return model
    kept = np.flatnonzero(~gone)
    model = model.with_terms(model.terms[kept], [model.spellings[slot] for slot in kept])
    return replace(model, markers=np.where(marked, NO_TERM, model.markers))


def learner_without_traces(held: Arrays, traces: Traces, authors: Sequence[int]) -> Arrays:
    """The learner also holds the words that wait for admission, and gensim's counts of phrases."""
    waits = ~np.isin(held["waiting_terms"], traces.terms)
    waits &= ~np.isin(held["waiting_authors"], np.array(authors, np.int64))
    total, counted = orjson.loads(held["phrase_counts"].tobytes())
    rare = set(traces.terms.tolist())
    counted = {phrase: n for phrase, n in counted.items() if rare.isdisjoint(_keys(phrase))}
    return (
        held
        | without_traces(Model.from_arrays(held), traces).to_arrays()
        | {name: held[name][waits] for name in ("waiting_terms", "waiting_authors")}
        | {"phrase_counts": np.frombuffer(orjson.dumps([total, counted]), np.uint8)}
    )


def _keys(phrase: str) -> list[int]:
    keys = [word_key(stem) for stem in phrase.split(" ")]
    return [*keys, pair_key(*keys)] if len(keys) == 2 else keys
