"""Targets in shards, sequences, subsets and unions, and targets that change."""

import io

import numpy as np
import pytest
from PIL import Image

import pinfeed as pf
from generated.shard_files import write_tar
from generated.target_files import HEIGHT, WIDTH, levels, png, rows_of, targets, write_files
from optional import require

pytestmark = pytest.mark.usefixtures("cache")

IMAGE = png(9)
BOX = [1, 2, 11, 12]


def item(**parts):
    return {"image": IMAGE} | parts


def test_a_shard_gives_the_mask_that_is_asked_for(tmp_path):
    members = {
        f"{i}.{e}": png(10 * i + n) for i in (1, 2) for n, e in enumerate(["png", "Seg.png"])
    }
    path = write_tar(tmp_path / "a.tar", members | {"2.cls": b"0", "3.png": IMAGE})
    assert levels(pf.WebDataset(path, label=None), "image") == [(10,), (20,), (9,)]
    source = pf.WebDataset(path, label=None, mask=".seg.png")
    assert levels(pf.Subset(source, [1, 0]), "image", "mask") == [(20, 21), (10, 11)]
    swapped = pf.Subset(pf.WebDataset(path, label=None, mask="png"), [0])
    assert levels(swapped, "image", "mask") == [(11, 10)]
    with pytest.raises(pf.SampleError, match=r"a\.tar/3.*no mask 'seg\.png'"):
        targets(source, "mask")
    with pytest.raises(pf.SourceError, match=r"no 'mask\.png'.*'seg\.png'.*mask="):
        pf.WebDataset(path, mask="mask.png")
    with pytest.raises(ValueError, match="must differ"):
        pf.WebDataset(path, image="jpg;png", mask="png")


