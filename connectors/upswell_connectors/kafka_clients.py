"""Opens kafka-python clients with the configured security, and produces records."""

import ssl
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import orjson
from kafka import KafkaProducer
from kafka.errors import KafkaError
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
        if self.failure is None or "timeout" not in type(error).__name__.lower():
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


def open_client(
    client_type: type, options: Mapping[str, Any], topics: Sequence[str] = ()
) -> tuple[Any, Any]:
    """A connected client, and its self-refreshing view of `topics`. Raises KafkaUnavailable.

    The network layer is made here because a client that fails to start never stops its thread.
    """
    made: list[tuple[Any, Any, _Connections]] = []

    def network(**config: Any) -> Any:
        selector = NetworkSelector(**config)
        connections = _Connections(selector, **config)
        # kafka-python 3.0 accepts this option and then does not pass it on.
        connections.cluster.config["allow_auto_create_topics"] = config["allow_auto_create_topics"]
        made.append((KafkaNetClient(net=selector, manager=connections), selector, connections))
        return made[0][0]

    try:
        client = client_type(kafka_client=network, **options)
        _, selector, connections = made[0]
        if topics:
            selector.run(
                connections.wait_for, connections.cluster.set_topics(topics), CONNECT_TIMEOUT_MS
            )
        return client, connections.cluster
    except BaseException as error:
        cause = made[0][2].failure if made else None
        if made:
            made[0][0].close()
        if isinstance(error, KafkaError):
            raise unavailable(options, cause or error) from error
        raise


def unavailable(options: Mapping[str, Any], cause: BaseException) -> KafkaUnavailable:
    servers = ",".join(options["bootstrap_servers"])
    detail = str(cause)
    if password := options.get("sasl_plain_password"):
        detail = detail.replace(password, "***")
    return KafkaUnavailable(f"Kafka at {servers} cannot be used: {detail}")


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
