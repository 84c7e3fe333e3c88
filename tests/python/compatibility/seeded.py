"""Seeded runs whose bytes every release must repeat. Add runs; never change one."""

import hashlib
import itertools
import random
import struct
import zlib

import numpy as np

import pinfeed as pf
from generated.shard_files import example, write_records, write_tar
from optional import require

COUNT = 9
FILTERS = ["nearest", "bilinear", "bicubic"]
PADDINGS = ["constant", "edge", "reflect", "symmetric"]
OPERATORS = [
    *[pf.Resize((31, 22), mode) for mode in FILTERS],
    pf.Resize(26, max_size=40),
    pf.CenterCrop((33, 24)),
    *[pf.RandomCrop(25, (1, 2, 3, 4), True, 70, mode) for mode in PADDINGS],
    *[pf.RandomResizedCrop(21, interpolation=mode) for mode in FILTERS],
    *[pf.Pad((1, 2, 3, -2), 90, mode) for mode in PADDINGS],
    pf.RandomHorizontalFlip(),
    pf.RandomVerticalFlip(),
    *[pf.RandomRotation(180, mode, fill=60) for mode in FILTERS],
    pf.RandomRotation(40, expand=True),
    *[pf.RandomAffine(30, (0.2, 0.2), (0.5, 2), (-9, 9, -9, 9), mode) for mode in FILTERS],
    pf.ColorJitter(0.8, 0.8, 0.8, 0.5),
    pf.Grayscale(3),
    pf.RandomGrayscale(0.5),
    pf.GaussianBlur((9, 3)),
    pf.RandomSolarize(100),
    pf.RandomPosterize(3),
    pf.RandomAutocontrast(),
    pf.RandomEqualize(),
    pf.RandomAdjustSharpness(2.3),
    pf.RandomInvert(),
    *[pf.AutoAugment(policy) for policy in ["imagenet", "cifar10", "svhn"]],
    pf.RandAugment(3, 15, interpolation="bicubic"),
    pf.TrivialAugmentWide(interpolation="bilinear"),
    pf.RandomApply([pf.ColorJitter(contrast=0.5), pf.GaussianBlur(5)]),
    pf.RandomChoice([pf.RandomEqualize(1), pf.RandomRotation(20)], [1, 3]),
    pf.RandomErasing(value="random"),
]
ARGUMENTS = [
    *OPERATORS,
    pf.Normalize(0.45, 0.22),
    pf.MixUp(alpha=0.3),
    pf.CutMix(),
    pf.Views([pf.CenterCrop(9)], 2),
    pf.WeightedSampler([1], 3),
    pf.RepeatedSampler(3),
]
"""What trainers may pickle with their settings."""


def png(seed):
    """Noise, written by hand and not compressed, because encoders change."""

    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    width, height = 24 + seed * 7 % 30, 24 + seed * 11 % 30
    noise = hashlib.shake_128(bytes([seed])).digest(3 * width * height)
    rows = b"".join(b"\0" + noise[3 * width * y : 3 * width * (y + 1)] for y in range(height))
    stored = struct.pack("<BHH", 1, len(rows), len(rows) ^ 0xFFFF) + rows
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0),
        b"IDAT\x78\x01" + stored + struct.pack(">I", zlib.adler32(rows)),
        b"IEND",
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))


IMAGES = [png(i) for i in range(COUNT)]
NAMES = [["dog", "cat", "émeu"][i % 3] for i in range(COUNT)]


def folder(root):
    for i, (image, name) in enumerate(zip(IMAGES, NAMES, strict=True)):
        (root / "images" / name).mkdir(parents=True, exist_ok=True)
        (root / "images" / name / f"{i}.png").write_bytes(image)
    return pf.ImageFolder(root / "images")


def listing(root):
    folder(root)
    rows = "".join(f"images/{name}/{i}.png,{name}\n" for i, name in enumerate(NAMES))
    (root / "labels.csv").write_text("path,label\n" + rows, encoding="utf-8")
    return pf.FileList(root / "labels.csv")


def tar(root, labels=NAMES, **options):
    members = {}
    for i, label in enumerate(labels):
        members |= {f"{i}.cls": str(label).encode(), f"{i}.png": IMAGES[i]}
    return pf.WebDataset(write_tar(root / "a.tar", members), **options)


def records(root):
    rows = [example({"image/encoded": IMAGES[i], "image/class/label": i % 3}) for i in range(COUNT)]
    return pf.TFRecord(write_records(root / "a.tfrec", rows), classes=["c", "b", "a"])


def arrays(root):
    noise = hashlib.shake_128(b"arrays").digest(COUNT * 30 * 27 * 3)
    return pf.Arrays(np.frombuffer(noise, np.uint8).reshape(COUNT, 30, 27, 3), NAMES)


SOURCES = {
    "folder": folder,
    "listing": listing,
    "tar": tar,
    "tar of ids": lambda root: tar(root, range(COUNT), classes=list("abcdefghi")),
    "tar with a digit among its names": lambda root: tar(root, ["7", *NAMES[1:]]),
    "records": records,
    "arrays": arrays,
    "arrow": lambda root: pf.Arrow(require("pyarrow").table({"image": IMAGES, "label": NAMES})),
    "sequence": lambda root: pf.FromSequence([(image, 1) for image in IMAGES]),
    "folds": lambda root: pf.Concat(
        [pf.Subset(listing(root), [8, 0, 3]), records(root), pf.Subset(tar(root), [1, 1])]
    ),
}


def hash_of(steps):
    digest = hashlib.sha256()
    for field in itertools.chain.from_iterable(steps):
        for array in field if isinstance(field, list) else [field]:
            digest.update(np.asarray(array).tobytes())
    return digest.hexdigest()[:16]


def random_graph(number, root, **where):
    """Only random.random() keeps its values from one Python to the next."""
    draw = random.Random(number).random
    chain = [OPERATORS[int(draw() * len(OPERATORS))] for _ in range(5)]
    chain.insert(int(draw() * 6), pf.RandomResizedCrop((23, 29)))
    chain += [pf.CenterCrop(24), pf.Normalize(0.45, 0.22), pf.RandomErasing(value="random")]
    chain += [[], [pf.MixUp(alpha=0.3)], [pf.CutMix()]][number % 3]
    options = {"batch_size": 4, "shuffle": True, "seed": number}
    with pf.Loader(
        folder(root), chain, fields=["image", "label", "crop"], **options, **where
    ) as run:
        return hash_of(itertools.islice(run.repeat(), 5))


def drop_in(version, root):
    torch, torchvision = require("torch"), require("torchvision")
    of = require("torchvision.transforms.v2") if version == "v2" else torchvision.transforms
    chain = [of.RandomResizedCrop(20), of.RandomCrop(20, 3), of.RandAugment(), of.PILToTensor()]
    chain += [of.ConvertImageDtype(torch.float32), of.Normalize([0.4], [0.2]), of.RandomErasing()]
    folder(root)
    data = torchvision.datasets.ImageFolder(root / "images", of.Compose(chain))
    torch.manual_seed(3)
    with pf.torch.DataLoader(data, 4, shuffle=True) as loader:
        return hash_of([*loader, *loader])
