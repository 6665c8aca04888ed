"""`upswell export`."""

from typing import Annotated, Literal

import typer

from upswell.cli.options import DEFAULT_STATE, Config, RowFormat, State, opened, pass_down
from upswell.cli.output import show_rows, tell

app = typer.Typer(no_args_is_help=True)


@app.callback()
def export(context: typer.Context, state: State = DEFAULT_STATE, config: Config = None) -> None:
    """Write rates or posts to standard output."""
    pass_down(context, state, config)


@app.command()
def rates(
    by: Annotated[
        Literal["channel", "product", "region", "language"] | None,
        typer.Option(help="Break down by a segment, with its own orders where they are given."),
    ] = None,
    format: RowFormat = "table",
    state: State = DEFAULT_STATE,
    config: Config = None,
) -> None:
    """Each topic's weekly posts and rate per 10,000 orders, with a 95% interval."""
    from upswell.views.rates import weekly_rates

    with opened(state, config) as (store, _), store.read() as connection:
        rows = weekly_rates(connection, by or "").drop("all_posts")
    if rows.height and not rows["orders"].count():
        tell("No week has all its orders, so the rates are empty. `share` is the share of posts.")
    show_rows([rows], format)


@app.command()
def posts(format: RowFormat = "table", state: State = DEFAULT_STATE, config: Config = None) -> None:
    """Every counted post, redacted, with its topic and metadata."""
    from upswell.views.posts import counted_posts

    with opened(state, config) as (store, _), store.read() as connection:
        show_rows(counted_posts(connection, store.calendar), format)
