"""The databases are written by the lmdb package, and their Datums by Google's protobuf."""

import functools
import os
import pickle
import random

import numpy as np
import pytest

import pinfeed as pf
from generated.shard_files import jpeg, pixels, read
from optional import require

pytestmark = pytest.mark.usefixtures("cache")


@functools.cache
def datum_class():
    descriptors = require("google.protobuf.descriptor_pb2")
    field = descriptors.FieldDescriptorProto
    file = descriptors.FileDescriptorProto(name="datum.proto")
    message = file.message_type.add(name="Datum")
    kinds = dict.fromkeys(["channels", "height", "width"], field.TYPE_INT32)
    kinds |= {"data": field.TYPE_BYTES, "label": field.TYPE_INT32}
    kinds |= {"float_data": field.TYPE_FLOAT, "encoded": field.TYPE_BOOL}
    for number, (name, kind) in enumerate(kinds.items(), 1):
        count = field.LABEL_REPEATED if name == "float_data" else field.LABEL_OPTIONAL
        message.field.add(name=name, number=number, type=kind, label=count)
    return require("google.protobuf.message_factory").GetMessages([file])["Datum"]


def datum(**fields):
    return datum_class()(**fields).SerializeToString()


def encoded(seed, label, side=8):
    return datum(data=jpeg(seed, side), label=label, encoded=True)


def open_to_write(path, **options):
    return require("lmdb").open(str(path), **{"map_size": 2**26, "sync": False} | options)


def write(path, values, **options):
    """`values` is a dict, or a list whose keys are counted."""
    if isinstance(values, list):
        values = {b"%08d" % key: value for key, value in enumerate(values)}
    with open_to_write(path, **options) as database, database.begin(write=True) as transaction:
        for key, value in values.items():
            transaction.put(key, value)
    return path


@pytest.mark.parametrize("subdir", [True, False])
def test_image_files_come_unlabelled_in_key_order(tmp_path, subdir):
    small, large = jpeg(0), jpeg(1, 128)  # within a page of keys, and on pages of its own
    values = {b"b": small, b"a": large, b"\x00\x01": small, b"length": b"3"}
    path = write(tmp_path / "db[1]{a,b}", values, subdir=subdir, lock=False, map_size=2**40)
    before = sorted(tmp_path.rglob("*"))
    source, file = pf.LMDB(path), path / "data.mdb" if subdir else path
    assert read(source, "name", "image") == [
        (f"{file}#%00%01", pixels(small)),
        (f"{file}#a", pixels(large)),
        (f"{file}#b", pixels(small)),
    ]
    assert source.labels is None
    assert sorted(tmp_path.rglob("*")) == before


