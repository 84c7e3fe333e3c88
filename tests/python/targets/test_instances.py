"""Instance masks, against pycocotools."""

import numpy as np
import pytest
from PIL import Image

import pinfeed as pf
from generated.scenes import delivered
from generated.target_files import png, write_files
from optional import require

HEIGHT, WIDTH = 37, 53

# pycocotools' decode makes its array in a way that NumPy 2 warns of.
pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation:DeprecationWarning")


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    """A source of one image with many objects, and pycocotools' masks of them."""
    require("pycocotools")
    from pycocotools import mask as tools

    rng = np.random.default_rng(0)
    shapes, masks = [], []
    for i in range(200):
        polygons = [
            (rng.uniform(-0.2, 1.2, (rng.integers(3, 9), 2)) * (WIDTH, HEIGHT)).round(i % 3)
            for _ in range(rng.integers(1, 4))
        ]
        polygons = [polygon.ravel().tolist() for polygon in polygons]
        packed = tools.merge(tools.frPyObjects(polygons, HEIGHT, WIDTH))
        masks.append(tools.decode(packed))
        changes = np.flatnonzero(np.diff(masks[-1].T.ravel(), prepend=0, append=2))
        runs = {"size": [HEIGHT, WIDTH], "counts": np.diff(changes, prepend=0).tolist()}
        text = packed | {"counts": packed["counts"].decode()}
        shapes.append([polygons, polygons, polygons, runs, text][i % 5])
    whole = {"image_id": 1, "category_id": 1, "bbox": [0, 0, WIDTH, HEIGHT]}
    coco = {
        "images": [{"id": 1, "file_name": "a.png"}],
        "categories": [{"id": 1, "name": "thing"}],
        "annotations": [whole | {"segmentation": shape} for shape in shapes],
    }
    files = {"a.png": png(0, (HEIGHT, WIDTH)), "coco.json": coco}
    root = write_files(tmp_path_factory.mktemp("instances"), files)
    return pf.Coco(root, root / "coco.json"), np.array(masks)


def test_polygons_and_runs_cover_the_pixels_of_pycocotools(drawn, device):
    source, masks = drawn
    (got,) = delivered(source, [], ["instances"], device=device)
    np.testing.assert_array_equal(got["instances"], masks, strict=True)


def test_they_are_sampled_like_masks_and_padded_with_zeros(drawn, device):
    source, masks = drawn
    steps = [pf.CenterCrop((21, 31)), pf.Resize((50, 17)), pf.RandomHorizontalFlip(1), pf.Pad(2)]
    options = {"unequal": "pad", "pad_multiple": 32, "device": device}
    (got,) = delivered(source, steps, ["instances"], **options)
    resized = [Image.fromarray(mask[8:29, 11:42]).resize((17, 50), Image.NEAREST) for mask in masks]
    expected = np.pad(np.array(resized)[..., ::-1], [(0, 0), (2, 2), (2, 2)])
    np.testing.assert_array_equal(got["instances"], expected, strict=True)
