"""One contract for labels, which every kind of source keeps."""

import json
import warnings
from unicodedata import normalize

import numpy as np
import pytest

import pinfeed as pf
from generated.parquet_files import write_parquet
from generated.shard_files import example, jpeg, read, write_records, write_tar
from optional import require

pytestmark = [pytest.mark.usefixtures("cache"), pytest.mark.filterwarnings("error::UserWarning")]

IMAGE = jpeg(0)
OUT_OF_RANGE = "5 is not among the 2 classes"


def paths(root, labels, **options):
    (root / "a.jpg").write_bytes(IMAGE)
    return pf.FileList([root / "a.jpg"] * len(labels), labels, **options)


def listing(root, labels, header="path,label", **options):
    (root / "a.jpg").write_bytes(IMAGE)
    rows = "".join(f"a.jpg,{label}\n" for label in labels)
    (root / "a.csv").write_text(f"{header}\n{rows}", encoding="utf-8")
    return pf.FileList(root / "a.csv", **options)


def tar(root, labels, **options):
    members = {}
    for i, label in enumerate(labels):
        members |= {f"{i}.jpg": IMAGE, f"{i}.cls": str(label).encode()}
    return pf.WebDataset(write_tar(root / "a.tar", members), **options)


def records(root, labels, classes=None):
    values = [label.encode() if isinstance(label, str) else label for label in labels]
    rows = [example({"image/encoded": IMAGE, "image/class/label": value}) for value in values]
    return pf.TFRecord(write_records(root / "a.tfrec", rows), classes=classes)


def arrays(root, labels, **options):
    return pf.Arrays(np.zeros((len(labels), 2, 2), np.uint8), labels, **options)


def arrow(root, labels, **options):
    table = require("pyarrow").table({"image": [IMAGE] * len(labels), "label": labels})
    return pf.Arrow(table, **options)


def parquet(root, labels, **options):
    columns = {"image": [IMAGE] * len(labels), "label": labels}
    return pf.Parquet(write_parquet(root / "a.parquet", columns), **options)


def sequence(root, labels, **options):
    return pf.FromSequence([(IMAGE, label) for label in labels], **options)


def concat(root, labels, **options):
    """Of sources that are given no classes."""
    return pf.Concat([paths(root, [label]) for label in labels], **options)


def subset(root, labels, **options):
    return pf.Subset(paths(root, labels, **options), range(len(labels)))


def folder(root, labels, **options):
    for i, label in enumerate(labels):
        (root / label).mkdir(exist_ok=True)
        (root / label / f"{i:03}.jpg").write_bytes(IMAGE)
    source = pf.ImageFolder(root, **options)
    names = [name[-7:] for (name,) in read(source, "name")]
    return pf.Subset(source, np.argsort(names))


WITH_IDS = [paths, listing, tar, records, arrays, arrow, parquet, sequence, concat, subset]
WITH_NAMES = [*WITH_IDS, folder]
# The others make classes of text only if they are given `classes`.
FINDING_NAMES = [make for make in WITH_NAMES if make not in (records, sequence)]


def delivered(source):
    labels = [label for (label,) in read(source, "label")]
    assert source.labels in (None, labels)
    return labels


def names_of(source):
    return [source.classes[label] for label in delivered(source)]


@pytest.mark.parametrize("make", WITH_IDS)
@pytest.mark.parametrize("classes", [None, ["x", "y"]])
def test_minus_one_is_no_class(make, classes, tmp_path):
    assert delivered(make(tmp_path, [0, -1, 1], classes=classes)) == [0, -1, 1]


@pytest.mark.parametrize("make", WITH_IDS)
def test_another_negative_id_is_delivered_with_one_warning(make, tmp_path):
    with pytest.warns(UserWarning, match="-100 is not among.*classes=") as caught:
        assert delivered(make(tmp_path, [0, -100, -100], classes=["x", "y"])) == [0, -100, -100]
    assert len(caught) == 1


