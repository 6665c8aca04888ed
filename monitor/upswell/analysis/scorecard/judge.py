"""Puts every model through the same test."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

import numpy as np
import polars as pl
from scipy.sparse import vstack

from upswell.analysis.scorecard import measures
from upswell.analysis.scorecard.documents import Documents
from upswell.analysis.scorecard.methods import NO_TOPIC, Fitted
from upswell.arrays import Flags, Floats

COVERED_BY = ("language", "channel")
_LEAST_POSTS = 20  # of a language or channel, for its coverage to mean something


@dataclass(frozen=True)
class Card:
    """One model's row of the scorecard."""

    name: str
    topics: int
    asked: int | None  # None where the model chose
    perplexity: float | None
    npmi: float | None
    umass: float | None
    diversity: float | None
    exclusivity: float | None
    coverage: float
    coverage_by: Mapping[str, Mapping[str, float]]
    words: list[list[str]] = field(repr=False)
    nmi: float | None = None
    ami: float | None = None
    accuracy: float | None = None
    seed_stability: float | None = None
    resample_stability: float | None = None
    seconds: float | None = None  # of processor time, for one fit
    seen_held_out: bool = False


class Judge:
    def __init__(
        self, training: Documents, held_out: Documents, labels: pl.Series | None, seed: int
    ) -> None:
        """`labels` are those of the held-out posts."""
        self._held_out, self._labels = held_out, labels
        self._coherence = measures.Coherence(vstack([training.bags, held_out.bags]).tocsr())
        self._shown, self._hidden = held_out.halves(np.random.default_rng(seed))
        uses = np.asarray(training.bags.sum(axis=0)).ravel()
        self._usual = uses / uses.sum()

    def baseline_perplexity(self) -> float | None:
        """That of word frequencies alone, with no topics."""
        nothing = np.zeros((len(self._shown), 0))
        return self._perplexity(nothing, np.zeros((0, len(self._usual))))

    def _perplexity(self, mix: Floats, weights: Floats) -> float | None:
        return measures.perplexity(mix, weights, self._shown.bags, self._hidden, self._usual)

    def card(self, name: str, asked: int | None, fitted: Fitted) -> Card:
        top, main = measures.top_words(fitted.weights), fitted.main_topics(self._held_out)
        perplexity, agreement = None, {}
        if fitted.generative and len(self._shown):
            perplexity = self._perplexity(fitted.mix(self._shown), fitted.weights)
        if self._labels is not None:
            labels = self._labels.drop_nulls().rank("dense").to_numpy()
            labelled = self._labels.is_not_null().to_numpy()
            agreement = asdict(measures.agreement(main[labelled], labels))
        return Card(
            name=name,
            topics=len(fitted.weights),
            asked=asked,
            perplexity=perplexity,
            npmi=self._coherence.npmi(top),
            umass=self._coherence.umass(top),
            diversity=measures.diversity(top),
            exclusivity=measures.exclusivity(fitted.weights, top),
            coverage=float(np.mean(main != NO_TOPIC)),
            coverage_by={name: self._coverage(name, main != NO_TOPIC) for name in COVERED_BY},
            words=[[self._held_out.reader.words[word] for word in words] for words in top],
            **agreement,
        )

    def _coverage(self, name: str, covered: Flags) -> dict[str, float]:
        rows = pl.DataFrame({"value": self._held_out.posts[name], "covered": covered}).drop_nulls()
        groups = rows.group_by("value").agg(pl.mean("covered"), pl.len())
        common = groups.filter(pl.col("len") >= _LEAST_POSTS).sort(
            -pl.col("len").cast(int), "value"
        )
        return dict(common.drop("len").iter_rows())
