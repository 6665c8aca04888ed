"""Opens kafka-python clients with the configured security, and produces records."""

import logging
import ssl
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, suppress
from typing import Any

import orjson
from kafka import KafkaConsumer, KafkaProducer, TopicPartition
from kafka.consumer.fetcher import Fetcher
from kafka.errors import GroupAuthorizationFailedError, KafkaError, UnknownTopicOrPartitionError
from kafka.net.compat import KafkaNetClient
from kafka.net.manager import KafkaConnectionManager
from kafka.net.selector import NetworkSelector

from upswell_connectors.errors import InputError
from upswell_connectors.settings import KafkaSettings

CONNECT_TIMEOUT_MS = 3_000  # the caller is blocked for this long while the broker is away


class KafkaUnavailable(ConnectionError):
    """The broker cannot be used now. The message is for users and holds no secret."""


class _Connections(KafkaConnectionManager):  # type: ignore[misc]
    """Remembers why a connection failed: kafka-python itself reports only a timeout."""

    failure: BaseException | None = None

    def get_connection(self, *args: Any, **kwargs: Any) -> Any:
        connection = super().get_connection(*args, **kwargs)
        if not connection.init_future.is_done:
            connection.init_future.add_errback(self._remember)
        return connection

    def _remember(self, error: BaseException) -> None:
        # The last attempt is cut off by the deadline, and says least.
        if self.failure is None:
            self.failure = error


def connection_options(settings: KafkaSettings) -> dict[str, Any]:
    """The options that every client shares. Raises InputError for unusable TLS files."""
    options: dict[str, Any] = {
        "bootstrap_servers": settings.servers,
        "client_id": "upswell",
        "security_protocol": settings.security_protocol,
        "bootstrap_timeout_ms": CONNECT_TIMEOUT_MS,
        "reconnect_backoff_ms": 200,
        "reconnect_backoff_max_ms": 2_000,
        "metrics_enabled": False,
    }
    if settings.security_protocol.endswith("SSL"):
        options["ssl_context"] = _tls_context(settings)
    if settings.sasl_password:
        options["sasl_mechanism"] = settings.sasl_mechanism
        options["sasl_plain_username"] = settings.sasl_username
        options["sasl_plain_password"] = settings.sasl_password.get_secret_value()
    return options


def _tls_context(settings: KafkaSettings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.ssl_cafile)
    except OSError as error:
        raise InputError(
            f"kafka.ssl_cafile = {settings.ssl_cafile}: {error.strerror}. Name a PEM file."
        ) from error
    if settings.ssl_certfile:
        # Never None, for then OpenSSL would ask at the terminal.
        password = settings.ssl_password.get_secret_value() if settings.ssl_password else ""
        try:
            context.load_cert_chain(settings.ssl_certfile, settings.ssl_keyfile, password)
        except OSError as error:
            raise InputError(
                f"kafka.ssl_certfile = {settings.ssl_certfile}: {error.strerror}. "
                "Check it, kafka.ssl_keyfile and kafka.ssl_password."
            ) from error
    return context


class Cluster:
    """A client's network layer, and its view of the topics, which refreshes itself."""

    def __init__(self, **config: Any) -> None:
        self._selector = NetworkSelector(**config)
        self._connections = _Connections(self._selector, **config)
        self._metadata = self._connections.cluster
        # kafka-python 3.0 accepts this option and then does not pass it on.
        self._metadata.config["allow_auto_create_topics"] = config["allow_auto_create_topics"]
        self.network = KafkaNetClient(net=self._selector, manager=self._connections)

    @property
    def failure(self) -> BaseException | None:
        return self._connections.failure

    def refresh(self, topics: Sequence[str]) -> None:
        """Ask the broker about `topics` now, and from now on. Raises KafkaError."""
        self._metadata.set_topics(topics)
        update = self._metadata.request_update()
        with suppress(UnknownTopicOrPartitionError):
            self._selector.run(self._connections.wait_for, update, CONNECT_TIMEOUT_MS)

    def await_topics_quietly(self) -> None:
        """Left alone, kafka-python asks for a missing topic ten times a second, logging each."""
        self._metadata.add_listener(_wait_for_next_refresh)
        logging.getLogger("kafka.cluster").addFilter(_is_news)

    @property
    def forbidden_topics(self) -> list[str]:
        return sorted(self._metadata.unauthorized_topics)

    def partitions(self, topic: str) -> set[int]:
        return self._metadata.partitions_for_topic(topic) or set()


def _wait_for_next_refresh(metadata: Any) -> None:
    metadata._need_update = False


def _is_news(record: logging.LogRecord) -> bool:
    return "not found in cluster metadata" not in str(record.msg)


class _Records(Fetcher.PartitionRecords):  # type: ignore[misc]
    def _contains_abort_marker(self, batch: Any) -> bool:
        return bool(batch.records_count and super()._contains_abort_marker(batch))


def pass_empty_markers(consumer: Any) -> None:
    """Compaction can empty a transaction's marker, and kafka-python 3.0 then never gets past it."""
    consumer._fetcher.PartitionRecords = _Records


def open_client(client_type: type, options: Mapping[str, Any]) -> tuple[Any, Cluster]:
    """A connected consumer or producer. Raises KafkaUnavailable.

    The network layer is made here because a client that fails to start never stops its thread.
    """
    made: list[Cluster] = []

    def network(**config: Any) -> Any:
        made.append(Cluster(**config))
        return made[0].network

    try:
        return client_type(kafka_client=network, **options), made[0]
    except BaseException as error:
        cause = made[0].failure if made else None
        if made:
            made[0].network.close()
        if isinstance(error, KafkaError):
            raise unavailable(options, cause or error) from error
        raise


def unavailable(options: Mapping[str, Any], cause: BaseException) -> KafkaUnavailable:
    servers = ",".join(options["bootstrap_servers"])
    detail = str(cause)
    if isinstance(cause, GroupAuthorizationFailedError):
        detail = "this user may not join kafka.group_id; grant it access, or name another group"
    if password := options.get("sasl_plain_password"):
        detail = detail.replace(password, "***")
    return KafkaUnavailable(f"Kafka at {servers} cannot be used: {detail}")


def used_topics(settings: KafkaSettings) -> list[str]:
    """Those of the topics that have ever had a message. Raises KafkaUnavailable."""
    options = connection_options(settings) | {"allow_auto_create_topics": False}
    consumer, cluster = open_client(KafkaConsumer, options)
    with closing(consumer):
        try:
            cluster.refresh(settings.topics)
            keys = [TopicPartition(t, n) for t in settings.topics for n in cluster.partitions(t)]
            ends = consumer.end_offsets(keys)
        except KafkaError as error:
            raise unavailable(options, error) from error
    return sorted({key.topic for key, end in ends.items() if end})


def produce(settings: KafkaSettings, topic: str, records: Iterable[Mapping[str, Any]]) -> int:
    """Send each record as JSON and wait until all are stored. Raises KafkaUnavailable."""
    options = connection_options(settings)
    sending = {"linger_ms": 20, "batch_size": 256_000, "max_block_ms": 15_000}
    producer, _ = open_client(KafkaProducer, options | sending)
    failures: list[BaseException] = []
    sent = 0
    try:
        for record in records:
            producer.send(topic, orjson.dumps(record)).add_errback(failures.append)
            sent += 1
            if failures:
                break
        producer.flush()
    except KafkaError as error:
        failures.append(error)
    finally:
        producer.close(timeout=5)
    if failures:
        raise KafkaUnavailable(f"{unavailable(options, failures[0])} (sending to {topic!r})")
    return sent
