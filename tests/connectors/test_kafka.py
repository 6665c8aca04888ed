import threading
from contextlib import closing

import pytest
from kafka import KafkaProducer, TopicPartition

from tests.connectors.samples import lines, micros, post, posts_of, save
from tests.connectors.store import encoded, settings_for
from upswell_connectors.kafka import KafkaUnavailable, produce
from upswell_connectors.records import Gap
from upswell_connectors.settings import FieldMapping


def ids(numbers):
    return [f"p{n}" for n in numbers]


@pytest.mark.parametrize("poll_size", [1, 7, 500])
def test_a_topic_reads_like_a_file_at_any_poll_size(broker, store, tmp_path, poll_size):
    records = [post(n, author=f"a{n}") for n in range(12)]
    records += [{"Body": "no id", "timestamp": 1740823200}, post(20, text=""), post(21, id=21)]
    records += [{"data": [post(22), post(23, id=None), post(23, id=None)]}]
    topic = broker.create_topic()
    settings = settings_for(broker, topic)
    assert produce(settings, topic, records) == 16

    store.catch_up(store.open(settings), poll_size)

    from_file = posts_of(save(tmp_path, "posts.jsonl", lines(records)))
    assert from_file.posts.height == 17
    assert store.all.posts.equals(from_file.posts)
    assert [(r.source, r.position) for r in store.all.rejects] == [(topic, "partition 0 offset 13")]


def test_bad_messages_are_rejects_and_the_stream_goes_on(broker, store):
    topic = broker.create_topic()
    broker.send(topic, [b"\xff\x00", b"", b"[" * 5000, None, b"3", *encoded([post(1)])])
    store.catch_up(store.open(settings_for(broker, topic)))
    assert (store.ids, len(store.all.rejects), store.all.skipped) == (["p1"], 4, 1)


def test_each_topic_has_its_own_mapping(broker, store):
    reviews, orders = broker.create_topic(), broker.create_topic()
    mapping = FieldMapping(
        text="r.words", created_at="r.on", constant_channel="web", day_first=True
    )
    broker.send(reviews, encoded([{"id": 1, "r": {"words": "late", "on": "01/02/2025"}}]))
    totals = [{"date": "2025-03-01", "orders": 40}, {"order_id": 9, "created_at": 1740823200}]
    broker.send(orders, encoded([*totals, {"date": "2025-03-01", "orders": 5, "store": "north"}]))
    settings = settings_for(broker, reviews, orders_topics=[orders], mappings={reviews: mapping})

    store.catch_up(store.open(settings))

    assert store.all.posts.select("created_at", "text", "channel").rows() == [
        (micros("2025-02-01T00:00Z"), "late", "web")
    ]
    assert store.all.orders.select("order_id", "orders").rows() == [(None, 40), ("9", 1)]
    assert "'store' would replace one another" in store.all.rejects[0].reason


@pytest.mark.parametrize("shared", [False, True])
def test_reading_starts_from_the_store_and_rewinds_to_it(broker, store, shared):
    topic = broker.create_topic()
    broker.send(topic, encoded(map(post, range(10))))
    store.offsets[topic, 0] = 4
    source = store.open(settings_for(broker, topic), shared)

    lost = source.poll(30, 3)
    assert [(span.start, span.end) for span in lost.spans] == [(4, 7)]
    source.rewind()
    store.catch_up(source)

    assert store.ids == ids(range(4, 10))


def test_offsets_are_mirrored_for_lag_tools(broker, store):
    topic = broker.create_topic()
    broker.send(topic, encoded(map(post, range(3))))
    settings = settings_for(broker, topic)
    source = store.open(settings)
    store.catch_up(source)
    source.mirror()
    with broker.admin() as admin:

        def mirrored():
            offsets = admin.list_group_offsets(settings.group_id)[settings.group_id]
            return [entry.offset for entry in offsets.values()] == [3]

        store.read_until(mirrored, source)


def test_one_misdated_post_does_not_move_event_time(broker, store):
    topic = broker.create_topic()
    early = post(99, created_at="2025-05-30T00:00:00Z")
    broker.send(topic, encoded([early, *map(post, range(5)), early]))
    store.catch_up(store.open(settings_for(broker, topic)), max_records=1)
    reached = [span.latest for span in store.all.spans]
    assert reached[0] is None
    assert max(reached[1:]) == reached[-1] == micros("2025-03-01T10:00:03Z")


def test_spans_pass_over_markers_and_aborted_transactions(broker, store):
    topic = broker.create_topic()
    with closing(KafkaProducer(bootstrap_servers=broker.address, transactional_id=topic)) as sender:
        sender.init_transactions()
        for n, finish in enumerate([sender.commit_transaction, sender.abort_transaction]):
            sender.begin_transaction()
            sender.send(topic, encoded([post(n)])[0]).get(30)
            finish()
    source = store.open(settings_for(broker, topic))
    store.read_until(lambda: store.offsets.get((topic, 0)) == 4, source)
    assert (store.ids, store.all.gaps, source.partitions()[0].lag) == (["p0"], (), 0)


