"""Watching what the parts hold while they rest, and telling whether it grows."""

import contextlib
import re
from collections import defaultdict
from pathlib import Path

import psutil

import pinfeed as pf

MIB = 1 << 20
# What an open loader holds depends on how far it has ever run ahead, and on how many reads have
# waited at once. Hundreds of loaders come and go in a run, so a leak in each passes these.
SLACK = {"MiB": 64, "threads": 8, "descriptors": 24, "MiB on the device": 128}


def own_memory(process: psutil.Process) -> int:
    """Without the pages of libraries, which the kernel may take back, and so hide a leak."""
    of_files = re.findall(r"RssFile:\s*(\d+) kB", Path(f"/proc/{process.pid}/status").read_text())
    return int(process.memory_info().rss) - 1024 * sum(map(int, of_files))


def held_by(pid: int) -> dict[str, float]:
    """With its workers."""
    held = {"MiB": 0.0, "threads": 0, "descriptors": 0}
    for process in [part := psutil.Process(pid), *part.children(recursive=True)]:
        with contextlib.suppress(psutil.NoSuchProcess, FileNotFoundError):
            held["MiB"] += own_memory(process) / MIB
            held["threads"] += process.num_threads()
            held["descriptors"] += process.num_fds()
    return held


def held_on_cuda(device: str) -> dict[str, float]:
    """By all processes, because within a container the driver cannot tell them apart."""
    import torch

    free, total = torch.cuda.mem_get_info(torch.device(device))
    return {"MiB on the device": (total - free) / MIB}


class Watch:
    def __init__(self, pids: dict[str, int], device: pf.DeviceInfo) -> None:
        self._pids, self._device = pids, device
        self._readings: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    def measure(self) -> None:
        holders = {name: held_by(pid) for name, pid in self._pids.items()}
        if self._device.kind == "cuda":
            holders["all"] = held_on_cuda(self._device.id)
        for holder, held in holders.items():
            for what, amount in held.items():
                self._readings[holder][what].append(amount)

    def latest(self) -> str:
        return "; ".join(
            f"{holder} " + ", ".join(f"{series[-1]:.0f} {what}" for what, series in held.items())
            for holder, held in self._readings.items()
        )

    def summary(self) -> str:
        return "; ".join(
            f"{holder} " + ", ".join(f"{_growth(each):+.0f} {what}" for what, each in held.items())
            for holder, held in self._readings.items()
        )

    def faults(self) -> list[str]:
        return [
            f"{holder} grew by {_growth(series):.0f} {what}"
            for holder, held in self._readings.items()
            for what, series in held.items()
            if _growth(series) > SLACK[what]
        ]


def _growth(series: list[float]) -> float:
    """From the first two readings to the last two, so that one odd reading decides nothing."""
    return min(series[-2:]) - max(series[:2])
