import bz2
import gzip
import json
import os
import resource
import tarfile

import pytest

import pinfeed as pf
from generated.shard_files import jpeg, labelled, pixels, read, write_tar
from optional import require
from processes.snippets import run

pytestmark = pytest.mark.usefixtures("cache")


@pytest.mark.parametrize("form", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_every_tar_format_gives_its_names_labels_and_pixels(tmp_path, form):
    keys = ["a", "./v1.0/é b", "d" * 90 + "/" + "e" * 60, os.fsdecode(b"caf\xe9")]
    keys += [] if form == tarfile.USTAR_FORMAT else ["f" * 700]
    members = {}
    for i, key in enumerate(keys):
        members |= {f"{key}.JPG": jpeg(i), f"{key}.cls": b"%d\n" % i}
    path = write_tar(tmp_path / "a.tar", members, format=form)
    expected = [(f"{path}/{key}", i, pixels(jpeg(i))) for i, key in enumerate(keys)]
    assert read(pf.WebDataset(path), "name", "label", "image") == expected


def test_shards_of_the_webdataset_library_read_as_it_reads_them(tmp_path):
    wds = require("webdataset")
    with wds.ShardWriter(str(tmp_path / "s-%03d.tar"), maxcount=4, verbose=0) as writer:
        for i in range(10):
            extras = {"txt": f"№ {i}", "json": {"n": i}, "score": b"%d.5" % i}
            writer.write({"__key__": f"k/{i}", "jpg": jpeg(i), "cls": i % 3, **extras})
    pattern = str(tmp_path / "s-{000..002}.tar")
    theirs = list(wds.WebDataset(pattern, shardshuffle=False))
    source = pf.WebDataset(pattern)
    assert source.labels == [int(sample["cls"]) for sample in theirs]
    assert read(source, "name", "image", "column:score") == [
        (f"{s['__url__']}/{s['__key__']}", pixels(s["jpg"]), float(s["score"])) for s in theirs
    ]
    captioned = read(pf.WebDataset(pattern, label="txt"), "label", "column:json")
    assert [(txt, json.loads(js)) for txt, js in captioned] == [
        (f"№ {i}", {"n": i}) for i in range(10)
    ]


def test_the_published_gzipped_shard_opens(shared_data):
    path = shared_data / "formats/webdataset/sample.tgz"
    with tarfile.open(path) as archive:
        labels = [int(archive.extractfile(m).read()) for m in archive if m.name.endswith(".cls")]
    assert pf.WebDataset(path).labels == labels


def test_shards_come_by_list_glob_braces_or_folder(tmp_path):
    paths = [write_tar(tmp_path / f"s{i:02}.tar", labelled([i])) for i in (8, 9, 10)]
    (tmp_path / "._s08.tar").write_bytes(b"junk")
    for name in ["", "s*.tar", "s{08..10}.tar", "s{0{8,9},1?}.tar"]:
        assert pf.WebDataset(tmp_path / name).labels == [8, 9, 10]
    assert pf.WebDataset(reversed(paths)).labels == [10, 9, 8]
    for name, words in [("s{08..11}.tar", "s11.tar: No such"), ("t*", "no file matches")]:
        with pytest.raises(pf.SourceError, match=words):
            pf.WebDataset(tmp_path / name)


def test_a_command_is_refused():
    with pytest.raises(pf.SourceError, match="commands are not supported"):
        pf.WebDataset("pipe:cat a.tar")


def test_hidden_members_and_metadata_split_no_sample(tmp_path):
    members = {"0.cls": b"4", "._0.jpg": b"x", "__MACOSX/0.jpg": b"x", "__a__/1.jpg": b"x"}
    members |= {"LICENSE": b"x", "d/.DS_Store": b"x", "0.jpg": jpeg(0)}
    source = pf.WebDataset(write_tar(tmp_path / "a.tar", members))
    assert read(source, "label", "image") == [(4, pixels(jpeg(0)))]


def test_the_image_can_be_chosen_and_large_members_are_stepped_over(tmp_path):
    members = {"0.txt": b"007", "0.mask.jpg": jpeg(1), "0.npy": bytes(50_000), "0.jpg": jpeg(0)}
    path = write_tar(tmp_path / "a.tar", members)
    source = pf.WebDataset(path)
    assert source.labels is None
    assert read(source, "column:txt", "image") == [("007", pixels(jpeg(0)))]
    assert read(pf.WebDataset(path, image="png;mask.jpg"), "image") == [(pixels(jpeg(1)),)]
    for wrong in [{"image": "png"}, {"label": "caption"}]:
        with pytest.raises(pf.SourceError, match=r"which have 'jpg', 'mask\.jpg'"):
            pf.WebDataset(path, **wrong)


def test_class_names_get_sorted_or_given_ids(tmp_path):
    for i, name in enumerate([b"dog", b"cat\n", b"7"]):
        write_tar(tmp_path / f"{i}.tar", {"a.jpg": jpeg(0), "a.cls": name})
    source = pf.WebDataset(tmp_path)
    assert (source.classes, source.labels) == (["7", "cat", "dog"], [2, 1, 0])
    given = pf.WebDataset(tmp_path, classes=["cat", "ox", "dog", "7"])
    assert read(given, "label") == [(2,), (0,), (3,)]
    with pytest.raises(pf.SourceError, match="dog"):
        pf.WebDataset(tmp_path, classes=["cat", "7"])


@pytest.mark.parametrize(
    ("members", "reason"),
    [
        ({"x.cls": b"1"}, "no image"),
        ({"x.jpg": jpeg(0)}, "label 'cls'"),
        ({"x.jpg": jpeg(0), "x.cls": b"oops"}, "label 'cls'"),
    ],
)
def test_an_incomplete_sample_is_a_bad_sample(tmp_path, members, reason):
    source = pf.WebDataset(write_tar(tmp_path / "a.tar", labelled([0, 1]) | members))
    with pytest.raises(pf.SampleError, match=reason) as caught:
        read(source, "image", "label")
    assert (caught.value.index, caught.value.name) == (2, f"{tmp_path}/a.tar/x")


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda b: b[:1700], "truncated.*0.jpg"),
        (lambda b: b[:2560], "truncated"),
        (lambda b: b"", "truncated"),
        (lambda b: b[:2560] + b"?" + b[2561:], "byte 2560 is damaged"),
        (lambda b: b[:2560] + bytes(2560) + b[5120:], "follows the end marker"),
        (lambda b: b[:2560] + bytes(5 << 20), "only zeros"),
        (lambda b: b[:2560] + b, "twice"),
        (lambda b: b"<html>" * 200, "not a tar"),
        (lambda b: gzip.compress(b)[:-20], "truncated"),
        (lambda b: gzip.compress(b)[:-8] + bytes(8), "damaged"),
        (bz2.compress, "bzip2"),
    ],
)
def test_a_damaged_shard_is_named(tmp_path, damage, words):
    path = write_tar(tmp_path / "a.tar", labelled(range(3)))
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(pf.SourceError, match=f"a.tar: .*{words}"):
        pf.WebDataset(path)


