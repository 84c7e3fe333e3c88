import gzip
import random
import struct

import pytest

import pinfeed as pf
from generated.shard_files import jpeg, pixels, read
from pinfeed._bench.record_copies import framed, image_payload

pytestmark = pytest.mark.usefixtures("cache")

MAGIC = struct.pack("<I", 0xCED7230A)


def write(path, payloads, idx=False):
    records = [framed(payload) for payload in payloads]
    path.write_bytes(b"".join(records))
    if idx:
        offsets = [sum(map(len, records[:key])) for key in range(len(records))]
        lines = [f"{key}\t{offset}\n" for key, offset in enumerate(offsets)]
        path.with_suffix(".idx").write_text("".join(lines))
    return path


def labelled(labels):
    return [image_payload(jpeg(key), label, key) for key, label in enumerate(labels)]


def faces(identities, label=lambda identity: identity):
    """The header, the images and the identity records of a face dataset."""
    images = [
        image_payload(jpeg(key), label(identity), key) for key, identity in enumerate(identities, 1)
    ]
    first, people = len(images) + 1, []
    for key, identity in enumerate(sorted(set(identities)), first):
        start = identities.index(identity) + 1
        people.append(image_payload(b"", [start, start + identities.count(identity)], key))
    return [image_payload(b"", [first, first + len(people)], 0)], images, people


def test_a_file_written_by_mxnet_opens_and_shows_that_the_tests_write_the_same(tmp_path):
    # MXNet 1.9.1's MXIndexedRecordIO wrote these bytes for the two payloads below.
    by_mxnet = bytes.fromhex(
        "0a23d7ce24000020000000000000e04000000000000000000000000000000000503520342034203235350a01"
        "0a23d7ce000000400a23d7ce0400004078797a000a23d7ce000000600a23d7ce280000000100000000000000"
        "0100000000000000000000000000000000004040503520312031203235350a09"
    )
    gray = b"P5 4 4 255\n\x01" + MAGIC + MAGIC + b"xyz\x00" + MAGIC
    payloads = [image_payload(gray, 7, 0), image_payload(b"P5 1 1 255\n\x09", [3], 1)]
    assert write(tmp_path / "a.rec", payloads).read_bytes() == by_mxnet
    assert read(pf.RecordIO(tmp_path / "a.rec"), "image", "label") == [
        (pixels(gray), 7),
        ([[[9, 9, 9]]], 3),
    ]


@pytest.mark.parametrize("idx", [True, False])
def test_records_are_samples_in_file_order(tmp_path, idx):
    path = write(tmp_path / "a.rec", labelled([2, 0, 1]), idx)
    source = pf.RecordIO(path, classes=["a", "b", "c"])
    assert (source.labels, source.classes) == ([2, 0, 1], ["a", "b", "c"])
    assert read(source, "name", "image", "label") == [
        (f"{path}#{i}", pixels(jpeg(i)), label) for i, label in enumerate([2, 0, 1])
    ]


def test_records_are_joined_wherever_the_magic_number_cut_them(tmp_path):
    rng = random.Random(0)
    payloads, expected = [], []
    for label in range(40):
        levels = b"".join(rng.choice([MAGIC, MAGIC, rng.randbytes(4), b"\1"]) for _ in range(64))
        image = b"P5 8 8 255\n" + levels[:64]
        key = rng.choice([label, 0xCED7230A, 0xCED7230A_CED7230A])  # so the head is cut too
        payloads.append(image_payload(image, rng.choice([label, [label]]), key))
        expected.append((pixels(image), label))
    assert read(pf.RecordIO(write(tmp_path / "a.rec", payloads)), "image", "label") == expected


