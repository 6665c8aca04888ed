"""Adds the commands that run the monitor on files, and those that read its results."""

import typer

from upswell.cli import alerts, demo, export, rebuild, replay, report, status, topics

_RUN, _READ = "Run the monitor", "Read the results"


def register(app: typer.Typer) -> None:
    for runner in (demo.demo, replay.replay, rebuild.rebuild):
        app.command(rich_help_panel=_RUN)(runner)
    for reader in (status.status, alerts.alerts, report.report):
        app.command(rich_help_panel=_READ)(reader)
    for name, group in (("topics", topics), ("export", export)):
        app.add_typer(group.app, name=name, rich_help_panel=_READ)
