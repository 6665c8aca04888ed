"""The choice study for people, on a terminal or a page."""

from markupsafe import Markup

from upswell.analysis.choice.study import ChoiceResult
from upswell.analysis.wording import decimal, percent
from upswell.report.blocks import Block, Figure, Section, Table, Text

TITLE = "What customers buy next"


def lead(result: ChoiceResult) -> str:
    columns = result.columns
    return (
        f"{result.purchases:,} purchases of {result.skus:,} SKUs ({columns.sku!r}) by "
        f"{result.customers:,} customers ({columns.customer!r}). Held out: the last "
        f"{result.held_out:,}, from {result.held_out_from:%Y-%m-%d} ({columns.time!r})."
    )


def sections(result: ChoiceResult, page: bool) -> list[Section]:
    rows = [
        [
            score.name,
            percent(score.cross_validated, 1),
            percent(score.accuracy, 1),
            decimal(score.kappa, 3),
            *(percent(share, 1) for share in score.sensitivity.values()),
        ]
        for score in result.models + result.baselines
    ]
    headers = ("Model", "Tuning", "Held out", "Kappa", "Large", "Medium", "Small")
    blocks: list[Block] = [Table(headers, rows, sortable=True), *_notes(result)]
    chart = Section("Accuracy on the held-out purchases", [_chart(result)])
    return [Section("Models", blocks), *[chart] * page]


def _notes(result: ChoiceResult) -> list[Text]:
    chosen = next(s for s in result.models + result.baselines if s.name == result.chosen)
    beats = "beats" if result.vote_gain > 0 else "does not beat"
    findings = [
        f"Predictions come from the {chosen.name}, which led in tuning. Its held-out accuracy is "
        f"{chosen.accuracy:.1%} (95% interval {chosen.low:.1%} to {chosen.high:.1%}).",
        f"The vote {beats} the best single model ({100 * result.vote_gain:+.2f} points).",
    ]
    roles = {
        "Product columns": result.columns.product_columns,
        "Customer columns": result.columns.customer_columns,
        "Offer columns": result.columns.offer_columns,
        "Unused columns": result.unused_columns,
    }
    notes = [
        "Large, medium, small: mean sensitivity for each third of the SKUs, by sales.",
        *(f"{role}: {', '.join(map(repr, names))}." for role, names in roles.items() if names),
    ]
    if result.customers_with_posts:
        notes.append(f"Customers with a topic mix from posts: {result.customers_with_posts:,}.")
    if result.skipped:
        notes.append(f"Rows left out for want of a customer or a SKU: {result.skipped:,}.")
    return [*map(Text, findings), *(Text(note, "note") for note in notes)]


def _chart(result: ChoiceResult) -> Figure:
    traces = [
        {
            "name": name,
            "x": [score.accuracy for score in scores],
            "y": [score.name for score in scores],
            "mode": "markers",
            "marker": {"size": 9},
            "error_x": {
                "array": [score.high - score.accuracy for score in scores],
                "arrayminus": [score.accuracy - score.low for score in scores],
            },
            "hovertemplate": Markup("%{x:.1%}<extra></extra>"),
        }
        for name, scores in (("Models", result.models), ("Rules of thumb", result.baselines))
    ]
    layout = {"xaxis": {"tickformat": ".0%"}, "yaxis": {"autorange": "reversed"}}
    caption = "Each model's accuracy, with its 95% interval."
    return Figure(caption, traces, layout, caption=caption)
