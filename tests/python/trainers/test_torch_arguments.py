"""Every form of every argument of the transforms that pinfeed.torch.DataLoader translates.

The two libraries draw other values. So a case that is random has few outcomes, and the test is that
both give the same set of them; one whose outcomes have no end compares the means of many draws.
"""

import inspect
import itertools
import random
import warnings

import numpy as np
import pytest
from PIL import Image

import pinfeed as pf
from optional import require

torch = require("torch")
torchvision = require("torchvision")
v1, v2 = torchvision.transforms, require("torchvision.transforms.v2")
Mode = v1.InterpolationMode

WIDTH, HEIGHT = 13, 10
SIZES = [8, (8,), [8], (7, 9), [9, 7], torch.Size([6, 8]), 12, (11, 16), 8.0]
NEAREST = [Mode.NEAREST, Image.NEAREST, 0]
SMOOTH = [Mode.BILINEAR, Mode.BICUBIC, Image.BILINEAR, 3]
FILTERS = [*NEAREST, *SMOOTH, Mode.NEAREST_EXACT]
FILLS = [0, 90, 90.0, 90.7, (90,), [90], (9, 80, 200), [9.0, 80.0, 200.0], None]
PADDINGS = [0, 1, (1,), [2], (2, 0), [0, 2], (1, 0, 0, 2), [0, 1, 2, 0], (-1, 1), (1, -2, 0, 1)]
MODES = ["constant", "edge", "reflect", "symmetric"]
CENTERS = [None, (0, 0), [3, 8], (2.5, 4.5)]
ANGLES = [0, 0.0, (30, 30), [-75.5, -75.5], (90, 90), (180.0, 180.0)]
CHANCES = [0, 1, 0.5, 1.0]
FACTORS = [0, None, (0.5, 0.5), [1.7, 1.7], (1, 1), (0, 0)]
BY_CHANCE = ["HorizontalFlip", "VerticalFlip", "Grayscale", "Invert", "Autocontrast", "Equalize"]
POLICY = {"interpolation": NEAREST, "fill": FILLS}

