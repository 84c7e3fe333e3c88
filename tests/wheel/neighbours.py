"""Imports its arguments in order, then has every one of them decode, and prints pinfeed's path.

"global:NAME" loads a system library where its symbols come before those of all later libraries.
"""

import ctypes
import ctypes.util
import importlib
import sys
from pathlib import Path
from unittest import mock

import numpy as np


def load(name):
    if name.startswith("global:"):
        library = ctypes.util.find_library(name.removeprefix("global:"))
        assert library, name
        ctypes.CDLL(library, ctypes.RTLD_GLOBAL)
    else:
        importlib.import_module(name)


def check_decoders(folder):
    from PIL import Image

    import pinfeed as pf

    folder.mkdir()
    Image.init()
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8))
    for name in ("a.jpg", "b.png", "c.webp"):
        path = str(folder / name)
        noise.save(path)
        expected = np.asarray(Image.open(path))
        with mock.patch.object(Image, "ID", []):  # or Pillow could stand in for a broken codec
            np.testing.assert_array_equal(pf.decode(path), expected)
        if cv2 := sys.modules.get("cv2"):
            np.testing.assert_array_equal(cv2.imread(path)[..., ::-1], expected)
        if torchvision := sys.modules.get("torchvision"):
            pixels = torchvision.io.decode_image(path).permute(1, 2, 0)
            np.testing.assert_array_equal(pixels, expected)


def check_opencl(folder):
    """pyopencl brings an ICD loader too, and must be able to use the objects made through ours."""
    import pyopencl as cl

    import pinfeed as pf

    source = pf.ImageFolder(folder)
    options = {"batch_size": 3, "layout": "nhwc", "device": "opencl", "framework": "native"}
    with pf.Loader(source, decode="host", **options) as loader:
        (images,) = next(iter(loader))
    queue = cl.CommandQueue(cl.Context.from_int_ptr(images.cl_context))
    cl.CommandQueue.from_int_ptr(images.cl_queue).finish()
    seen = np.empty(images.shape, images.dtype)
    cl.enqueue_copy(queue, seen, cl.Buffer.from_int_ptr(images.cl_mem))
    np.testing.assert_array_equal(seen, [pf.decode(path) for path in sorted(folder.iterdir())])


for argument in sys.argv[1:]:
    load(argument)
check_decoders(Path("images"))
check_opencl(Path("images"))
print(sys.modules["pinfeed"].__file__)
