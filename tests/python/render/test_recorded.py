"""Seeded output and checkpoints must hold across releases, so these values must never change.

Other tests show that the pixels are right. If one of these fails, fix the code and not the record.
"""

import base64
import hashlib
import itertools

import numpy as np
import pytest

import pinfeed as pf

# A gradient, stored because encoders change.
JPEG = base64.b64decode(
    "/9j/4AAQSkZJRgABAQAAAQABAAD/2wBDAA0JCgsKCA0LCgsODg0PEyAVExISEyccHhcgLikxMC4pLSwzOko+MzZGNywt"
    "QFdBRkxOUlNSMj5aYVpQYEpRUk//2wBDAQ4ODhMREyYVFSZPNS01T09PT09PT09PT09PT09PT09PT09PT09PT09PT09P"
    "T09PT09PT09PT09PT09PT09PT0//wAARCAAYACADASIAAhEBAxEB/8QAFwABAQEBAAAAAAAAAAAAAAAABAAFBv/EACgQ"
    "AAEDAwIDCQAAAAAAAAAAAAEABBECAyExUQUSQiIjMkFhcYHB8f/EABcBAAMBAAAAAAAAAAAAAAAAAAMEBgf/xAAiEQAB"
    "BAEDBQEAAAAAAAAAAAABAAIDEQQxYfASE5GhwtH/2gAMAwEAAhEDEQA/AOFsMpjC0LXDwBNQAC0WjQCnmIwE20066xJO"
    "gR4u2Iw5wslCxsw3qs20yo6aDV8JltlTHgpBn3WnbaZ7QnGgwAmWmsRt6YCFJIzSh44fdqjxMzdGbtO7ppjUp1prnmAG"
    "cAxoFKSIld0jYD5/Ss6xZHJdlpiAMeQ+ymWmuZxtt+KUlnvNCuctUmLI5f/Z"
)
COUNT = 11
CROP = pf.RandomResizedCrop((14, 18))
NORMALIZE = pf.Normalize(pf.IMAGENET_MEAN, pf.IMAGENET_STD)
GEOMETRY = [
    pf.Resize(20, interpolation="bicubic"),
    pf.RandomCrop(16, padding=3, padding_mode="reflect"),
    pf.RandomHorizontalFlip(),
    pf.RandomVerticalFlip(),
]
COLOR = [
    pf.RandomApply([pf.ColorJitter(0.4, 0.4, 0.4, 0.1)], p=0.8),
    pf.RandomGrayscale(0.2),
    pf.GaussianBlur(5),
    pf.RandomSolarize(128),
    pf.RandomPosterize(5),
    pf.RandomAutocontrast(),
    pf.RandomAdjustSharpness(2),
    pf.RandomEqualize(),
    pf.RandomInvert(),
]
WARPS = [
    pf.RandomRotation(30),
    pf.RandomAffine(10, (0.1, 0.2), (0.8, 1.2), (-5, 5, -9, 9), interpolation="bilinear"),
]
POLICIES = [pf.AutoAugment(), pf.RandAugment(interpolation="bicubic"), pf.TrivialAugmentWide()]
MIXING = [pf.RandomErasing(value="random"), pf.RandomChoice([pf.MixUp(alpha=0.4), pf.CutMix()])]
NOISE = pf.Lambda(lambda image, rng: image ^ np.uint8(rng.bit_generator.random_raw() & 255))

RECORDS = {
    "basic": ("21fd26e3fd73d376", [CROP, pf.RandomHorizontalFlip(), NORMALIZE], {}),
    "geometry": ("4b71b133fb8fb545", GEOMETRY, {}),
    "color": ("647f3391a65e8984", [CROP, *COLOR], {}),
    "warps": ("756640313254ba16", [CROP, *WARPS], {}),
    "policies": ("7b618ce71161c281", [CROP, *POLICIES], {}),
    "mixing": ("5a538d004d39a28a", [CROP, NORMALIZE, *MIXING], {"dtype": "float16"}),
    "lambda": ("e6b8393fb40af1f6", [CROP, NOISE], {}),
    "views": ("4a23440edc2bded6", {"one": [CROP], "two": [CROP, NORMALIZE]}, {}),
    "ranks": ("2151a361e166d76b", [CROP], {"rank": 2, "world_size": 3, "epoch_size": 25}),
    "weighted": ("6846e69d061d0b79", [CROP], {"sampler": pf.WeightedSampler(range(COUNT), 9)}),
    "repeated": ("7f27b65685961ca9", [CROP], {"sampler": pf.RepeatedSampler(3)}),
    "replaced": ("7270110ce9876cdd", [CROP], {"on_error": "replace"}),
}

CHECKPOINT = {
    "dataset": {
        "digest": "6e596a29e2533a59",
        "probes": [
            "bca5a4a0",
            "bca5a4a0",
            "bca5a4a0",
            "f406b465",
            "f406b465",
            "f406b465",
            "e6f39f13",
            "e6f39f13",
        ],
        "samples": 11,
    },
    "epoch": 2,
    "position": 4,
    "sampler": "shuffled, 11 an epoch",
    "seed": "7",
    "version": 1,
}
AFTER_THE_CHECKPOINT = "074902d1cd7abc3f"


def make(root, transforms, seed=7, **options):
    for index in range(COUNT):
        path = root / f"class{index % 3}" / f"{index}.jpg"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(b"" if index == 4 and "on_error" in options else JPEG)
    views = list(transforms) if isinstance(transforms, dict) else ["image"]
    return pf.Loader(
        pf.ImageFolder(root),
        transforms,
        batch_size=4,
        shuffle="sampler" not in options,
        seed=seed,
        fields=[*views, "label", "index", "crop"],
        **options,
    )


def hash_of(loader):
    digest = hashlib.sha256()
    for step in itertools.islice(loader.repeat(), 12):
        for field in step:
            digest.update(field.tobytes())
    return digest.hexdigest()[:16]


@pytest.mark.filterwarnings("ignore:.*it is replaced")
@pytest.mark.parametrize("name", RECORDS)
def test_seeded_batches_are_as_recorded(name, device, tmp_path):
    recorded, transforms, options = RECORDS[name]
    decode = "host" if device == "cpu" else "device"
    assert hash_of(make(tmp_path, transforms, device=device, decode=decode, **options)) == recorded


def test_a_version_1_checkpoint_still_resumes(tmp_path):
    loader = make(tmp_path, [CROP], seed=0)
    loader.load_state_dict(CHECKPOINT)
    assert hash_of(loader) == AFTER_THE_CHECKPOINT
