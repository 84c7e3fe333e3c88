"""Types, layouts, frameworks and fields."""

import gc

import numpy as np
import pytest
import torch
from torchvision.transforms import v2

import pinfeed as pf
from generated.pictures import assert_same_pixels, pillow, samples, write_noise

CROP = (21, 37)
TO_FLOAT = v2.ToDtype(torch.float32, scale=True)


def first_batch(root, transforms=None, **options):
    transforms = [pf.CenterCrop(CROP)] if transforms is None else transforms
    with pf.Loader(pf.ImageFolder(root), transforms, batch_size=10, **options) as loader:
        return next(iter(loader))


def reference(root, mode="RGB"):
    images = [v2.CenterCrop(CROP)(pillow(path)) for path in sorted(root.glob("*/*.jpg"))]
    return torch.stack([v2.functional.pil_to_tensor(image.convert(mode)) for image in images])


@pytest.mark.parametrize("layout", ["nchw", "nhwc", "channels_last"])
@pytest.mark.parametrize("dtype", ["uint8", "float32", "float16", "bfloat16"])
@pytest.mark.parametrize("color", ["rgb", "gray"])
def test_every_format_holds_torchvisions_values(folder, device, color, dtype, layout):
    transforms = [pf.CenterCrop(CROP)]
    expected = reference(folder, "RGB" if color == "rgb" else "L")
    if dtype != "uint8":
        mean, std = (pf.IMAGENET_MEAN, pf.IMAGENET_STD) if color == "rgb" else ([0.4], [0.3])
        transforms.append(pf.Normalize(mean, std))
        expected = v2.Normalize(mean, std)(TO_FLOAT(expected)).to(getattr(torch, dtype))
    images, _ = first_batch(
        folder,
        transforms,
        device=device,
        color=color,
        dtype=dtype,
        layout=layout,
        framework="torch",
    )
    if layout == "channels_last":
        assert images.is_contiguous(memory_format=torch.channels_last)
    else:
        assert images.is_contiguous()
    if layout == "nhwc":
        images = images.permute(0, 3, 1, 2)
    torch.testing.assert_close(images.cpu(), expected, rtol=0, atol=0)


def test_floats_without_normalize_span_zero_to_one(folder, device):
    images, _ = first_batch(folder, dtype="float32", device=device)
    assert_same_pixels(images, TO_FLOAT(reference(folder)))


def test_gray_is_taken_before_the_resize(folder, device):
    for path, image, _ in samples(folder, [pf.Resize(CROP)], color="gray", device=device):
        assert_same_pixels(image[..., 0], v2.Resize(CROP)(pillow(path).convert("L")))


def test_the_default_dtype_follows_normalize(folder):
    assert first_batch(folder)[0].dtype == np.uint8
    normalized = [pf.CenterCrop(4), pf.Normalize([0.5], [0.5])]
    assert first_batch(folder, normalized)[0].dtype == np.float32


def test_a_frameworks_own_dtype_and_device_are_understood(folder):
    assert first_batch(folder, dtype=np.float16)[0].dtype == np.float16
    images, _ = first_batch(
        folder, dtype=torch.bfloat16, device=torch.device("cpu"), framework="torch"
    )
    assert images.dtype == torch.bfloat16


def test_numpy_keeps_channels_last_strides(folder, device):
    images, _ = first_batch(folder, layout="channels_last", device=device)
    assert images.transpose(0, 2, 3, 1).flags.c_contiguous
    assert_same_pixels(images, reference(folder))


def test_native_tensors_read_back(folder, device):
    images, labels = first_batch(folder, framework="native", device=device)
    assert isinstance(images, pf.Tensor)
    assert tuple(images.shape) == (10, 3, *CROP)
    assert_same_pixels(images.numpy(), reference(folder))
    assert labels.numpy().tolist() == [i // 4 for i in range(10)]


def test_dlpack_shares_a_native_tensors_memory_and_keeps_it_alive(folder):
    images, _ = first_batch(folder, framework="native")
    array, tensor = np.from_dlpack(images), torch.from_dlpack(images)
    assert array.ctypes.data == tensor.data_ptr()
    del images
    gc.collect()
    first_batch(folder, shuffle=True)
    assert_same_pixels(array, reference(folder))


def test_fields_come_in_the_order_asked_with_their_types(folder, device):
    valid, name, crop, label, index, image = first_batch(
        folder, fields=["valid", "name", "crop", "label", "index", "image"], device=device
    )
    paths = sorted(folder.glob("*/*.jpg"))
    assert [folder / each for each in name] == paths
    assert (valid.dtype, valid.tolist()) == (np.bool_, [True] * 10)
    assert (label.dtype, label.tolist()) == (np.int64, [i // 4 for i in range(10)])
    assert (index.dtype, index.tolist()) == (np.int64, list(range(10)))
    assert (crop.dtype, crop.shape) == (np.int32, (10, 4))
    for path, (x, y, width, height), pixels in zip(paths, crop.tolist(), image, strict=True):
        expected = pillow(path).crop((x, y, x + width, y + height))
        assert_same_pixels(pixels.transpose(1, 2, 0), expected)


def test_the_crop_field_is_in_the_images_own_pixels(tmp_path):
    write_noise(tmp_path / "a.jpg", 120, 80)
    [(_, _, crop)] = samples(tmp_path, [pf.Resize(40), pf.CenterCrop(20)])
    assert crop == (40, 20, 40, 40)


def test_views_come_before_the_label_and_each_has_its_own_operators(folder, device):
    views = {"wide": [pf.CenterCrop(CROP)], "small": [pf.Resize((8, 9))]}
    wide, small, labels = first_batch(folder, views, device=device)
    assert_same_pixels(wide, reference(folder))
    assert_same_pixels(small, first_batch(folder, views["small"])[0])
    assert labels.shape == (10,)


def test_each_occurrence_of_an_operator_draws_on_its_own(folder):
    chain = [pf.RandomResizedCrop(16)]
    batch = first_batch(folder, {"a": chain, "b": chain}, as_dict=True)
    assert list(batch) == ["a", "b", "label"]
    assert not any(np.array_equal(a, b) for a, b in zip(batch["a"], batch["b"], strict=True))


def test_equal_images_need_no_operator(tmp_path, route):
    paths = [write_noise(tmp_path / f"{i}.jpg", 300, 200, quality=50 + i) for i in range(3)]
    [images] = first_batch(tmp_path, (), layout="nhwc", **route)
    assert_same_pixels(images, np.stack([pillow(path) for path in paths]))


def test_unequal_images_with_no_fixed_size_are_an_error_that_names_two(tmp_path, device):
    write_noise(tmp_path / "square.jpg", 16, 16)
    write_noise(tmp_path / "wide.jpg", 32, 16)
    with pytest.raises((pf.Error, ValueError), match=r"square\.jpg.*wide\.jpg|wide.*square"):
        first_batch(tmp_path, [pf.Resize(8)], device=device)
