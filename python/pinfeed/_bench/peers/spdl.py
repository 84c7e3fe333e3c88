"""An SPDL pipeline whose threads make whole batches, with FFmpeg's decoder and filters."""

import math
import random
from functools import partial
from importlib.metadata import version
from typing import Any

import spdl.io
import spdl.io.utils
import torch
from spdl.pipeline import PipelineBuilder

from pinfeed._bench.contender import Batches, Contender, Feed, device_name
from pinfeed._bench.peers.work import AREA, ASPECT, SIDE, Work

_SINK = 2
_FFMPEG_ERRORS_ONLY = 16  # it would warn of JPEG's pixel format for every image


def contenders(work: Work) -> list[Contender]:
    spdl.io.utils.set_ffmpeg_log_level(_FFMPEG_ERRORS_ONLY)
    note = f"{version('spdl')}; normalises with NumPy"
    return [Contender("spdl", device_name("cpu"), partial(_open, work), note=note)]


def _open(work: Work, threads: int) -> Feed:
    return Feed(_batches(work, threads), prefetch=threads + _SINK, burst=threads)


def _batches(work: Work, threads: int) -> Batches:
    pipeline = (
        PipelineBuilder()
        .add_source(work.order())
        .aggregate(work.batch_size)
        .pipe(partial(_load, work), concurrency=threads)
        .add_sink(_SINK)
        .build(num_threads=threads, max_failures=0)
    )
    with pipeline.auto_stop():
        yield from pipeline


def _load(work: Work, places: list[int]) -> tuple[Any, ...]:
    frames = []
    for place in places:
        packets = spdl.io.demux_image(str(work.paths[place]))
        # Ahead of the conversion to RGB, which then has the fewest pixels to do.
        filters = [f"scale={SIDE}:{SIDE}:flags=bilinear", "format=pix_fmts=rgb24"]
        if work.random:
            flip = ["hflip"] * random.getrandbits(1)
            filters[:0] = [_crop(packets.width, packets.height), *flip]
        frames.append(spdl.io.decode_packets(packets, filter_desc=",".join(filters)))
    images = work.normalized(spdl.io.to_numpy(spdl.io.convert_frames(frames)))
    return torch.from_numpy(images).to(getattr(torch, work.dtype)), torch.tensor(places)


def _crop(width: int, height: int) -> str:
    """RandomResizedCrop's draw. torchvision's own would hold the GIL many times as long."""
    for _ in range(10):
        area = width * height * random.uniform(*AREA)
        aspect = math.exp(random.uniform(*map(math.log, ASPECT)))
        w, h = round(math.sqrt(area * aspect)), round(math.sqrt(area / aspect))
        if 0 < w <= width and 0 < h <= height:
            return f"crop={w}:{h}:{random.randint(0, width - w)}:{random.randint(0, height - h)}"
    return f"crop={min(width, round(height * ASPECT[1]))}:{min(height, round(width / ASPECT[0]))}"
