"""Generated JPEGs, and the two ways to read them: Pillow's and pinfeed's."""

import numpy as np
from PIL import Image, ImageOps

import pinfeed as pf


def write_noise(path, width=16, height=16, mode="RGB", orientation=None, **options):
    """Saves noise, in which no misplaced pixel can hide."""
    levels = np.random.default_rng([width, height]).bytes(width * height * len(mode))
    if orientation is not None:
        options["exif"] = Image.Exif()
        options["exif"][0x0112] = orientation
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.frombytes(mode, (width, height), levels).save(path, "JPEG", **options)
    return path


def write_texture(path, width, height, low=30, high=200):
    """Saves coloured blobs with levels from about `low` to `high`."""
    blobs = np.random.default_rng([width, height]).integers(low, high + 1, (7, 7, 3), np.uint8)
    Image.fromarray(blobs).resize((width, height), Image.Resampling.BICUBIC).save(path, quality=95)
    return path


def pillow(path):
    with Image.open(path) as image:
        return ImageOps.exif_transpose(image).convert("RGB")


def samples(root, transforms=(), *, epochs=1, batch_size=1, **options):
    """Yields each sample's path, HWC pixels and (x, y, width, height)."""
    with pf.Loader(
        pf.ImageFolder(root),
        transforms,
        batch_size=batch_size,
        fields=["name", "image", "crop"],
        layout="nhwc",
        **options,
    ) as loader:
        for _ in range(epochs):
            for batch in loader:
                for name, image, crop in zip(*batch, strict=True):
                    yield root / name, image, tuple(crop.tolist())


def assert_same_pixels(actual, expected, what=""):
    np.testing.assert_array_equal(actual, np.asarray(expected), err_msg=str(what), strict=True)
