import unicodedata

import numpy as np
import pytest

import pinfeed as pf
from generated.listings import field, opened, paths, plant
from optional import require

NAMES = ["a.jpg", "b.jpg", "c.jpg"]


@pytest.fixture
def root(tmp_path):
    plant(tmp_path, *NAMES, "007.jpg", "010.jpg", "12.jpg")
    return tmp_path


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([2, 0, 1], [2, 0, 1]),
        (np.array([2, 0, 1], np.uint8), [2, 0, 1]),
        ([True, False, True], [1, 0, 1]),
        ([1.0, 2, 3.0], [1.0, 2.0, 3.0]),
        (["dog", "cat", "dog"], [1, 0, 1]),
        (np.array(["10", "9", "10"]), [0, 1, 0]),
        (np.array([["dog"], ["cat"], ["dog"]]), [1, 0, 1]),
        (np.eye(3, dtype=int), np.eye(3).tolist()),
        ([(1, 2), (3, 4), np.array([5, 6.5])], [[1.0, 2.0], [3.0, 4.0], [5.0, 6.5]]),
    ],
)
def test_a_list_takes_labels_of_each_kind(root, labels, expected):
    assert repr(field(pf.FileList([root / name for name in NAMES], labels))) == repr(expected)


def test_pandas_series_are_read_by_position(root):
    table = require("pandas").DataFrame({"p": NAMES, "y": ["x", "z", "y"], "n": [1, 2, 3]})[::-1]
    source = pf.FileList(table.p, table.y.astype("category"), root=root)
    assert paths(source, root) == NAMES[::-1]
    assert (source.labels, source.classes) == ([1, 2, 0], ["x", "y", "z"])
    assert field(pf.FileList(table.p, table[["n", "n"]], root=root))[0] == [3, 3]


def test_captions(root):
    captions = ["a cat", "A cat", ""]
    assert field(pf.FileList(NAMES, captions, root=root, label_type="text")) == captions
    assert field(opened(root, "path,label\na.jpg,1\n", label_type="text")) == ["1"]
    source = opened(root, 'file_name,text\na.jpg,"one, ""two""\nthree"\n')
    assert (field(source), source.labels) == (['one, "two"\nthree'], None)
    assert field(opened(root, 'a.jpg\t"Hi" she said\n', label_type="text")) == ['"Hi" she said']


def test_classes_fix_the_ids(root):
    source = opened(root, "a.jpg dog\nb.jpg cat\n", classes=["dog", "ant", "cat"])
    assert (source.labels, source.classes) == ([0, 2], ["dog", "ant", "cat"])
    assert opened(root, "a.jpg 1\nb.jpg 0\n", classes=["x", "y"]).labels == [1, 0]
    assert opened(root, "a.jpg 5\nb.jpg 9\n", classes=["9", "5"]).labels == [1, 0]
    with pytest.raises(pf.SourceError, match="'cat' is not among"):
        opened(root, "a.jpg dog\nb.jpg cat\n", classes=["dog"])
    with pytest.raises(pf.SourceError, match="sample 0: its label 2 is not among"):
        pf.FileList(["a.jpg"], [2], classes=["x", "y"])


def test_each_column_has_one_type(root):
    source = opened(root, "path,label,n,x,gap,code,mix\na.jpg,0,1,1,,007,1\nb.jpg,1,2,2.5,3,10,b\n")
    columns = [field(source, f"column:{name}") for name in ["n", "x", "gap", "code", "mix"]]
    assert repr(columns) == "[[1, 2], [1.0, 2.5], [nan, 3.0], ['007', '10'], ['1', 'b']]"


def test_label_columns(root):
    content = "path,label,X,y\na.jpg,5,0,1.5\nb.jpg,6,1,2\n"
    assert field(opened(root, content, label_column=["y", "x"])) == [[1.5, 0], [2, 1]]
    assert field(opened(root, content, label_column=2), "column:label.1") == [5, 6]
    assert repr(field(opened(root, content, label_type="float"))) == "[5.0, 6.0]"
    assert opened(root, content, label_column=[]).labels is None
    assert opened(root, "a.jpg\nb.jpg\n", labels=[4, 3]).labels == [4, 3]


@pytest.mark.parametrize("header", ["id,has_cactus\n", "image_id,label\n", "key,y\n", ""])
def test_kaggles_ids_stay_text(root, header):
    source = opened(root, header + "007,1\n010,0\n12,1\n", path_template="{}.jpg")
    assert (paths(source, root), source.labels) == (["007.jpg", "010.jpg", "12.jpg"], [1, 0, 1])


