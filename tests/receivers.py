"""Real servers on loopback that receive alerts.

Use a class as a context manager, or import a fixture into a conftest:
`from tests.receivers import slack_server, smtp_server, webhook_server`.
"""

import asyncio
import email
import email.policy
import json
import socket
import ssl
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme
from aiosmtpd.smtp import SMTP, AuthResult

SECRET_PATH = "/services/T000/B000/s3cretT0ken"


class Receiver:
    """`messages` holds what was accepted, in order."""

    def __init__(self):
        self.messages = []
        self._changed = threading.Condition()

    def wait_for(self, count=1, timeout=30):
        """Returns the accepted messages once there are at least `count`."""
        self._wait(self.messages, count, timeout)
        return list(self.messages)

    def _wait(self, items, count, timeout):
        with self._changed:
            arrived = self._changed.wait_for(lambda: len(items) >= count, timeout)
        assert arrived, f"expected {count}, but {len(items)} arrived in {timeout} s"

    def _add(self, items, item):
        with self._changed:
            items.append(item)
            self._changed.notify_all()

    def _certify(self, folder):
        """Returns a server's TLS context, and writes its new authority to `ca_file`."""
        authority = trustme.CA()
        self.ca_file = folder / f"{type(self).__name__}-ca.pem"
        authority.cert_pem.write_to_path(self.ca_file)
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert("127.0.0.1").configure_cert(context)
        return context


@dataclass(frozen=True)
class Reply:
    status: int = 200
    body: str = "ok"
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Request:
    path: str
    headers: object
    body: bytes


HANG = "hang"  # never answers
DRIP = "drip"  # answers a byte at a time and never finishes, so no read ever times out
REVOKED = Reply(404, "no_service")


class WebhookServer(Receiver):
    """Accepts JSON at `url`. Answers from `replies` first, then with `default`.

    `requests` holds every attempt; `messages`, the parsed bodies that got a 2xx.
    Give `tls_folder` for HTTPS.
    """

    def __init__(self, tls_folder=None):
        super().__init__()
        self.requests = []
        self.replies = deque()
        self.default = Reply()
        self._closing = threading.Event()
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                with suppress(OSError):
                    receiver._answer(self)

            def log_message(self, *args):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls_folder:
            context = self._certify(tls_folder)
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.url = f"{'https' if tls_folder else 'http'}://127.0.0.1:{self.port}{SECRET_PATH}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def wait_for_requests(self, count=1, timeout=30):
        self._wait(self.requests, count, timeout)

    def accepts(self, payload):
        return True

    def _answer(self, handler):
        body = handler.rfile.read(int(handler.headers["Content-Length"]))
        reply = self.replies.popleft() if self.replies else self.default
        self._add(self.requests, Request(handler.path, handler.headers, body))
        if reply == HANG:
            self._closing.wait()
            return
        if reply == DRIP:
            handler.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
            while not self._closing.wait(0.02):
                handler.wfile.write(b".")
            return
        if reply.status < 300:
            if self.accepts(payload := json.loads(body)):
                self._add(self.messages, payload)
            else:
                reply = Reply(400, "invalid_blocks")
        handler.send_response(reply.status)
        for name, value in {**reply.headers, "Content-Length": len(reply.body)}.items():
            handler.send_header(name, str(value))
        handler.end_headers()
        handler.wfile.write(reply.body.encode())


class SlackServer(WebhookServer):
    """Also answers 400 to a message past Block Kit's documented limits."""

    def accepts(self, payload):
        def fits(text, limit):
            return 0 < len(text["text"].encode("utf-16-le")) // 2 <= limit

        blocks = payload.get("blocks", [])
        return (
            bool(payload.get("text") or blocks)
            and len(blocks) <= 50
            and all(
                ("text" not in b or fits(b["text"], 150 if b["type"] == "header" else 3000))
                and len(b.get("fields", [])) <= 10
                and all(fits(text, 2000) for text in b.get("fields", []))
                and all(fits(text, 3000) for text in b.get("elements", []))
                for b in blocks
            )
        )


def slack_texts(payload, kind=None):
    """The text of each text object in a Slack message; `kind` is "plain_text" or "mrkdwn"."""
    return [
        text["text"]
        for block in payload["blocks"]
        for text in (block.get("text"), *block.get("fields", []), *block.get("elements", []))
        if text and kind in (None, text["type"])
    ]


class SmtpServer(Receiver):
    """`messages` holds EmailMessages, and `recipients` each one's envelope.

    `security` is "none", "starttls" or "tls"; the last two need `tls_folder`. `login` is a
    (username, password) to demand. `replies` answers the next messages (an SMTP line, or HANG),
    and `refuse` maps an address to the line that refuses it.
    """

    def __init__(self, security="none", tls_folder=None, login=None):
        super().__init__()
        self.recipients = []
        self.replies = deque()
        self.refuse = {}
        self._security = security
        self._login = login
        self._tls = self._certify(tls_folder) if security != "none" else None
        self._socket = socket.create_server(("127.0.0.1", 0))
        self.port = self._socket.getsockname()[1]

    def settings(self, **changes):
        """An [email] section that reaches this server."""
        section = {"host": "127.0.0.1", "port": self.port, "security": self._security}
        section |= {"sender": "upswell@shop.example", "to": ["care@shop.example"]}
        if self._tls:
            section["ca_file"] = str(self.ca_file)
        if self._login:
            section["username"], section["password"] = self._login
        return section | changes

    def __enter__(self):
        self._closing = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=(self._serve(),), daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *error):
        self._closing.set()
        self._thread.join()

    async def _serve(self):
        implicit = self._tls if self._security == "tls" else None
        loop = asyncio.get_running_loop()
        server = await loop.create_server(self._session, sock=self._socket, ssl=implicit)
        while not self._closing.is_set():
            await asyncio.sleep(0.01)
        server.close()

    def _session(self):
        starttls = self._security == "starttls"
        return SMTP(
            self,
            hostname="receiver.example",
            tls_context=self._tls if starttls else None,
            require_starttls=starttls,
            authenticator=self._authenticate,
            auth_required=bool(self._login) and starttls,
            auth_require_tls=self._security != "tls",  # it cannot see implicit TLS
        )

    def _authenticate(self, server, session, envelope, mechanism, given):
        pair = (given.login.decode(), given.password.decode())
        return AuthResult(success=pair == self._login, handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.refuse:
            return self.refuse[address]
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.replies:
            reply = self.replies.popleft()
            return await asyncio.Future() if reply == HANG else reply
        self.recipients.append(envelope.rcpt_tos)
        letter = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self._add(self.messages, letter)
        return "250 OK"


def email_text(letter, subtype="plain"):
    """A received email's "plain" or "html" body."""
    return letter.get_body((subtype,)).get_content()


@pytest.fixture
def slack_server():
    with SlackServer() as server:
        yield server


@pytest.fixture
def webhook_server():
    with WebhookServer() as server:
        yield server


@pytest.fixture
def smtp_server():
    with SmtpServer() as server:
        yield server
