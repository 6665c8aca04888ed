"""The `upswell` command. Exit status: 0, 2 for bad usage, settings or input, and 1 otherwise."""

import atexit
import ctypes
import gc
import io
import os
import re
import sys
from typing import Annotated

import typer

from upswell.cli import core, curate, operate, studies
from upswell.cli.output import tell
from upswell_connectors.errors import InputError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
)
for commands in (core, curate, operate, studies):
    commands.register(app)

_M_ARENA_MAX = -8


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"upswell {version('upswell')}")
        raise typer.Exit


@app.callback()
def upswell(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Learn what customers write about, track it per 10,000 orders, and hear early of problems.

    Start with `upswell demo`. Settings come from --config and from `UPSWELL_<SECTION>__<KEY>`.
    """


def _refuse_undecoded(arguments: list[str]) -> None:
    """Python keeps bytes that it cannot decode as lone surrogates, which only a path can hold."""
    for argument in arguments:
        if re.search("[\ud800-\udfff]", argument) and not os.path.lexists(argument):
            raise InputError(f"{argument!r} is not UTF-8 text. Set the terminal to UTF-8.")


def main() -> None:
    # Batches are small and already run side by side: more threads would only wait for each other.
    for pool in ("OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"):
        os.environ.setdefault(pool, "1")
    # Batches make many short-lived tuples and next to no cycles.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)  # the last collection would only delay the exit
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_ARENA_MAX, 1)  # or glibc keeps a heap of freed arrays for every thread
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        _refuse_undecoded(sys.argv[1:])
        app(prog_name="upswell")
    except InputError as error:
        tell(f"Error: {error}")
        sys.exit(2)
    except Exception as error:
        if os.environ.get("UPSWELL_DEBUG"):
            raise
        cause = getattr(error, "orig", None) or error  # a database's own words, without the SQL
        tell(f"Error: {cause or type(cause).__name__}")
        sys.exit(1)