@pytest.mark.parametrize("make", WITH_IDS)
def test_an_id_past_the_classes_is_never_delivered(make, tmp_path):
    with pytest.raises((pf.Error, ValueError), match=OUT_OF_RANGE):
        source = make(tmp_path, [0, 5], classes=["x", "y"])
        assert source.labels in (None, [0, -1])
        read(source, "label")


@pytest.mark.parametrize("make", FINDING_NAMES)
def test_names_made_of_digits_keep_their_spelling_among_others(make, tmp_path):
    names = ["007", "07", "1.5", "a", "b", "c", "tabby cat", "chèvre"]
    source = make(tmp_path, names)
    assert (names_of(source), source.classes) == (names, sorted(names))


@pytest.mark.parametrize("make", WITH_NAMES)
@pytest.mark.parametrize("names", [["10", "3", "20"], ["007", "7", "a"], ["1.5", "2.5"]])
def test_names_made_of_digits_are_looked_up_in_the_classes(make, names, tmp_path):
    assert names_of(make(tmp_path, names, classes=["z", *names[::-1]])) == names


WORDS = ["café", "phở", "고양이", "ぶた", "йод"]


@pytest.mark.parametrize("make", FINDING_NAMES)
def test_both_unicode_forms_of_a_name_are_one_class(make, tmp_path):
    source = make(tmp_path, [normalize(form, word) for word in WORDS for form in ("NFD", "NFC")])
    assert source.classes == sorted(WORDS)
    assert names_of(source) == [word for word in WORDS for _ in range(2)]


@pytest.mark.parametrize("make", WITH_NAMES)
@pytest.mark.parametrize("forms", [("NFC", "NFD"), ("NFD", "NFC")])
def test_classes_may_be_given_in_the_other_form(make, forms, tmp_path):
    found, given = ([normalize(form, word) for word in WORDS] for form in forms)
    assert names_of(make(tmp_path, found, classes=given)) == given


@pytest.mark.parametrize("make", FINDING_NAMES)
def test_a_name_in_one_form_keeps_it(make, tmp_path):
    names = [normalize("NFD", word) for word in WORDS]
    assert names_of(make(tmp_path, names)) == names


@pytest.mark.parametrize("make", WITH_NAMES)
def test_a_name_that_the_classes_lack_is_an_error(make, tmp_path):
    with pytest.raises(pf.SourceError, match=r"'emu'.* is not among the classes"):
        read(make(tmp_path, ["cat", "emu"], classes=["cat", "dog"]), "label")


@pytest.mark.parametrize("make", [paths, listing, tar, arrays, arrow])
@pytest.mark.parametrize("odd", ["[{'a': 1}]", "{}", "-1"])
def test_what_is_plainly_no_name_does_not_become_a_class_in_silence(make, odd, tmp_path):
    with pytest.raises((UserWarning, pf.SourceError), match=r"classes=|label_type="):
        make(tmp_path, ["cat", "dog", "emu", odd])


def test_a_path_is_found_in_either_form(tmp_path):
    (tmp_path / normalize("NFD", "고양이.jpg")).write_bytes(IMAGE)
    assert read(pf.FileList([tmp_path / "고양이.jpg"], [3]), "label") == [(3,)]


def test_sources_whose_classes_differ_only_in_form_keep_their_ids(tmp_path):
    lists = [[normalize(form, word) for word in ["zèbre", "âne"]] for form in ("NFC", "NFD")]
    source = pf.Concat([paths(tmp_path, [0, 1], classes=each) for each in lists])
    assert (source.classes, delivered(source)) == (lists[0], [0, 1, 0, 1])


def test_labels_in_shards_that_may_be_ids_or_names_are_ids_until_told(tmp_path):
    names = [str(i) for i in range(12)]
    with pytest.warns(UserWarning, match="label_type='class'"):
        assert delivered(tar(tmp_path, names, classes=sorted(names))) == list(range(12))
    assert delivered(tar(tmp_path, names, classes=sorted(names), label_type="id")) == list(
        range(12)
    )
    assert names_of(tar(tmp_path, names, classes=sorted(names), label_type="class")) == names
    assert delivered(tar(tmp_path, names, classes=names)) == list(range(12))


