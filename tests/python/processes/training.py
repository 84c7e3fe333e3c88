"""Starts training programs as real processes, which talk over the loopback interface alone."""

import contextlib
import os
import socket
import subprocess
import sys
from pathlib import Path

from optional import require

PROGRAMS = Path(__file__).parents[1] / "programs"
PATIENCE_S = 600


def torchrun(ranks):
    """What stands between `python` and the program."""
    flags = ["--standalone", "--local-addr=127.0.0.1", f"--nproc-per-node={ranks}"]
    return ["-m", "torch.distributed.run", *flags]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextlib.contextmanager
def started(*arguments, gpu=False, stdin=None, **variables):
    """Runs Python. If a test fails first, the process and its children are killed."""
    psutil = require("psutil")
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo"}
    if not gpu:
        environment |= {"CUDA_VISIBLE_DEVICES": "", "JAX_PLATFORMS": "cpu"}
    with psutil.Popen(
        [sys.executable, *map(str, arguments)],
        env=environment | {name: str(value) for name, value in variables.items()},
        stdin=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                for member in [*process.children(recursive=True), process]:
                    with contextlib.suppress(psutil.NoSuchProcess):
                        member.kill()


def finish(process):
    """Returns what it printed."""
    output, _ = process.communicate(timeout=PATIENCE_S)
    assert process.returncode == 0, output
    return output


def run(*arguments, **options):
    with started(*arguments, **options) as process:
        return finish(process)
