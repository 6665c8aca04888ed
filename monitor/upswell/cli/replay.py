"""`upswell replay`."""

import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from upswell.cli.options import DEFAULT_STATE, Config, State, opened
from upswell.cli.output import progress_bar, tell
from upswell_connectors.errors import InputError

if TYPE_CHECKING:
    from upswell.settings import Settings
    from upswell.store.database import Store
    from upswell_connectors.records import Batch
    from upswell_connectors.settings import FieldMapping

PostsMap = Annotated[
    list[str] | None,
    typer.Option("--map", metavar="FIELD=PATH", help="Where a field is, as in text=body.content."),
]
Keep = Annotated[
    list[str] | None,
    typer.Option("--keep", metavar="COLUMN", help="Keep a further column with each post."),
]
DayFirst = Annotated[
    bool | None,
    typer.Option(
        "--day-first/--month-first", help="How to read 01/02/2025, if the file cannot tell."
    ),
]


def replay(
    posts: Annotated[
        list[Path] | None, typer.Argument(help="Files or folders of posts; - for standard input.")
    ] = None,
    orders: Annotated[
        list[Path] | None,
        typer.Option("--orders", metavar="FILE", help="Order totals or single orders."),
    ] = None,
    posts_map: PostsMap = None,
    orders_map: Annotated[
        list[str] | None,
        typer.Option("--orders-map", metavar="FIELD=PATH", help="Like --map, for the orders."),
    ] = None,
    keep: Keep = None,
    day_first: DayFirst = None,
    state: State = DEFAULT_STATE,
    config: Config = None,
) -> None:
    """Run files of posts through the monitor, in time order. Sends no notifications.

    A later replay, or `upswell run`, continues the same state. Posts already stored count once.

    Example: upswell replay reviews.csv tickets.jsonl --orders orders.csv
    """
    from upswell.store import state as stored

    if not (posts or orders):
        raise InputError("Name a file of posts, or --orders FILE, or both.")
    with opened(state, config) as (store, settings):
        with store.read() as connection:
            if stored.read(connection).synthetic:
                raise InputError(
                    f"{state} holds the demo's synthetic posts. Name another --state, or delete it."
                )
        mappings = (
            with_flags(settings.files.posts, posts_map, keep, day_first),
            with_flags(settings.files.orders, orders_map, None, day_first),
        )
        replay_files(store, settings, state, posts or [], orders or [], mappings, tell)


def replay_files(
    store: "Store",
    settings: "Settings",
    folder: Path,
    posts: Sequence[Path],
    orders: Sequence[Path],
    mappings: tuple["FieldMapping", "FieldMapping"],
    report: Callable[[str], None] = lambda line: None,
) -> None:
    """`report` is told how each file was read."""
    from datetime import UTC, datetime

    from upswell.cli.summary import show_summary
    from upswell.pipeline.replay import replay as run
    from upswell.views import history
    from upswell_connectors.files import read_orders, read_posts

    sys.setswitchinterval(0.0003)  # a thread that is back from compiled code waits this long
    now, zone = datetime.now(UTC), store.calendar.zone
    rejected_orders = 0

    def batches() -> Iterator["Batch"]:
        nonlocal rejected_orders
        for batch in read_orders(orders, mappings[1], zone, now, report):
            rejected_orders += len(batch.rejects)
            yield batch
        yield from read_posts(posts, mappings[0], zone, now, report)

    with progress_bar() as show:
        outcome = run(
            store,
            settings,
            batches(),
            now,
            lambda done, total: show("Replaying" if total else "Reading", done, total),
        )
    history.refresh(store)
    show_summary(store, settings, outcome, rejected_orders, folder)


def with_flags(
    mapping: "FieldMapping", pairs: list[str] | None, keep: list[str] | None, day_first: bool | None
) -> "FieldMapping":
    """A mapping from the settings, with what the flags override."""
    known = [name for name in type(mapping).model_fields if name not in ("metadata", "day_first")]
    changes: dict[str, object] = {"metadata": [*mapping.metadata, *(keep or [])]}
    for pair in pairs or []:
        name, equals, path = pair.partition("=")
        if not equals or name.strip().lower() not in known:
            raise InputError(f"{pair!r} is not FIELD=PATH. The fields are: {', '.join(known)}.")
        changes[name.strip().lower()] = path
    if day_first is not None:
        changes["day_first"] = day_first
    return mapping.model_copy(update=changes)
