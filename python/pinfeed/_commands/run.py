"""`pinfeed run`."""

import argparse
import json
import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pinfeed import Cache
from pinfeed._devices import find_device

SUMMARY = "Run a PyTorch script unchanged, with pinfeed making the images of its DataLoaders."

_STARTUP = Path(__file__).parents[1] / "_startup"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [--device DEVICE] [--cache CACHE] (SCRIPT | -m MODULE) [ARGUMENT ...]"
    parser.add_argument(
        "--device", default="cpu", help="cpu, cuda[:N], opencl[:N] or auto (default: cpu)"
    )
    parser.add_argument(
        "--cache",
        help="auto, a size of memory such as 16GiB, or sizes such as memory=8GiB,disk=100GB",
    )
    parser.add_argument(
        "-m", dest="module", nargs=argparse.REMAINDER, help="a module to run, and its arguments"
    )
    parser.add_argument("script", nargs=argparse.REMAINDER, help="a script, and its arguments")


def _cache(words: str | None) -> Any:
    if words in (None, "auto"):
        return words
    pairs = (each.rpartition("=") for each in str(words).split(","))
    sizes = {name or "memory": size for name, _, size in pairs}
    if not sizes.keys() <= {"memory", "device", "disk", "folder"}:
        raise ValueError(f"--cache takes memory=, device=, disk= and folder=, not {words!r}")
    return asdict(Cache(**sizes))


def run(arguments: argparse.Namespace) -> int:
    """Python takes this process over, so that signals, tracebacks and the status are its own."""
    if not (arguments.module or arguments.script):
        raise ValueError("name a script, or a module after -m")
    command = ["-m", *arguments.module] if arguments.module else []
    find_device(arguments.device, "native")
    settings = {"device": arguments.device, "cache": _cache(arguments.cache)}
    settings |= {"prefix": sys.prefix, "process": os.getpid()}
    # Through the environment it reaches the ranks that the script starts, as Lightning's do.
    path = os.pathsep.join(filter(None, [str(_STARTUP), os.environ.get("PYTHONPATH")]))
    environment = {**os.environ, "PYTHONPATH": path, "PINFEED_RUN": json.dumps(settings)}
    os.execve(sys.executable, [sys.executable, *command, *arguments.script], environment)
