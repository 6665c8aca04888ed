"""An in-memory stand-in for the monitor's store, with its compare-and-set on offsets."""

import json
import time

from tests.connectors.samples import NOW, ZONE
from upswell_connectors.kafka import KafkaSource
from upswell_connectors.records import join_batches
from upswell_connectors.settings import KafkaSettings


def encoded(records):
    return [json.dumps(record).encode() for record in records]


def settings_for(broker, topic, **more):
    given = {"bootstrap_servers": broker.address, "orders_topics": []} | more
    return KafkaSettings(posts_topics=[topic], group_id=f"group-{topic}", **given)


class Store:
    def __init__(self):
        self.offsets = {}
        self.batches = []
        self.sources = []

    def open(self, settings, shared=False):
        source = KafkaSource(settings, ZONE, self.offsets.copy, lambda: NOW, shared=shared)
        self.sources.append(source)
        return source

    @property
    def all(self):
        return join_batches(self.batches)

    @property
    def ids(self):
        return self.all.posts["id"].to_list()

    def step(self, source, max_records=500):
        batch = source.poll(0.05, max_records)
        if any(self.offsets.get((s.topic, s.partition)) != s.start for s in batch.spans):
            source.rewind()
        elif batch.spans:
            self.offsets |= {(s.topic, s.partition): s.end for s in batch.spans}
            self.batches.append(batch)

    def read_until(self, done, *sources, max_records=500):
        deadline = time.monotonic() + 60
        while not done():
            assert time.monotonic() < deadline, [source.problem for source in sources]
            for source in sources:
                self.step(source, max_records)

    def catch_up(self, source, max_records=500):
        def caught_up():
            partitions = source.partitions()
            return partitions and not any(partition.lag for partition in partitions)

        self.read_until(caught_up, source, max_records=max_records)
