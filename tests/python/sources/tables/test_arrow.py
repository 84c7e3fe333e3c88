import gc

import numpy as np
import pytest

import pinfeed as pf
from comparisons.rows import field
from generated.pictures import pillow
from optional import require

NAMES = ["wolf", "ant", "moth"]  # not sorted


@pytest.fixture(scope="module")
def pa():
    return require("pyarrow")


@pytest.fixture(scope="module")
def datasets():
    return require("datasets")


@pytest.fixture(scope="module")
def paths(folder):
    return [folder / f"class{i // 4}" / f"{i}.jpg" for i in range(10)]


@pytest.fixture(scope="module")
def files(paths):
    return [path.read_bytes() for path in paths]


@pytest.fixture(scope="module")
def linked(datasets, paths):
    """Holds only the images' paths."""
    columns = {"image": list(map(str, paths)), "label": [i % 3 for i in range(10)], "n": range(10)}
    features = {
        "image": datasets.Image(),
        "label": datasets.ClassLabel(names=NAMES),
        "n": datasets.Value("int32"),
    }
    return datasets.Dataset.from_dict(columns, datasets.Features(features))


@pytest.fixture(scope="module")
def saved(datasets, linked, tmp_path_factory):
    """Holds their bytes, in three memory-mapped files."""
    root = tmp_path_factory.mktemp("saved")
    linked.save_to_disk(root, num_shards=3)
    return datasets.load_from_disk(root)


@pytest.mark.parametrize("stored", ["linked", "saved"])
@pytest.mark.parametrize(
    "change",
    [
        lambda data: data,
        lambda data: data.shuffle(seed=1),
        lambda data: data.select(range(3, 8)),
        lambda data: data.shuffle(seed=2).filter(lambda n: n % 2, input_columns="n").select([3, 0]),
    ],
)
def test_a_dataset_gives_what_indexing_it_gives(request, stored, change):
    data = change(request.getfixturevalue(stored))
    source, expected = pf.Arrow(data), list(data)
    assert source.classes == NAMES
    assert source.labels == field(source, "label") == [row["label"] for row in expected]
    assert field(source, "column:n") == [row["n"] for row in expected]
    np.testing.assert_equal(field(source, "image"), [np.asarray(row["image"]) for row in expected])


def test_nothing_is_copied_and_the_source_keeps_the_table_alive(pa, files, paths):
    before = pa.total_allocated_bytes()
    table = pa.table({"image": [{"bytes": file, "path": None} for file in files]})
    held = pa.total_allocated_bytes()
    source = pf.Arrow(table)
    assert pa.total_allocated_bytes() - held < 1000
    del table
    gc.collect()
    assert pa.total_allocated_bytes() - before >= sum(map(len, files))
    np.testing.assert_equal(field(source, "image"), [np.asarray(pillow(path)) for path in paths])
    assert (source.labels, source.classes) == (None, None)


def test_class_labels_can_be_renumbered_and_survive_parquet(saved, tmp_path):
    assert pf.Arrow(saved, classes=sorted(NAMES)).labels[:3] == [2, 0, 1]
    with pytest.raises(pf.SourceError, match="'ant' is not among"):
        pf.Arrow(saved, classes=["wolf"])
    saved.to_parquet(tmp_path / "x.parquet")
    source = pf.Arrow(require("pyarrow.parquet").read_table(tmp_path / "x.parquet"))
    assert (source.classes, field(source, "name")[:2]) == (NAMES, ["0.jpg", "1.jpg"])


@pytest.mark.parametrize("kind", ["binary", "large_binary", "binary_view", "struct", "string"])
def test_chunked_and_sliced_images(pa, files, paths, kind):
    if kind == "struct":  # bytes for some rows, and a path for the others
        rows = [{"bytes": files[i]} if i % 2 else {"path": str(paths[i])} for i in range(10)]
        array = pa.array(rows, pa.struct({"path": pa.string(), "bytes": pa.binary()}))
    else:
        array = pa.array(map(str, paths) if kind == "string" else files, getattr(pa, kind)())
    table = pa.table({"jpg": pa.chunked_array([array[:4], array[4:4], array[4:]])}).slice(1, 8)
    expected = [np.asarray(pillow(path)) for path in paths[1:9]]
    np.testing.assert_equal(field(pf.Arrow(table, image="jpg"), "image"), expected)


