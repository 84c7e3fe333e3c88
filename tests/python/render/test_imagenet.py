"""The training and evaluation pipelines on real photographs."""

import hashlib

import numpy as np
import pytest
import torch
from torchvision.transforms import v2

import pinfeed as pf
from generated.pictures import pillow, samples


@pytest.fixture(scope="module")
def imagenet(shared_data):
    return shared_data / "imagenet"


def training_loader(root, **options):
    transforms = [
        pf.RandomResizedCrop(224),
        pf.RandomHorizontalFlip(),
        pf.Normalize(pf.IMAGENET_MEAN, pf.IMAGENET_STD),
    ]
    return pf.Loader(pf.ImageFolder(root), transforms, shuffle=True, **options)


def digest(root, **options):
    hashed = hashlib.sha256()
    with training_loader(root, batch_size=32, **options) as loader:
        for images, labels in loader:
            hashed.update(images)
            hashed.update(labels)
    return hashed.hexdigest()


@pytest.fixture(scope="module")
def one_thread_digest(imagenet):
    return digest(imagenet, threads=1)


def assert_all_match(pairs):
    """On all 250 images, 99.99% of values are the same and none is off by more than 1."""
    shares = []
    for actual, expected in pairs:
        difference = np.abs(actual.astype(np.int16) - np.asarray(expected))
        assert difference.max() <= 1
        shares.append(np.mean(difference == 0))
    assert len(shares) == 250
    assert np.mean(shares) >= 0.9999


def test_random_resized_crops_equal_pillows(imagenet):
    assert_all_match(
        (image, v2.functional.resized_crop(pillow(path), y, x, height, width, [224, 224]))
        for path, image, (x, y, width, height) in samples(
            imagenet, [pf.RandomResizedCrop(224)], batch_size=25
        )
    )


def test_resize_and_center_crop_equal_torchvisions(imagenet):
    reference = v2.Compose([v2.Resize(256), v2.CenterCrop(224)])
    assert_all_match(
        (image, reference(pillow(path)))
        for path, image, _ in samples(imagenet, [pf.Resize(256), pf.CenterCrop(224)], batch_size=25)
    )


@pytest.mark.parametrize("threads", [2, 7])
def test_the_thread_count_does_not_change_the_bytes(imagenet, one_thread_digest, threads):
    assert digest(imagenet, threads=threads) == one_thread_digest


def test_the_device_does_not_change_the_bytes(imagenet, one_thread_digest, route):
    assert digest(imagenet, **route) == one_thread_digest


def test_a_torch_training_loop_sees_every_class_each_epoch(imagenet, device):
    with training_loader(imagenet, batch_size=256, device=device, framework="torch") as train:
        orders = []
        for _ in range(2):
            for images, labels in train:
                assert (images.shape, images.dtype) == ((250, 3, 224, 224), torch.float32)
                orders.append(labels.tolist())
    assert sorted(orders[0]) == sorted(orders[1]) == list(range(250))
    assert orders[0] != orders[1]
