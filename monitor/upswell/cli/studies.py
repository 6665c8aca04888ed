"""Registers the commands that need the `analysis` extra."""

import typer

from upswell.cli import choice, drivers, export, export_model, scorecard


def register(app: typer.Typer) -> None:
    for command in (scorecard.evaluate, scorecard.intrusion, drivers.drivers, choice.choice):
        app.command(rich_help_panel="Studies (the analysis extra)")(command)
    export.app.command()(export_model.model)
