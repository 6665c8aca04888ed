"""A frozen version of the topics, which always gives a post the same answer."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from upswell.arrays import Flags, Floats, Ints, compiled, unit
from upswell.records import UNASSIGNED
from upswell.text.corpus import NO_TERM, Corpus, Signature
from upswell.text.vectors import cosines
from upswell.topics.step import infer, word_probabilities

PRIOR_MASS = 2.0  # the post's vector counts for as much as two of its words
PRIOR_TEMPERATURE = 0.05
LEAST_FIT = 0.2  # unrelated posts reach a cosine of about 0.15 by chance
_BUCKET_SHIFT = 18  # a term is looked up among those that share its top bits
EVERYWHERE = -2.0  # the reach of a learned topic
# A topic born of a few posts has seen few words, so its signature must speak for it.
_SIGNATURE_BONUS = 0.3
_FIRM_LEAD = 0.9  # with less, a post's words win it back for the learned topic that it came from


@dataclass(frozen=True)
class Scores:
    topic_ids: Ints  # each post's main topic
    proportions: Floats  # a column for each of the model's topics; zeros for an unassigned post
    fit: Floats  # the cosine with the nearest topic


@dataclass(frozen=True)
class Model:
    """A learned topic may take any post; a narrow one, only those that match its signature."""

    mean: Floats  # what post vectors are centred on
    terms: Ints  # sorted keys
    spellings: tuple[str, ...]  # each term as people write it
    topic_ids: Ints
    counts: Floats  # terms by topics
    sums: Floats  # of each topic's posts' vectors
    sizes: Floats  # each topic's posts; decayed, like the counts and the sums
    reaches: Floats
    markers: Ints  # a narrow topic's telling term
    firm: Flags  # see Signature

    @classmethod
    def empty(cls, mean: Floats) -> "Model":
        none, ids = np.empty(0, np.float32), np.empty(0, np.int64)
        sums = none.reshape(0, len(mean))
        terms, counts = np.empty(0, np.uint32), none.reshape(0, 0)
        return cls(mean, terms, (), ids, counts, sums, none, none, ids, np.empty(0, np.bool_))

    @cached_property
    def centroids(self) -> Floats:
        return unit(self.sums)

    @cached_property
    def probabilities(self) -> Floats:
        return word_probabilities(self.counts)

    @property
    def narrow(self) -> Ints:
        """The columns of the topics that have a signature."""
        return np.flatnonzero(self.reaches > EVERYWHERE)

    def column(self, topic_id: int) -> int:
        return int(np.flatnonzero(self.topic_ids == topic_id)[0])

    def signature(self, column: int) -> Signature:
        reach, term = float(self.reaches[column]), int(self.markers[column])
        return Signature(self.centroids[column], reach, term, bool(self.firm[column]))

    def slots(self, keys: Ints) -> Ints:
        """Each term's row in `counts`, or -1."""
        return _slots(keys, self.terms, self._buckets)

    def usage(self, keys: Ints) -> Floats:
        """The share of all posts that use each term."""
        used: Floats = np.append(self.term_totals, 0)[self.slots(keys)]
        return used / max(float(self.sizes.sum()), 1)

    @cached_property
    def term_totals(self) -> Floats:
        totals: Floats = self.counts.sum(axis=1)
        return totals

    @cached_property
    def _buckets(self) -> Ints:
        sizes = np.bincount(
            (self.terms >> _BUCKET_SHIFT) + 1, minlength=(1 << 32 - _BUCKET_SHIFT) + 1
        )
        return np.cumsum(sizes, dtype=np.int32)

    def score(self, corpus: Corpus, tally: Floats | None = None) -> Scores:
        if not len(self.topic_ids):
            nothing = np.zeros(len(corpus), np.float32)
            return Scores(nothing.astype(np.int64), nothing[:, None][:, :0], nothing)
        closeness = cosines(corpus.vectors, self.centroids)
        for column in self.narrow:
            inside = closeness[:, column] >= self.reaches[column]
            if self.markers[column] != NO_TERM:
                inside |= corpus.having(int(self.markers[column]))
            favoured = np.maximum(closeness[:, column], LEAST_FIT) + _SIGNATURE_BONUS
            closeness[:, column] = np.where(inside, favoured, -np.inf)
            if self.firm[column]:
                rivals = np.ix_(inside, self.reaches == EVERYWHERE)
                ceiling = favoured[inside, None] - _FIRM_LEAD
                closeness[rivals] = np.minimum(closeness[rivals], ceiling)
        fit = np.maximum(closeness.max(axis=1), np.float32(0))
        fits = fit >= LEAST_FIT
        weights = np.exp((closeness - fit[:, None]) / np.float32(PRIOR_TEMPERATURE))
        priors = _scaled(weights, fits * np.float32(PRIOR_MASS))
        slots = self.slots(corpus.terms.values)
        proportions = infer(corpus.terms.starts, slots, priors, self.probabilities, tally)
        main = np.where(fits, self.topic_ids[proportions.argmax(axis=1)], UNASSIGNED)
        return Scores(main, proportions, fit)

    def only(self, columns: Ints) -> "Model":
        per_topic = ("topic_ids", "sums", "sizes", "reaches", "markers", "firm")
        kept = {name: getattr(self, name)[columns] for name in per_topic}
        return replace(self, counts=np.ascontiguousarray(self.counts[:, columns]), **kept)

    def without(self, topic_id: int) -> "Model":
        return self.only(np.flatnonzero(self.topic_ids != topic_id))

    def with_topic(self, topic_id: int, posts: Corpus, signature: Signature) -> "Model":
        """Add a topic made of these posts, or make an existing one anew."""
        rest, slots = self.without(topic_id), self.slots(posts.terms.values)
        counts = np.bincount(slots[slots >= 0], minlength=len(self.terms)).astype(np.float32)
        return replace(
            rest,
            topic_ids=np.append(rest.topic_ids, topic_id),
            counts=np.column_stack([rest.counts, counts]),
            sums=np.vstack([rest.sums, signature.direction * np.float32(max(len(posts), 1))]),
            sizes=np.append(rest.sizes, np.float32(len(posts))),
            reaches=np.append(rest.reaches, np.float32(signature.reach)),
            markers=np.append(rest.markers, signature.term),
            firm=np.append(rest.firm, signature.firm),
        )

    def merged(self, topic_id: int, into: int) -> "Model":
        gone, kept = self.column(topic_id), self.column(into)
        counts, sums, sizes = self.counts.copy(), self.sums.copy(), self.sizes.copy()
        counts[:, kept] += counts[:, gone]
        sums[kept] += sums[gone]
        sizes[kept] += sizes[gone]
        reaches = self.reaches.copy()
        reaches[kept] = reaches[[kept, gone]].min()
        both = replace(self, counts=counts, sums=sums, sizes=sizes, reaches=reaches)
        return both.without(topic_id)

    def with_terms(self, terms: Ints, spellings: list[str]) -> "Model":
        """The same topics over another vocabulary. A new term starts with no counts."""
        order = np.argsort(terms)
        terms = terms[order].astype(np.uint32)
        slots = self.slots(terms)
        counts = np.zeros((len(terms), len(self.topic_ids)), np.float32)
        counts[slots >= 0] = self.counts[slots[slots >= 0]]
        return replace(
            self, terms=terms, spellings=tuple(spellings[i] for i in order), counts=counts
        )

    def to_arrays(self) -> dict[str, Ints | Floats]:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        return arrays | {"spellings": np.frombuffer("\n".join(self.spellings).encode(), np.uint8)}

    @classmethod
    def from_arrays(cls, arrays: dict[str, Ints | Floats]) -> "Model":
        spelled = arrays["spellings"].tobytes().decode()
        values = {field.name: arrays[field.name] for field in fields(cls)}
        return cls(**values | {"spellings": tuple(spelled.split("\n")) if spelled else ()})  # type: ignore[arg-type]


@compiled
def _scaled(weights: Floats, masses: Floats) -> Floats:
    """Scale each row to its mass, in place. Weights too small to matter become zero."""
    for post in range(len(weights)):
        row, total = weights[post], np.float32(1e-30)
        for k in range(len(row)):
            total += row[k]
        scale = masses[post] / total
        for k in range(len(row)):  # tiny numbers would turn subnormal, which is slow
            row[k] = row[k] * scale if row[k] > np.float32(1e-9) else np.float32(0)
    return weights


@compiled
def _slots(keys: Ints, terms: Ints, buckets: Ints) -> Ints:
    slots = np.full(len(keys), -1, np.int32)
    for i in range(len(keys)):
        bucket = keys[i] >> _BUCKET_SHIFT
        for slot in range(buckets[bucket], buckets[bucket + 1]):
            if terms[slot] == keys[i]:
                slots[i] = slot
    return slots
