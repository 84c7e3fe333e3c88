import itertools
import json
import re

import numpy as np
import pytest

import pinfeed as pf
from generated.target_files import HEIGHT, WIDTH, levels, targets, write_files
from optional import require

pytestmark = pytest.mark.usefixtures("cache")

SQUARE = [1, 2, 9, 2, 9, 6, 1, 6]


def dataset(*annotations):
    return {
        "info": {"note": [{"a": None}, True, -1e-3, 'a "quoted" \\ text']},
        "images": [
            {"id": 10, "file_name": "sub/b\u00e9\U0001f600.png", "height": HEIGHT, "width": WIDTH},
            {"id": 9, "file_name": "a.png", "height": HEIGHT, "width": WIDTH},
        ],
        "annotations": [{"image_id": 10, "category_id": 7} | each for each in annotations],
        "categories": [{"id": 7, "name": "cat"}, {"id": 3, "name": "dog"}],
    }


def opened(root, content):
    write_files(root, {"a.png": 1, "sub/b\u00e9\U0001f600.png": 2, "coco.json": content})
    return pf.Coco(root, root / "coco.json")


CLEAN = dataset(
    {"bbox": [1.25, 2, 3, 4.0078125], "iscrowd": 0},
    {"bbox": [0, 0, 9, 9], "iscrowd": 1},
    {"bbox": [5, 6, 7, 8], "category_id": 3},
)
TEXT = json.dumps(CLEAN)


@pytest.mark.parametrize(
    "content",
    [
        *({key: CLEAN[key] for key in keys} for keys in itertools.permutations(list(CLEAN)[1:])),
        "\ufeff"
        + json.dumps(CLEAN, indent="\t", ensure_ascii=False).replace("\n", "\r\n")
        + "\r\n",
        re.sub(r'(id": )(\d+)', r"\1\2.0", TEXT),
        re.sub(r'(id": )(\d+)', r'\1"\2"', TEXT),
        TEXT.replace("sub/", "sub\\\\"),
        TEXT.replace('"iscrowd": 0', '"iscrowd": false').replace('crowd": 1', 'crowd": true'),
        TEXT.replace('"iscrowd": 0', '"segmentation": [], "keypoints": null, "area": NaN'),
        TEXT.replace(f', "height": {HEIGHT}, "width": {WIDTH}', ""),
        TEXT.replace("[5, 6, 7, 8]", '["5", "6.0", 7e0, 8]'),
        TEXT.replace('"bbox": [5, 6, 7, 8]', '"segmentation": [5, 6, 12, 6, 12, 14]'),
    ],
    ids=itertools.count(),
)
def test_files_as_people_save_them_read_alike(tmp_path, content):
    source = opened(tmp_path, content)
    assert (source.classes, source.category_ids, source.labels) == (["dog", "cat"], [3, 7], None)
    assert targets(source, "column:image_id", "boxes", "box_labels") == [
        (9, [], []),
        (10, [[1.25, 2, 4.25, 6.0078125], [5, 6, 12, 14]], [1, 0]),
    ]
    assert levels(source, "image") == [(1,), (2,)]


def test_instances_and_the_boxes_around_them_are_those_of_pycocotools(tmp_path):
    tools = require("pycocotools.mask")
    rng = np.random.default_rng(0)
    polygons = [(rng.random((5, 2)) * [WIDTH, HEIGHT]).ravel() for _ in range(2)]
    polygons = [polygons[0].round(2).tolist(), polygons[1].tolist()]
    blob = np.zeros((HEIGHT, WIDTH), np.uint8, order="F")
    blob[3:17, 5:30] = rng.random((14, 25)) < 0.8
    packed = tools.encode(blob)
    plain = {"size": [HEIGHT, WIDTH], "counts": [45, 3, 17, 2, HEIGHT * WIDTH - 67]}
    source = opened(
        tmp_path,
        dataset(
            {"segmentation": packed | {"counts": packed["counts"].decode()}},
            {"segmentation": plain},
            {"segmentation": polygons},
            {"segmentation": [[]], "bbox": [0, 0, 2, 2]},
        ),
    )
    runs = [packed, tools.frPyObjects(plain, HEIGHT, WIDTH)]
    drawn = tools.decode([*runs, tools.merge(tools.frPyObjects(polygons, HEIGHT, WIDTH))])
    instances, boxes = targets(source, "instances", "boxes")[1]
    assert instances == [*drawn.transpose(2, 0, 1).tolist(), (blob * 0).tolist()]
    assert boxes[:2] == [[x, y, x + w, y + h] for x, y, w, h in tools.toBbox(runs)]


