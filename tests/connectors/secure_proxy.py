"""Puts TLS and SASL in front of the test broker, which has neither."""

import base64
import hashlib
import hmac
import socket
import socketserver
import struct
import threading
from contextlib import suppress

API_VERSIONS, SASL_HANDSHAKE, SASL_AUTHENTICATE = 18, 17, 36
AUTHENTICATION_FAILED = 58
USER, PASSWORD = "monitor", "correct-horse"


def receive(stream):
    size = stream.read(4)
    if len(size) < 4:
        raise EOFError
    return stream.read(int.from_bytes(size))


def send(stream, frame):
    stream.write(len(frame).to_bytes(4) + frame)
    stream.flush()


def plain_login(token):
    yield b"" if token.split(b"\0")[1:3] == [USER.encode(), PASSWORD.encode()] else None


def scram_login(token, algorithm):
    """The server's half of RFC 5802."""
    first = token.decode().removeprefix("n,,")
    asked = dict(item.split("=", 1) for item in first.split(","))
    challenge = f"r={asked['r']}server,s={base64.b64encode(b'salt').decode()},i=4096"
    final, _, proof = (yield challenge.encode()).decode().rpartition(",p=")
    salted = hashlib.pbkdf2_hmac(algorithm, PASSWORD.encode(), b"salt", 4096)
    exchange = f"{first},{challenge},{final}".encode()
    key = hmac.digest(salted, b"Client Key", algorithm)
    signature = hmac.digest(hashlib.new(algorithm, key).digest(), exchange, algorithm)
    expected = bytes(a ^ b for a, b in zip(key, signature, strict=True))
    verifier = hmac.digest(hmac.digest(salted, b"Server Key", algorithm), exchange, algorithm)
    right = asked["n"] == USER and base64.b64decode(proof) == expected
    yield b"v=" + base64.b64encode(verifier) if right else None


def with_sasl_apis(reply):
    """Add SaslHandshake 1 and SaslAuthenticate 0 to an ApiVersions reply of version 3 or later."""
    if reply[4:6] != b"\0\0":
        return reply
    end = 7 + 7 * (reply[6] - 1)
    apis = {reply[at : at + 2]: reply[at : at + 7] for at in range(7, end, 7)}
    for key, newest in ((SASL_HANDSHAKE, 1), (SASL_AUTHENTICATE, 0)):
        apis[key.to_bytes(2)] = struct.pack(">hhhb", key, 0, newest, 0)
    return reply[:6] + bytes([len(apis) + 1]) + b"".join(apis.values()) + reply[end:]


class Session(socketserver.BaseRequestHandler):
    def handle(self):
        proxy = self.server
        with suppress(OSError, EOFError):
            tls = proxy.tls.wrap_socket(self.request, server_side=True) if proxy.tls else None
            with (
                tls or self.request as near,
                socket.create_connection(("127.0.0.1", proxy.broker_port)) as far,
                near.makefile("rwb") as client,
                far.makefile("rwb") as broker,
            ):
                self.relay(client, broker)

    def relay(self, client, broker):
        proxy = self.server
        theirs, ours = (b"127.0.0.1" + port.to_bytes(4) for port in (proxy.broker_port, proxy.port))
        while True:
            request = receive(client)
            api = int.from_bytes(request[:2])
            if api == SASL_HANDSHAKE:
                self.log_in(client, request)
            elif proxy.mechanism and api != API_VERSIONS and not hasattr(self, "user"):
                return
            else:
                send(broker, request)
                reply = proxy.rewrite(api, request, receive(broker).replace(theirs, ours))
                send(client, with_sasl_apis(reply) if api == API_VERSIONS else reply)

    def log_in(self, client, handshake):
        name = self.server.mechanism
        send(client, handshake[4:8] + struct.pack(">hih", 0, 1, len(name)) + name.encode())
        login = None
        for _ in range(1 if name == "PLAIN" else 2):
            request = receive(client)
            token = request[10 + int.from_bytes(request[8:10]) + 4 :]
            if login:
                answer = login.send(token)
            else:
                login = (
                    plain_login(token) if name == "PLAIN" else scram_login(token, f"sha{name[-3:]}")
                )
                answer = next(login)
            code = AUTHENTICATION_FAILED if answer is None else 0
            body = struct.pack(">hhi", code, -1, len(answer or b"")) + (answer or b"")
            send(client, request[4:8] + body)
            if code:
                client.read()  # like Kafka, give the client time to hear why
                raise EOFError
        self.user = USER


class SecureProxy(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, broker_port, tls=None, mechanism=None, rewrite=lambda *frames: frames[-1]):
        """`rewrite` is given the API key, the request and the reply, and gives the reply."""
        super().__init__(("127.0.0.1", 0), Session)
        self.rewrite = rewrite
        self.broker_port, self.tls, self.mechanism = broker_port, tls, mechanism
        self.port = self.server_address[1]
        self.address = f"127.0.0.1:{self.port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()
