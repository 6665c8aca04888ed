"""`upswell topics themes` and `upswell export themes`."""

from upswell.cli.options import DEFAULT_STATE, Config, RowFormat, State, opened
from upswell.cli.output import show_rows, tell


def themes(
    format: RowFormat = "table", state: State = DEFAULT_STATE, config: Config = None
) -> None:
    """List the themes, with their topics and their figures for the latest whole week."""
    import polars as pl

    from upswell.views.standings import standings
    from upswell.views.themes import members, weekly_themes

    with opened(state, config) as (store, _), store.read() as connection:
        grouped, weekly = members(connection), weekly_themes(connection)
        latest = standings(connection)
    if not grouped and format == "table":
        tell("No themes yet. Make one with `upswell topics theme 3 8 --name Delivery`.")
        return
    rows = pl.DataFrame(list(grouped.items()), {"theme": str, "topics": list[int]}, orient="row")
    if format in ("table", "csv"):
        rows = rows.with_columns(pl.col("topics").cast(pl.List(pl.String)).list.join(" "))
    week = weekly.filter(week=latest.week) if latest else weekly.clear()
    show_rows([rows.join(week.drop("model_version"), on="theme", how="left").sort("theme")], format)


def export_themes(
    format: RowFormat = "table", state: State = DEFAULT_STATE, config: Config = None
) -> None:
    """Each theme's weekly posts and rate per 10,000 orders, with a 95% interval."""
    from upswell.views.themes import weekly_themes

    with opened(state, config) as (store, _), store.read() as connection:
        show_rows([weekly_themes(connection)], format)
