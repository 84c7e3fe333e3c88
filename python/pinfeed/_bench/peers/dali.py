"""DALI's ImageNet pipeline: on the CPU, or on the GPU if the device is CUDA."""

from functools import partial
from typing import Any

from nvidia import dali
from nvidia.dali import fn, types

from pinfeed._bench.contender import Batches, Contender, Feed, device_name
from pinfeed._bench.peers.work import AREA, ASPECT, MEAN_LEVELS, SIDE, STD_LEVELS, Work
from pinfeed._devices import find_device

_QUEUE_DEPTH = 2  # its default
_DTYPES = {"uint8": types.UINT8, "float32": types.FLOAT}  # it has no bfloat16


def contenders(work: Work) -> list[Contender]:
    device = find_device(work.device, "native")  # settles "auto", and a bare "cuda"
    if device.kind == "cuda":
        gpu, hardware = int(device.id.partition(":")[2]), device.name
        form = "its GPU pipeline, with the default hw_decoder_load"
    else:
        gpu, hardware, form = None, device_name("cpu"), "its CPU pipeline"
    note = f"{dali.__version__}; {form}"
    return [Contender("dali", hardware, partial(_open, work, gpu), note=note)]


def _open(work: Work, gpu: int | None, threads: int) -> Feed:
    pipeline = dali.Pipeline(work.batch_size, threads, gpu, prefetch_queue_depth=_QUEUE_DEPTH)
    with pipeline:
        pipeline.set_outputs(*_graph(work, "cpu" if gpu is None else "mixed"))
    pipeline.build()
    return Feed(_batches(work, pipeline), prefetch=_QUEUE_DEPTH)


def _graph(work: Work, decoder: str) -> tuple[Any, Any]:
    encoded, labels = fn.readers.file(
        files=[str(path) for path in work.paths], random_shuffle=work.random
    )
    options = {"device": decoder, "output_type": types.RGB, "adjust_orientation": False}
    if work.random:
        images = fn.decoders.image_random_crop(
            encoded, random_area=AREA, random_aspect_ratio=ASPECT, **options
        )
    else:
        images = fn.decoders.image(encoded, **options)
    images = fn.resize(images, size=[SIDE, SIDE], interp_type=types.INTERP_LINEAR, antialias=True)
    moments = {"mean": MEAN_LEVELS.tolist(), "std": STD_LEVELS.tolist()}
    images = fn.crop_mirror_normalize(
        images,
        mirror=fn.random.coin_flip() if work.random else 0,
        dtype=_DTYPES.get(work.dtype, types.FLOAT16),
        output_layout="CHW" if work.layout == "nchw" else "HWC",
        **({} if work.dtype == "uint8" else moments),
    )
    return images, labels


def _batches(work: Work, pipeline: Any) -> Batches:
    while True:
        images, labels = pipeline.run()  # with no stream to wait on, it returns a finished batch
        yield images if work.random else images.as_cpu().as_array().copy(), labels
