"""Every result of a policy is one that torchvision can give, and comes as often."""

import pytest

from comparisons.chance import assert_drawn_from, copies, outputs
from comparisons.twins import op, opened
from generated.pictures import write_texture


def changes(policy, image, name, bins, magnitudes):
    """Yields what one of torchvision's operations makes of `image`, with its probability."""
    table_of, signed = policy._AUGMENTATION_SPACE[name]
    table = table_of(bins, image.height, image.width)
    amounts = [0.0] if table is None else [float(table[i]) for i in magnitudes]
    if signed:
        amounts += [-amount for amount in amounts]
    for amount in amounts:
        apply = policy._apply_image_or_video_transform
        yield apply(image, name, amount, policy.interpolation, policy._fill), 1 / len(amounts)


def after_any_operation(policy, candidates, magnitudes):
    names = policy._AUGMENTATION_SPACE
    return [
        (result, chance * share / len(names))
        for image, chance in candidates
        for name in names
        for result, share in changes(policy, image, name, policy.num_magnitude_bins, magnitudes)
    ]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return copies(tmp_path_factory.mktemp("copies"), 45, 37, write_texture)


@pytest.mark.parametrize(
    ("options", "color"),
    [({}, "rgb"), ({}, "gray"), ({"num_magnitude_bins": 8, "fill": (9, 99, 199)}, "rgb")],
    ids=str,
)
def test_trivial_augment_wide(root, options, color):
    ours, theirs = op("TrivialAugmentWide", **options)
    start = [(opened(root / "0.jpg", color), 1)]
    candidates = after_any_operation(theirs, start, range(theirs.num_magnitude_bins))
    assert_drawn_from(outputs(root, [ours], 10000, color=color), candidates)


@pytest.mark.parametrize(
    ("options", "color"),
    [
        ({}, "rgb"),
        ({"magnitude": 20, "fill": 128}, "gray"),
        *[({"num_ops": 1, "magnitude": magnitude}, "rgb") for magnitude in [0, 15, 30]],
        ({"num_ops": 1, "magnitude": 7, "num_magnitude_bins": 10}, "rgb"),
    ],
    ids=str,
)
def test_rand_augment(root, options, color):
    ours, theirs = op("RandAugment", **options)
    candidates = [(opened(root / "0.jpg", color), 1)]
    for _ in range(theirs.num_ops):
        candidates = after_any_operation(theirs, candidates, [theirs.magnitude])
    assert_drawn_from(outputs(root, [ours], 8000, color=color), candidates)


@pytest.mark.parametrize("color", ["rgb", "gray"])
@pytest.mark.parametrize("policy", ["imagenet", "cifar10", "svhn"])
def test_auto_augment(root, policy, color):
    ours, theirs = op("AutoAugment", policy=policy)
    candidates = []
    for pair in theirs._policies:
        branches = [(opened(root / "0.jpg", color), 1 / len(theirs._policies))]
        for name, p, magnitude in pair:
            branches = [(image, chance * (1 - p)) for image, chance in branches] + [
                (result, chance * p * share)
                for image, chance in branches
                for result, share in changes(theirs, image, name, 10, [magnitude])
            ]
        candidates += branches
    assert_drawn_from(outputs(root, [ours], 15000, color=color), candidates)


@pytest.mark.parametrize("interpolation", ["bilinear", "bicubic"])
def test_a_policy_warps_with_its_interpolation(root, interpolation):
    ours, theirs = op("RandAugment", 1, 13, interpolation=interpolation)
    candidates = after_any_operation(theirs, [(opened(root / "0.jpg"), 1)], [13])
    for result in outputs(root, [ours], 200).astype(int):
        assert min(abs(result - image).max() for image, _ in candidates) <= 1
