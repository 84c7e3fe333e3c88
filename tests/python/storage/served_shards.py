"""Small datasets to serve, and what a loader must deliver from them."""

import numpy as np

import pinfeed as pf
from generated.shard_files import example, jpeg, pixels, write_records, write_tar

SHARDS, EACH = 3, 8
COUNT = SHARDS * EACH
SIDE = 16
TARS = "{0..2}.tar"


def write_shard(path, keys, side=SIDE, **options):
    """A sample's image and its label are both made from its key."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if ".tfrecord" in path.name:
        records = [{"image/encoded": jpeg(key, side), "image/class/label": key} for key in keys]
        return write_records(path, map(example, records))
    members = {}
    for key in keys:
        members |= {f"{key}.cls": b"%d" % key, f"{key}.jpg": jpeg(key, side)}
    return write_tar(path, members, **options)


def write_shards(folder, extension="tar", each=EACH, **options):
    return [
        write_shard(folder / f"{i}.{extension}", range(i * each, (i + 1) * each), **options)
        for i in range(SHARDS)
    ]


def loader(source, **options):
    defaults = {"batch_size": 4, "fields": ["image", "label"], "layout": "nhwc", "threads": 2}
    return pf.Loader(source, **defaults | options)


def samples(steps):
    """Each sample's label and the bytes of its pixels, in the order of delivery."""
    return [
        (int(label), np.asarray(image).tobytes())
        for images, labels in steps
        for image, label in zip(np.asarray(images), np.asarray(labels), strict=True)
    ]


def epoch(source, **options):
    with loader(source, **options) as steps:
        return samples(steps)


def expected(keys=range(COUNT), side=SIDE):
    """As samples() gives them, decoded by Pillow."""
    return [(key, np.uint8(pixels(jpeg(key, side))).tobytes()) for key in keys]
