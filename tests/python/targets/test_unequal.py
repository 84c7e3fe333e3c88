"""Batches of images that differ in size."""

import numpy as np
import pytest

import pinfeed as pf
from generated.pictures import pillow
from generated.scenes import scene, with_masks, with_objects, write_scenes
from optional import require

SIZES = [(40, 71), (67, 33), (18, 18)]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write_scenes(tmp_path_factory.mktemp("scenes"), SIZES)


def only_batch(source, transforms=(), **options):
    with pf.Loader(source, transforms, batch_size=len(SIZES), **options) as loader:
        (batch,) = loader
    return batch


@pytest.mark.parametrize("layout", ["nchw", "nhwc", "channels_last"])
@pytest.mark.parametrize(("multiple", "canvas"), [(1, (67, 71)), (32, (96, 96))])
def test_padding_is_zeros_after_normalize(root, device, layout, multiple, canvas):
    options = {"unequal": "pad", "pad_multiple": multiple, "mask_fill": 7, "layout": layout}
    options |= {"fields": ["image", "mask", "size"], "device": device}
    images, masks, sizes = only_batch(with_masks(root), [pf.Normalize(0.4, 0.2)], **options)
    assert sizes.tolist() == [list(size) for size in SIZES]
    assert sizes.dtype == np.int32
    for i, size in enumerate(SIZES):
        padding = [(0, whole - own) for whole, own in zip(canvas, size, strict=True)]
        values = (np.asarray(pillow(root / f"images/{i:03}.jpg")) / 255 - 0.4) / 0.2
        image = images[i] if layout == "nhwc" else images[i].transpose(1, 2, 0)
        np.testing.assert_allclose(image, np.pad(values, [*padding, (0, 0)]), atol=1e-6)
        mask = np.pad(scene(i, *size)["mask"], padding, constant_values=7)
        np.testing.assert_array_equal(masks[i], mask)


@pytest.mark.parametrize("framework", ["numpy", "torch", "jax"])
def test_a_list_has_a_tensor_for_each_sample(root, framework):
    require(framework)
    images, masks = only_batch(with_masks(root), unequal="list", framework=framework)
    for i, size in enumerate(SIZES):
        expected = np.asarray(pillow(root / f"images/{i:03}.jpg")).transpose(2, 0, 1)
        np.testing.assert_array_equal(images[i], expected)
        np.testing.assert_array_equal(masks[i], scene(i, *size)["mask"])


@pytest.mark.parametrize("framework", ["numpy", "torch", "jax"])
def test_an_image_without_objects_has_empty_tensors(root, device, framework):
    require(framework)
    fields = ["boxes", "box_labels", "instances", "keypoints"]
    away = [pf.Pad((0, 0, 400, 400)), pf.CenterCrop((5, 6))]
    batch = only_batch(with_objects(root), away, fields=fields, device=device, framework=framework)
    assert [tuple(field[1].shape) for field in batch] == [(0, 4), (0,), (0, 5, 6), (0, 1, 3)]


def test_an_empty_list_of_keypoints_gets_the_shape_of_the_others():
    item = scene(0, 20, 30)
    empty = item | {"boxes": [], "box_labels": [], "keypoints": []}
    (points,) = only_batch(pf.FromSequence([empty, item, empty]), fields=["keypoints"])
    assert [each.shape for each in points] == [(0, 1, 3), (3, 1, 3), (0, 1, 3)]


def test_each_view_is_padded_by_itself(root, device):
    views = {"small": [pf.Resize(9)], "whole": pf.Views([], 2)}
    small, wholes, masks = only_batch(with_masks(root), views, unequal="pad", device=device)
    assert small.shape == (3, 3, 18, 15)
    assert masks.shape == (3, 18, 15)
    assert [whole.shape for whole in wholes] == [(3, 3, 67, 71)] * 2


def test_by_default_the_error_names_both_remedies(root):
    with pytest.raises(pf.SampleError, match=r"001\.jpg.*CenterCrop.*unequal"):
        only_batch(with_masks(root))


@pytest.mark.parametrize(
    ("transforms", "options", "message"),
    [
        ([], {"pad_multiple": 8}, "pad_multiple needs"),
        ([], {"unequal": "crop"}, "unequal"),
        ([], {"fields": ["boxes"]}, "no 'boxes'"),
        ([pf.RandomIoUCrop()], {}, "needs a source with boxes"),
        ([pf.FitBucket()], {}, "AspectBuckets"),
        ([pf.CenterCrop(9), pf.MixUp(num_classes=2)], {}, "cannot mix 'mask'"),
        ([pf.ColorJitter(0.3)], {"color": "raw"}, "ColorJitter.*raw"),
        ([], {"color": "raw", "dtype": "float16"}, "float32"),
        ([pf.Normalize(120, 60)], {}, "0-1 scale"),
    ],
)
def test_what_does_not_go_together_is_refused(root, transforms, options, message):
    with pytest.raises(ValueError, match=message):
        pf.Loader(with_masks(root), transforms, batch_size=2, **options)
