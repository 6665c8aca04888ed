"""A real `upswell run` process, and topics to feed it by.

feed = Feed(broker)
feed.send(stream.posts, stream.orders)
with Daemon(tmp_path / "state", kafka=feed.settings, store={"url": postgres_url}) as daemon:
    daemon.wait_until_done(len(stream.posts))
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing

import httpx
from kafka import KafkaProducer
from prometheus_client.parser import text_string_to_metric_families

from tests.broker import free_port
from upswell.calendar import SECOND, TICK

PATIENCE_S = 180


def environment(**sections):
    """Settings as UPSWELL_ variables, for `tests.streams.upswell(..., env=...)` too."""
    return {
        f"UPSWELL_{section}__{key}".upper(): v if isinstance(v, str) else json.dumps(v)
        for section, values in sections.items()
        for key, v in values.items()
    }


class Feed:
    """A posts topic, an orders topic and a group that no other test uses."""

    def __init__(self, broker, partitions=1, create=True):
        self.broker, self.partitions = broker, partitions
        self.posts, self.orders = broker.unique("posts"), broker.unique("orders")
        self.settings = {
            "bootstrap_servers": broker.address,
            "posts_topics": [self.posts],
            "orders_topics": [self.orders],
            "group_id": broker.unique("group"),
        }
        if create:
            broker.create_topic(self.posts, partitions)
            broker.create_topic(self.orders)

    def send(self, posts=(), orders=()):
        """Orders first. Posts are dealt to the partitions in turn; bytes go as they are."""
        options = {
            "bootstrap_servers": self.broker.address,
            "batch_size": 256_000,
            "linger_ms": 200,
        }
        with closing(KafkaProducer(**options)) as producer:
            for topic, records, ways in (
                (self.orders, orders, 1),
                (self.posts, posts, self.partitions),
            ):
                sent = [
                    producer.send(topic, _encoded(record), partition=n % ways)
                    for n, record in enumerate(records)
                ]
                producer.flush()
                for message in sent:
                    message.get(30)


def _encoded(record):
    return record if isinstance(record, bytes) else json.dumps(record).encode()


class Daemon:
    """Keyword arguments are sections of the settings. It may be started again after a stop."""

    def __init__(self, state, **sections):
        self.state = state
        http = {"port": free_port()} | sections.get("http", {})
        self.port = http["port"]
        self.env = environment(**sections | {"http": http})
        self.process = None
        self.lines = []  # of standard error, over all its starts
        self._client = httpx.Client(base_url=f"http://127.0.0.1:{self.port}", trust_env=False)

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.kill()
        self._client.close()

    def start(self):
        command = [sys.executable, "-m", "upswell", "run", "--state", str(self.state)]
        self.process = subprocess.Popen(
            command, env=os.environ | self.env, stderr=subprocess.PIPE, text=True
        )
        self._reader = threading.Thread(target=self._read, args=(self.process,), daemon=True)
        self._reader.start()
        return self

    def _read(self, process):
        with process.stderr:
            for line in process.stderr:
                self.lines.append(line)

    def stop(self, how=signal.SIGTERM):
        """Gives its exit status."""
        self.process.send_signal(how)
        self.process.wait(60)
        self._reader.join()
        return self.process.returncode

    def kill(self):
        if self.process:
            self.stop(signal.SIGKILL)

    def logs(self, event=None):
        """Raises if any line is not JSON."""
        records = [json.loads(line) for line in list(self.lines)]
        return [record for record in records if event in (None, record["event"])]

    def get(self, path):
        """None if nothing is listening."""
        try:
            return self._client.get(path, timeout=30)
        except httpx.TransportError:
            return None

    def answers(self, path, status=200):
        response = self.get(path)
        return response is not None and response.status_code == status

    def metrics(self, *names):
        """All of them, unless some are named."""
        response = self.get("/metrics")
        lines = response.text.splitlines(keepends=True) if response else []
        return Metrics("".join(line for line in lines if line.startswith(names or "")))

    def wait_until(self, condition, timeout=PATIENCE_S, every=0.2):
        """Gives the condition's first true value. Fails with the log if the process ends."""
        deadline = time.monotonic() + timeout
        while not (found := condition()):
            waiting = self.process.poll() is None and time.monotonic() < deadline
            assert waiting, f"exit status {self.process.poll()}; log:\n{''.join(self.lines[-40:])}"
            time.sleep(every)
        return found

    def wait_until_ready(self):
        self.wait_until(lambda: self.answers("/readyz"))
        return self

    def wait_until_done(self, read):
        """Until so many posts are read and evaluated, by this leader's metrics."""
        return self.wait_until(lambda: (found := self.metrics()).done(read) and found)


class Metrics:
    PROGRESS = (
        "upswell_posts_total",
        "upswell_consumer_lag",
        "upswell_newest_post_timestamp_seconds",
        "upswell_evaluated_until_timestamp_seconds",
    )

    def __init__(self, text):
        self.text = text
        self.samples = [s for f in text_string_to_metric_families(text) for s in f.samples]

    def total(self, name, **labels):
        """The sum of the samples that have these labels, or None if there are none."""
        found = [
            s.value for s in self.samples if s.name == name and labels.items() <= s.labels.items()
        ]
        return sum(found) if found else None

    def by(self, name, label):
        return {s.labels[label]: s.value for s in self.samples if s.name == name}

    def done(self, read):
        newest = self.total("upswell_newest_post_timestamp_seconds") or 0
        evaluated = self.total("upswell_evaluated_until_timestamp_seconds") or 0
        return (
            self.total("upswell_posts_total") == read
            and self.total("upswell_consumer_lag") == 0
            and newest - evaluated < TICK / SECOND
        )
