"""Each recorded call, and random chains of them, against the real functions."""

import random
import warnings

import numpy as np
import pytest
from PIL import Image

from optional import require

torch = require("torch")
tv_tensors = require("torchvision.tv_tensors")

import calls  # noqa: E402

from comparisons.like_pytorch import Each, assert_like_pytorch  # noqa: E402
from pinfeed._recording.calls import patches  # noqa: E402

pytestmark = pytest.mark.pillow_13

F, DataLoader = calls.F, torch.utils.data.DataLoader
SAVED_AS = {
    "jpg": ["RGB", "L", "CMYK"],
    "png": ["RGB", "L", "RGBA", "LA", "P", "1", "I;16"],
    "webp": ["RGB", "RGBA"],
    "tiff": ["F", "I", "YCbCr"],
    "gif": ["P"],
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """By "mode.extension". Each has an EXIF orientation of its own, if its format has any."""
    root, rng, made = tmp_path_factory.mktemp("modes"), np.random.default_rng(0), {}
    for extension, modes in SAVED_AS.items():
        for mode in modes:
            noise = Image.fromarray(rng.integers(20, 230, (*rng.integers(20, 50, 2), 4), np.uint8))
            image = noise if "A" in mode else noise.convert("RGB")
            exif = Image.Exif()
            exif[0x0112] = len(made) % 8 + 1 if extension != "tiff" else 1
            path = made[f"{mode}.{extension}"] = root / f"{len(made)}.{extension}"
            image.convert("I" if mode == "I;16" else mode).convert(mode).save(path, exif=exif)
    return made


def compare(paths, function, tolerance=0, batch_size=None, **options):
    """Each sample's own outcome is compared, be that an error."""

    def outcome(path):
        try:
            with warnings.catch_warnings(action="ignore"):
                return function(Image.open(path))
        except (ValueError, OSError, TypeError, RuntimeError, IndexError) as error:
            return repr(error)

    def make():
        return DataLoader(Each(paths, outcome), batch_size or len(paths), collate_fn=list)

    return assert_like_pytorch(make, tolerance, **options)


def ordinary(files):
    return [files[name] for name in ("RGB.jpg", "L.jpg", "RGB.png", "L.png", "RGB.webp")] * 4


def test_the_table_has_no_entry_without_a_test():
    entries = {name for functions in patches.FUNCTIONS.values() for name in functions}
    entries |= {function.__name__ for function in [*patches.IMAGE_METHODS, *patches.TENSOR_CALLS]}
    drawn = {*calls.ON_IMAGES, *calls.WITHIN_A_LEVEL, *calls.TO_TENSORS, *calls.ON_TENSORS}
    assert entries - drawn == {"open", "stack", "cat", "collate_tensor_fn", "fast_collate"}


@pytest.mark.parametrize("name", calls.ON_IMAGES)
def test_a_call_on_an_image_is_recorded_exactly(name, files):
    def sample(image):
        made = calls.ON_IMAGES[name](image)
        return F.pil_to_tensor(made), made.size, made.mode, made.info.get("exif")

    assert compare(ordinary(files), sample) == (40, 0)


@pytest.mark.parametrize("name", calls.WITHIN_A_LEVEL)
def test_a_blur_or_a_smooth_warp_is_within_a_level(name, files):
    call = calls.WITHIN_A_LEVEL[name]
    assert compare(ordinary(files), lambda image: F.pil_to_tensor(call(image)), 1) == (40, 0)


@pytest.mark.parametrize("name", [*calls.TO_TENSORS, *calls.ON_TENSORS])
def test_a_call_on_a_tensor_is_recorded_exactly(name, files):
    def sample(image):
        if name in calls.TO_TENSORS:
            return calls.TO_TENSORS[name](image)
        return calls.ON_TENSORS[name](random.choice([F.to_tensor, F.pil_to_tensor])(image))

    assert compare(ordinary(files), sample) == (40, 0)


@pytest.mark.parametrize("returned", ["Tensor", "TVTensor"])
def test_a_call_on_torchvisions_image_gives_the_class_that_it_would(returned, files):
    names = [name for name in calls.ON_TENSORS if name != "unsqueeze"]

    def sample(image):
        with tv_tensors.set_return_type(returned):
            return calls.ON_TENSORS[random.choice(names)](tv_tensors.Image(image))

    assert compare(ordinary(files) * 4, sample) == (160, 0)


def test_a_narrower_crop_leads_to_the_strides_that_it_would(files):
    def sample(image):
        crop = F.pil_to_tensor(image)[:, 1:, 2:]
        return crop.clamp(9, 99), crop.contiguous(), crop.flip(-1), torch.stack([crop, crop]) / 2

    assert compare(ordinary(files), sample) == (40, 0)


def test_every_mode_that_is_converted_first_is_recorded(files):
    paths = [path for name, path in files.items() if name.endswith(("jpg", "png", "webp"))]
    assert compare(paths, lambda image: F.to_tensor(image.convert("RGB"))) == (2 * len(paths), 0)


def test_stacks_of_stacks_keep_their_rows_beside_those_that_fell_back(files):
    def sample(image):
        crops = [F.pil_to_tensor(crop) for crop in F.five_crop(image.convert("RGB"), [9, 12])]
        crops[random.randrange(5)] = torch.randint(255, (3, 9, 12), dtype=torch.uint8)
        five = F.normalize(torch.stack(crops) / 255, [0.1, 0.2, 0.3], [0.5])
        return torch.cat([five, five.clone().mul_(2)]), calls.v2.ToImage()(crops[0])

    for workers in 0, 1:
        dataset = Each(ordinary(files), lambda path: sample(Image.open(path)))
        assert assert_like_pytorch(lambda: DataLoader(dataset, 8, num_workers=workers)) == (40, 0)  # noqa: B023


def random_chain(image):
    if random.random() < 0.6:
        image = image.convert("RGB")
    views = []
    for _ in range(random.randint(1, 3)):
        view = image
        for _ in range(random.randint(0, 5)):
            view = random.choice(list(calls.ON_IMAGES.values()))(view)
        if random.random() < 0.25:  # Pillow then replays the steps
            views.append(np.array(view))
        view = random.choice(list(calls.TO_TENSORS.values()))(view)
        for _ in range(random.randint(0, 3)):
            view = random.choice(list(calls.ON_TENSORS.values()))(view)
        views.append(view if random.random() < 0.8 else view.flatten()[::7].tolist())
    return views


def test_random_chains_on_every_mode(files, device):
    paths = list(files.values()) * (25 if device == "cpu" else 3)
    recorded, plain = compare(paths, random_chain, batch_size=16, device=device)
    assert min(recorded, plain) > len(paths) // 4
