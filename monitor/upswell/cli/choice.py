"""`upswell choice`: what will each customer buy next?"""

from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from upswell.cli import output, studying
from upswell.cli.options import DEFAULT_STATE, Config, State, TableOrJson, opened
from upswell.cli.replay import DayFirst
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
    topic_mix: Annotated[
        bool, typer.Option("--topic-mix", help="Use the topics of each customer's stored posts.")
    ] = False,
    format: TableOrJson = "table",
    out: studying.Page = None,
    seed: studying.Seed = 0,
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
    day_first: DayFirst = None,
    state: State = DEFAULT_STATE,
    config: Config = None,
) -> None:
    """Compare models of what each customer buys next, and predict it."""
    studying.require_extra()
    from upswell.analysis.choice import sections
    from upswell.analysis.choice.columns import Columns
    from upswell.analysis.choice.reading import read_purchases
    from upswell.analysis.choice.study import study_choice
    from upswell.analysis.choice.topic_mix import topic_mix as mix_of
    from upswell.analysis.subjects import published
    from upswell.report.page import replaceable, write_private
    from upswell.settings import load_settings

    written = [("--predictions", predictions), ("--out", out)]
    studying.check_destinations(state, [purchases, config], written)
    if predictions and not replaceable(predictions, b"customer,sku\n"):
        raise InputError(
            f"{predictions} holds no earlier predictions, so it was kept. Name another file."
        )
    others = (tuple(names or ()) for names in (product_column, customer_column, offer_column))
    columns, mix = Columns(customer, time, sku, *others), None
    if topic_mix:
        with opened(state, config) as (store, _):
            table = read_purchases(purchases, columns, zone := store.calendar.zone, day_first)
            mix = mix_of(store, str(state), published(store, str(state)), table.frame["customer"])
    else:
        zone = load_settings(config).time.zone
        table = read_purchases(purchases, columns, zone, day_first)
    with studying.progress() as progress:
        result = study_choice(table, mix, seed=seed, progress=progress)
    result = replace(result, held_out_from=result.held_out_from.astimezone(zone))

    if format == "json":
        output.show_json(_summary(result))
    else:
        studying.show_sections(sections.lead(result), sections.sections(result, page=False))
    if predictions:
        write_private(predictions, output.spreadsheet_safe(result.predictions).write_csv())
    if out:
        page = sections.sections(result, page=True)
        studying.save_page(out, sections.TITLE, sections.lead(result), page)


def _summary(result: "ChoiceResult") -> dict[str, object]:
    summary = asdict(result)
    del summary["predictions"]
    return summary | {
        "held_out_from": result.held_out_from.isoformat(),
        "vote_gain": result.vote_gain,
    }
