"""Finds the servers' programs, and ports for them."""

import contextlib
import os
import shutil
import socket
import time
from pathlib import Path

# Where scripts/install-servers.sh puts them.
INSTALLED = Path(__file__).parents[3] / "build" / "servers"
PATIENCE_S = 120


def find_nginx():
    folders = [INSTALLED / "nginx/usr/sbin", *os.get_exec_path(), "/usr/sbin"]
    return shutil.which("nginx", path=os.pathsep.join(map(str, folders)))


def find_seaweedfs():
    prefix = Path(os.environ.get("PINFEED_SEAWEEDFS") or INSTALLED / "seaweedfs")
    return shutil.which("weed", path=prefix / "bin")


def free_ports(count):
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in held]


def closed_port():
    """A socket that holds a port without listening, so that every connection is refused."""
    held = socket.socket()
    held.bind(("127.0.0.1", 0))
    return held


def wait_for_port(port, is_running, log):
    deadline = time.monotonic() + PATIENCE_S
    while is_running() and time.monotonic() < deadline:
        with contextlib.suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.02)
    raise RuntimeError(f"the server did not start:\n{log.read_text()[-4000:]}")
