"""DALI's ImageNet pipeline: on the CPU, or on the GPU if the device is CUDA."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from nvidia import dali
from nvidia.dali import fn, types

from pinfeed._bench.contender import Batches, Contender, Feed, device_name
from pinfeed._bench.peers.work import AREA, ASPECT, MEAN_LEVELS, SIDE, STD_LEVELS, Work
from pinfeed._devices import find_device

_QUEUE_DEPTH = 2  # its default
_DTYPES = {"uint8": types.UINT8, "float32": types.FLOAT}  # it has no bfloat16
_HARDWARE_LOADS = {"dali": 0.65, "dali-hw0.9": 0.9, "dali-hw1": 1.0}
"""The share of a batch that the GPU's JPEG engines decode. The best depends on the threads."""
_LARGEST_IMAGE = {"preallocate_width_hint": 5980, "preallocate_height_hint": 6430}
"""ImageNet's, as NVIDIA advises, so that the decoder does not allocate while it runs."""


def contenders(work: Work) -> list[Contender]:
    device = find_device(work.device, "native")  # settles "auto", and a bare "cuda"
    if device.kind != "cuda":
        opens = partial(_open, work, None, {"device": "cpu"})
        note = f"{dali.__version__}; its CPU pipeline"
        return [Contender("dali", device_name("cpu"), opens, note=note)]

    def row(name: str, note: str, filling_items: int = 0, **decoder: Any) -> Contender:
        gpu = int(device.id.partition(":")[2])
        opens = partial(_open, work, gpu, {"device": "mixed", **_LARGEST_IMAGE, **decoder})
        note = f"{dali.__version__}; its GPU pipeline, {note}"
        return Contender(name, device.name, opens, note=note, filling_items=filling_items)

    rows = [
        row(name, f"with hw_decoder_load {load:g}", hw_decoder_load=load)
        for name, load in _HARDWARE_LOADS.items()
    ]
    if work.cache_bytes:
        cache = {"cache_type": "threshold", "cache_size": work.cache_bytes >> 20}
        note = "with its cache of decoded images, whose hits it does not count"
        rows.append(row("dali-cached-device", note, len(work.paths), **cache))
    return rows


def _open(work: Work, gpu: int | None, decoder: dict[str, Any], threads: int) -> Feed:
    pipeline = dali.Pipeline(work.batch_size, threads, gpu, prefetch_queue_depth=_QUEUE_DEPTH)
    with pipeline:
        pipeline.set_outputs(*_graph(work, decoder))
    pipeline.build()
    return Feed((_torch_batches if work.trains else _batches)(work, pipeline), _QUEUE_DEPTH)


def _graph(work: Work, decoder: dict[str, Any]) -> tuple[Any, Any]:
    cached = "cache_size" in decoder
    encoded, labels = fn.readers.file(
        files=[str(path) for path in work.paths],
        random_shuffle=work.random,
        skip_cached_images=cached,
    )
    decoder = {"output_type": types.RGB, "adjust_orientation": False, **decoder}
    crop = {"random_area": AREA, "random_aspect_ratio": ASPECT}
    resize = {"size": [SIDE, SIDE], "interp_type": types.INTERP_LINEAR, "antialias": True}
    if not work.random:
        images = fn.resize(fn.decoders.image(encoded, **decoder), **resize)
    elif cached:  # it caches only whole images
        images = fn.random_resized_crop(fn.decoders.image(encoded, **decoder), **crop, **resize)
    else:
        images = fn.resize(fn.decoders.image_random_crop(encoded, **crop, **decoder), **resize)
    moments = {"mean": MEAN_LEVELS.tolist(), "std": STD_LEVELS.tolist()}
    images = fn.crop_mirror_normalize(
        images,
        mirror=fn.random.coin_flip() if work.random else 0,
        dtype=_DTYPES.get(work.dtype, types.FLOAT16),
        output_layout="CHW" if work.layout == "nchw" else "HWC",
        **({} if work.dtype == "uint8" else moments),
    )
    on_gpu = work.trains and decoder["device"] == "mixed"
    return images, labels.gpu() if on_gpu else labels


def _batches(work: Work, pipeline: Any) -> Batches:
    while True:
        images, labels = pipeline.run()  # with no stream to wait on, it returns a finished batch
        yield images if work.random else images.as_cpu().as_array().copy(), labels


def _torch_batches(work: Work, pipeline: Any) -> Batches:
    """Through DALI's own iterator, as a training script takes them."""
    from nvidia.dali.plugin.pytorch import DALIGenericIterator

    endless: Iterator[Any] = DALIGenericIterator(pipeline, ["images", "labels"])
    for (batch,) in endless:
        images = batch["images"] if work.layout == "nchw" else batch["images"].permute(0, 3, 1, 2)
        yield images, batch["labels"].squeeze(-1).long()
