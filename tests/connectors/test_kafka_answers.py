"""Answers that Apache Kafka gives and the test broker does not, put in by a proxy."""

import struct
import time
from contextlib import closing

import pytest
from kafka import KafkaProducer
from kafka.errors import GroupAuthorizationFailedError, TopicAuthorizationFailedError
from kafka.protocol.consumer import FetchResponse, SyncGroupResponse
from kafka.protocol.metadata import FindCoordinatorResponse, MetadataResponse
from kafka.record.util import calc_crc32c

from tests.connectors.samples import post
from tests.connectors.secure_proxy import SecureProxy
from tests.connectors.store import encoded, settings_for

HEADER_BYTES, CONTROL_BIT = 61, 0x20  # of a record batch


def changing(broker, kind, change):
    """A proxy that lets `change` alter each response of one kind."""

    def rewrite(api, request, reply):
        if api != kind.API_KEY:
            return reply
        response = kind.decode(reply, version=int.from_bytes(request[2:4]), header=True)
        change(response)
        return response.encode(header=True)

    return SecureProxy(broker.port, rewrite=rewrite)


def empty_the_markers(response):
    """As compaction does: the header of a producer's last marker stays, and its record goes."""
    for partition in (p for topic in response.responses for p in topic.partitions):
        rest, batches = bytes(partition.records or b""), []
        while rest:
            size = 12 + int.from_bytes(rest[8:12])
            batch, rest = rest[:size], rest[size:]
            if batch[22] & CONTROL_BIT:
                checked = batch[21 : HEADER_BYTES - 4] + bytes(4)
                start = batch[:8] + struct.pack(">i", HEADER_BYTES - 12) + batch[12:17]
                batch = start + struct.pack(">I", calc_crc32c(checked)) + checked
            batches.append(batch)
        partition.records = b"".join(batches)


def refuse_the_group(response):
    for answer in response.coordinators or [response]:
        answer.error_code = GroupAuthorizationFailedError.errno


def refuse_unknown_topics(response):
    """A cluster with access lists does not say whether a topic that is not granted exists."""
    for topic in response.topics:
        topic.error_code = topic.error_code and TopicAuthorizationFailedError.errno


def test_a_marker_that_compaction_emptied_is_passed(own_broker, store):
    topic = own_broker.create_topic()
    options = {"bootstrap_servers": own_broker.address, "transactional_id": topic}
    with closing(KafkaProducer(**options)) as sender:
        sender.init_transactions()
        sender.begin_transaction()
        sender.send(topic, encoded([post(0)])[0]).get(30)
        sender.commit_transaction()
    own_broker.send(topic, encoded([post(1)]))
    with changing(own_broker, FetchResponse, empty_the_markers) as proxy:
        store.catch_up(store.open(settings_for(proxy, topic)))
    assert (store.ids, store.offsets) == (["p0", "p1"], {(topic, 0): 3})


def test_a_lone_reader_needs_no_access_to_its_group(own_broker, store):
    topic = own_broker.create_topic()
    with changing(own_broker, FindCoordinatorResponse, refuse_the_group) as proxy:
        source = store.open(settings_for(proxy, topic))
        for number in range(2):
            own_broker.send(topic, encoded([post(number)]))
            store.catch_up(source)
            source.mirror()
        assert (store.ids, source.problem) == (["p0", "p1"], None)


def test_a_worker_that_is_refused_its_group_says_so(own_broker, store):
    with changing(own_broker, FindCoordinatorResponse, refuse_the_group) as proxy:
        source = store.open(settings_for(proxy, own_broker.create_topic()), shared=True)
        store.read_until(lambda: "kafka.group_id" in (source.problem or ""), source)


@pytest.mark.parametrize("shared", [False, True])
def test_a_topic_that_is_refused_is_named_and_holds_up_no_other(own_broker, store, shared):
    topic = own_broker.create_topic()
    own_broker.send(topic, encoded([post(1)]))
    with changing(own_broker, MetadataResponse, refuse_unknown_topics) as proxy:
        source = store.open(settings_for(proxy, topic, orders_topics=["sales"]), shared)
        store.catch_up(source)
        assert store.ids == ["p1"]
        assert "sales" in source.problem and "kafka.orders_topics" in source.problem


def test_a_worker_that_is_given_no_assignment_joins_again(own_broker, store):
    """Kafka sends an empty one to a member that the group's leader left out."""
    topic, assignments = own_broker.create_topic(), [b""]
    own_broker.send(topic, encoded([post(1)]))

    def blank_the_first(response):
        response.assignment = assignments.pop() if assignments else response.assignment

    with changing(own_broker, SyncGroupResponse, blank_the_first) as proxy:
        store.catch_up(store.open(settings_for(proxy, topic), shared=True))
    assert (store.ids, assignments) == (["p1"], [])


def test_a_join_completes_while_its_worker_is_busy(own_broker, store):
    topic, joins = own_broker.create_topic(), []
    own_broker.send(topic, encoded([post(1)]))
    with changing(own_broker, SyncGroupResponse, joins.append) as proxy:
        source = store.open(settings_for(proxy, topic), shared=True)
        store.read_until(lambda: store.ids == ["p1"], source)
        before = len(joins)
        with own_broker.admin() as admin:
            admin.create_partitions({topic: 2})
        own_broker.send(topic, encoded([post(2)]), partition=1)
        store.read_until(lambda: time.sleep(0.5) or store.ids == ["p1", "p2"], source)
    assert len(joins) == before + 1
