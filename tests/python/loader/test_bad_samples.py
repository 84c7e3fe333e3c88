"""on_error="replace", on a folder with 1% of its files broken."""

import warnings

import numpy as np
import pytest
from PIL import Image

import pinfeed as pf

BROKEN = {17: "empty", 120: "truncated", 201: "text"}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    root = tmp_path_factory.mktemp("broken")
    random = np.random.default_rng(0)
    for index in range(300):
        path = root / f"class{index // 100}" / f"{index:03}.jpg"
        path.parent.mkdir(exist_ok=True)
        Image.fromarray(random.integers(0, 256, (24, 32, 3), np.uint8)).save(path)
        if index in BROKEN:
            damaged = {"empty": b"", "truncated": path.read_bytes()[:-200], "text": b"<html>"}
            path.write_bytes(damaged[BROKEN[index]])
    return pf.ImageFolder(root)


def two_epochs(source, **options):
    loader = pf.Loader(
        source,
        [pf.RandomResizedCrop(16)],
        batch_size=20,
        shuffle=True,
        on_error="replace",
        fields=["image", "label", "index", "valid"],
        **options,
    )
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        steps = [*loader, *loader]
    return [np.stack(field) for field in zip(*steps, strict=True)], loader.errors, caught


def test_batches_stay_full_and_each_file_is_reported_once(source):
    (images, labels, indices, valid), errors, caught = two_epochs(source)
    assert images.shape == (30, 20, 3, 16, 16)
    assert (labels == indices // 100).all()
    assert sorted(indices[:15][valid[:15]]) == sorted(set(range(300)) - set(BROKEN))
    assert not set(indices.flat) & set(BROKEN)
    assert sorted(error.index for error in errors) == sorted(BROKEN)
    assert len(caught) == len(errors)
    for (index, name, reason), warning in zip(errors, caught, strict=True):
        assert name.endswith(f"{index:03}.jpg")
        assert name in str(warning.message)
        assert reason in str(warning.message)
        assert warning.filename == __file__


def test_replacements_are_the_same_at_any_thread_count_and_on_any_device(source, device):
    expected, errors, _ = two_epochs(source, threads=1)
    decode = "host" if device == "cpu" else "device"
    fields, found, _ = two_epochs(source, threads=5, device=device, decode=decode)
    assert found == errors
    for ours, theirs in zip(fields, expected, strict=True):
        np.testing.assert_array_equal(ours, theirs)


def test_too_many_raise(source):
    with pytest.raises(pf.SampleError, match="3 bad samples, and max_errors is 2"):
        two_epochs(source, max_errors=2)