def test_simple_columns_are_fields(pa, files):
    integers = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
    vectors = [[i, i + 0.5] for i in range(10)]
    columns = {
        **{kind: pa.array(range(100, 110), kind) for kind in integers},
        **{f"f{n}": pa.array(np.arange(10, dtype=f"f{n}") / 4) for n in (2, 4, 8)},
        "negative": pa.array(range(-10, 0), "int8"),
        "flag": pa.array([i % 3 == 0 for i in range(10)]),
        "text": pa.array(["é" * i for i in range(10)]),
        "long": pa.array(list("abcdefghij"), pa.large_string()),
        "coded": pa.array(list("ababababab")).dictionary_encode(),
        "list": pa.array(vectors),
        "large": pa.array(vectors, pa.large_list(pa.float32())),
        "fixed": pa.FixedSizeListArray.from_arrays(pa.array(range(23))[3:], 2),
    }
    table = pa.table({"image": files, "nested": [{"a": 1}] * 10, **columns}).slice(3)
    source = pf.Arrow(table)
    for name in columns:
        assert field(source, f"column:{name}") == table[name].to_pylist(), name
    with pytest.raises(ValueError, match="no 'column:nested'"):
        field(source, "column:nested")


def test_any_column_can_be_the_label(pa, files):
    table = pa.table({"image": files[:2], "label": [5, 6], "kind": ["b", "a"], "age": [0.5, 2]})
    named, numbers = pf.Arrow(table, label="kind"), pf.Arrow(table, label="age")
    assert (named.classes, named.labels, field(named, "label")) == (["a", "b"], [1, 0], [1, 0])
    assert field(named, "column:kind") == ["b", "a"]
    assert (numbers.labels, field(numbers, "label")) == (None, [0.5, 2])
    assert pf.Arrow(table, label=None).labels is None
    assert pf.Arrow(table.to_batches()[0]).labels == [5, 6]


def test_a_null_is_a_bad_sample_if_it_is_asked_for(pa, files):
    good = {"bytes": files[0], "path": None}
    table = pa.table(
        {
            "image": [good, None, {"bytes": None}, good, good, good],
            "label": [0, 0, 0, None, 0, 0],
            "box": [[1], [1], [1], [1], None, [None]],
        }
    )

    def read(row, name):
        return field(pf.Arrow(table.slice(row, 1)), name)

    assert read(4, "label") == [0]
    assert pf.Arrow(table).labels == [0, 0, 0, -1, 0, 0]
    for row, name, words in [
        (1, "image", "image is null"),
        (2, "image", "image is null"),
        (3, "label", "no 'label'"),
        (4, "column:box", "no 'box'"),
        (5, "column:box", "no 'box'"),
    ]:
        with pytest.raises(pf.SampleError, match=words):
            read(row, name)


def test_a_missing_file_is_a_bad_sample(pa, tmp_path):
    with pytest.raises(pf.SampleError, match=r"gone\.jpg.*cannot be read"):
        field(pf.Arrow(pa.table({"image": [str(tmp_path / "gone.jpg")]})), "image")
    with pytest.raises(pf.SampleError, match="its archive is missing"):
        field(pf.Arrow(pa.table({"image": ["zip://a.jpg::b.zip"]})), "image")


def test_wrong_arguments_are_refused_with_the_remedy(datasets, saved):
    with pytest.raises(TypeError, match=r"data\['train'\] or data\['test'\]"):
        pf.Arrow(datasets.DatasetDict(train=saved, test=saved))
    with pytest.raises(TypeError, match="without streaming"):
        pf.Arrow(saved.to_iterable_dataset())
    with pytest.raises(TypeError, match="load_from_disk"):
        pf.Arrow("a/path")
    with pytest.raises(ValueError, match="pass image= with one of 'img', 'label', 'n'"):
        pf.Arrow(saved.rename_column("image", "img"))
    with pytest.raises(ValueError, match="pass label= with one of 'image', 'labels'"):
        pf.Arrow(saved.rename_column("label", "labels"))
    with pytest.raises(TypeError, match="must hold encoded images or their paths, not int32"):
        pf.Arrow(saved, image="n")
    with pytest.raises(TypeError, match="must hold numbers"):
        pf.Arrow(saved, label="image")


def test_an_id_beyond_the_classes_given_is_a_bad_sample(pa, files):
    source = pf.Arrow(pa.table({"image": files[:2], "label": [1, 2]}), classes=["a", "b"])
    assert source.labels == [1, -1]
    with pytest.raises(pf.SampleError, match="label"):
        list(pf.Loader(source, batch_size=1))
