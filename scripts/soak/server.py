"""A web server on the loopback interface, which fails now and then."""

import contextlib
import random
import socket
import struct
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

# The share of requests that each one meets.
FAULTS = {"status 503": 0.004, "reset": 0.004, "short body": 0.004, "stall": 0.0002}
TIMEOUT_S = 2
"""For the client, so that it gives a stalled request up."""
_OUTAGE_S = 15  # longer than a loader retries, so that its loop gets a SourceError


class FailingServer(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, folder: Path, seed: int) -> None:
        super().__init__(("127.0.0.1", 0), _Connection)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {f"/{path.name}": path.read_bytes() for path in folder.iterdir()}
        self._outage_ends = 0.0
        self._lock = threading.Lock()  # guards the two below
        self._random = random.Random(seed)
        self.counts = Counter(dict.fromkeys(["requests", *FAULTS, "outage"], 0))

    def server_bind(self) -> None:
        """HTTPServer's own would also ask a name server what the address is called."""
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    def begin_outage(self) -> None:
        self._outage_ends = time.monotonic() + _OUTAGE_S

    def next_fault(self) -> str | None:
        with self._lock:
            [fault] = self._random.choices([None, *FAULTS], [1, *FAULTS.values()])
            if time.monotonic() < self._outage_ends:
                fault = "outage"
            self.counts.update(["requests", fault] if fault else ["requests"])
            return fault


class _Connection(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: FailingServer

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # a loader that seeks drops its requests
            super().handle()

    def do_GET(self) -> None:
        fault = self.server.next_fault()
        if fault in ("status 503", "outage"):
            self._send(503, {}, b"")
        elif fault in ("reset", "stall"):
            time.sleep(TIMEOUT_S + 1 if fault == "stall" else 0)
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.rfile.close()
            self.connection.close()
            self.close_connection = True
        else:
            self._send_file(is_cut=fault == "short body")

    do_HEAD = do_GET

    def _send_file(self, is_cut: bool) -> None:
        content = self.server.files[self.path]
        status, headers = 200, {"ETag": '"1"'}
        if asked := self.headers["Range"]:
            first, last = map(int, asked.removeprefix("bytes=").split("-"))
            last = min(last, len(content) - 1)
            headers["Content-Range"] = f"bytes {first}-{last}/{len(content)}"
            status, content = 206, content[first : last + 1]
        self._send(status, headers, content, is_cut)

    def _send(self, code: int, headers: dict[str, str], body: bytes, is_cut: bool = False) -> None:
        self.send_response_only(code)
        for name, value in {**headers, "Content-Length": str(len(body))}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[: len(body) // 2] if is_cut else body)
        self.close_connection = is_cut
