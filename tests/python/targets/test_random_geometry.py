"""After random graphs, a shape and its targets still coincide, on every device alike."""

import random

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import pinfeed as pf
from conftest import KINDS, device_id
from generated.scenes import (
    COLORS,
    contents,
    delivered,
    scene,
    with_masks,
    with_objects,
    write_scenes,
)

SIZES = [(90 + i * 17 % 50, 140 - i * 23 % 60) for i in range(6)]
ALONG_THE_AXES = [
    pf.Resize((101, 83)),
    pf.RandomResize(70, 150),
    pf.RandomShortestSize([80, 96], 130),
    pf.ScaleJitter((120, 120), (0.7, 1.3)),
    pf.RandomResizedCrop(96, (0.4, 1)),
    pf.RandomCrop(80, 5, pad_if_needed=True),
    pf.CenterCrop((99, 70)),
    pf.Pad((4, -3, 9, 1)),
    pf.LetterBox(100, 0),
    pf.RandomZoomOut(side_range=(1, 1.5)),
    pf.RandomHorizontalFlip(),
    pf.RandomVerticalFlip(),
    pf.RandomAffine(0, (0.2, 0.2), (0.8, 1.3)),
]
WARPS = [
    pf.RandomRotation(180, "bilinear"),
    pf.RandomRotation(50, expand=True),
    pf.RandomAffine(30, (0.1, 0.1), (0.8, 1.2), 10, "bicubic"),
    pf.RandomPerspective(0.4, 1),
    pf.RandomApply([pf.RandomRotation(20), pf.RandomVerticalFlip()]),
]
OTHERS = [
    pf.RandAugment(3, 15),
    pf.TimmAugment("rand-n3-p1"),
    pf.ColorJitter(0.5, 0.5, 0.5, 0.2),
    pf.GaussianBlur(5),
    pf.Pad(30, padding_mode="reflect"),
    pf.RandomErasing(),
    pf.Lambda(lambda array, rng: 255 - array),
]


def shown_classes(image):
    """The class whose colour is nearest. The operators' black fill counts as background."""
    return np.abs(image[:, :, None].astype(int) - COLORS).sum(axis=-1).argmin(axis=-1)


def deep_inside(region, depth=3):
    return ndimage.binary_erosion(region, np.ones((3, 3)), depth)


@pytest.mark.parametrize("seed", range(60))
def test_a_shape_its_box_and_its_mask_coincide(seed):
    rng = random.Random(seed)
    warps = seed % 2 == 1
    chain = rng.choices(ALONG_THE_AXES + WARPS * 2 * warps, k=rng.randint(1, 4))
    items = [scene(i, *size) for i, size in enumerate(SIZES)]
    fields = ["image", "mask", "boxes", "box_labels", "keypoints", "transform"]
    made = delivered(pf.FromSequence(items), chain, fields, seed=seed, mask_fill=0)
    assert any(got["mask"].any() for got in made)
    for item, got in zip(items, made, strict=True):
        shown, mask = shown_classes(got["image"]), got["mask"]
        for label in range(4):
            assert (shown[deep_inside(mask == label)] == label).all(), chain
        assert set(np.unique(mask * deep_inside(mask > 0, 1))) <= {0, *got["box_labels"]}, chain
        objects = zip(got["boxes"], got["box_labels"], got["keypoints"], strict=True)
        for box, label, ((x, y, seen),) in objects:
            if not (around := Image.fromarray(mask == label).getbbox()):
                continue
            # A warped box is the hull of its corners, so it may be larger than its shape.
            slack = (around - box) * [1, 1, -1, -1]
            assert slack.min() > -2.5, chain
            assert warps or slack.max() < 2.5, chain
            if seen and deep_inside(mask >= 0)[int(y), int(x)]:
                assert (mask[int(y) - 2 : int(y) + 3, int(x) - 2 : int(x) + 3] == label).any()
            # "transform" leads from the middle of the shape back into its first box.
            y, x = ndimage.center_of_mass(mask == label)
            *back, depth = np.linalg.solve(got["transform"], [x + 0.5, y + 0.5, 1])
            first = item["boxes"][item["box_labels"] == label][0]
            assert (np.abs(np.clip(back / depth, first[:2], first[2:]) - back / depth) < 2).all()


@pytest.mark.parametrize(
    "policy", [pf.TrivialAugmentWide(), pf.RandAugment(1, 25), pf.TimmAugment("rand-n1-p1")]
)
def test_a_policys_warps_move_the_targets(policy):
    item = scene(0, 90, 120)
    fields = ["image", "mask", "transform"]
    made = delivered(pf.FromSequence([item] * 60), [policy], fields)
    warped = [got for got in made if not np.allclose(got["transform"], np.eye(3))]
    assert len(warped) > 10
    for got in warped:
        for label in range(4):
            assert (shown_classes(got["image"])[deep_inside(got["mask"] == label)] == label).all()


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = write_scenes(tmp_path_factory.mktemp("scenes"), SIZES)
    Image.open(root / "images/001.jpg").save(root / "images/001.jpg", progressive=True)
    return root


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "cpu"])
def test_every_device_gives_the_hosts_bytes(root, kind, seed):
    rng = random.Random(seed)
    chain = rng.choices(ALONG_THE_AXES + WARPS + OTHERS, k=rng.randint(0, 4))
    dtype = rng.choice(["uint8", "float16", "float32"])
    options = {
        "batch_size": 4,
        "seed": seed,
        "dtype": dtype,
        "layout": rng.choice(["nchw", "nhwc", "channels_last"]),
        **[{"unequal": "list"}, {"unequal": "pad", "pad_multiple": 8}, {}][seed % 3],
    }
    if seed % 2:
        companions = {"mask": pf.Masks(root / "masks"), "depth": pf.Planes(root / "masks")}
        source = pf.Paired(root / "images", companions | {"twin": pf.Images(root / "images")})
    else:
        source, chain = with_objects(root), [pf.RandomIoUCrop(), *chain]
        objects = ["boxes", "box_labels", "instances", "keypoints"]
        options["fields"] = ["image", *objects, "size", "transform"]
    chain += [pf.CenterCrop((50, 61))] * ("unequal" not in options)
    chain += [pf.Normalize(0.4, 0.2), pf.RandomHorizontalFlip()] * (dtype != "uint8")
    expected = contents(source, chain, **options)
    for decode in "host", "device":
        same = contents(source, chain, device=device_id(kind), decode=decode, **options) == expected
        assert same, (decode, chain, options)


def test_every_transfer_carries_masks(root, route):
    arguments = with_masks(root), [pf.RandomResizedCrop(40), pf.RandomRotation(30)]
    assert contents(*arguments, batch_size=4, **route) == contents(*arguments, batch_size=4)
