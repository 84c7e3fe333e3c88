"""Both ends of the pipes between the soak and one of its parts.

The soak writes a number of seconds. The part works for that long, comes to rest with its loaders
still open, and answers with its counts so far.
"""

import ctypes
import faulthandler
import gc
import json
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

PATIENCE_S = 180
_M_MMAP_THRESHOLD = -3


class Settings(NamedTuple):
    root: str
    url: str
    device: str
    tier_bytes: int
    threads: int
    seed: int
    photos: str | None

    def cache(self) -> dict[str, Any]:
        """The arguments of a `pf.Cache` that has every tier."""
        return {
            "memory": self.tier_bytes,
            "device": 0 if self.device == "cpu" else self.tier_bytes,
            "disk": self.tier_bytes,
            "folder": f"{self.root}/kept",
        }


class Part:
    """The soak's end. `launcher` stands between `python` and the part's module."""

    def __init__(self, name: str, launcher: list[str], settings: Settings) -> None:
        self.name = name
        self.counts: Counter[str] = Counter()
        command = [sys.executable, *launcher, "-m", f"{__package__}.{name}", json.dumps(settings)]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def __enter__(self) -> "Part":
        return self

    def __exit__(self, *exception: object) -> None:
        self.process.kill()
        self.process.wait()

    def start_work(self, seconds: float) -> None:
        print(seconds, file=self.process.stdin, flush=True)

    def fileno(self) -> int:
        """It is readable once the part rests, or has ended."""
        assert self.process.stdout is not None
        return self.process.stdout.fileno()

    def read_answer(self) -> None:
        assert self.process.stdout is not None
        if not (answer := self.process.stdout.readline()):
            sys.exit(f"FAULT: the {self.name} part ended with status {self.process.wait()}")
        self.counts = Counter(json.loads(answer))

    def finish(self) -> None:
        self.process.communicate(timeout=PATIENCE_S)
        if self.process.returncode != 0:
            sys.exit(f"FAULT: the {self.name} part ended with status {self.process.returncode}")


Rounds = Callable[[Settings, Counter[str]], Iterator[bool]]
"""Works for ever, and adds to the counts. After each round it yields whether it is warmed up."""


def run_part(rounds: Rounds) -> None:
    """The part's end."""
    libc = ctypes.CDLL(None)
    # By default glibc keeps freed megabytes for each thread, which would look like growth.
    libc.mallopt(_M_MMAP_THRESHOLD, 128 << 10)
    counts: Counter[str] = Counter()
    running = rounds(Settings(*json.loads(sys.argv[1])), counts)
    while seconds := sys.stdin.readline():
        end, may_rest = time.monotonic() + float(seconds), False
        while not may_rest:
            faulthandler.dump_traceback_later(PATIENCE_S, exit=True)
            may_rest = next(running) and time.monotonic() >= end
        faulthandler.cancel_dump_traceback_later()
        gc.collect()
        time.sleep(0.5)  # for prefetching to end, and for joined threads to leave /proc
        libc.malloc_trim(0)
        print(json.dumps(counts), flush=True)
