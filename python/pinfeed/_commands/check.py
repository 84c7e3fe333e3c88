"""`pinfeed check`."""

import argparse
import json
import sys
import time
from collections.abc import Iterable
from typing import Any

from pinfeed import _native
from pinfeed._arguments import integer
from pinfeed._commands import source
from pinfeed._decode import MAX_PIXELS
from pinfeed._errors import printable

SUMMARY = "Decode a whole dataset, and report its formats, sizes, classes and bad samples."

_ROWS_SHOWN = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source.add_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print JSON instead of text")
    parser.add_argument("--threads", type=int, help="decoder threads (default: every core)")
    parser.add_argument(
        "--allow-truncated", action="store_true", help="count files that end early as good"
    )
    parser.add_argument(
        "--max-pixels",
        type=int,
        default=MAX_PIXELS,
        help="an image with more pixels counts as bad (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> int:
    threads = 0 if arguments.threads is None else integer("--threads", arguments.threads, 1, 1024)
    max_pixels = integer("--max-pixels", arguments.max_pixels, 1, 2**64 - 1)
    data = source.opened(arguments)
    start = time.perf_counter()
    found = _native.check(data, threads, arguments.allow_truncated, max_pixels, arguments.raw)
    has_boxes = "boxes" in data._target_kinds()
    report = {
        "samples": len(data),
        "good": found["good"],
        "bytes": found["bytes"],
        "seconds": time.perf_counter() - start,
        "formats": dict(sorted(found["formats"].items(), key=lambda item: -item[1])),
        "sizes": _sizes(found["sizes"]),
        "classes": _classes(found["box_labels" if has_boxes else "labels"], data.classes or []),
        "bad": _listed(found["bad"]),
    }
    if has_boxes:
        report["doubtful"] = _listed(found["doubtful"])
    if "masks" in data._target_kinds().values():
        report["mask_classes"] = [
            dict(zip(("field", "label", "masks", "pixels"), row, strict=True))
            for row in found["masks"]
        ]
    if arguments.json:
        print(json.dumps(report, indent=2))
    else:
        print("\n".join(map(_printable, _as_lines(report))))
    return int(bool(report["bad"]))


def _listed(samples: list[tuple[int, str, str]]) -> list[dict[str, Any]]:
    return [
        {"index": index, "name": _unicode(name), "reason": _unicode(reason)}
        for index, name, reason in samples
    ]


def _sizes(counts: list[tuple[int, int, int]]) -> dict[str, Any] | None:
    if not counts:
        return None
    sizes = [{"width": width, "height": height, "count": n} for width, height, n in counts]
    by_area = sorted(sizes, key=lambda size: size["width"] * size["height"])
    return {
        "distinct": len(sizes),
        "smallest": by_area[0],
        "largest": by_area[-1],
        "commonest": sizes[:5],
    }


def _classes(counts: dict[int, int], names: list[str]) -> list[dict[str, Any]]:
    """A class with no good sample is listed too."""
    named = {label: _unicode(name) for label, name in enumerate(names)}
    return [
        {"label": label, "name": named.get(label), "count": counts.get(label, 0)}
        for label in sorted({*named, *counts})
    ]


def _as_lines(report: dict[str, Any]) -> list[str]:
    lines = []
    if sizes := report["sizes"]:
        formats = ", ".join(f"{name} {count:,}" for name, count in report["formats"].items())
        commonest = ", ".join(f"{_size(size)} ({size['count']:,})" for size in sizes["commonest"])
        lines += [
            f"formats: {formats}",
            f"sizes (width x height): {sizes['distinct']:,} distinct, "
            f"from {_size(sizes['smallest'])} to {_size(sizes['largest'])}",
            f"  commonest: {commonest}",
        ]
    if classes := report["classes"]:
        lines.append(f"classes: {len(classes):,}" + ", with their boxes" * ("doubtful" in report))
        lines += _shortened(
            f"  {row['count']:>9,}  {row['name'] or row['label']}"
            for row in sorted(classes, key=lambda row: -row["count"])
        )
    if classes := report.get("mask_classes"):
        pixels = sum(row["pixels"] for row in classes)
        lines.append(f"classes in masks: {len(classes):,}, with their masks and share of pixels")
        lines += _shortened(
            f"  {row['masks']:>9,}  {row['pixels'] / pixels:>7.2%}  {row['label']}"
            for row in classes
        )
    if doubtful := report.get("doubtful"):
        lines.append(f"boxes that a loader clamps or drops: {len(doubtful):,}")
        lines += _shortened(f"  {box['name']}: {box['reason']}" for box in doubtful)
    lines += [f"bad: {bad['name']}: {bad['reason']}" for bad in report["bad"]]
    lines.append(
        f"{report['good']:,} good ({report['bytes'] / 2**20:,.1f} MiB) and "
        f"{len(report['bad']):,} bad, in {report['seconds']:.1f} s"
    )
    return lines


def _shortened(rows: Iterable[str]) -> list[str]:
    shown = list(rows)
    if len(shown) > _ROWS_SHOWN + 1:
        half = _ROWS_SHOWN // 2
        shown[half:-half] = [f"  ... {len(shown) - _ROWS_SHOWN:,} more, which --json lists"]
    return shown


def _size(size: dict[str, int]) -> str:
    return f"{size['width']}x{size['height']}"


def _unicode(name: str) -> str:
    r"""Bytes that are not UTF-8 become `\xNN`: strict JSON readers refuse a lone surrogate."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def _printable(line: str) -> str:
    """Escapes what a terminal would obey, and what its encoding lacks."""
    encoding = sys.stdout.encoding or "utf-8"
    return printable(line).encode(encoding, "backslashreplace").decode(encoding)
