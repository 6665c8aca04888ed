"""The scorecard for people, on a terminal or a page."""

from collections.abc import Callable, Mapping
from functools import partial

from markupsafe import Markup

from upswell.analysis.scorecard.judge import COVERED_BY, Card
from upswell.analysis.scorecard.methods import ONLINE
from upswell.analysis.scorecard.study import Scorecard
from upswell.analysis.wording import decimal, percent
from upswell.report.blocks import Block, Figure, Section, Table, Text

TITLE = "Topic models compared"
_MOST_SEGMENTS = 6
_Columns = Mapping[str, tuple[str, Callable[[float | None], str]]]  # a measure, and how to write it
_OF_WORDS: _Columns = {
    "NPMI": ("npmi", partial(decimal, places=3)),
    "UMass": ("umass", decimal),
    "Diverse": ("diversity", decimal),
    "Exclusive": ("exclusivity", decimal),
    "Seed": ("seed_stability", decimal),
    "Sample": ("resample_stability", decimal),
}
_OF_POSTS: _Columns = {
    "Perplexity": ("perplexity", partial(decimal, places=0)),
    "Covered": ("coverage", percent),
    "NMI": ("nmi", partial(decimal, places=3)),
    "AMI": ("ami", partial(decimal, places=3)),
    "Accuracy": ("accuracy", percent),
    "Seconds": ("seconds", partial(decimal, places=1)),
}
_CHARTS = {
    "npmi": "Coherence (NPMI): higher is better",
    "ami": "Agreement with the labels (AMI): higher is better",
    "perplexity": "Held-out perplexity: lower is better",
    "resample_stability": "Stability across samples: higher is better",
}
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x")  # there are more models than colours


def lead(result: Scorecard) -> str:
    if result.held_out_from:
        split = f"the latest {result.held_out:,}, from {result.held_out_from:%Y-%m-%d}"
    else:
        split = f"{result.held_out:,} drawn at random by the seed, since no time column was found"
    return f"{result.source}: {result.posts:,} posts and {result.words:,} words. Held out: {split}."


def sections(result: Scorecard, page: bool) -> list[Section]:
    advice = result.recommendation
    reasons = [
        *advice.reasons,
        f"To start a new state with it, set topics.count = {advice.topics}.",
    ]
    found = [
        Section("The topics' top words", _top_words(result)),
        Section("The held-out posts", _held_out(result)),
        Section("Coverage by language and channel", _coverage(result.models)),
        Section(f"Recommended: {advice.topics} topics", [Text(reason) for reason in reasons]),
    ]
    if page:
        charts = Section("By number of topics", _charts(result.models))
        found = [found[-1], *found[:-1], charts, _words(result)]
    return [section for section in found if section.blocks]


def _table(cards: list[Card], columns: _Columns) -> Table:
    """A column that no model has a figure for is left out."""
    shown = {
        header: [write(getattr(card, measure)) for card in cards]
        for header, (measure, write) in columns.items()
    }
    shown = {header: cells for header, cells in shown.items() if any(cells)}
    rows = [
        [card.name + " *" * card.seen_held_out, card.topics, *(c[row] for c in shown.values())]
        for row, card in enumerate(cards)
    ]
    return Table(["Model", "Topics", *shown], rows, sortable=True)


def _top_words(result: Scorecard) -> list[Block]:
    notes = [
        "Higher is better. Seed and sample: how far the words stay the same with another seed, "
        "and on four fifths of the posts.",
        "The live model is the monitor's online LDA with your settings, trained on the training "
        "posts only.",
    ]
    if result.pool:
        notes.append(f"Batch LDA, LSA and NMF learned from posts pooled by {result.pool}.")
    return [_table(result.models, _OF_WORDS), *(Text(note, "note") for note in notes)]


def _held_out(result: Scorecard) -> list[Block]:
    notes = ["Lower is better for perplexity and for the seconds that a fit takes.", *result.notes]
    if any(card.seen_held_out for card in result.models):
        notes.append("* It may have learned from the held-out posts, which would flatter it.")
    return [_table(result.models, _OF_POSTS), *(Text(note, "note") for note in notes)]


def _coverage(cards: list[Card]) -> list[Block]:
    segments = [
        (field, value)
        for field in COVERED_BY
        for value in list(cards[0].coverage_by[field])[:_MOST_SEGMENTS]
    ]
    rows = [
        [card.name, card.topics, *(percent(card.coverage_by[f][value]) for f, value in segments)]
        for card in cards
    ]
    headers = ["Model", "Topics", *(value for _, value in segments)]
    return [Table(headers, rows, sortable=True)] if segments else []


def _charts(cards: list[Card]) -> list[Block]:
    charts: list[Block] = []
    for measure, caption in _CHARTS.items():
        traces = [
            {
                "name": name,
                "x": [card.topics for card in own],
                "y": [getattr(card, measure) for card in own],
                "mode": "lines+markers",
                "marker": {"symbol": _SYMBOLS[number % len(_SYMBOLS)], "size": 8},
                "hovertemplate": Markup("%{x} topics: %{y:.3f}"),
            }
            for number, name in enumerate(dict.fromkeys(card.name for card in cards))
            if (own := [c for c in cards if c.name == name and getattr(c, measure) is not None])
        ]
        if traces:
            layout = {"xaxis": {"title": {"text": "Topics"}}}
            charts.append(Figure(caption, traces, layout, 360, caption))
    return charts


def _words(result: Scorecard) -> Section:
    count = result.recommendation.topics
    card = next(c for c in result.models if c.name == ONLINE and c.topics == count)
    rows = [[number, ", ".join(words)] for number, words in enumerate(card.words, 1)]
    return Section(f"The online LDA's {count} topics", [Table(["Topic", "Top words"], rows)])
