"""Chooses a topic count for the online LDA, and says why."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

from upswell.analysis.scorecard.judge import Card

LEAST_COVERAGE = 0.9  # a few tight topics can be coherent by leaving most posts out
# About as much as a measure moves from one seed to the next.
_AS_GOOD = {"ami": 0.01, "npmi": 0.005}
_RELATED = 0.1  # AMI; under it, the labels are of something other than the subject
_CLEARLY = 0.95  # of the perplexity with no topics
_SHAKY = 0.4  # under this, paired topics share fewer than six of their ten words


@dataclass(frozen=True)
class Advice:
    topics: int
    reasons: list[str]


def recommend(cards: Sequence[Card], baseline_perplexity: float | None) -> Advice:
    """The fewest topics that do as well as any count: by the labels, or else by coherence."""
    cards = sorted(cards, key=attrgetter("topics"))
    counts = sorted({card.topics for card in cards})
    covering = [card for card in cards if card.coverage >= LEAST_COVERAGE]
    measure = "ami" if any((card.ami or 0) >= _RELATED for card in cards) else "npmi"

    def merit(card: Card) -> float:
        value = getattr(card, measure)
        return -1 if value is None else float(value)

    best = max(covering or cards, key=merit)
    chosen = next(c for c in covering or cards if merit(c) >= merit(best) - _AS_GOOD[measure])
    what = "coherence (NPMI" if measure == "npmi" else "agreement with the labels (AMI"
    reason = f"Of the counts tried ({', '.join(map(str, counts))}), {best.topics} has the best "
    reason += f"{what} {merit(best):.3f})"
    if 0 < len(covering) < len(cards):
        reason += f" among those that give {LEAST_COVERAGE:.0%} of the held-out posts a topic"
    if chosen is not best:
        reason += f"; {chosen.topics} is as good ({merit(chosen):.3f}), with less to read"
    if len(counts) == 1:
        reason = f"Only {chosen.topics} topics were tried; name more counts with --topics"
    reasons = [f"{reason}.", *_health(chosen, baseline_perplexity)]
    if measure == "npmi" and chosen.ami is not None:
        reasons.append(f"The labels have little to do with the topics (AMI {chosen.ami:.3f}).")
    if len(counts) > 1 and chosen.topics in (counts[0], counts[-1]):
        end = "fewest" if chosen.topics == counts[0] else "most"
        reasons.append(f"It is the {end} tried, so try beyond it with --topics.")
    return Advice(chosen.topics, reasons)


def _health(card: Card, baseline: float | None) -> list[str]:
    said = [f"With {card.topics} topics, {card.coverage:.0%} of the held-out posts get one."]
    if card.seed_stability is not None and card.resample_stability is not None:
        shaky = min(card.seed_stability, card.resample_stability) < _SHAKY
        said.append(
            f"Top words overlap by {card.seed_stability:.2f} across seeds and "
            f"{card.resample_stability:.2f} across samples"
            + (", which is low: read single topics with care." if shaky else ".")
        )
    if card.perplexity and baseline:
        verdict = (
            "better than" if card.perplexity < _CLEARLY * baseline else "little or no better than"
        )
        said.append(
            f"The topics predict unseen words {verdict} word frequencies alone "
            f"(perplexity {card.perplexity:,.0f} against {baseline:,.0f})."
        )
    return said
