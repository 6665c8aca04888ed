"""The scorecard for people, on a terminal or a page."""

from markupsafe import Markup

from upswell.analysis.scorecard.judge import COVERED_BY, Card
from upswell.analysis.scorecard.methods import ONLINE
from upswell.analysis.scorecard.study import Scorecard
from upswell.analysis.wording import decimal, percent
from upswell.report.blocks import Block, Figure, Section, Table, Text

TITLE = "Topic models compared"
_MOST_SEGMENTS = 6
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
        Section("Scorecard", _scores(result)),
        Section("Coverage by language and channel", _coverage(result.models)),
        Section(f"Recommended: {advice.topics} topics", [Text(reason) for reason in reasons]),
    ]
    if page:
        charts = Section("By number of topics", _charts(result.models))
        found = [found[-1], *found[:-1], charts, _words(result)]
    return [section for section in found if section.blocks]


def _scores(result: Scorecard) -> list[Block]:
    labelled = result.labels is not None
    headers = ["Model", "Topics", "Perplexity", "NPMI", "UMass", "Diversity", "Exclusive"]
    headers += ["Seeds", "Samples", "Coverage", *["NMI", "Accuracy"] * labelled, "Seconds"]
    rows = [
        [
            card.name + " *" * card.seen_held_out,
            card.topics,
            decimal(card.perplexity, 0),
            decimal(card.npmi, 3),
            *map(decimal, (card.umass, card.diversity, card.exclusivity)),
            *map(decimal, (card.seed_stability, card.resample_stability)),
            percent(card.coverage),
            *[decimal(card.nmi, 3), percent(card.accuracy)] * labelled,
            decimal(card.seconds, 1),
        ]
        for card in result.models
    ]
    notes = [
        "Lower is better for perplexity and seconds, higher for the rest. Seeds and samples: how "
        "far top words stay the same with another seed, and on four fifths of the posts.",
        "The live model is the monitor's online LDA with your settings, trained on the training "
        "posts only.",
    ]
    if any(card.seen_held_out for card in result.models):
        notes.append("* It may have learned from the held-out posts, which would flatter it.")
    if result.pool:
        notes.append(f"Batch LDA, LSA and NMF learned from posts pooled by {result.pool}.")
    return [
        Table(headers, rows, sortable=True),
        *(Text(n, "note") for n in (*notes, *result.notes)),
    ]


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
