"""What outlives a release: the sources' digests in checkpoints, and indexes in the cache.

A digest must never change. An index may, together with the version in its first line.
"""

import hashlib
import os

import numpy as np
import pytest

import pinfeed as pf
from compatibility.stored import sections_of
from generated.shard_files import example, write_records, write_tar
from optional import require

pytestmark = pytest.mark.usefixtures("cache")


def tar(root):
    members = {"a.cls": b"dog", "a.jpg": b"12", "b.cls": b"cat", "b.jpg": b"3", "b.txt": b"x"}
    return pf.WebDataset(write_tar(root / "a.tar", members))


def records(root):
    rows = [example({"image/encoded": b"12", "image/class/label": i, "x": 0.5}) for i in [2, 1]]
    return pf.TFRecord(write_records(root / "a.tfrec", rows), label_offset=-1)


def listed(root, labels):
    return pf.FileList([root / "a/1.jpg", root / "b/2.jpg"], labels)


def arrow(root):
    return pf.Arrow(require("pyarrow").table({"image": [b"12", b"3"], "label": ["dog", "cat"]}))


DIGESTS = {
    "class names": ("8e062567a3bf055b", lambda root: listed(root, ["dog", "cat"])),
    "floats": ("5c0e242fd0120422", lambda root: listed(root, [0.1, 2.0])),
    "vectors": ("db9deb5b9aa8b911", lambda root: listed(root, [[0.1, 1], [2, 3]])),
    "tar": ("b22105f97cd8f0db", tar),
    "records": ("82782eaa9d55746c", records),
    "arrow": ("79610ca1416c554a", arrow),
    "arrays": ("c94bff2a9f63761", lambda root: pf.Arrays(np.zeros((2, 3, 4), np.uint8), [1, 0])),
    "subset": ("5caf4d3ce72b3b90", lambda root: pf.Subset(tar(root), [1, 1, 0])),
    "concat": (
        "209fd175bec7d011",
        lambda root: pf.Concat([tar(root), listed(root, ["ant", "cat"])]),
    ),
}


@pytest.mark.parametrize("name", DIGESTS)
def test_digests_are_as_recorded(name, tmp_path):
    recorded, make = DIGESTS[name]
    with pf.Loader(make(tmp_path), batch_size=1) as loader:
        assert loader.state_dict()["dataset"]["digest"] == recorded


def folder(root):
    (root / "cat").mkdir()
    (root / "cat/0.jpg").touch()
    for i in range(1, 10_000):
        os.link(root / "cat/0.jpg", root / f"cat/{i}.jpg")
    return pf.ImageFolder(root)


@pytest.mark.parametrize(
    ("make", "recorded"),
    [(tar, "b37945718a41a9c5"), (records, "ba86137843563982"), (folder, "4a5517b1fc21978b")],
)
def test_an_index_has_the_documented_layout_of_version_1(make, recorded, tmp_path, cache):
    make(tmp_path)
    [entry] = cache.glob("indexes/*/data")
    sections = sections_of(entry.read_bytes())
    # The key and the stamps come first, and tell where and when the dataset was written.
    assert hashlib.sha256(repr(sections[2:]).encode()).hexdigest()[:16] == recorded
