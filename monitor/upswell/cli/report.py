"""`upswell report`."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from upswell.cli.options import DEFAULT_STATE, Config, State, opened
from upswell.cli.output import say


def report(
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Where to write it. By default, in the state folder."),
    ] = None,
    week: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m-%d"],
            metavar="YYYY-MM-DD",
            help="Any day of the week to report on. By default, the latest whole week.",
        ),
    ] = None,
    state: State = DEFAULT_STATE,
    config: Config = None,
) -> None:
    """Write the week's report: one HTML file that works offline.

    Example: upswell report --out monday.html
    """
    from upswell.records import REPORT_FILE
    from upswell.report.weekly import write_report

    path = out or state / REPORT_FILE
    with opened(state, config) as (store, settings):
        write_report(path, store, settings, datetime.now(UTC), week.date() if week else None)
    say(f"Report: {path.absolute()}")