def test_objects_with_fewer_keypoints_get_unseen_ones(tmp_path):
    box = {"bbox": [0, 0, 9, 9]}
    content = dataset(
        box, box | {"keypoints": [1, 2, 2, 3.5, 4, 1]}, box | {"keypoints": [5, 6, 2]}
    )
    unseen = [0, 0, 0]
    assert targets(opened(tmp_path, content), "keypoints") == [
        ([],),
        ([[unseen, unseen], [[1, 2, 2], [3.5, 4, 1]], [[5, 6, 2], unseen]],),
    ]


def test_ids_may_be_words(tmp_path):
    source = opened(tmp_path, TEXT.replace('id": 10', 'id": "b7"').replace('id": 9', 'id": "c1"'))
    assert levels(source, "column:image_id", "image") == [("b7", 2), ("c1", 1)]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "line 1, column 1: the file ends"),
        ("[]", "expected COCO's object"),
        ("{}", 'no "images"'),
        (TEXT[:-30], r"column \d+: "),
        (TEXT + "\n{}", "line 2, column 1: expected the end"),
        (TEXT.encode("utf-16"), "UTF-16"),
        ('{\n "images": [\n  {"id": 1}]}', 'line 3, column 3: this image has no "file_name"'),
        ('{"x": ' + "[" * 100, "nested"),
        (TEXT.replace("sub/b", "sub\\b"), "backslash"),
        (TEXT.replace('"id": 9', '"id": 10'), "image id 10 is used twice"),
        (TEXT.replace('"id": 9', '"id": 9.5'), "whole number or text, not 9.5"),
        (dataset({"bbox": [1, 2, 3]}), '"bbox" has 3 numbers'),
        (dataset({}), 'has no "bbox"'),
        (dataset({"segmentation": [SQUARE], "image_id": 4}), "image_id, 4, is not among"),
        (dataset({"segmentation": [SQUARE], "category_id": 4}), "category_id, 4, is not among"),
        (dataset({"segmentation": [SQUARE[1:]]}), "polygon has 7 numbers"),
        (dataset({"segmentation": {"size": [2, 2], "counts": [1, 2]}}), "cover 2 by 2"),
        (dataset({"segmentation": {"size": [2, 2], "counts": "b'04'"}}), "packed runs"),
        (dataset({"keypoints": [1, 2]}), '"keypoints" are 2 numbers'),
    ],
    ids=itertools.count(),
)
def test_a_fault_is_named_with_its_file_and_place(tmp_path, content, words):
    with pytest.raises(pf.SourceError, match=rf"coco\.json: .*{words}"):
        opened(tmp_path, content)


def test_an_image_of_another_size_or_in_another_folder_is_a_bad_sample(tmp_path):
    with pytest.raises(pf.SampleError, match="41"):
        targets(opened(tmp_path, TEXT.replace(f": {WIDTH}", ": 41")), "image", "boxes")
    with pytest.raises(pf.SampleError, match="no image was found"):
        targets(pf.Coco(tmp_path / "sub", tmp_path / "coco.json"), "image")


def test_a_large_file_is_read_once_until_it_changes(tmp_path, cache):
    boxes = [[i % 997 / 64, i % 13, 2 + i % 7 / 128, 3] for i in range(30_000)]
    expected = [[x, y, x + w, y + h] for x, y, w, h in boxes]
    content = json.dumps(dataset(*({"bbox": box} for box in boxes)))
    opened(tmp_path, content)
    [entry] = cache.rglob("data")
    written = entry.stat().st_ctime_ns
    assert targets(pf.Coco(tmp_path, tmp_path / "coco.json"), "boxes")[1] == (expected,)
    assert entry.stat().st_ctime_ns == written
    assert opened(tmp_path, content.replace('cat"', 'owl"')).classes == ["dog", "owl"]
