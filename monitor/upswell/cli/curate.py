"""Adds the commands for curating topics, searching posts and erasing them."""

import typer

from upswell.cli import edits, erase, export, model_card, reshape, search, themes, topics

_CHANGE = "Change topics"


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel="Read the results")(search.search)
    app.command(rich_help_panel="Privacy")(erase.erase)
    topics.app.command()(themes.themes)
    topics.app.command()(edits.log)
    for command in (
        edits.rename,
        edits.merge,
        reshape.split,
        reshape.define,
        edits.reject,
        edits.theme,
        edits.mute,
        edits.unmute,
        edits.undo,
    ):
        topics.app.command(rich_help_panel=_CHANGE)(command)
    export.app.command("themes")(themes.export_themes)
    export.app.command("model-card")(model_card.model_card)