def test_batches_equal_those_of_the_same_images_in_a_folder(tmp_path, folder, device):
    files = sorted(folder.glob("*/*.jpg"))
    payloads = [image_payload(file.read_bytes(), i // 4, i) for i, file in enumerate(files)]
    ours, theirs = (
        read(source, "image", "label", device=device)
        for source in [pf.RecordIO(write(tmp_path / "a.rec", payloads)), pf.ImageFolder(folder)]
    )
    assert ours == theirs


@pytest.mark.parametrize(
    ("labels", "kind"),
    [([3, -1], "int64"), ([3, 0.5], "float32"), ([[1, 2.5], [3, 4]], "float32")],
)
def test_the_labels_decide_their_type(tmp_path, labels, kind):
    source = pf.RecordIO(write(tmp_path / "a.rec", labelled(labels)))
    with pf.Loader(source, batch_size=2, fields=["label"]) as loader:
        [(delivered, dtype)] = [(batch.tolist(), str(batch.dtype)) for (batch,) in loader]
    assert delivered == labels
    assert dtype.endswith(kind)
    assert source.labels == (labels if kind == "int64" else None)


@pytest.mark.parametrize("label", [lambda who: who, lambda who: [who, 1]], ids=["one", "two"])
@pytest.mark.parametrize("header_first", [True, False])
def test_a_face_dataset_gives_only_its_images(tmp_path, label, header_first):
    identities = [0, 0, 1, 2, 2]
    header, images, people = faces(identities, label)
    payloads = header + images + people if header_first else images + header + people
    source = pf.RecordIO(write(tmp_path / "train.rec", payloads, idx=True))
    assert read(source, "image", "label") == [
        (pixels(jpeg(key)), identity) for key, identity in enumerate(identities, 1)
    ]


def test_a_face_dataset_loses_no_face_unseen(tmp_path):
    header, images, people = faces([0, 0, 1, 1], lambda who: [who + 1, 1])
    with pytest.raises(pf.SourceError, match="counts 4 faces, and it has 2"):
        pf.RecordIO(write(tmp_path / "cut.rec", header + images[:2]))
    images[1] = image_payload(b"", [1, 1], 2)
    source = pf.RecordIO(write(tmp_path / "empty.rec", header + images + people))
    assert source.labels == [1, -1, 2, 2]


@pytest.mark.parametrize(
    ("payload", "reason"),
    [
        (image_payload(b"", 0.5, 1), "no image"),
        (b"short", "too short"),
        (struct.pack("<IfQQ", 2**32 - 1, 0, 1, 0) + jpeg(0), "too short for its labels"),
    ],
    ids=["no image", "no head", "too many labels"],
)
def test_a_bad_record_is_a_bad_sample(tmp_path, payload, reason):
    first, last = labelled([4, 5])
    source = pf.RecordIO(write(tmp_path / "a.rec", [first, payload, last]))
    assert source.labels == [4, -1, 5]
    with pytest.raises(pf.SampleError, match=reason) as caught:
        read(source, "image", "label")
    assert caught.value.index == 1


def test_a_file_that_would_lose_records_is_named(tmp_path):
    path = write(tmp_path / "a.rec", labelled([0]) * 2, idx=True)
    whole = path.read_bytes()
    half = len(whole) // 2
    for content, words in [
        (whole[:-1], "truncated"),
        (whole[: half + 5], "truncated"),
        (whole[:half], f"truncated.*a.idx lists a record at byte {half}"),
        (whole[:half] + b"\0" + whole[half + 1 :], f"no magic number at byte {half}"),
        (whole[: half + 7] + b"\x60" + whole[half + 8 :], f"byte {half} is misplaced"),
        (framed(b"a sentence"), "no images"),
        (b"no records in here", "not a RecordIO"),
    ]:
        path.write_bytes(content)
        with pytest.raises(pf.SourceError, match=f"{path}: .*{words}"):
            pf.RecordIO(path)


@pytest.mark.parametrize("text", [b"0\t0\n", b"0\t0", b"\xef\xbb\xbf0\t0\r\n\r\n"])
def test_an_idx_file_that_leaves_records_out_gives_a_warning(tmp_path, text):
    path = write(tmp_path / "a.rec", labelled([0, 1]))
    path.with_suffix(".idx").write_bytes(text)
    with pytest.warns(UserWarning, match="lists 1 records, but all 2"):
        assert len(pf.RecordIO(path)) == 2


def test_a_folder_of_plain_and_compressed_files_reads_in_order(tmp_path):
    write(tmp_path / "0.rec", labelled([0, 1]), idx=True)
    packed = write(tmp_path / "1.rec.gz", labelled([2]))
    packed.write_bytes(gzip.compress(packed.read_bytes()))
    assert read(pf.RecordIO(tmp_path), "label") == [(0,), (1,), (2,)]


def test_a_file_that_changes_after_it_was_opened_gives_bad_samples(tmp_path):
    path = write(tmp_path / "a.rec", labelled([0, 1]))
    source = pf.RecordIO(path)
    write(path, labelled([0, 2]))
    with pytest.raises(pf.SampleError, match="changed after"):
        read(source, "label")
    write(path, labelled([0]))
    with pytest.raises(pf.SampleError, match="truncated after"):
        read(source, "label")


def test_a_published_index_serves_a_copy_elsewhere(tmp_path):
    for name in ["here", "there"]:
        (tmp_path / name).mkdir()
        write(tmp_path / name / "a.rec", labelled([3, 1]))
    pf._native.publish_index(pf.RecordIO(tmp_path / "here"), tmp_path / "index")
    source = pf.RecordIO(tmp_path / "there", index=tmp_path / "index")
    assert read(source, "image", "label") == [(pixels(jpeg(0)), 3), (pixels(jpeg(1)), 1)]


@pytest.mark.parametrize("idx", [True, False])
def test_a_url_gives_what_the_file_does(tmp_path, nginx, idx):
    header, images, people = faces([0, 0, 1, 2, 2])
    path = write(tmp_path / "a.rec", images + header + people, idx)
    local, remote = (
        read(pf.RecordIO(where), "image", "label", shuffle=True, seed=1)
        for where in [path, nginx.url(path)]
    )
    assert len(local) == 5
    assert remote == local


def test_the_idx_file_beside_a_url_shows_a_cut(tmp_path, nginx):
    path = write(tmp_path / "a.rec", labelled([0, 1]), idx=True)
    write(path, labelled([0]))
    with pytest.raises(pf.SourceError, match=r"truncated.*a\.idx"):
        pf.RecordIO(nginx.url(path))