def test_a_shard_that_changes_after_opening_gives_no_wrong_sample(tmp_path):
    path = write_tar(tmp_path / "a.tar", labelled(range(3)))
    source = pf.WebDataset(path)
    os.truncate(path, 4000)
    with pytest.raises(pf.SampleError, match="truncated"):
        read(source, "image")
    write_tar(path, labelled(range(3, 6)))
    with pytest.raises(pf.SampleError, match="changed"):
        read(source, "image")


def test_more_shards_than_descriptors_can_be_read(tmp_path):
    shard = write_tar(tmp_path / "0.tar", labelled([1]))
    for i in range(1, 1000):
        os.link(shard, tmp_path / f"{i}.tar")
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (len(os.listdir("/proc/self/fd")) + 200, limits[1]))
    try:
        assert read(pf.WebDataset(tmp_path), "label", shuffle=True) == [(1,)] * 1000
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_a_recursive_wildcard_is_refused_and_does_not_lose_shards(tmp_path):
    (tmp_path / "a").mkdir()
    write_tar(tmp_path / "0.tar", labelled([1]))
    write_tar(tmp_path / "a/1.tar", labelled([2]))
    with pytest.raises(pf.SourceError, match=r"\*\* is not supported"):
        pf.WebDataset(tmp_path / "**/*.tar")


def test_images_that_share_a_key_are_not_dropped_in_silence(tmp_path):
    members = {"cat.1.jpg": jpeg(1), "cat.2.jpg": jpeg(2)}
    path = write_tar(tmp_path / "a.tar", members)
    with pytest.raises(pf.SourceError, match=r"cat\.2\.jpg is a second image .* image="):
        pf.WebDataset(path)
    assert read(pf.WebDataset(path, image="2.jpg"), "image") == [(pixels(jpeg(2)),)]
    path = write_tar(tmp_path / "b.tar", {**members, "cat.jpg": jpeg(3)})
    assert read(pf.WebDataset(path), "image") == [(pixels(jpeg(3)),)]


def test_a_label_in_a_binary_format_is_refused(tmp_path):
    path = write_tar(tmp_path / "a.tar", {"a.jpg": jpeg(0), "a.npy": b"\x93NUMPY"})
    with pytest.raises(ValueError, match="binary format"):
        pf.WebDataset(path, label="npy")


def test_a_wildcard_warns_of_a_folder_that_it_may_not_read(tmp_path):
    (tmp_path / "closed").mkdir(0)
    tmp_path.chmod(0o755)
    script = """
        import warnings
        os.chdir(sys.argv[1])
        if os.geteuid() == 0:  # root may read anything
            os.seteuid(65534)
        with warnings.catch_warnings(record=True) as caught:
            try:
                pf.WebDataset("*/*.tar")
            except pf.SourceError:
                print(*[warning.message for warning in caught])
    """
    assert "in closed are left out" in " ".join(run(script, tmp_path))
