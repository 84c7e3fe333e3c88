"""A stand-in for an object store, on 127.0.0.1 and in a process of its own."""

import contextlib
import http.client
import os
import resource
import socket
import subprocess
import sys
import threading
from pathlib import Path
from urllib.parse import quote

from pinfeed._bench import core
from pinfeed._bench.copies import variables


class Server:
    """Serves `folder` until it is closed, and waits for `latency_s` before each reply."""

    def __init__(self, folder: Path, latency_s: float) -> None:
        self.folder = folder
        with socket.create_server(("127.0.0.1", 0), backlog=4096) as listener:
            self._port = listener.getsockname()[1]
            arguments = map(str, [listener.fileno(), folder, latency_s])
            self._process = subprocess.Popen(
                [sys.executable, "-m", __name__, *arguments],
                stdin=subprocess.PIPE,
                pass_fds=[listener.fileno()],
                start_new_session=True,  # so that Ctrl-C reaches only the benchmark
            )
        self.endpoint = f"http://127.0.0.1:{self._port}"
        self._undo = contextlib.ExitStack()
        self._undo.enter_context(variables(no_proxy="127.0.0.1", NO_PROXY="127.0.0.1"))

    def url(self, path: Path) -> str:
        return f"{self.endpoint}/{quote(str(path.relative_to(self.folder)))}"

    def s3_url(self, path: Path) -> str:
        """For a client that is given `endpoint`. The path's first folder is its bucket."""
        return f"s3://{path.relative_to(self.folder)}"

    def sent(self) -> int:
        """The bytes of files that it has sent so far."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self._port)) as connection:
            connection.request("GET", "/.sent")
            return int(connection.getresponse().read())

    def close(self) -> None:
        self._undo.close()
        with self._process:
            self._process.kill()


def _end_with_parent() -> None:
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    threading.Thread(target=_end_with_parent, daemon=True).start()
    core.serve_files(int(sys.argv[1]), Path(sys.argv[2]), float(sys.argv[3]))
