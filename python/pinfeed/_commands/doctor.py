"""`pinfeed doctor`."""

import argparse
import json
import os
from pathlib import Path
from typing import Any

import pinfeed as pf
from pinfeed import _native
from pinfeed._devices import load_nvrtc_from_wheels

SUMMARY = "List devices, drivers and transfer rates, and say how to fix what is missing."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON instead of text")


def run(arguments: argparse.Namespace) -> int:
    load_nvrtc_from_wheels()
    report = _native.host_facts()
    report["nvrtc"] = _native.nvrtc_version(0) or None
    report["devices"] = [_examine(info) for info in pf.devices()]
    report["advice"] = _advice(report)
    print(json.dumps(report, indent=2) if arguments.json else _as_text(report))
    return int(any(device["error"] for device in report["devices"]))


def _examine(info: pf.DeviceInfo) -> dict[str, Any]:
    rates: dict[str, float] = {}
    error = None
    try:
        if info.kind != "cpu":
            device = _native.Device(info.id)
            for name in info.transfers:
                transfer = _native.Transfer.__members__[name]
                rates[name] = _native.transfer_rate(device, transfer) / 1e9
            if not _native.runs_kernels(device):
                error = "a test kernel gave a wrong result"
    except pf.DeviceError as failure:
        error = str(failure)
    facts = ("id", "kind", "name", "driver", "is_gpu", "memory_bytes")
    return {**{fact: getattr(info, fact) for fact in facts}, "gb_per_s": rates, "error": error}


def _advice(report: dict[str, Any]) -> list[str]:
    devices = report["devices"]
    kinds = {device["kind"] for device in devices}
    advice = [f"{device['id']} fails: {device['error']}" for device in devices if device["error"]]
    if "cuda" not in kinds:
        advice.append(
            f"No CUDA device: {_native.cuda_failure()}. With an NVIDIA GPU, check nvidia-smi and "
            "CUDA_VISIBLE_DEVICES, and start containers with --gpus all."
        )
    if "opencl" not in kinds:
        advice.append(f"No OpenCL device: {_native.opencl_failure()}. device='cpu' needs none.")
    elif not any(device["is_gpu"] for device in devices if device["kind"] == "opencl"):
        advice.append(
            "device='opencl' runs on the CPU here, and is slower than device='cpu'. For a GPU, "
            "install its OpenCL driver."
        )
    cache = Path(report["cache"]).absolute()
    nearest = next(folder for folder in (cache, *cache.parents) if os.path.exists(folder))
    if not (report["cache"] and nearest.is_dir() and os.access(nearest, os.W_OK)):
        advice.append(
            "The cache folder cannot be written, so every run compiles its kernels again. Set "
            "PINFEED_CACHE to one that can."
        )
    return advice


def _as_text(report: dict[str, Any]) -> str:
    lines = [
        f"SIMD: {report['simd']}",
        f"libjpeg-turbo: {report['libjpeg_turbo']}",
        f"NVRTC: {report['nvrtc'] or 'none'}",
        f"default threads: {report['threads']}",
        f"cache: {report['cache']!r}",
        "",
    ]
    for device in report["devices"]:
        gibibytes = device["memory_bytes"] / 2**30
        lines.append(f"{device['id']}: {device['name']}, {gibibytes:.1f} GiB ({device['driver']})")
        lines += [f"  {name}: {rate:.1f} GB/s" for name, rate in device["gb_per_s"].items()]
        if next(iter(device["gb_per_s"]), None) == "map":  # the best comes first
            lines.append("  It shares the host's memory, so only copy moves any bytes.")
    return "\n".join([*lines, "", *(report["advice"] or ["Nothing is missing."])])
