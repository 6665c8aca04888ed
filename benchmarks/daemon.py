"""The daemon's speed: draining a backlog, the delay to /metrics, and CPU when idle.

    python -m benchmarks.daemon FOLDER

FOLDER comes from `benchmarks.load`. Each function runs the real `upswell run` with default settings
against the test broker. The broker and the producer share the machine with it, so they count in the
wall time; CPU seconds are the daemon's own. That broker answers a fetch with its whole backlog,
which adds to the daemon's peak memory.
"""

from __future__ import annotations

import argparse
import csv
import json
import tempfile
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from kafka import KafkaProducer

from tests.broker import Broker
from tests.daemon.process import Daemon, Feed, Metrics

_CPU, _POSTS = "process_cpu_seconds_total", "upswell_posts_total"
_PATIENCE_S = 3600
_NEW_SUBJECT = [
    f"{thing} {fault}"
    for thing in ("the trampoline", "our new trampoline", "my trampoline's frame")
    for fault in ("has rusty springs", "lost its springs", "has springs that snap")
]


@dataclass(frozen=True)
class Drain:
    posts: int
    counted_wall_s: float  # from the process's start until every post is counted
    counted_cpu_s: float
    evaluated_wall_s: float  # and until they are evaluated too, as at the end of a replay
    evaluated_cpu_s: float
    peak_resident_mb: float  # sampled twice a second


@dataclass(frozen=True)
class Delay:
    posts: int
    posts_per_s: float  # as achieved
    median_s: float
    p99_s: float
    worst_s: float
    publications: int  # model versions, each with its recount, during the run
    cpu_share: float


@contextmanager
def _feed() -> Iterator[Feed]:
    with tempfile.TemporaryDirectory() as folder:
        broker = Broker(Path(folder)).start()
        try:
            yield Feed(broker)
        finally:
            broker.stop()


def _producer(feed: Feed) -> closing[KafkaProducer]:
    address = feed.broker.address
    return closing(KafkaProducer(bootstrap_servers=address, linger_ms=10, batch_size=256_000))


def drain(folder: Path, state: Path, **settings: dict[str, object]) -> Drain:
    """Produce a stream to one partition, then time a daemon that starts on an empty `state`."""
    with _feed() as feed:
        with (folder / "orders.csv").open() as orders:
            feed.send(orders=list(csv.DictReader(orders)))
        posts = 0
        with _producer(feed) as producer, (folder / "posts.jsonl").open("rb") as lines:
            for line in lines:
                producer.send(feed.posts, line, partition=0)
                posts += 1
            producer.flush()
        counted, peak, started = None, 0.0, time.monotonic()
        with Daemon(state, kafka=feed.settings, **settings) as daemon:

            def evaluated() -> tuple[float, float] | None:
                nonlocal counted, peak
                found = daemon.metrics(*Metrics.PROGRESS, _CPU, "process_resident_memory_bytes")
                spent = (time.monotonic() - started, found.total(_CPU))
                peak = max(peak, found.total("process_resident_memory_bytes") or 0)
                if found.total(_POSTS) == posts:
                    counted = counted or spent
                return spent if found.done(posts) else None

            end = daemon.wait_until(evaluated, _PATIENCE_S, every=0.5)
            daemon.stop()
    return Drain(posts, *counted, *end, peak / 1e6)


def delay(
    folder: Path, state: Path, seconds: float = 60, rate: int = 1000, days: float = 8
) -> Delay:
    """Time each post from `send` until a scrape counts it. The posts are added to `state`.

    They take their texts from the stream in `folder`. Their event times go on from the state's
    newest post and span `days`, so that days and a week close. From a third of the way, one
    in 200 is on a new subject, so that a topic is born and the past is recounted.
    """
    total = round(seconds * rate)
    with (folder / "posts.jsonl").open("rb") as lines:
        samples = [json.loads(line) for line in islice(lines, total)]
    with _feed() as feed, Daemon(state, kafka=feed.settings) as daemon, _producer(feed) as producer:
        daemon.wait_until_ready().wait_until(lambda: daemon.metrics().total("upswell_leader"))
        before = daemon.metrics()
        start = before.total("upswell_newest_post_timestamp_seconds") or time.time() - days * 86_400
        sent_at: list[float] = []

        def produce() -> None:
            began, run = time.monotonic(), uuid.uuid4().hex[:8]
            for n, post in enumerate(islice(cycle(samples), total)):
                time.sleep(max(0, began + n / rate - time.monotonic()))
                at = datetime.fromtimestamp(start + (n + 1) / total * days * 86_400, UTC)
                new = {"id": f"{run}-{n}", "author": f"{run}-{n}", "created_at": at.isoformat()}
                if n > total / 3 and n % 200 == 0:
                    new["text"] = _NEW_SUBJECT[n // 200 % len(_NEW_SUBJECT)]
                sent_at.append(time.monotonic())
                producer.send(feed.posts, json.dumps(post | new).encode(), partition=0)

        shown_at: list[float] = []

        def all_shown() -> bool:
            shown = round((daemon.metrics(_POSTS).total(_POSTS) or 0) - before.total(_POSTS))
            shown_at.extend([time.monotonic()] * (shown - len(shown_at)))
            return shown >= total

        threading.Thread(target=produce, daemon=True).start()
        daemon.wait_until(all_shown, _PATIENCE_S, every=0.1)
        after = daemon.metrics()
        daemon.stop()

    def rise(name: str) -> float:
        return after.total(name) - before.total(name)

    waits, span = np.subtract(shown_at, sent_at), sent_at[-1] - sent_at[0]
    median, p99, worst = np.quantile(waits, (0.5, 0.99, 1)).tolist()
    publications = round(rise("upswell_model_version"))
    return Delay(total, total / span, median, p99, worst, publications, rise(_CPU) / span)


def idle(state: Path, seconds: float = 60, settle_s: float = 15) -> float:
    """The share of one core that a daemon uses with nothing to read, scraped every 15 s."""
    with _feed() as feed, Daemon(state, kafka=feed.settings) as daemon:
        daemon.wait_until_ready()
        time.sleep(settle_s)
        first = last = daemon.metrics().total(_CPU)
        started = time.monotonic()
        while (left := started + seconds - time.monotonic()) > 0:
            time.sleep(min(15, left))
            last = daemon.metrics().total(_CPU)
        share = (last - first) / (time.monotonic() - started)
        daemon.stop()
    return share


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=float, default=60)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        state = Path(scratch)
        print(json.dumps({"drain": asdict(drain(given.folder, state))}), flush=True)
        print(json.dumps({"idle_cpu_share": idle(state, given.seconds)}), flush=True)
        print(json.dumps({"delay": asdict(delay(given.folder, state, given.seconds))}))
