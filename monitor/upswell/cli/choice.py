"""`upswell choice`: what will each customer buy next?"""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from upswell.cli import output
from upswell.cli.options import TableOrJson
from upswell_connectors.errors import InputError

if TYPE_CHECKING:
    from upswell.analysis.choice.study import ChoiceResult


def _column(what: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(
        metavar="COLUMN", help=what, rich_help_panel="Columns (found from the file unless named)"
    )
    return option


def choice(
    purchases: Annotated[Path, typer.Argument(help="A file with one row a purchased item.")],
    predictions: Annotated[
        Path | None, typer.Option(help="Write each customer's likeliest next SKU to this CSV file.")
    ] = None,
    output_format: TableOrJson = "table",
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Seeds every model.")] = 0,
    customer: Annotated[str, _column("Who bought.")] = "",
    time: Annotated[str, _column("When they bought.")] = "",
    sku: Annotated[str, _column("What they bought.")] = "",
    product_column: Annotated[
        list[str] | None, _column("Describes the SKU, such as brand. Repeatable.")
    ] = None,
    customer_column: Annotated[
        list[str] | None, _column("Describes the customer, such as age. Repeatable.")
    ] = None,
    offer_column: Annotated[
        list[str] | None, _column("A price or promotion at the time. Repeatable.")
    ] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read 01/02/2025.")
    ] = None,
) -> None:
    """Compare models of what each customer buys next, and predict it."""
    try:
        from upswell.analysis.choice.columns import Columns
        from upswell.analysis.choice.reading import read_purchases
        from upswell.analysis.choice.study import study_choice
    except ModuleNotFoundError as error:
        raise InputError(
            f"This command needs {error.name}. Install it with: pip install 'upswell[analysis]'"
        ) from error

    if predictions:
        _check_destination(predictions, purchases)
    others = (tuple(names or ()) for names in (product_column, customer_column, offer_column))
    table = read_purchases(purchases, Columns(customer, time, sku, *others), day_first=day_first)
    with output.progress_bar() as progress:
        result = study_choice(table, seed=seed, progress=progress)

    if output_format == "json":
        output.show_json(_summary(result))
    else:
        headers = ("Model", "Tuning", "Held out", "Kappa", "Large", "Medium", "Small")
        output.show_table("", headers, _score_rows(result))
        for note in _notes(result):
            output.say(note)
    if predictions:
        output.spreadsheet_safe(result.predictions).write_csv(predictions)


def _check_destination(predictions: Path, purchases: Path) -> None:
    """Refuse now what would otherwise fail, or destroy the input, after minutes of work."""
    if predictions.is_dir() or not predictions.parent.is_dir():
        raise InputError(f"--predictions {predictions}: name a file in a folder that exists.")
    if predictions.exists() and purchases.exists() and predictions.samefile(purchases):
        raise InputError(f"--predictions {predictions} is the purchase file. Name another.")


def _summary(result: "ChoiceResult") -> dict[str, object]:
    summary = asdict(result)
    del summary["predictions"]
    return summary | {
        "held_out_from": result.held_out_from.isoformat(),
        "vote_gain": result.vote_gain,
    }


def _score_rows(result: "ChoiceResult") -> list[list[str]]:
    def percent(share: float | None) -> str:
        return "" if share is None else f"{share:.1%}"

    return [
        [
            score.name,
            percent(score.cross_validated),
            percent(score.accuracy),
            "" if score.kappa is None else f"{score.kappa:.3f}",
            *map(percent, score.sensitivity.values()),
        ]
        for score in result.models + result.baselines
    ]


def _notes(result: "ChoiceResult") -> list[str]:
    chosen = next(s for s in result.models + result.baselines if s.name == result.chosen)
    beats = "beats" if result.vote_gain > 0 else "does not beat"
    roles = {
        "Product columns": result.columns.product_columns,
        "Customer columns": result.columns.customer_columns,
        "Offer columns": result.columns.offer_columns,
        "Unused columns": result.unused_columns,
    }
    notes = [
        "Large, medium, small: mean sensitivity for each third of the SKUs, by sales.",
        f"{result.purchases:,} purchases of {result.skus:,} SKUs ({result.columns.sku!r}) by "
        f"{result.customers:,} customers ({result.columns.customer!r}). Held out: the last "
        f"{result.held_out:,}, from {result.held_out_from:%Y-%m-%d} ({result.columns.time!r}).",
        f"Predictions come from the {chosen.name}, which led in tuning. Its held-out accuracy is "
        f"{chosen.accuracy:.1%} (95% interval {chosen.low:.1%} to {chosen.high:.1%}).",
        f"The vote {beats} the best single model ({100 * result.vote_gain:+.2f} points).",
        *(f"{role}: {', '.join(map(repr, names))}." for role, names in roles.items() if names),
    ]
    if result.skipped:
        notes.append(f"Rows left out for want of a customer or a SKU: {result.skipped:,}.")
    return notes
