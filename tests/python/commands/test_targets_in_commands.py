"""`pinfeed check` and `preview`, on datasets with masks, boxes and planes."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

import pinfeed as pf
from generated.scenes import scene, with_masks, with_objects, write_scenes
from generated.shard_files import write_tar
from pinfeed import _preview
from pinfeed._cli import main

SIZES = [(150, 200), (180, 160), (140, 140), (130, 190)]


@pytest.fixture
def root(tmp_path):
    return write_scenes(tmp_path / "scenes", SIZES)


@pytest.fixture
def check(capsys):
    def run(*arguments):
        status = main(["check", *map(str, arguments), "--json"])
        return status, json.loads(capsys.readouterr().out)

    return run


def test_missing_and_misfit_masks_are_bad_and_the_rest_are_counted(root, check, capsys):
    (root / "masks/001.png").unlink()
    Image.new("L", (7, 9)).save(root / "masks/002.png")
    status, report = check(root / "images", "--masks", root / "masks")
    assert status == 1
    missing, misfit = report["bad"]
    assert (missing["index"], misfit["index"]) == (1, 2)
    assert "mask" in missing["reason"]
    assert all(side in misfit["reason"] for side in ("7", "9", "140"))
    pixels = sum(np.bincount(scene(i, *SIZES[i])["mask"].ravel()) for i in (0, 3))
    assert report["mask_classes"] == [
        {"field": "mask", "label": label, "masks": 2, "pixels": count}
        for label, count in enumerate(pixels.tolist())
    ]
    main(["check", str(root / "images"), "--masks", str(root / "masks")])
    assert f"{pixels[3] / pixels.sum():.2%}  3" in capsys.readouterr().out


def test_boxes_outside_their_image_are_listed_and_classes_counted(root, check, capsys):
    coco = json.loads((root / "instances.json").read_text())
    boxes = [190, 10, 20, 20], [300, 10, 20, 20], [5, 5, 0, 9], [-0.2, 0, 160.4, 180]
    for annotation, box in zip(coco["annotations"], boxes, strict=False):
        annotation |= {"bbox": box, "category_id": 2}
    (root / "instances.json").write_text(json.dumps(coco))
    status, report = check(root / "instances.json")
    assert (status, report["good"]) == (0, 4)
    reasons = [box["reason"] for box in report["doubtful"]]
    for reason, words in zip(reasons, ["partly outside", "wholly outside", "under 1"], strict=True):
        assert words in reason
    counts = np.bincount([each["category_id"] - 1 for each in coco["annotations"]])
    assert {row["name"]: row["count"] for row in report["classes"]} == dict(
        zip("RGB", counts.tolist(), strict=True)
    )
    main(["check", str(root / "instances.json")])
    assert "000.jpg: box 0 (190, 10, 210, 30) is partly outside" in capsys.readouterr().out


@pytest.mark.parametrize("kept", ["masks", "labels", "instances.json"])
def test_the_layout_says_which_targets_a_folder_has(root, check, capsys, kept):
    assert main(["check", str(root)]) == 2
    assert f"{root / kept}" in capsys.readouterr().err
    for name in {"masks", "labels", "instances.json"} - {kept}:
        shutil.move(root / name, root.parent)
    _, report = check(root)
    assert report["good"] == 4
    assert len(report["mask_classes" if kept == "masks" else "classes"]) == 3 + (kept == "masks")


def test_cocos_own_layout_and_masks_in_shards(root, check):
    members = {"0.jpg": root / "images/000.jpg", "0.seg.png": root / "masks/000.png"}
    write_tar(root / "0.tar", {name: path.read_bytes() for name, path in members.items()})
    assert len(check(root / "0.tar", "--masks", "seg.png")[1]["mask_classes"]) == 4
    (root / "images").rename(root / "val2017")
    (root / "annotations").mkdir()
    moved = (root / "instances.json").rename(root / "annotations/instances_val2017.json")
    assert check(moved)[1]["good"] == 4


def test_labels_that_are_not_read_are_named(root, capsys):
    assert main(["check", str(root / "images")]) == 0
    assert f"{root / 'labels'}' is not read" in capsys.readouterr().err


def test_the_preview_command_passes_over_images_without_a_mask(root):
    (root / "masks/001.png").unlink()
    flags = ["--masks", str(root / "masks"), "-o", str(root / "sheet.png")]
    with pytest.warns(UserWarning, match="001"):
        assert main(["preview", str(root / "images"), *flags]) == 0


def test_raw_opens_arrays_with_any_bands(tmp_path, check):
    np.save(tmp_path / "a.npy", np.linspace(-9, 9, 400 * 5).reshape(20, 20, 5))
    assert check(tmp_path, "--raw")[1]["good"] == 1
    assert main(["preview", str(tmp_path), "--raw", "-o", str(tmp_path / "sheet.png")]) == 0
    assert len(Image.open(tmp_path / "sheet.png").getcolors(999)) > 100


def first_pictures(monkeypatch, source, **options):
    monkeypatch.setattr(_preview, "contact_sheet", lambda *parts: parts)
    with pf.Loader(source, [pf.RandomVerticalFlip(1)], batch_size=2, **options) as loader:
        samples, _, names = loader.preview(2)
    return {name: np.asarray(each)[::-1] for name, each in zip(names, samples[0], strict=True)}


def test_a_preview_tints_each_class_of_a_mask(root, monkeypatch):
    Image.new("RGB", SIZES[0][::-1], "gray").save(root / "images/000.jpg")
    pictures = first_pictures(monkeypatch, with_masks(root), unequal="pad", pad_multiple=32)
    mask = scene(0, *SIZES[0])["mask"]
    tints = [np.unique(pictures["mask"][mask == label], axis=0) for label in range(4)]
    assert len(np.concatenate(tints)) == len(np.unique(tints, axis=0)) == 4
    assert (pictures["image"] == 128).all()


def test_a_preview_draws_objects_where_they_are(root, monkeypatch):
    Image.new("RGB", SIZES[0][::-1], "gray").save(root / "images/000.jpg")
    (picture,) = first_pictures(monkeypatch, with_objects(root), unequal="list").values()
    item = scene(0, *SIZES[0])
    np.testing.assert_array_equal((picture != 128).any(axis=-1), item["mask"] > 0)
    for (left, top, *_), ((x, y, _),) in zip(
        *(item[k].astype(int) for k in ("boxes", "keypoints")), strict=True
    ):
        edge, inside, point = picture[top, left], picture[top + 3, left + 3], picture[y, x]
        assert len({tuple(edge), tuple(inside)}) == 2
        assert tuple(point) != tuple(inside)
