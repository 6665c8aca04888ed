"""Serves /metrics, /healthz and /readyz."""

import json
import socket
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from prometheus_client import CollectorRegistry, make_wsgi_app

from upswell.daemon.health import Health
from upswell.settings import HttpSettings
from upswell_connectors.errors import InputError


class _Handler(WSGIRequestHandler):
    timeout = 10  # for a client that connects and says nothing

    def log_message(self, *_: Any, **__: Any) -> None:
        pass


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True
    request_queue_size = 64

    def handle_error(self, *_: Any, **__: Any) -> None:
        """A client that hangs up is no news."""


class _Server6(_Server):
    address_family = socket.AF_INET6


@contextmanager
def serving(http: HttpSettings, registry: CollectorRegistry, health: Health) -> Iterator[int]:
    """Gives the port, which the system chooses if `http.port` is 0."""
    try:
        server = (_Server6 if ":" in http.host else _Server)((http.host, http.port), _Handler)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {http.host} port {http.port}: {error.strerror}. "
            "Set http.host or http.port."
        ) from error
    with server:
        server.set_app(_application(registry, health))
        threading.Thread(target=server.serve_forever, name="http", daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


def _application(registry: CollectorRegistry, health: Health) -> WSGIApplication:
    metrics: WSGIApplication = make_wsgi_app(registry)

    def answer(request: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        path = request["PATH_INFO"].rstrip("/")
        if path == "/metrics":
            return metrics(request, start)
        if path not in ("/healthz", "/readyz"):
            start("404 Not Found", [("Content-Type", "text/plain")])
            return [b"Upswell serves /metrics, /healthz and /readyz.\n"]
        stalled = health.stalled
        ok = health.ready if path == "/readyz" else not stalled
        start("200 OK" if ok else "503 Service Unavailable", [("Content-Type", "application/json")])
        return [json.dumps({"ok": ok, "stalled": stalled, "problems": health.problems}).encode()]

    return answer