def test_offsets_lost_to_retention_are_reported(broker, store):
    topic = broker.create_topic()
    for n in range(0, 10, 2):
        broker.send(topic, encoded([post(n), post(n + 1)]))
    with broker.admin() as admin:
        admin.delete_records({TopicPartition(topic, 0): 6})
    store.offsets[topic, 0] = 2
    store.catch_up(store.open(settings_for(broker, topic)))
    assert (store.ids, store.all.gaps) == (ids(range(6, 10)), (Gap(topic, 0, 2, 6),))
    assert "offsets 2 to 5 were deleted" in str(store.all.gaps[0])


def test_a_topic_recreated_while_reading_is_reported_and_read_again(broker, store):
    topic = broker.create_topic()
    broker.send(topic, encoded(map(post, range(5))))
    source = store.open(settings_for(broker, topic))
    store.catch_up(source)
    with broker.admin() as admin:
        admin.delete_topics([topic])
    broker.send(broker.create_topic(topic), encoded([post(9)]))
    store.read_until(lambda: "p9" in store.ids, source)
    assert store.all.gaps == (Gap(topic, 0, 5, 0),)


@pytest.mark.parametrize("shared", [False, True])
def test_a_missing_topic_is_awaited_and_not_created(broker, store, shared):
    topic = broker.unique()
    source = store.open(settings_for(broker, topic), shared)
    assert not source.poll(0.5, 10).spans
    assert (source.reachable, source.missing_topics, source.partitions()) == (True, [topic], [])
    with broker.admin() as admin:
        assert topic not in admin.list_topics()
    broker.send(broker.create_topic(topic), encoded([post(1)]))
    store.read_until(lambda: store.ids == ["p1"], source)


def test_a_group_shares_partitions_and_takes_over_from_a_leaver(broker, store):
    topic = broker.create_topic(partitions=2)
    settings = settings_for(broker, topic)
    first, second = store.open(settings, shared=True), store.open(settings, shared=True)
    sent, readers = [], {}

    def each_has_read_its_own():
        for partition in (0, 1):
            sent.append(post(len(sent)))
            broker.send(topic, encoded(sent[-1:]), partition)
        for source in (first, second):
            before = len(store.batches)
            store.step(source)
            readers[source] = {s.partition for b in store.batches[before:] for s in b.spans}
        return sorted(map(sorted, readers.values())) == [[0], [1]]

    store.read_until(each_has_read_its_own)
    assert [p.partition for p in first.partitions()] == [0, 1]
    second.close()
    for partition in (0, 1):
        sent.append(post(len(sent)))
        broker.send(topic, encoded(sent[-1:]), partition)
    store.catch_up(first)
    assert sorted(store.ids) == sorted(record["id"] for record in sent)


def test_an_absent_broker_is_awaited_without_leaking_threads(own_broker, store):
    topic = own_broker.create_topic()
    own_broker.send(topic, encoded([post(1)]))
    own_broker.stop()
    threads = set(threading.enumerate())
    source = store.open(settings_for(own_broker, topic), shared=True)

    assert not source.poll(0, 10).spans
    assert not source.reachable and source.partitions() is None
    assert own_broker.address in source.problem
    source.mirror()
    assert set(threading.enumerate()) <= threads

    own_broker.start()
    store.read_until(lambda: store.ids == ["p1"], source)
    own_broker.stop()
    store.read_until(lambda: not source.reachable, source)
    own_broker.start()
    own_broker.send(topic, encoded([post(2)]))
    store.read_until(lambda: store.ids == ["p1", "p2"], source)
    source.close()
    assert set(threading.enumerate()) <= threads


def test_producing_to_an_absent_broker_names_it(own_broker):
    own_broker.stop()
    with pytest.raises(KafkaUnavailable, match=own_broker.address):
        produce(settings_for(own_broker, "posts"), "posts", [post(1)])


@pytest.mark.parametrize("shared", [False, True])
def test_a_backlog_of_orders_is_read_before_the_posts(broker, store, shared):
    topic, orders = broker.create_topic(partitions=3), broker.create_topic()
    for number in range(3):
        broker.send(topic, encoded([post(number)]), number)
    broker.send(orders, encoded({"date": f"2025-01-0{day}", "orders": 5} for day in range(1, 7)))
    source = store.open(settings_for(broker, topic, orders_topics=[orders]), shared)
    store.catch_up(source, max_records=1)
    assert [batch.spans[0].topic for batch in store.batches] == [orders] * 6 + [topic] * 3


def test_a_backlog_larger_than_the_clients_default_frame_is_read(own_broker, store):
    topic = own_broker.create_topic()
    own_broker.send(topic, encoded(post(n) | {"padding": "x" * 900_000} for n in range(120)))
    store.catch_up(store.open(settings_for(own_broker, topic)))
    assert store.ids == ids(range(120))
