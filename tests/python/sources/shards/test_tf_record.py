import gzip
import zlib

import pytest

import pinfeed as pf
from generated.shard_files import example, jpeg, pixels, read, write_records

pytestmark = pytest.mark.usefixtures("cache")


def records(labels, side=8):
    return [example({"image/encoded": jpeg(i, side), "image/class/label": i}) for i in labels]


@pytest.mark.parametrize("packed", [True, False])
def test_features_are_columns(tmp_path, packed):
    features = {"img": jpeg(0, 128), "y": 3, "n": -5, "f": 0.5, "box": [1.5, 2.0], "s": b"\xc3\xa9"}
    path = write_records(tmp_path / "a", [example(features, packed)])
    fields = ["name", "image", "label", "column:n", "column:f", "column:box", "column:s"]
    assert read(pf.TFRecord(path, image="img", label="y"), *fields) == [
        (f"{path}#0", pixels(jpeg(0, 128)), 3, -5, 0.5, [1.5, 2.0], "é")
    ]
    assert read(pf.TFRecord(path, image="img", label="s"), "label") == [("é",)]
    assert pf.TFRecord(path, image="img", label="s", classes=["a", "é"]).labels == [1]
    with pytest.raises(pf.SourceError, match=r"'img'.*image="):
        pf.TFRecord(path)


def test_a_folder_of_plain_empty_and_compressed_files_reads_in_order(tmp_path):
    for i, pack in enumerate([bytes, gzip.compress, zlib.compress, lambda _: b""]):
        path = write_records(tmp_path / f"train-0000{i}-of-00004", records([2 * i + 1, 2 * i + 2]))
        path.write_bytes(pack(path.read_bytes()))
    (tmp_path / "dataset_info.json").write_text("{}")
    source = pf.TFRecord(tmp_path, label_offset=-1)
    assert source.labels == list(range(6))
    assert read(source, "label", "image") == [(i, pixels(jpeg(i + 1))) for i in range(6)]


@pytest.mark.parametrize(("split", "name"), [("train", "1"), ("val", "2"), ("test", "3")])
def test_files_written_by_tensorflow_open(shared_data, split, name):
    path = shared_data / f"formats/tfrecord/tf_detection_{split}.tfrecord"
    source = pf.TFRecord(path)
    [(image, filename, height)] = read(
        source, "image", "column:image/filename", "column:image/height"
    )
    content = path.read_bytes()
    assert image == pixels(content[content.index(b"\xff\xd8\xff") :])
    assert (source.labels, filename, height) == (None, f"{name}.jpg", len(image))


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        (records([1])[0].replace(b"JFIF", b"JFIG"), None),
        (b"plain text", "not a tf.Example"),
        (example({"image/class/label": 1}), "no image"),
        (example({"image/encoded": jpeg(0)}), "label"),
    ],
    ids=["checksum", "text", "no image", "no label"],
)
def test_a_bad_record_is_a_bad_sample(tmp_path, record, reason):
    path = write_records(tmp_path / "a", [*records([0]), record, *records([2])])
    path.write_bytes(path.read_bytes().replace(b"JFIG", b"JFIF"))
    source = pf.TFRecord(path)
    assert len(source) == 3
    with pytest.raises(pf.SampleError, match=reason or "checksum") as caught:
        read(source, "image", "label")
    assert caught.value.index == 1


def test_a_file_that_would_lose_records_is_named(tmp_path):
    path = write_records(tmp_path / "a", records([1, 1]))
    whole = path.read_bytes()
    half = len(whole) // 2
    for content, words in [
        (whole[:-1], "truncated"),
        (whole[: half + 5], "truncated"),
        (whole[:half] + b"\0" + whole[half + 1 :], f"byte {half} fails its checksum"),
        (b"no records in here", "not a TFRecord"),
    ]:
        path.write_bytes(content)
        with pytest.raises(pf.SourceError, match=f"{path}: .*{words}"):
            pf.TFRecord(path)
