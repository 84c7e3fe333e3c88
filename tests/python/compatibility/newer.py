"""Seeded runs of what the second release added. Add runs; never change one."""

import io
import itertools
import json
import struct
import zipfile

import numpy as np
from PIL import Image

import pinfeed as pf
from compatibility.seeded import COUNT, IMAGES, NAMES, folder, hash_of
from generated.shard_files import write_tar
from optional import require

SIZES = [Image.open(io.BytesIO(image)).size for image in IMAGES]
OPERATORS = [
    pf.LetterBox((30, 26)),
    pf.PillowBlur(),
    pf.RandomIoUCrop(),
    *[pf.RandomPerspective(0.6, 0.8, mode, 40) for mode in ["nearest", "bilinear"]],
    pf.RandomPhotometricDistort(),
    pf.RandomResize(12, 40),
    pf.RandomShortestSize([16, 20, 28], 33),
    pf.RandomZoomOut(70, (1, 2)),
    pf.ScaleJitter((30, 20), (0.5, 1.5)),
    pf.TimmAugment(),
    pf.TimmAugment("rand-m7-n3"),
    # Older ones, which now move targets too.
    pf.RandomResizedCrop(21),
    pf.RandomCrop(25, 3, True, 70, "reflect"),
    pf.RandomHorizontalFlip(),
    pf.RandomAffine(30, (0.2, 0.2), (0.5, 2)),
]
BUCKETS = [(16, 24), (24, 16), (20, 20)]
ARGUMENTS = [
    *OPERATORS,
    pf.FitBucket(),
    pf.BlockSampler(4),
    pf.AspectBuckets(BUCKETS),
    pf.Cache(memory="1GB"),
    pf.Storage(timeout=5),
]
"""What trainers may pickle with their settings."""


def levels(i):
    """A mask or a plane for image i."""
    width, height = SIZES[i]
    return (np.add.outer(np.arange(height) // 5, np.arange(width) // 7 + i) % 4).astype(np.uint8)


def boxes(i):
    width, height = SIZES[i]
    return [[1, 2, width - 9, height - 7], [i + 3, 9.5, width, height - 1]]


def annotated(root):
    def item(i):
        points = [[[x + 2, y + 3, 2]] for x, y, _, _ in boxes(i)]
        objects = {"boxes": boxes(i), "box_labels": [i % 3, 1], "keypoints": points}
        return {"image": IMAGES[i], "mask": levels(i), **objects}

    return pf.FromSequence([item(i) for i in range(COUNT)])


def write_each(place, suffix, content):
    place.mkdir(exist_ok=True)
    for i in range(COUNT):
        (place / f"{i}{suffix}").write_bytes(content(i))
    return place


def flat_folder(root):
    return write_each(root / "flat", ".png", IMAGES.__getitem__)


def pgm(i):
    return b"P5 %d %d 255\n" % SIZES[i] + levels(i).tobytes()


def npy(i):
    np.save(file := io.BytesIO(), levels(i) * np.float32(0.25))
    return file.getvalue()


def paired(root):
    companions = {
        "mask": pf.Masks(write_each(root / "masks", ".pgm", pgm)),
        "twin": pf.Images(write_each(root / "twins", ".pgm", pgm)),
        "depth": pf.Planes(write_each(root / "depths", ".npy", npy)),
    }
    return pf.Paired(flat_folder(root), companions)


def write_coco(root, padding=0):
    def annotation(i, category, x1, y1, x2, y2):
        shape = {"bbox": [x1, y1, x2 - x1, y2 - y1], "segmentation": [[x1, y1, x2, y1, x1, y2]]}
        return {"image_id": i, "category_id": category, "keypoints": [x1, y1 + 1, 2], **shape}

    content = {
        "images": [{"id": i, "file_name": f"{i}.png"} for i in range(COUNT)],
        "categories": [{"id": 3, "name": "cat"}, {"id": 7, "name": "dog"}],
        "annotations": [
            annotation(i, category, *box)
            for i in range(COUNT)
            for category, box in zip([7, 3], boxes(i), strict=True)
        ],
    }
    (root / "instances.json").write_text(json.dumps(content) + " " * padding)
    return flat_folder(root), root / "instances.json"


def yolo(root):
    labels = write_each(root / "labels", ".txt", lambda i: b"%d 0.5 0.4%d 0.6 0.5" % (i % 3, i))
    return pf.Yolo(flat_folder(root), labels)


def write_masked_tar(path, count=COUNT):
    members = {}
    for i in range(count):
        members |= {f"{i}.cls": NAMES[i].encode(), f"{i}.png": IMAGES[i], f"{i}.seg": pgm(i)}
    return write_tar(path, members)


def write_record_io(path, count=COUNT):
    payloads = [struct.pack("<IfQQ", 0, i % 3, i, 0) + IMAGES[i] for i in range(count)]
    frames = [struct.pack("<II", 0xCED7230A, len(p)) + p + bytes(-len(p) % 4) for p in payloads]
    path.write_bytes(b"".join(frames))
    return path


def write_parquet(path, count=COUNT):
    table = require("pyarrow").table({"image": IMAGES[:count], "label": NAMES[:count]})
    require("pyarrow.parquet").write_table(table, path, row_group_size=2)
    return path


def lmdb(root):
    with require("lmdb").open(str(root / "lmdb")) as database, database.begin(write=True) as rows:
        for i, image in enumerate(IMAGES):
            rows.put(b"%d" % i, image)
    return pf.LMDB(root / "lmdb")


def zipped(root):
    with zipfile.ZipFile(root / "a.zip", "w") as archive:
        for i, name in enumerate(NAMES):
            archive.writestr(f"{name}/{i}.png", IMAGES[i])
    return pf.ImageFolder(root / "a.zip")


SOURCES = {
    "annotated sequence": annotated,
    "paired": paired,
    "coco": lambda root: pf.Coco(*write_coco(root)),
    "yolo": yolo,
    "tar with masks": lambda root: pf.WebDataset(write_masked_tar(root / "b.tar"), mask="seg"),
    "record io": lambda root: pf.RecordIO(write_record_io(root / "a.rec")),
    "parquet": lambda root: pf.Parquet(write_parquet(root / "a.parquet")),
    "lmdb": lmdb,
    "zip": zipped,
}

TARGETS = ["image", "mask", "boxes", "box_labels", "keypoints", "size", "transform"]
RUNS = {
    **{
        f"{number} {type(op).__name__}": (annotated, [op], {"fields": TARGETS, "unequal": "list"})
        for number, op in enumerate(OPERATORS)
    },
    "padded": (annotated, [], {"unequal": "pad", "pad_multiple": 8, "mask_fill": -1}),
    "raw": (paired, [pf.RandomResizedCrop(9)], {"color": "raw"}),
    "instances": (SOURCES["coco"], [pf.RandomResizedCrop(19)], {"fields": ["instances"]}),
}
"""A source, operators and the loader's options, by name."""

SAMPLED = {
    "blocks": (folder, [pf.RandomResizedCrop(12)], {"sampler": pf.BlockSampler(4)}),
    "buckets": (folder, [pf.FitBucket()], {"sampler": pf.AspectBuckets(BUCKETS), "batch_size": 2}),
}
"""Likewise, for the samplers' checkpoints."""


def run(name, root, **where):
    source, ops, options = RUNS[name]
    options = {"batch_size": 4, "shuffle": True, "seed": 2, **options, **where}
    with pf.Loader(source(root), ops, **options) as loader:
        return hash_of(itertools.islice(loader.repeat(), 6))
