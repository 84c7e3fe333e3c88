import gc
import weakref

import numpy as np
import pytest

import pinfeed as pf
from comparisons.rows import field
from optional import require

PIXELS = np.random.default_rng(0).integers(0, 256, (6, 9, 11, 3), np.uint8)
VIEWS = {
    "dense": PIXELS,
    "every other": PIXELS[::-2],
    "cropped": PIXELS[:, 2:7, 1:8],
    "mirrored bgr": PIXELS[:, ::-1, ::-1, ::-1],
    "planar": np.ascontiguousarray(PIXELS.transpose(0, 3, 1, 2)).transpose(0, 2, 3, 1),
    "fortran": np.asfortranarray(PIXELS),
    "broadcast": np.broadcast_to(PIXELS[:1, :, :, :1], PIXELS.shape),
}


@pytest.mark.parametrize("name", VIEWS)
def test_any_strides_give_the_arrays_pixels(name):
    np.testing.assert_array_equal(field(pf.Arrays(VIEWS[name]), "image"), VIEWS[name])


def test_gray_is_repeated_and_alpha_dropped():
    gray = PIXELS[..., 1]
    for given in gray, gray.copy(), gray[..., None], PIXELS[..., 1:]:
        np.testing.assert_array_equal(field(pf.Arrays(given), "image"), np.stack([gray] * 3, -1))
    rgba = np.concatenate([PIXELS, gray[..., None]], -1)
    np.testing.assert_array_equal(field(pf.Arrays(rgba), "image"), PIXELS)


def test_mapped_files_and_tensors_are_read_in_place(tmp_path):
    torch = require("torch")
    np.save(tmp_path / "x.npy", np.zeros_like(PIXELS))
    mapped = pf.Arrays(np.load(tmp_path / "x.npy", mmap_mode="r"))
    planes = torch.zeros(6, 3, 9, 11, dtype=torch.uint8)
    shared = pf.Arrays(planes.permute(0, 2, 3, 1), torch.arange(6))
    np.load(tmp_path / "x.npy", mmap_mode="r+")[:] = PIXELS
    planes[:] = torch.from_numpy(PIXELS).permute(0, 3, 1, 2)
    for source in mapped, shared:
        np.testing.assert_array_equal(field(source, "image"), PIXELS)
    assert shared.labels == list(range(6))


def test_the_source_keeps_the_array_alive_and_no_longer():
    array = PIXELS.copy()
    alive, source = weakref.ref(array), pf.Arrays(array)
    del array
    gc.collect()
    np.testing.assert_array_equal(field(source, "image"), PIXELS)
    del source
    assert alive() is None


def test_every_device_augments_arrays_alike(device):
    transforms = [pf.RandomCrop(8, padding=2), pf.RandomHorizontalFlip()]
    transforms.append(pf.Normalize(pf.IMAGENET_MEAN, pf.IMAGENET_STD))
    source = pf.Arrays(PIXELS, range(6))
    ours, hosts = (
        next(iter(pf.Loader(source, transforms, batch_size=6, shuffle=True, device=where)))
        for where in (device, "cpu")
    )
    np.testing.assert_equal(ours, hosts)


@pytest.mark.parametrize(
    ("labels", "delivered", "known"),
    [
        ([3, -1], [3, -1], True),
        (np.array([3, 200], np.uint8), [3, 200], True),
        (np.array([[3], [1]], ">i2"), [3, 1], True),
        (np.array([3, 1], object), [3, 1], True),
        ([True, False], [1, 0], True),
        (np.array([0.5, 2], np.float16), [0.5, 2.0], False),
        (np.array([[1, 0, 1], [0, 1, 0]]), [[1.0, 0.0, 1.0], [0.0, 1.0, 0.0]], False),
    ],
)
def test_labels_keep_their_kind(labels, delivered, known):
    source = pf.Arrays(PIXELS[:2], labels)
    assert repr(field(source, "label")) == repr(delivered)
    assert (source.labels, source.classes) == (delivered if known else None, None)


@pytest.mark.parametrize("kind", [list, np.array, lambda names: np.array(names, object)])
def test_names_become_ids(kind):
    names = kind(["émeu", "cat", "émeu"])
    source = pf.Arrays(PIXELS[:3], names)
    assert (source.classes, field(source, "label")) == (["cat", "émeu"], [1, 0, 1])
    assert pf.Arrays(PIXELS[:3], names, classes=["émeu", "dog", "cat"]).labels == [0, 2, 0]
    with pytest.raises(pf.SourceError, match="'émeu' is not among the classes"):
        pf.Arrays(PIXELS[:3], names, classes=["cat"])


def test_without_labels_a_batch_is_its_images():
    source = pf.Arrays(PIXELS)
    assert (len(source), source.labels, source.classes) == (6, None, None)
    assert len(next(iter(pf.Loader(source, batch_size=2)))) == 1


@pytest.mark.parametrize(
    ("images", "labels", "error", "words"),
    [
        (PIXELS.transpose(0, 3, 1, 2), None, ValueError, r"NCHW, pass .transpose\(0, 2, 3, 1\)"),
        (PIXELS / 255, None, TypeError, r"not float64.*\* 255"),
        (PIXELS.astype(int), None, TypeError, "not int64: convert"),
        (PIXELS.reshape(6, -1), None, ValueError, "reshape"),
        (PIXELS[:, :0], None, ValueError, "0 high"),
        (list(PIXELS), None, TypeError, "FromSequence"),
        (PIXELS, [1, 2], ValueError, "6 images but 2 labels"),
        (PIXELS, 3, ValueError, "for each image"),
        (PIXELS[:2], [1, "a"], TypeError, "not int and str"),
        (PIXELS[:2], [1, None], TypeError, "not NoneType and int"),
        (PIXELS[:2], [[1], [1, 2]], ValueError, "rows of one length"),
        (PIXELS[:1], [2**63], ValueError, "int64"),
    ],
)
def test_wrong_arrays_are_refused_with_the_remedy(images, labels, error, words):
    with pytest.raises(error, match=words):
        pf.Arrays(images, labels)


def test_ids_must_be_among_the_classes_given():
    with pytest.raises(ValueError, match="sample 1: its label 2 is not among the 2 classes"):
        pf.Arrays(PIXELS[:2], [0, 2], classes=["a", "b"])
