"""Options that several commands share, and opening the state that they name."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

if TYPE_CHECKING:
    from upswell.settings import Settings
    from upswell.store.database import Store

DEFAULT_STATE = Path("upswell-state")

State = Annotated[
    Path, typer.Option("--state", metavar="DIR", help="The folder that holds the state.")
]
Config = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="A TOML file of settings.")
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
TableOrJson = Annotated[
    Literal["table", "json"], typer.Option("--format", help="A table for people, or JSON.")
]
RowFormat = Annotated[
    Literal["table", "csv", "json", "jsonl"],
    typer.Option("--format", help="A table for people, or a format for programs."),
]


@contextmanager
def opened(state: Path, config: Path | None) -> Iterator[tuple["Store", "Settings"]]:
    from upswell.settings import load_settings
    from upswell.store.database import open_store

    settings = load_settings(config)
    store = open_store(state, settings)
    try:
        yield store, settings
    finally:
        store.close()


def pass_down(context: typer.Context, state: Path, config: Path | None) -> bool:
    """Let a group's `--state` and `--config` reach its subcommand. False if none was named."""
    if context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: {"state": state, "config": config}}
    return context.invoked_subcommand is not None
