"""Two epochs of each kind of training script equal PyTorch's own."""

from functools import partial

import pytest
from PIL import Image

from generated.pictures import write_noise
from optional import require

require("timm.data")  # before any seeding, because importing can draw

import public_pipelines  # noqa: E402

from comparisons.like_pytorch import assert_like_pytorch  # noqa: E402

pytestmark = pytest.mark.pillow_13

# torchvision's blur is within a level, which Normalize and half precision then scale.
TOLERANCES = {"dinov2": 0.02}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    top = tmp_path_factory.mktemp("pipelines")
    (top / "masks").mkdir()
    for i in range(10):
        size, mode = (40 + i * 13 % 47, 41 + i * 29 % 53), "L" if i == 3 else "RGB"
        file = write_noise(
            top / "images" / f"class{i % 3}" / f"{i}.jpg", *size, mode, progressive=i == 5
        )
        Image.open(file).quantize(20).save(top / "masks" / f"{i}.png")
    return top / "images"


@pytest.mark.parametrize("workers", [0, 1])
@pytest.mark.parametrize("pipeline", public_pipelines.RECORDED)
def test_a_pipeline_that_needs_no_pixels_is_recorded(pipeline, workers, root):
    make = partial(pipeline, root, num_workers=workers)
    recorded, plain = assert_like_pytorch(make, TOLERANCES.get(pipeline.__name__, 0))
    assert recorded >= 8
    assert plain == 0


@pytest.mark.parametrize("workers", [0, 1])
@pytest.mark.parametrize("pipeline", public_pipelines.PLAIN)
def test_any_other_runs_as_it_would(pipeline, workers, root):
    assert assert_like_pytorch(partial(pipeline, root, num_workers=workers)) == (0, 20)


@pytest.mark.parametrize("name", ["deit", "dino", "timm_loader", "detr", "vision_detection"])
@pytest.mark.parametrize(("workers", "cache"), [(0, None), (2, "auto")])
def test_on_each_device_and_with_a_cache(name, workers, cache, device, root):
    make = partial(getattr(public_pipelines, name), root, num_workers=workers)
    assert assert_like_pytorch(make, device=device, cache=cache)[1] == 0