def test_a_mask_in_a_sequence_keeps_its_values():
    small = np.arange(HEIGHT * WIDTH).reshape(HEIGHT, WIDTH) % 200
    palette = Image.fromarray(small.astype(np.uint8))
    palette.putpalette([200, 30, 7] * 256)
    palette.save(file := io.BytesIO(), "PNG")
    deep = small * 300
    cases = [
        *((mask, small) for mask in [palette, file.getvalue(), small.astype(np.uint8)[None]]),
        *((deep.astype(kind, order="F"), deep) for kind in [">u2", "i4", "u4", "i8", "u8"]),
        (Image.fromarray(deep.astype(np.uint16)), deep),
        ((small // 2 - 1).astype(np.int8), small // 2 - 1),
        (small > 9, small > 9),
    ]
    source = pf.FromSequence([item(mask=mask, label=3) for mask, _ in cases])
    assert targets(source, "mask", "label") == [(values.tolist(), 3) for _, values in cases]


def test_objects_may_be_lists_or_tensors():
    torch = require("torch")
    full = {"boxes": [BOX], "box_labels": [4], "keypoints": [[[3, 4, 2], [5, 6, 1]]]}
    tensors = {key: torch.tensor(value) for key, value in full.items()}
    source = pf.FromSequence([item(**{key: [] for key in full}), item(**full), item(**tensors)])
    assert targets(source, *full) == [([], [], []), *[tuple(full.values())] * 2]


def test_deep_images_keep_their_values_for_raw_colour():
    deep = np.full((4, 6), 40_000, np.uint16)
    source = pf.FromSequence([Image.fromarray(deep)])
    assert levels(source, "image", color="raw") == [(40_000,)]
    assert levels(source, "image") == [(40_000 >> 8,)]
    bands = pf.FromSequence([{"image": np.full((4, 6, 5), -2.5, np.float32)}])
    assert targets(bands, "image", color="raw") == [(np.full((5, 4, 6), -2.5).tolist(),)]


@pytest.mark.parametrize(
    ("items", "error", "words"),
    [
        ([item(masks=IMAGE)], TypeError, "'masks'"),
        ([item(box_labels=[1])], TypeError, "needs 'boxes'"),
        ([item(boxes=BOX)], ValueError, r"shape \[n, 4\], not \[4\]"),
        ([item(boxes=[BOX], box_labels=[0.5])], ValueError, "whole numbers"),
        ([item(boxes=[BOX], box_labels=[2])], pf.SampleError, "not among the 2 classes"),
        ([item(boxes=[BOX], box_labels=[])], pf.SampleError, "1 boxes, and box_labels for 0"),
        ([item(mask=np.zeros((2, 2)))], TypeError, "integers, not float64"),
        ([item(mask=Image.new("RGB", (WIDTH, HEIGHT)))], pf.SampleError, "colour"),
        ([item(mask=IMAGE), item()], pf.SampleError, "no 'mask'"),
        ([item(), item(boxes=[])], TypeError, "item 1 has 'boxes'"),
    ],
)
def test_wrong_targets_in_a_sequence_are_named(items, error, words):
    with pytest.raises(error, match=words):
        targets(pf.FromSequence(items, classes=["a", "b"]), "image")


def test_a_union_renumbers_box_labels_and_has_the_lists_that_all_have():
    two = item(boxes=[BOX, BOX], box_labels=[0, 1])
    first = pf.FromSequence([two | {"keypoints": [[[1, 1, 2]]] * 2}], classes=["dog", "cat"])
    both = pf.Concat([pf.Subset(first, [0]), pf.FromSequence([two], classes=["ant", "dog"])])
    assert both.classes == ["ant", "cat", "dog"]
    assert targets(both, "box_labels") == [([2, 1],), ([0, 2],)]
    with pytest.raises(ValueError, match="keypoints"):
        targets(both, "keypoints")


@pytest.mark.parametrize(
    ("parts", "words"),
    [({"boxes": []}, "1 has boxes"), ({"mask": IMAGE}, r"are none.*1 are 'mask' \(Masks\)")],
)
def test_a_union_of_unlike_targets_is_refused(parts, words):
    with pytest.raises(ValueError, match=words):
        pf.Concat([pf.FromSequence([item()]), pf.FromSequence([item(**parts)])])


# Each sets a target's first value, and gives a function that opens the source, and the field.


def paired_mask(root, value, _):
    write_files(root, {"masks/a.png": value})
    return lambda: pf.Paired(root / "images", {"mask": pf.Masks(root / "masks")}), "mask"


def yolo_label(root, value, _):
    write_files(root, {"labels/a.txt": f"{value} 0.5 0.5 0.5 0.5"})
    return lambda: pf.Yolo(root / "images"), "box_labels"


def coco_box(root, value, _):
    content = {
        "images": [{"id": 1, "file_name": "a.png"}],
        "categories": [{"id": 1}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": [value, 0, 5, 5]}],
    }
    write_files(root, {"coco.json": content})
    return lambda: pf.Coco(root / "images", root / "coco.json"), "boxes"


def sequence_mask(root, value, items):
    items[:] = [item(mask=np.full((HEIGHT, WIDTH), value))]
    return lambda: pf.FromSequence(items), "mask"


def sequence_box(root, value, items):
    items[:] = [item(boxes=[[value, 0, 9, 9]])]
    return lambda: pf.FromSequence(items), "boxes"


@pytest.mark.parametrize("change", [paired_mask, yolo_label, sequence_mask, sequence_box])
def test_an_epoch_sees_a_changed_target(tmp_path, change):
    write_files(tmp_path, {"images/a.png": 1})
    make, field = change(tmp_path, 1, items := [])
    with pf.Loader(make(), batch_size=1, fields=[field]) as loader:
        for value in (1, 2, 3):
            change(tmp_path, value, items)
            assert np.ravel(rows_of(loader))[0] == value


@pytest.mark.parametrize("change", [paired_mask, yolo_label, coco_box, sequence_mask, sequence_box])
def test_a_kept_sample_is_not_used_once_its_target_has_changed(tmp_path, change):
    write_files(tmp_path, {"images/a.png": 9})
    for value in (1, 2):
        make, field = change(tmp_path, value, [])
        assert levels(make(), "image", field, cache=pf.Cache(disk="16MiB")) == [(9, value)]
