"""Stands before a real server, records each request, and lets a test say how it is answered."""

import contextlib
import http.client
import socket
import socketserver
import struct
import threading
import time
from dataclasses import dataclass, field


@dataclass
class Request:
    method: str
    path: str  # with the query, as it was sent
    headers: dict  # by their names in lower case
    time: float = field(default_factory=time.monotonic)
    status: int | None = None  # None if there was no answer
    sent: int = 0  # bytes of the answer's body


@dataclass
class Reply:
    status: int
    headers: dict = field(default_factory=dict)  # by their names in lower case
    body: bytes = b""


class Exchange(socketserver.StreamRequestHandler):
    """A client's connection. A fault is a function of this, and `asked` is the present request."""

    disable_nagle_algorithm = True

    def handle(self):
        self.proxy = self.server
        self._upstream = http.client.HTTPConnection("127.0.0.1", self.proxy.upstream.port)
        self._is_open = True
        with contextlib.closing(self._upstream), contextlib.suppress(OSError):
            self.proxy.connections.append(self.connection)
            while self._is_open and (line := self.rfile.readline()).endswith(b"HTTP/1.1\r\n"):
                headers = {}
                while header := self.rfile.readline().decode("latin-1").strip():
                    name, _, value = header.partition(":")
                    headers[name.lower()] = value.strip()
                self.asked = Request(*line.decode("latin-1").split()[:2], headers)
                self.proxy.begin(self.asked)
                try:
                    self.proxy.fault(self)
                finally:
                    self.proxy.end(self.asked)

    def ask_upstream(self, without=(), path=None):
        """The real server's reply. Host is passed on as it is, so that S3's signatures hold."""
        headers = {name: text for name, text in self.asked.headers.items() if name not in without}
        for is_last_try in (False, True):
            try:
                self._upstream.request(self.asked.method, path or self.asked.path, headers=headers)
                response = self._upstream.getresponse()
                break
            except ConnectionError:  # It may have closed a connection that was idle.
                self._upstream.close()
                if is_last_try:
                    raise
        kept = {name.lower(): value for name, value in response.getheaders()}
        for name in ("connection", "transfer-encoding"):
            kept.pop(name, None)
        return Reply(response.status, kept, response.read())

    def send(self, reply, only=None):
        """With `only`, the body ends after so many bytes, short of what the headers promise."""
        headers = {"content-length": len(reply.body), **reply.headers}
        lines = [f"HTTP/1.1 {reply.status} -", *(f"{k}: {v}" for k, v in headers.items()), "", ""]
        body = b"" if self.asked.method == "HEAD" else reply.body[:only]
        # Recorded first, since the client may go on as soon as it has the bytes.
        self.asked.status, self.asked.sent = reply.status, len(body)
        self.proxy.end(self.asked)
        self.connection.sendall("\r\n".join(lines).encode("latin-1") + body)

    def close(self, reset=False):
        self._is_open = False
        if reset:
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.rfile.close()
            self.connection.close()

    def wait_for_hang_up(self):
        self._is_open = False
        self.rfile.read()


def forward(exchange):
    exchange.send(exchange.ask_upstream())


class Proxy(socketserver.ThreadingTCPServer):
    """Set `fault` to one of faults.py's, at any time. `requests` and `peak` say what happened."""

    daemon_threads = True
    request_queue_size = 4096

    def __init__(self, upstream, fault=forward):
        super().__init__(("127.0.0.1", 0), Exchange)
        self.upstream, self.fault = upstream, fault
        self.port = self.server_address[1]
        self.endpoint = f"http://127.0.0.1:{self.port}"
        self.connections = []
        self._lock = threading.Lock()  # guards the three below
        self._in_flight = set()
        self.requests = []
        self.peak = 0  # the most requests that were in flight at once
        threading.Thread(target=self._accept, daemon=True).start()

    def url(self, path):
        """Of a file that nginx serves. For S3, give `endpoint` to pf.Storage."""
        return self.endpoint + self.upstream.target(path)

    @property
    def sent(self):
        return sum(request.sent for request in self.requests)

    def clear(self):
        with self._lock:
            self.requests, self.peak = [], 0

    def begin(self, request):
        with self._lock:
            self.requests.append(request)
            self._in_flight.add(id(request))
            self.peak = max(self.peak, len(self._in_flight))

    def end(self, request):
        with self._lock:
            self._in_flight.discard(id(request))

    def close(self):
        for each in [self.socket, *self.connections]:
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
        self.socket.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                self.process_request(*self.socket.accept())
