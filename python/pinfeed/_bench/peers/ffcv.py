"""FFCV's ImageNet pipeline, on a .beton file that holds the original JPEG bytes."""

import io
from contextlib import redirect_stderr
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from ffcv import transforms
from ffcv.fields import IntField, RGBImageField
from ffcv.fields.decoders import IntDecoder, RandomResizedCropRGBImageDecoder
from ffcv.fields.rgb_image import IMAGE_MODES
from ffcv.loader import Loader, OrderOption
from ffcv.writer import DatasetWriter
from PIL import Image

from pinfeed import Error
from pinfeed._bench.contender import Batches, Contender, Feed, device_name
from pinfeed._bench.peers.work import AREA, ASPECT, MEAN_LEVELS, SIDE, STD_LEVELS, Work

_AHEAD = 3  # its default
_PAGE_BYTES = 1 << 23  # its default, which no sample may exceed
# No crop of twice the area fits, and it then takes all that the aspect ratios allow.
_WHOLE = (2.0, 2.0), (1e-6, 1e6)


class _OriginalJpeg(RGBImageField):  # type: ignore[misc]
    """Its own writer would encode the pixels again, into smaller files than the others read."""

    def encode(self, destination: Any, sample: tuple[Path, tuple[int, int]], malloc: Any) -> None:
        path, (destination["width"], destination["height"]) = sample
        encoded = np.fromfile(path, np.uint8)
        destination["mode"] = IMAGE_MODES["jpg"]
        destination["data_ptr"], storage = malloc(len(encoded))
        storage[:] = encoded


def contenders(work: Work) -> list[Contender]:
    samples = [
        (_decodable(path, work.scratch / f"{i}.jpg"), i) for i, path in enumerate(work.paths)
    ]
    largest = max(path.stat().st_size for (path, _), _ in samples)
    fields = {"image": _OriginalJpeg(), "label": IntField()}
    page = max(_PAGE_BYTES, 1 << largest.bit_length())
    with redirect_stderr(io.StringIO()):  # its progress bar
        DatasetWriter(_file(work), fields, page, num_workers=1).from_indexed_dataset(samples)
    # A Loader compiles its pipeline, which takes longer than a round, so the rounds share one.
    loader = cache(partial(_loader, work))
    note = f"{version('ffcv')}; resizes by area; compiles in its first round"
    return [
        Contender(
            "ffcv",
            device_name("cpu"),
            lambda threads: Feed(_batches(loader(threads)), prefetch=_AHEAD + 1),
            note=note,
        )
    ]


def _decodable(path: Path, spare: Path) -> tuple[Path, tuple[int, int]]:
    """A file and its size. Its decoder would skip CMYK and other formats without a word."""
    with Image.open(path) as image:
        if image.format in ("JPEG", "MPO") and image.mode != "CMYK":
            return path, image.size
        image.convert("RGB").save(spare, quality=95, subsampling=0)
        return spare, image.size


def _file(work: Work) -> str:
    return str(work.scratch / "images.beton")


def _loader(work: Work, threads: int) -> Loader:
    crop = (AREA, ASPECT) if work.random else _WHOLE
    image = [RandomResizedCropRGBImageDecoder((SIDE, SIDE), *crop)]
    if work.random:
        image.append(transforms.RandomHorizontalFlip())
    if work.dtype != "uint8":  # on the CPU it would give float16's bits as int16
        image.append(transforms.NormalizeImage(MEAN_LEVELS, STD_LEVELS, np.dtype("float32")))
    return Loader(
        _file(work),
        work.batch_size,
        num_workers=threads,
        os_cache=True,
        order=OrderOption.RANDOM if work.random else OrderOption.SEQUENTIAL,
        indices=np.arange(work.epoch, dtype=np.uint64) % len(work.paths),
        pipelines={
            "image": [*image, transforms.ToTensor()],
            "label": [IntDecoder(), transforms.ToTensor()],
        },
        custom_fields={"image": RGBImageField},
        batches_ahead=_AHEAD,
    )


def _batches(loader: Loader) -> Batches:
    while True:
        epoch = iter(loader)  # a thread
        try:
            while epoch.output_queue.empty():  # it would wait for ever on one that cannot compile
                if not epoch.is_alive():
                    raise Error("its loading thread ended")
                epoch.join(0.01)
            yield from epoch
        finally:
            epoch.close()
            epoch.join()  # or it works into the next round
