"""This worker's claim to lead."""

import os
import secrets
import socket
import time

from sqlalchemy import Connection

from upswell.daemon.logs import log
from upswell.store import leases
from upswell.store.database import Store


class Lease:
    """On SQLite it is always held: a second daemon is refused at its start."""

    def __init__(self, store: Store, seconds: float) -> None:
        self._store, self._seconds = store, seconds
        self.shared = store.engine.dialect.name == "postgresql"
        self._name = f"{socket.gethostname()}-{os.getpid()}-{secrets.token_hex(2)}"
        self._until = 0.0 if self.shared else float("inf")

    @property
    def held(self) -> bool:
        """By this machine's clock, which runs out before the database's does."""
        return time.monotonic() < self._until

    def confirmed(self, connection: Connection) -> bool:
        """By the database's word, for a machine that was suspended, clock and all."""
        return self.held and (not self.shared or leases.holder(connection) == self._name)

    def renew(self) -> None:
        """Also frees the write lock from a worker that has been paused while holding it."""
        if self.shared:
            asked_at = time.monotonic()
            taken = leases.take(self._store, self._name, self._seconds)
            self._until = asked_at + self._seconds if taken else 0.0
            if evicted := leases.evict_stalled(self._store, 2 * self._seconds):
                log.warning("ended a stalled session that held the write lock", sessions=evicted)

    def release(self) -> None:
        if self.shared and self.held:
            self._until = 0.0
            leases.release(self._store, self._name)