@pytest.mark.parametrize("make", [tar, listing])
def test_two_spellings_of_one_id_are_warned_of(make, tmp_path):
    assert delivered(make(tmp_path, ["007", "008", "007"])) == [7, 8, 7]
    with pytest.warns(UserWarning, match="one class id; pass label_type='class'"):
        assert delivered(make(tmp_path, ["007", "07"])) == [7, 7]
    assert names_of(make(tmp_path, ["007", "07"], label_type="class")) == ["007", "07"]


@pytest.mark.parametrize("labels", [["1", "2", "two"], ["1"] * 9 + ["yes", "no"], ["7", "cat"]])
def test_a_listing_of_mostly_numbers_with_words_in_it_asks(labels, tmp_path):
    with pytest.raises(pf.SourceError, match="label_type='class'"):
        listing(tmp_path, labels)


@pytest.mark.parametrize("cells", [range(1, 41), [f"key{i * 7}" for i in range(40)]])
def test_a_column_that_tells_rows_apart_is_the_label_only_with_a_warning(cells, tmp_path):
    with pytest.warns(UserWarning, match=r"40 different values in 40 rows.*label_column=\[\]"):
        assert len(set(listing(tmp_path, cells, "path,n").labels)) == 40
    assert listing(tmp_path, cells, "path,n", label_column=[]).labels is None
    assert len(set(listing(tmp_path, cells, "path,n", label_column="n").labels)) == 40
    assert len(set(listing(tmp_path, cells).labels)) == 40


def test_fractions_that_differ_in_each_row_are_a_label(tmp_path):
    assert read(listing(tmp_path, np.arange(40) / 4, "path,age"), "label")[1] == (0.25,)


@pytest.mark.parametrize("first", [[], [{"x": 0}]])
def test_a_list_of_objects_is_no_label(first, tmp_path):
    rows = [{"file_name": "a.jpg", "things": things} for things in [first, [{"x": 1}]]]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    source = pf.FileList(tmp_path / "a.jsonl")
    assert (source.labels, source.classes) == (None, None)


@pytest.mark.parametrize("ending", ["", ".jpg"])
@pytest.mark.parametrize("plain_rows", [1, 120])
def test_a_label_with_spaces_is_the_rest_of_its_line(ending, plain_rows, tmp_path):
    names = ["410-200"] * plain_rows + ["Heron 12", "Heron 14", "Swift 900 B"]
    (tmp_path / "07.jpg").write_bytes(IMAGE)
    (tmp_path / "a.txt").write_text("".join(f"07{ending} {name}\n" for name in names))
    template = "{}" if ending else "{}.jpg"
    assert (
        names_of(pf.FileList(tmp_path / "a.txt", path_template=template, label_column=1)) == names
    )
    try:
        assert names_of(pf.FileList(tmp_path / "a.txt", path_template=template)) == names
    except pf.SourceError as error:
        assert "label_column=" in str(error)


def test_a_label_that_may_have_been_cut_at_a_space_is_warned_of(tmp_path):
    (tmp_path / "a.jpg").write_bytes(IMAGE)
    (tmp_path / "a.txt").write_text("a.jpg Heron 12\na.jpg Swift\n")
    with pytest.warns(UserWarning, match="line 2 has fewer words"):
        assert pf.FileList(tmp_path / "a.txt", label_column=1).classes == ["Heron", "Swift"]


def test_a_warning_points_at_the_users_line(tmp_path):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        arrays(tmp_path, ["{}"])
    assert [each.filename for each in caught] == [__file__]


@pytest.mark.parametrize("values", ["string", "string_view", "large_string"])
def test_a_dictionary_of_any_kind_of_text_holds_names(values):
    pa = require("pyarrow")
    names = pa.array(["b", "a"], getattr(pa, values)())
    kind = pa.DictionaryArray.from_arrays(pa.array([0, 1, 0], pa.uint32()), names)
    table = pa.table({"image": [IMAGE] * 3, "label": [2, 1, 0], "kind": kind})
    assert delivered(pf.Arrow(table)) == [2, 1, 0]
    assert names_of(pf.Arrow(table, label="kind")) == ["b", "a", "b"]