def test_batches_equal_those_of_the_same_images_in_a_folder(tmp_path, folder, device):
    files = sorted(folder.glob("*/*.jpg"))
    values = [datum(data=f.read_bytes(), label=i // 4, encoded=True) for i, f in enumerate(files)]
    ours, theirs = (
        read(source, "image", "label", device=device)
        for source in [pf.LMDB(write(tmp_path / "db", values)), pf.ImageFolder(folder)]
    )
    assert ours == theirs


def test_raw_datums_are_planes_of_bgr(tmp_path, device):
    rng = np.random.default_rng(0)
    values, expected = [encoded(0, -1)], [(pixels(jpeg(0)), -1)]
    for label, channels in enumerate([3, 1, 4, 3, 1, 4]):
        height, width = rng.integers(1, 50, 2).tolist()
        planes = rng.integers(0, 256, (channels, height, width), np.uint8)
        shape = {"channels": channels, "height": height, "width": width}
        values.append(datum(**shape, data=planes.tobytes(), label=label or None))
        rgb = planes[[0, 0, 0] if channels == 1 else [2, 1, 0]].transpose(1, 2, 0)
        expected.append((rgb.tolist(), label))
    source = pf.LMDB(write(tmp_path / "db", values))
    assert read(source, "image", "label", device=device) == expected


def test_datums_without_labels_are_unlabelled(tmp_path):
    source = pf.LMDB(write(tmp_path / "db", [encoded(0, None)]))
    assert (source.labels, read(source, "image")) == (None, [(pixels(jpeg(0)),)])


def test_a_text_dataset_has_text_labels_or_classes(tmp_path):
    words = ["007", "café", "42"]
    values = {b"num-samples": b"3", b"about": b"made for a test"}
    for i, word in enumerate(words, 1):
        values |= {b"image-%09d" % i: jpeg(i), b"label-%09d" % i: word.encode()}
    path = write(tmp_path / "db", values)
    assert read(pf.LMDB(path), "image", "label") == [
        (pixels(jpeg(i)), word) for i, word in enumerate(words, 1)
    ]
    assert read(pf.LMDB(path, classes=["42", "007", "café"]), "label") == [(1,), (2,), (0,)]
    write(path, {b"image-000000004": jpeg(4)})
    with pytest.raises(pf.SampleError, match=r"image-000000004.*no label"):
        read(pf.LMDB(path), "label")


def test_a_deep_tree_after_many_commits_gives_what_lmdb_gives(tmp_path):
    rng = random.Random(0)
    images = [jpeg(0), jpeg(1, 96)]
    with open_to_write(tmp_path / "db") as database:
        for _ in range(6):
            with database.begin(write=True) as transaction:
                for _ in range(150):
                    key = (b"%03d" % rng.randrange(500)).ljust(300, b"-")
                    value = datum(data=rng.choice(images), label=rng.randrange(2**31))
                    transaction.delete(key) if rng.random() < 0.2 else transaction.put(key, value)
        assert database.stat()["depth"] >= 3
        with database.begin() as transaction:
            stored = [datum_class().FromString(value) for _, value in transaction.cursor()]
    source = pf.LMDB(tmp_path / "db")
    assert source.labels == [each.label for each in stored]
    some = range(0, len(stored), 29)
    assert read(pf.Subset(source, some), "image") == [(pixels(stored[i].data),) for i in some]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        (None, "not a Datum"),
        ({"label": 1}, "no image"),
        ({"float_data": [0.5]}, "float_data"),
        ({"channels": 2, "height": 1, "width": 1, "data": b"ab"}, "2 channels"),
        ({"channels": 3, "height": 2, "width": 2, "data": b"abc"}, "3 bytes for 3 x 2 x 2"),
        ({"channels": 3, "height": -1, "width": -1, "data": b"abc"}, "3 bytes for 3 x -1 x -1"),
    ],
)
def test_a_bad_value_is_a_bad_sample(tmp_path, fields, reason):
    value = datum(**fields) if fields else b"plain text"
    source = pf.LMDB(write(tmp_path / "db", [encoded(0, 0), value, encoded(2, 2)]))
    with pytest.raises(pf.SampleError, match=reason) as caught:
        read(source, "image", "label")
    assert caught.value.index == 1


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_pickles_are_refused(tmp_path, protocol):
    for i, value in enumerate([(jpeg(0), 1), {"image": jpeg(0)}, np.zeros((2, 2, 3), np.uint8)]):
        path = write(tmp_path / str(i), [pickle.dumps(value, protocol)])
        with pytest.raises(pf.SourceError, match=r"pickled.*FromSequence"):
            pf.LMDB(path)


def test_what_is_no_database_of_images_is_refused_with_the_cause(tmp_path):
    with open_to_write(tmp_path / "named", max_dbs=2) as database:
        database.open_db(b"images")
    (tmp_path / "text").write_text("no database in here\n" * 500)
    (tmp_path / "nothing").touch()
    for path, words in [
        (write(tmp_path / "floats", [datum(float_data=[0.5], label=1)]), "float_data"),
        (write(tmp_path / "empty", []), "no samples"),
        (tmp_path / "named", "named databases"),
        (tmp_path / "text", "not an LMDB database"),
        (tmp_path / "nothing", "not an LMDB database"),
        (tmp_path, "a folder that has data.mdb"),
        ("http://127.0.0.1/db", "only local files"),
    ]:
        with pytest.raises(pf.SourceError, match=words):
            pf.LMDB(path)


def test_a_file_that_is_cut_anywhere_or_has_a_blank_page_of_keys_is_refused(tmp_path):
    path = write(tmp_path / "db", [encoded(i, i, 64) for i in range(4)], subdir=False)
    whole, page = path.read_bytes(), os.sysconf("SC_PAGESIZE")
    for size in [100, *range(page, len(whole), page), len(whole) - page + 1]:
        path.write_bytes(whole[:size])
        with pytest.raises(pf.SourceError, match=f"{path}: it is truncated"):
            pf.LMDB(path)
    path.write_bytes(whole[: 2 * page] + bytes(page) + whole[3 * page :])
    with pytest.raises(pf.SourceError, match="damaged: page 2"):
        pf.LMDB(path)


def test_a_file_that_is_cut_after_it_was_opened_gives_bad_samples(tmp_path):
    path = write(tmp_path / "db", [encoded(0, 0, 64)], subdir=False)
    source = pf.LMDB(path)
    os.truncate(path, 0)
    with pytest.raises(pf.SampleError, match="truncated after"):
        read(source, "image")


@pytest.mark.parametrize("writemap", [False, True])
def test_a_commit_after_it_was_opened_is_an_error_and_a_touch_is_not(tmp_path, writemap):
    path = write(tmp_path / "db", [jpeg(0, 64)], subdir=False, writemap=writemap)
    source = pf.LMDB(path)
    path.touch()
    assert read(source, "image") == [(pixels(jpeg(0, 64)),)]
    write(path, [jpeg(1, 64)], subdir=False, writemap=writemap)
    with pytest.raises(pf.SourceError, match="written to after it was opened"):
        read(source, "image")
    assert read(pf.LMDB(path), "image") == [(pixels(jpeg(1, 64)),)]
