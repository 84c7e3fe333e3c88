import os

import numpy as np
import pytest

import pinfeed as pf
from generated.target_files import levels, png, targets, write_files

pytestmark = pytest.mark.usefixtures("cache")


def masked(root, folder="masks", **naming):
    return pf.Paired(root / "images", {"mask": pf.Masks(root / folder, **naming)})


def test_images_at_any_depth_are_sorted_and_meet_their_companions(tmp_path):
    names = ["a", "a/b/c.d", "a/z", "caf\u00e9", "z"]
    write_files(tmp_path, {f"images/{name}.JPG": i for i, name in enumerate(names)})
    names[3] = "cafe\u0301"
    write_files(tmp_path, {f"masks/{name}.png": 10 + i for i, name in enumerate(names)})
    write_files(tmp_path, {"masks/a.json": "{}", "images/notes.txt": "", "images/._a.jpg": ""})
    source = masked(tmp_path)
    assert (source.labels, source.classes) == (None, None)
    assert levels(source, "image", "mask") == [(i, 10 + i) for i in range(5)]


def test_each_kind_of_companion_is_a_field(tmp_path):
    write_files(tmp_path, {"x/a_left.png": png(1, (4, 6)), "y/a_right_x2.png": png(2, (8, 12))})
    (tmp_path / "z").mkdir()
    np.save(tmp_path / "z/a_left.npy", np.full((4, 6), -1.5, np.float32))
    large = pf.Images(tmp_path / "y", replace=("left", "right"), suffix="_x2", scale=2)
    source = pf.Paired(tmp_path / "x", {"large": large, "depth": pf.Planes(tmp_path / "z")})
    assert levels(source, "image", "large", "depth") == [(1, 2, -1.5)]
    assert levels(pf.Paired(tmp_path / "z", {}), "image", color="raw") == [(-1.5,)]


@pytest.mark.parametrize(
    ("image", "mask", "folder", "naming"),
    [
        ("{}.png", "{}_mask.png", "images", {"suffix": "_mask"}),
        ("{}_sat.jpg", "{}_mask.png", "images", {"replace": ("_sat", "_mask")}),
        ("{}.png", "masks/{}.png", "images/masks", {}),
    ],
)
def test_companions_among_the_images_are_no_images(tmp_path, image, mask, folder, naming):
    files = {image.format("a"): 1, mask.format("a"): 2, mask.format("orphan"): 3}
    write_files(tmp_path / "images", files)
    assert levels(masked(tmp_path, folder, **naming), "image", "mask") == [(1, 2)]


def test_a_missing_companion_is_a_bad_sample(tmp_path):
    source = masked(write_files(tmp_path, {"images/a.png": 1, "images/b.png": 2, "masks/a.png": 3}))
    with pytest.raises(pf.SampleError, match=r"b\.png.*'mask' is missing.*masks/b\.\*"):
        targets(source, "mask")
    (tmp_path / "masks/a.png").unlink()
    with pytest.raises(
        pf.SampleError, match=r"its 'mask', .*masks/a\.png: the file cannot be read"
    ):
        targets(source, "mask")


@pytest.mark.parametrize(
    ("masks", "words"),
    [
        (["a_gt.png"], r"needs .*masks/a\.\*.*such as a_gt\.png.*replace=.*suffix="),
        (["a.png", "a.tif"], r"ambiguous.*a\.png or .*a\.tif"),
        ([], "cannot read the folder .*masks"),
    ],
)
def test_folders_that_do_not_pair_up_are_refused(tmp_path, masks, words):
    write_files(tmp_path, {"images/a.png": 1} | {f"masks/{name}": 2 for name in masks})
    with pytest.raises(pf.SourceError, match=words):
        masked(tmp_path)


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda: pf.Paired(".", {"mask": "masks"}), TypeError, "pf.Masks"),
        (lambda: pf.Masks(".", replace="ab"), TypeError, "two strings"),
        (lambda: pf.Images(".", scale=0), ValueError, "scale must be at least 1"),
        (lambda: pf.Paired(".", {"m": pf.Masks(".", replace=("", "x"))}), ValueError, "empty text"),
    ],
)
def test_wrong_arguments_are_named(make, error, words):
    with pytest.raises(error, match=words):
        make()


def test_a_large_folder_is_listed_once_until_it_changes(tmp_path, cache):
    first = write_files(tmp_path, {"deep/er/0.png": 0}) / "deep/er/0.png"
    for i in range(1, 10_000):
        os.link(first, first.with_stem(str(i)))
    assert len(pf.Paired(tmp_path, {})) == 10_000
    [entry] = cache.rglob("data")
    written = entry.stat().st_ctime_ns
    assert (len(pf.Paired(tmp_path, {})), entry.stat().st_ctime_ns) == (10_000, written)
    assert len(pf.ImageFolder(tmp_path).labels) == 10_000
    first.unlink()
    assert len(pf.Paired(tmp_path, {})) == 9_999
