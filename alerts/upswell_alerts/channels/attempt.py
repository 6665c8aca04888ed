"""What every channel shares: its contract, how it fails, and a deadline on the whole attempt."""

import socket
import ssl
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from datetime import datetime
from typing import Protocol, TypeVar

from upswell_alerts.notification import Message

THREAD_NAME = "upswell-send"

T = TypeVar("T")
Watch = Callable[[socket.socket], None]


class DeliveryError(Exception):
    """Its text is our own, never a library's or a server's, so it is safe to log and store."""

    def __init__(
        self, text: str, *, permanent: bool = False, retry_after_seconds: float | None = None
    ) -> None:
        super().__init__(text)
        self.permanent = permanent
        self.retry_after_seconds = retry_after_seconds


class Channel(Protocol):
    gap_seconds: float  # the least time between two messages

    def send(self, message: Message, key: str, now: datetime) -> None:
        """Blocks for at most the channel's timeout. Raises DeliveryError."""


def within(seconds: float, exchange: Callable[[Watch], T]) -> T:
    """Runs `exchange`, which passes each socket it opens to its argument. Raises DeliveryError.

    A socket's own timeout starts again with every byte and does not cover name lookup, so the
    exchange gets a thread, and its sockets are cut at the deadline.
    """
    outcome: Future[T] = Future()
    sockets: list[socket.socket] = []
    lock = threading.Lock()
    over = False

    def watch(opened: socket.socket) -> None:
        with lock:
            if over:
                opened.close()
                raise TimeoutError
            sockets.append(opened.dup())  # TLS takes the original's descriptor away

    def run() -> None:
        try:
            outcome.set_result(exchange(watch))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name=THREAD_NAME, daemon=True).start()
    finished = wait([outcome], seconds).done
    with lock:
        over = True
    for each in sockets:
        with each, suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
    error = outcome.exception() if finished else TimeoutError()
    if error is None:
        return outcome.result()
    raise error if isinstance(error, DeliveryError) else DeliveryError(_describe(error, seconds))


def _describe(error: BaseException, seconds: float) -> str:
    cause: BaseException | None = error
    while cause is not None:
        match cause:
            case TimeoutError():
                return f"no complete answer within {seconds:g} s"
            case ssl.SSLCertVerificationError():
                return "the server's certificate is not trusted; check its name, dates and ca_file"
            case ssl.SSLError():
                return "TLS failed; check that the port expects the configured kind of security"
            case socket.gaierror():
                return "the host name could not be looked up"
            case ConnectionRefusedError():
                return "the connection was refused; check the host and port"
        cause = cause.__cause__ or cause.__context__
    return f"the exchange failed ({type(error).__name__})"
