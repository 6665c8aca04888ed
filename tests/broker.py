"""A Kafka-protocol broker for tests: noida-db on loopback, or the one in UPSWELL_TEST_KAFKA."""

import os
import socket
import subprocess
import time
import uuid
from contextlib import closing
from importlib.resources import files

import pytest


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Broker:
    """Keeps its port and its data from one start to the next."""

    def __init__(self, data_dir, address=None):
        self.external = address is not None
        self.port = None if self.external else free_port()
        self.address = address or f"127.0.0.1:{self.port}"
        self._data_dir = data_dir
        self._process = None

    def start(self):
        if self.external or self._process:
            return self
        # The binary itself: stopping the package's console script would orphan it.
        command = [files("noida_db") / "noida-db", "start", "--only", "kafka"]
        command += ["--host", "127.0.0.1", "--kafka-port", self.port, "--data-dir", self._data_dir]
        self._process = subprocess.Popen(
            list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        deadline = time.monotonic() + 30
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                socket.create_connection(("127.0.0.1", self.port), timeout=1).close()
                return self
            except OSError:
                time.sleep(0.02)
        self.stop()
        raise RuntimeError(f"the test broker did not start on {self.address}")

    def stop(self):
        if self._process:
            self._process.terminate()  # SIGKILL can lose its data
            self._process.wait(30)
            self._process = None

    def restart(self):
        if self.external:
            pytest.skip("a broker named in UPSWELL_TEST_KAFKA cannot be restarted")
        self.stop()
        self.start()

    def admin(self):
        from kafka import KafkaAdminClient

        return closing(KafkaAdminClient(bootstrap_servers=self.address))

    @staticmethod
    def unique(prefix="topic"):
        """A name for a topic or group that no other test uses."""
        return f"{prefix}-{uuid.uuid4().hex[:12]}"

    def create_topic(self, name=None, partitions=1):
        """Create a topic, under a unique name by default, and return its name."""
        name = name or self.unique()
        with self.admin() as admin:
            layout = {"num_partitions": partitions, "replication_factor": 1}
            admin.create_topics({name: layout}, wait_for_metadata=True)
        return name

    def members(self, group):
        """The ids of a group's members. None are given while it rebalances."""
        with self.admin() as admin:
            found = admin.describe_groups([group])[group]
        return {m["member_id"] for m in found["members"] if found["group_state"] == "Stable"}

    def expire(self, group, member):
        """Kafka drops a member whose heartbeats have stopped. The test broker must be told to."""
        from kafka.admin import MemberToRemove

        if not self.external:
            with self.admin() as admin:
                admin.remove_group_members(group, [MemberToRemove(member)])

    def send(self, topic, values, partition=0):
        """Append raw message values (bytes, or None for a tombstone) to one partition."""
        from kafka import KafkaProducer

        with closing(KafkaProducer(bootstrap_servers=self.address, linger_ms=5)) as producer:
            sent = [producer.send(topic, value, b"key", partition=partition) for value in values]
            producer.flush()
            for message in sent:
                message.get(30)


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    """Shared by all tests: use unique names, and `own_broker` to stop or restart one."""
    shared = Broker(tmp_path_factory.mktemp("broker"), os.environ.get("UPSWELL_TEST_KAFKA") or None)
    yield shared.start()
    shared.stop()


@pytest.fixture
def own_broker(tmp_path_factory):
    """A started broker for this test alone, always on loopback."""
    own = Broker(tmp_path_factory.mktemp("broker"))
    yield own.start()
    own.stop()