def test_hugging_faces_metadata(root):
    source = opened(
        root,
        '{"file_name": "a.jpg", "n": 1, "id": "7", "box": [1, 2], "o": {"k": [1]}}\n\n'
        '{"o": null, "file_name": "b.jpg", "id": "8", "box": [3, 4.5], "n": 2}\n',
    )
    assert (paths(source, root), source.labels) == (NAMES[:2], None)
    columns = [field(source, f"column:{name}") for name in ["n", "id", "box", "o"]]
    assert columns == [[1, 2], ["7", "8"], [[1, 2], [3, 4.5]], ['{"k":[1]}', ""]]


@pytest.mark.parametrize(("listed", "stored"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_accents_are_found_in_either_form(root, listed, stored):
    plant(root, unicodedata.normalize(stored, "été/Žluťoučký.jpg"))
    assert field(opened(root, unicodedata.normalize(listed, "été/Žluťoučký.jpg 4"))) == [4]


def test_a_label_in_both_forms_is_one_class(root):
    source = opened(root, "a.jpg,e\u0301\nb.jpg,f\nc.jpg,\xe9\n")
    assert (source.classes, source.labels) == (["f", "\xe9"], [1, 0, 1])


def test_a_missing_file_is_a_bad_sample(root):
    with pytest.raises(pf.SampleError, match=r"gone\.jpg \(sample 1\).*directory$"):
        field(opened(root, "a.jpg 0\ngone.jpg 1\n"))
    with pytest.raises(pf.SampleError, match=r"root=.*path_template="):
        field(opened(root, "id,label\n007,0\n"))


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"labels": [1]}, ValueError, "1 entries for 3 paths"),
        ({"labels": [1, None, 2]}, TypeError, "labels must"),
        ({"labels": [1, "a", 2]}, TypeError, "labels must"),
        ({"labels": ["a", np.nan, "b"]}, TypeError, r"labels\[1\]"),
        ({"labels": [1, np.nan, 2]}, ValueError, r"labels\[1\]"),
        ({"labels": [[1], [1, 2], [3]]}, ValueError, "one length"),
        ({"listing": set(NAMES)}, TypeError, "sequence"),
        ({"listing": []}, pf.SourceError, "empty"),
        ({"label_from": "shard"}, ValueError, "label_from must"),
        ({"label_from": "folder", "labels": [1, 2, 3]}, ValueError, "does not go with labels"),
        ({"label_from": "folder", "listing": ["/a.jpg"]}, pf.SourceError, "lies in no folder"),
        ({"listing": "nowhere.csv"}, pf.SourceError, r"nowhere\.csv: .*cannot be read"),
        ({"path_template": ".jpg"}, ValueError, "path_template"),
        ({"label_column": "y"}, ValueError, "for a listing file"),
        ({"header": 0}, TypeError, "header"),
    ],
)
def test_wrong_arguments(arguments, error, words):
    with pytest.raises(error, match=words):
        pf.FileList(**{"listing": NAMES, **arguments})


def test_a_column_of_integers_holds_class_ids():
    assert pf.FileList(["a.jpg", "b.jpg"], np.array([[3], [1]])).labels == [3, 1]


@pytest.mark.parametrize("classes", [{"cat", "dog"}, {"dog": 1, "cat": 0}])
def test_classes_without_an_order_of_ids_are_refused(classes):
    with pytest.raises(TypeError, match="by id"):
        pf.FileList(["a.jpg"], ["cat"], classes=classes)


def test_a_column_of_tuples_is_a_vector(root):
    (root / "list.csv").write_text('path,label\na.jpg,"(0, 1.5)"\nb.jpg,"(2, 3)"\n')
    assert field(pf.FileList(root / "list.csv"), "label") == [[0, 1.5], [2, 3]]


def test_labels_from_folders(tmp_path):
    names = ["dog/1.jpg", "train/007/2.jpg", "dog/../cat/3.jpg", "4.jpg"]
    source = pf.FileList(names, root=tmp_path / "owl", label_from="folder")
    assert (source.classes, source.labels) == (["007", "cat", "dog", "owl"], [2, 0, 1, 3])

    plant(tmp_path, "dog/1.jpg")
    (tmp_path / "list.csv").write_text("path,label,age\ndog/1.jpg,7,3\n")
    source = pf.FileList(tmp_path / "list.csv", label_from="folder", classes=["cat", "dog"])
    found = [field(source, name) for name in ("label", "column:label.1", "column:age")]
    assert found == [[1], [7], [3]]
