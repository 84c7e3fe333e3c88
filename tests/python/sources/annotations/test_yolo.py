import pytest

import pinfeed as pf
from generated.target_files import targets, write_files

CLEAN = "1 0.5 0.5 0.25 0.5\n0 0.125 0.25 0.75 0.25 0.5 1\n"
OBJECTS = ([[15, 5, 25, 15], [5, 5, 30, 20]], [1, 0])


def opened(root, lines, **options):
    write_files(root, {"images/train/a.png": 1, "labels/train/a.txt": lines})
    return pf.Yolo(root / "images/train", **options)


@pytest.mark.parametrize(
    "lines",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", " \r\n\r\n"),
        CLEAN.replace("\n", "\r").replace(" ", "\t ").strip(),
        CLEAN.replace("1 0.5", "1.0 5e-1").replace("0 0.125", "0.000000e+00 .125"),
        CLEAN.encode("utf-16"),
    ],
)
def test_boxes_and_polygons_read_alike_however_they_are_saved(tmp_path, lines):
    assert targets(opened(tmp_path, lines), "boxes", "box_labels") == [OBJECTS]


@pytest.mark.parametrize(
    ("images", "labels", "root", "given"),
    [
        ("images/set/images/val", "images/set/labels/val", "images/set/images/val", None),
        ("set/images/val", "set/labels/val", "set", None),
        ("pictures/val", "boxes/val", "pictures", "boxes"),
        ("obj", "obj", "obj", None),
    ],
)
def test_label_files_are_found_and_may_be_missing(tmp_path, images, labels, root, given):
    write_files(tmp_path, {f"{images}/{name}": 1 for name in ["a.1.png", "b.png", "c.png"]})
    write_files(
        tmp_path, {f"{labels}/a.1.txt": CLEAN, f"{labels}/b.txt": "", f"{images}/a.npy": ""}
    )
    source = pf.Yolo(tmp_path / root, given and tmp_path / given, classes=["cat", "dog"])
    assert source.classes == ["cat", "dog"]
    assert targets(source, "boxes", "box_labels") == [OBJECTS, ([], []), ([], [])]


def test_a_dataset_with_no_labels_is_refused(tmp_path):
    with pytest.raises(pf.SourceError, match=r"labels/a\.txt.*labels="):
        pf.Yolo(write_files(tmp_path, {"images/a.png": 1}) / "images")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("2 0.5 0.5 0.1 0.1", "class 2 is not among the 2"),
        ("cat 0.5 0.5 0.1 0.1", "no class id"),
        ("0.5 0.5 0.1 0.1", "no class id"),
        ("0 0,5 0,5 0,1 0,1", "'0,5' is not a number"),
        ("0 0.5 0.5 0.1", "3 numbers"),
        ("0 0.5 0.5 0.1 0.1 0.97", "5 numbers"),
        ("0 20 10 8 8", "fractions"),
        ("0 0.5 nan 0.1 0.1", "fractions"),
        ("0 0.5 0.5 -0.1 0.1", "negative"),
        ("0 0.5 0.5 0.2 0.2 0.45 0.5 2", "pose"),
        ("0 0.5 0.5 0.2 0.2 0.45 0.5 1 0 0 0", "pose"),
    ],
)
def test_a_malformed_line_is_named(tmp_path, line, words):
    source = opened(tmp_path, f"{CLEAN}\r\n{line}", classes=["cat", "dog"])
    with pytest.raises(pf.SampleError, match=rf"labels/train/a\.txt: line 4: .*{words}"):
        targets(source, "boxes")


def test_poses_without_visibilities_do_not_pass_for_polygons_in_silence(tmp_path):
    lines = "".join(f"0 0.{i} 0.5 0.2 0.2 0.{i}5 0.45 0.{i} 0.55\n" for i in range(3, 8))
    with pytest.warns(UserWarning, match="look like poses"):
        opened(tmp_path, lines)