FEW_OUTCOMES = {
    "Resize": {
        "size": [*SIZES, None],
        "interpolation": FILTERS,
        "max_size": [None, None, 9, 14],
        "antialias": [True, False, None],
    },
    "CenterCrop": {"size": SIZES},
    "RandomCrop": {
        "size": [(10, 13), [9, 13], (11, 12), (12, 14), 12, [12]],
        "padding": [None, *PADDINGS],
        "pad_if_needed": [False, True],
        "fill": FILLS,
        "padding_mode": MODES,
    },
    "RandomResizedCrop": {
        "size": SIZES,
        "scale": [(1, 1), [0.7, 0.7], (2.0, 3.0)],
        "ratio": [(1, 1), [1.3, 1.3], (0.5, 0.5)],
        "interpolation": FILTERS,
        "antialias": [True, False, None],
    },
    "Pad": {"padding": PADDINGS, "fill": FILLS, "padding_mode": MODES},
    "RandomRotation": {
        "degrees": ANGLES,
        "interpolation": [*NEAREST, *SMOOTH],
        "expand": [False, True],
        "center": CENTERS,
        "fill": FILLS,
    },
    "RandomAffine": {
        "degrees": ANGLES,
        "translate": [None, (0, 0), (0.1, 0), [0, 0.12]],
        "scale": [None, (1.5, 1.5), [0.7, 0.7]],
        "shear": [None, 0, (10, 10), [0, 0, 20, 20], (-5, -5, 9, 9)],
        "interpolation": [*NEAREST, *SMOOTH],
        "fill": FILLS,
        "center": CENTERS,
    },
    "ColorJitter": {
        "brightness": FACTORS,
        "contrast": FACTORS,
        "saturation": FACTORS,
        "hue": [0, None, (0.2, 0.2), [-0.5, -0.5], (0, 0)],
    },
    "Grayscale": {"num_output_channels": [1, 3]},
    "GaussianBlur": {
        "kernel_size": [1, 3, [5], (3, 7), [5, 1]],
        "sigma": [0.8, 2, (1.5, 1.5), [0.4, 0.4], [1.0]],
    },
    "RandomSolarize": {"threshold": [0, 1, 128, 100.5, 255.0, 256], "p": CHANCES},
    "RandomPosterize": {"bits": [1, 4, 8], "p": CHANCES},
    "RandomAdjustSharpness": {"sharpness_factor": [0, 1, 2, 0.3], "p": CHANCES},
    **{f"Random{name}": {"p": CHANCES} for name in BY_CHANCE},
    "RandAugment": {
        "num_ops": [0, 1],
        "magnitude": [0, 4],
        "num_magnitude_bins": [5, 31],
        **POLICY,
    },
    "TrivialAugmentWide": {"num_magnitude_bins": [2, 3], **POLICY},
    "Normalize": {
        "mean": [[0.5], (0.4, 0.5, 0.6), torch.tensor([0.1, 0.2, 0.3]), np.array([0.3]), 0.5, [0]],
        "std": [[0.5], (0.2, 0.3, 0.4), torch.tensor([0.3]), np.array([0.1, 0.2, 0.3]), 2, [1]],
        "inplace": [False, True],
    },
    "RandomErasing": {
        "p": CHANCES,
        "scale": [(0.6, 0.6), [0.5, 0.5]],
        "ratio": [(1, 1), [0.6, 0.6]],
        "value": [0, 1, (1,), [0, 1, 0], (0.2, 0.4, 0.6)],
        "inplace": [False, True],
    },
}
ENDLESS_OUTCOMES = {
    "RandomRotation": {"degrees": [40, (0, 90), [-120.0, -60.0]], "fill": [255]},
    "RandomAffine": {
        "degrees": [0, 25.0, (0, 60)],
        "translate": [None, (0.4, 0), [0, 0.4]],
        "scale": [None, (0.4, 1)],
        "shear": [None, 40, (0, 50), [0, 0, 0, 50]],
        "fill": [255],
    },
    "ColorJitter": {
        "brightness": [0, 1.5, (0.2, 1)],
        "contrast": [0, 0.9, [0, 0.5]],
        "saturation": [0, 2, (0, 0.5)],
        "hue": [0, 0.3, (0, 0.4)],
    },
    "RandomResizedCrop": {
        "size": [8],
        "scale": [(0.08, 1), [0.1, 0.2]],
        "ratio": [(0.3, 1), [1, 3]],
    },
    "GaussianBlur": {"kernel_size": [(7, 3)], "sigma": [(0.1, 3), [1, 2.0]]},
    "AutoAugment": {"policy": list(v1.AutoAugmentPolicy), "fill": [None, 255, (255, 0, 0)]},
    "RandomChoice": {"p": [None, [1, 3], (0.9, 0.1)]},
    "RandomApply": {"p": [0.2, 0.9]},
}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("one")
    (root / "a").mkdir()
    noise = np.random.default_rng(0).integers(20, 220, (HEIGHT, WIDTH, 3), np.uint8)
    Image.fromarray(noise).save(root / "a/0.png")
    torch.set_num_threads(1)
    return root


def cases(forms, seed):
    """Each form of each argument, beside forms of the others that are drawn."""
    rng = random.Random(seed)
    for name in forms:
        for form in forms[name]:
            yield [{**{n: rng.choice(f) for n, f in forms.items()}, name: form} for _ in range(6)]


def chain_of(ops, name, arguments):
    if name in ("RandomChoice", "RandomApply"):
        arguments = {"transforms": [ops.RandomInvert(1), ops.RandomVerticalFlip(1)], **arguments}
    made = getattr(ops, name)(**arguments)
    is_on_tensors = name in ("Normalize", "RandomErasing")
    return ops.Compose([v1.ToTensor(), made] if is_on_tensors else [made, v1.ToTensor()])


def theirs(chain, root, count):
    image = Image.open(root / "a/0.png").convert("RGB")
    return [chain(image) for _ in range(count)]


def ours(chain, root, count):
    dataset = torchvision.datasets.ImageFolder(root, chain)
    dataset.samples *= count
    with pf.torch.DataLoader(dataset, count) as loader:
        return next(iter(loader))[0]


def first_that_torchvision_takes(ops, name, tries, root):
    for arguments in tries:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                chain = chain_of(ops, name, arguments)
                theirs(chain, root, 30)
        except (TypeError, ValueError, RuntimeError, IndexError):
            continue
        return chain
    return None


