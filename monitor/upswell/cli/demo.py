"""`upswell demo`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from upswell.cli.options import DEFAULT_STATE, Config, State, opened
from upswell.cli.output import say, tell
from upswell.cli.replay import replay_files
from upswell_connectors.errors import InputError

if TYPE_CHECKING:
    from upswell.demo.retailer import Stream
    from upswell.store.database import Store
    from upswell_connectors.settings import KafkaSettings


def demo(
    kafka: Annotated[
        bool,
        typer.Option(
            "--kafka", help="Produce the stream to Kafka, for `upswell run` on this --state."
        ),
    ] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Only write the stream, as files to replay.")
    ] = None,
    weeks: Annotated[int, typer.Option(min=6, max=104, help="How long the stream is.")] = 12,
    seed: Annotated[int, typer.Option(min=0, help="Another seed gives another stream.")] = 0,
    state: State = DEFAULT_STATE,
    config: Config = None,
) -> None:
    """Run a synthetic retailer's posts and orders through the real pipeline.

    Its stream ends last Sunday. It holds a sale, which should raise nothing, and a new problem.
    """
    import tempfile
    from datetime import UTC, datetime, timedelta

    from upswell.demo.retailer import generate
    from upswell_connectors.settings import FieldMapping

    today = datetime.now(UTC).date()
    stream = generate(today - timedelta(days=today.weekday(), weeks=weeks), weeks, seed)
    tell(f"A synthetic retailer: {len(stream.posts):,} generated posts over {weeks} weeks.")
    if kafka:
        with opened(state, config) as (store, everything):
            _refuse_used_topics(everything.kafka)
            _claim(store, state)
        _produce(stream, everything.kafka)
    elif out:
        say("Wrote {} and {}.".format(*_write(stream, out)))
    else:
        with opened(state, config) as (store, everything), tempfile.TemporaryDirectory() as folder:
            _claim(store, state)
            posts, orders = _write(stream, Path(folder))
            replay_files(
                store, everything, state, [posts], [orders], (FieldMapping(), FieldMapping())
            )


def _refuse_used_topics(settings: "KafkaSettings") -> None:
    from upswell_connectors.kafka_clients import used_topics

    if used := used_topics(settings):
        raise InputError(
            f"Kafka already has messages in {' and '.join(used)}, and generated ones must not "
            "join them. Name empty topics in kafka.posts_topics and kafka.orders_topics."
        )


def _produce(stream: "Stream", settings: "KafkaSettings") -> None:
    from upswell_connectors.kafka_clients import produce

    for topic in settings.orders_topics[:1]:
        produce(settings, topic, stream.orders)
    produce(settings, settings.posts_topics[0], stream.posts)
    say(f"Produced {len(stream.posts):,} posts to {settings.posts_topics[0]}.")


def _write(stream: "Stream", folder: Path) -> tuple[Path, Path]:
    import polars as pl

    folder.mkdir(parents=True, exist_ok=True)
    pl.DataFrame(stream.posts, infer_schema_length=None).write_ndjson(folder / "posts.jsonl")
    pl.DataFrame(stream.orders).write_csv(folder / "orders.csv")
    return folder / "posts.jsonl", folder / "orders.csv"


def _claim(store: "Store", folder: Path) -> None:
    """An earlier demo gives way. Real data never does, nor is it mixed with generated posts."""
    from upswell.store import orders, state

    with store.write() as connection:
        if state.read(connection).synthetic and not state.offsets(connection):
            state.wipe(connection)
        elif any(state.outcomes(connection).values()) or orders.span(connection):
            raise InputError(f"{folder} already holds data. Give the demo another --state.")
        state.update(connection, synthetic=True)
