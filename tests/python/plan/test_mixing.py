"""MixUp and CutMix, against torchvision on the batch that is not mixed."""

import numpy as np
import pytest
import torch
from scipy import stats
from torchvision.transforms import v2

import pinfeed as pf
from comparisons.chance import LEVEL, assert_same_distribution
from generated.pictures import write_noise

CROP = pf.RandomResizedCrop((19, 26))
NORMALIZE = pf.Normalize(pf.IMAGENET_MEAN, pf.IMAGENET_STD)


def batches(root, transforms, epochs=1, **options):
    options = {"batch_size": 10, "framework": "torch", **options}
    with pf.Loader(pf.ImageFolder(root), transforms, **options) as loader:
        return [batch for _ in range(epochs) for batch in loader]


def box_of(mixed, plain):
    """Left, top, right and bottom of what differs."""
    mask = (mixed != plain).flatten(0, 1).any(0).numpy()
    rows, columns = np.flatnonzero(mask.any(1)), np.flatnonzero(mask.any(0))
    return (columns[0], rows[0], columns[-1] + 1, rows[-1] + 1) if len(rows) else (0, 0, 0, 0)


def assert_mixed_as(mixer, mixed, plain, **params):
    params |= {"labels": plain[1], "batch_size": len(plain[1])}
    for actual, given in zip(mixed, plain, strict=True):
        torch.testing.assert_close(actual, mixer.transform(given, params), rtol=0, atol=0)


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """Two images in two classes."""
    root = tmp_path_factory.mktemp("pair")
    write_noise(root / "a" / "0.jpg", 26, 19)
    write_noise(root / "b" / "0.jpg", 27, 20)
    return root


@pytest.mark.parametrize(
    ("before", "color"),
    [([CROP], "rgb"), ([CROP], "gray"), ([CROP, NORMALIZE, pf.RandomErasing()], "rgb")],
    ids=["levels", "gray", "normalised"],
)
def test_mixup_gives_torchvisions_floats(folder, before, color):
    plain = batches(folder, before, 8, dtype="float32", color=color)
    mixed = batches(folder, [*before, pf.MixUp()], 8, color=color)
    for ours, given in zip(mixed, plain, strict=True):
        # The first sample is in class 0 and its partner is not.
        assert_mixed_as(v2.MixUp(num_classes=3), ours, given, lam=ours[1][0, 0].item())


@pytest.mark.parametrize(
    "before",
    [[CROP], [CROP, NORMALIZE, pf.RandomErasing(value="random")]],
    ids=["levels", "normalised"],
)
def test_cutmix_gives_torchvisions_values(folder, before):
    mixed = batches(folder, [*before, pf.CutMix(num_classes=5)], 20)
    for ours, given in zip(mixed, batches(folder, before, 20), strict=True):
        left, top, right, bottom = box = box_of(ours[0], given[0])
        lam = float(1 - (right - left) * (bottom - top) / (19 * 26))
        assert_mixed_as(v2.CutMix(num_classes=5), ours, given, box=box, lam_adjusted=lam)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_half_floats_are_float32_rounded_once(folder, dtype):
    transforms = [CROP, NORMALIZE, pf.MixUp()]
    [(images, labels)] = batches(folder, transforms, dtype=dtype)
    [expected] = batches(folder, transforms)
    torch.testing.assert_close(
        (images, labels), (expected[0].to(dtype), expected[1]), rtol=0, atol=0
    )


@pytest.mark.parametrize("alpha", [0.2, 1, 8])
def test_mixup_weights_follow_beta(pair, alpha):
    drawn = batches(pair, [pf.CenterCrop(1), pf.MixUp(alpha=alpha)], 2000, framework="numpy")
    weights = [labels[0, 0] for _, labels in drawn]
    assert stats.kstest(weights, stats.beta(alpha, alpha).cdf).pvalue > LEVEL


@pytest.mark.parametrize("alpha", [0.3, 1.0])
def test_cutmix_boxes_are_distributed_as_torchvisions(pair, alpha):
    crop = pf.CenterCrop((19, 26))
    [(plain, _)] = batches(pair, [crop])
    drawn = batches(pair, [crop, pf.CutMix(alpha=alpha)], 1500)
    actual = np.array([(*box_of(images, plain), labels[0, 0]) for images, labels in drawn])
    torch.manual_seed(0)
    theirs = v2.CutMix(alpha=alpha, num_classes=2)
    results = [theirs(plain, torch.tensor([0, 1])) for _ in drawn]
    expected = np.array([(*box_of(images, plain), labels[0, 0]) for images, labels in results])
    for columns in zip(actual.T, expected.T, strict=True):
        assert_same_distribution(*columns)


@pytest.mark.parametrize("mixer", [pf.MixUp, pf.CutMix])
def test_smoothed_labels_give_the_loss_that_pytorchs_smoothing_does(folder, mixer):
    [(_, sharp)] = batches(folder, [CROP, mixer(num_classes=7)])
    [(_, smooth)] = batches(folder, [CROP, mixer(num_classes=7, label_smoothing=0.1)])
    logits = torch.linspace(-3, 3, 70).reshape(10, 7).sin()
    loss = torch.nn.functional.cross_entropy
    torch.testing.assert_close(smooth, sharp * 0.9 + 0.1 / 7)
    torch.testing.assert_close(loss(logits, smooth), loss(logits, sharp, label_smoothing=0.1))


def test_a_choice_of_mixers_is_drawn_once_for_the_batch(folder):
    crop = pf.CenterCrop(12)
    [(plain, _)] = batches(folder, [crop], dtype="float32")
    choice = pf.RandomChoice([pf.MixUp(alpha=8), pf.CutMix()], [1, 3])
    cut = 0
    for images, _ in batches(folder, [crop, choice], 400):
        unblended = ((images == plain) | (images == plain.roll(1, 0))).flatten(1).all(1)
        assert unblended.all() or not unblended.any()
        cut += int(unblended.all())
    assert stats.binomtest(cut, 400, 0.75).pvalue > LEVEL


def test_labels_are_rows_also_when_mixing_is_skipped(folder):
    [(images, labels)] = batches(folder, [CROP, pf.RandomApply([pf.CutMix()], 0)])
    [(plain, classes)] = batches(folder, [CROP])
    assert torch.equal(images, plain)
    torch.testing.assert_close(labels, torch.eye(3)[classes], rtol=0, atol=0)


def test_too_few_classes_are_refused(folder):
    with pytest.raises(ValueError, match="num_classes is 2, and the source has 3"):
        batches(folder, [CROP, pf.MixUp(num_classes=2)])


def test_a_short_batch_mixes_within_itself(folder):
    mixed = batches(folder, [CROP, pf.MixUp()], batch_size=7)[-1]
    plain = batches(folder, [CROP], batch_size=7, dtype="float32")[-1]
    assert_mixed_as(v2.MixUp(num_classes=3), mixed, plain, lam=mixed[1][0, 1].item())