def each_case(ops, name, forms, root):
    random.seed(0)
    torch.manual_seed(0)
    drawn = cases(forms, f"{ops.__name__}.{name}")  # so that v1 and v2 meet other combinations
    chains = [first_that_torchvision_takes(ops, name, tries, root) for tries in drawn]
    assert sum(chain is not None for chain in chains) >= 0.7 * len(chains)
    return [chain for chain in chains if chain is not None]


def distinct(images):
    return torch.stack(list({image.numpy().tobytes(): image for image in images}.values()))


def all_are_among(some, others, tolerance):
    gaps = (some[:, None] - others[None]).abs().flatten(2).amax(2)
    return bool((gaps.amin(1) <= tolerance).all())


@pytest.mark.parametrize("ops", [v1, v2], ids=["v1", "v2"])
@pytest.mark.parametrize("name", FEW_OUTCOMES)
def test_both_give_the_same_images(ops, name, data):
    for chain in each_case(ops, name, FEW_OUTCOMES[name], data):
        made = distinct(ours(chain, data, 60))
        if len(made) > 2:
            made = distinct(ours(chain, data, 600))
        expected = distinct(theirs(chain, data, 3 if len(made) == 1 else 12 * len(made) + 80))
        is_smooth = (
            name == "GaussianBlur" or getattr(chain.transforms[0], "interpolation", 0) in SMOOTH
        )
        tolerance = 1.01 / 255 if is_smooth and "Resize" not in name else 0
        assert made.shape[1:] == expected.shape[1:], chain
        assert all_are_among(expected, made, tolerance), chain
        assert len(expected) >= 0.8 * len(made), chain


@pytest.mark.parametrize("ops", [v1, v2], ids=["v1", "v2"])
@pytest.mark.parametrize("name", ENDLESS_OUTCOMES)
def test_both_give_the_same_mean_and_spread(ops, name, data):
    for chain in each_case(ops, name, ENDLESS_OUTCOMES[name], data):
        made, expected = ours(chain, data, 3000), torch.stack(theirs(chain, data, 300))
        error = made.std(0) / 300**0.5
        assert ((made.mean(0) - expected.mean(0)).abs() <= 6 * error + 2 / 255).all(), chain
        assert float(made.std(0).mean()) == pytest.approx(
            float(expected.std(0).mean()), 0.2, 1e-3
        ), chain


def test_no_translated_transform_or_argument_is_left_out():
    untranslated = {
        "Lambda",
        "MixUp",
        "CutMix",
        "RandomIoUCrop",
        "RandomPerspective",
        "RandomPhotometricDistort",
        "RandomResize",
        "RandomShortestSize",
        "RandomZoomOut",
        "ScaleJitter",
    }
    namesakes = {name for name in pf.__all__ if hasattr(v2, name)} - untranslated
    for name in namesakes:
        covered = {*FEW_OUTCOMES.get(name, ()), *ENDLESS_OUTCOMES.get(name, ()), "transforms"}
        uncovered = set(inspect.signature(getattr(v2, name)).parameters) - covered
        assert uncovered <= ({"interpolation"} if name == "AutoAugment" else set()), name


ENDINGS = [
    [],
    [v1.Normalize(pf.IMAGENET_MEAN, pf.IMAGENET_STD), v1.RandomHorizontalFlip(1)],
    [v2.ToDtype(torch.float32), v2.Normalize([0.4], [0.3])],
    [v1.Pad(1, fill=1)],
]


@pytest.mark.parametrize("default", [torch.float64, torch.float16, torch.bfloat16])
def test_to_tensor_gives_the_default_dtype(default, data):
    torch.set_default_dtype(default)
    try:
        for start, ending in itertools.product([[], [v1.Grayscale()]], ENDINGS):
            if start and ending is ENDINGS[1]:
                continue
            chain = v1.Compose([*start, v1.ToTensor(), *ending])
            torch.testing.assert_close(
                ours(chain, data, 1)[0], theirs(chain, data, 1)[0], rtol=0, atol=0
            )
        chain = v1.Compose([v1.ToTensor(), v1.Normalize(0.5, 0.5), v1.RandomErasing(0)])
        expected = theirs(chain, data, 1)[0]
        tolerance = max(1e-6, 2 * torch.finfo(default).eps)
        torch.testing.assert_close(ours(chain, data, 1)[0], expected, rtol=0, atol=tolerance)
    finally:
        torch.set_default_dtype(torch.float32)
