"""Settings for reading records. Every command loads this module, so it stays light."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, SecretStr, field_validator, model_validator

Topic = Annotated[str, Field(pattern=r"^[A-Za-z0-9._-]{1,249}$")]
_SERVER = re.compile(r"(\[[0-9A-Fa-f:.]+\]|[\w.-]+)(:(?P<port>\d{1,5}))?")


class FieldMapping(BaseModel):
    """Where a source keeps each field: a column name, or a dotted path such as `body.content`.

    A field left as None is recognised by its usual names. An empty string leaves it out.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    id: str | None = None
    created_at: str | None = None
    text: str | None = None
    title: str | None = None
    author: str | None = None
    channel: str | None = None
    product: str | None = None
    region: str | None = None
    rating: str | None = None
    language: str | None = None
    date: str | None = None
    orders: str | None = None
    order_id: str | None = None
    metadata: list[str] = Field(default=[], description="Further fields to keep with each post.")
    day_first: bool | None = Field(default=None, description="Whether 01/02/2025 is 1 February.")
    constant_channel: str | None = Field(default=None, description="The channel of every record.")


class KafkaSettings(BaseModel):
    """The cluster, the topics and how to read them."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    bootstrap_servers: str = "localhost:9092"
    posts_topics: list[Topic] = Field(default=["posts"], min_length=1)
    orders_topics: list[Topic] = ["orders"]
    group_id: str = Field(default="upswell", min_length=1)
    # Kafka's default floor. A killed process holds its partitions for this long.
    session_timeout_s: float = Field(default=6.0, ge=1, le=120)
    security_protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] = "PLAINTEXT"
    ssl_cafile: Path | None = None
    ssl_certfile: Path | None = None
    ssl_keyfile: Path | None = None
    ssl_password: SecretStr | None = None
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] | None = None
    sasl_username: str | None = None
    sasl_password: SecretStr | None = None
    mappings: dict[Topic, FieldMapping] = {}

    @property
    def servers(self) -> list[str]:
        return [server.strip() for server in self.bootstrap_servers.split(",")]

    @property
    def topics(self) -> list[str]:
        return list(dict.fromkeys([*self.posts_topics, *self.orders_topics]))

    @field_validator("security_protocol", "sasl_mechanism", mode="before")
    @classmethod
    def _in_any_case(cls, value: object) -> object:
        return value.upper() if isinstance(value, str) else value

    @field_validator("bootstrap_servers")
    @classmethod
    def _hosts_and_ports(cls, value: str) -> str:
        for server in value.split(","):
            match = _SERVER.fullmatch(server.strip())
            if not match or not 0 < int(match["port"] or 9092) < 65536:
                raise ValueError("write host:port, with commas between servers and no scheme")
        return value

    @model_validator(mode="after")
    def _topics_agree(self) -> Self:
        if both := set(self.posts_topics) & set(self.orders_topics):
            raise ValueError(f"{min(both)!r} is in both posts_topics and orders_topics; keep one")
        if unread := set(self.mappings) - set(self.topics):
            raise ValueError(
                f"mappings names {min(unread)!r}; add it to posts_topics or orders_topics"
            )
        return self

    @model_validator(mode="after")
    def _security_agrees(self) -> Self:
        # Credentials that the protocol would ignore mean a connection less safe than intended.
        sasl = (self.sasl_mechanism, self.sasl_username, self.sasl_password)
        if self.security_protocol.startswith("SASL"):
            if not all(sasl):
                raise ValueError(
                    f"{self.security_protocol} needs sasl_mechanism, sasl_username, sasl_password"
                )
        elif any(sasl):
            raise ValueError("the sasl_ settings need security_protocol = 'SASL_SSL'")
        tls = (self.ssl_cafile, self.ssl_certfile, self.ssl_keyfile, self.ssl_password)
        if any(tls) and not self.security_protocol.endswith("SSL"):
            raise ValueError("the ssl_ settings need security_protocol = 'SSL' or 'SASL_SSL'")
        if self.ssl_keyfile and not self.ssl_certfile:
            raise ValueError("ssl_keyfile needs ssl_certfile")
        return self
