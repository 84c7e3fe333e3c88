"""An epoch sees the data as it is at its start, although its first batches were read before."""

import io
import os
import threading
import time
import weakref

import numpy as np
import pytest
from PIL import Image

import pinfeed as pf
from generated.shard_files import example, read, write_records, write_tar
from optional import require

pytestmark = pytest.mark.usefixtures("cache")

COUNT, BATCH = 12, 2


def bmp(level):
    Image.new("RGB", (2, 2), (level,) * 3).save(out := io.BytesIO(), "BMP")
    return out.getvalue()


def pixels(level):
    return np.full((2, 2, 3), level, np.uint8)


class Counter:
    """An operator that counts the samples which have been made."""

    def __init__(self):
        self.count, self.changed = 0, threading.Condition()

    def __call__(self, image, rng):
        with self.changed:
            self.count += 1
            self.changed.notify_all()

    def wait_for_more_than(self, count):
        with self.changed:
            assert self.changed.wait_for(lambda: self.count >= count + 2 * BATCH, timeout=20)


# Each gives a source, and a function that sets the level of all its images.


def an_array(root):
    array = np.zeros((COUNT, 2, 2, 3), np.uint8)
    return pf.Arrays(array), array.fill


def a_fold(root):
    array = np.zeros((COUNT, 2, 3, 2), np.uint8).transpose(0, 1, 3, 2)
    halves = np.split(np.arange(COUNT), 2)
    return pf.Concat([pf.Subset(pf.Arrays(array), half) for half in halves]), array.fill


def files(root):
    paths = [root / f"{i}.bmp" for i in range(COUNT)]

    def write(level):
        for path in paths:
            path.write_bytes(bmp(level))
        time.sleep(0.05)  # file times move in ticks

    write(0)
    return paths, write


def a_folder(root):
    _, write = files(root)
    return pf.ImageFolder(root), write


def a_file_list(root):
    paths, write = files(root)
    return pf.FileList(paths), write


def a_table_of_paths(root):
    paths, write = files(root)
    return pf.Arrow(require("pyarrow").table({"image": list(map(str, paths))})), write


def a_replaced_shard(root):
    def write(level):
        write_tar(root / "new", {f"{i}.bmp": bmp(level) for i in range(COUNT)})
        os.replace(root / "new", root / "a.tar")
        time.sleep(0.05)

    write(0)
    return pf.WebDataset(root / "a.tar"), write


def a_list(root):
    items = [pixels(0)] * COUNT
    return pf.FromSequence(items), lambda level: items.__setitem__(
        slice(None), [bmp(level)] * COUNT
    )


def a_list_of_arrays(root):
    array = np.zeros((COUNT, 2, 2, 3), np.uint8)
    return pf.FromSequence([(image, 0) for image in array]), array.fill


class Items:
    def __init__(self, get):
        self.get = get

    def __len__(self):
        return COUNT

    def __getitem__(self, index):
        return self.get(self, index)


def an_attribute(root):
    items = Items(lambda self, index: pixels(self.level))
    items.level = 0
    return pf.FromSequence(items), lambda level: setattr(items, "level", level)


def a_closure(root):
    tensor = require("torch").zeros(COUNT, 2, 2, 3, dtype=require("torch").uint8)
    return pf.FromSequence(Items(lambda self, index: tensor[index])), tensor.fill_


def a_sequence_of_files(root):
    paths, write = files(root)
    return pf.FromSequence(Items(lambda self, index: paths[index].read_bytes())), write


def a_sequence_below_a_folder(root):
    _, write = files(root)
    return pf.FromSequence(Items(lambda self, index: (root / f"{index}.bmp").read_bytes())), write


def an_open_file(root):
    path = root / "level"
    path.write_bytes(b"\0")
    file = path.open("r+b")
    items = Items(lambda self, index: pixels(os.pread(file.fileno(), 1, 0)[0]))
    weakref.finalize(items, file.close)
    return pf.FromSequence(items), lambda level: os.pwrite(file.fileno(), bytes([level]), 0)


def a_slot(root):
    class Slotted(Items):
        __slots__ = ("level",)

    items = Slotted(lambda self, index: pixels(self.level))
    items.level = 0
    return pf.FromSequence(items), lambda level: setattr(items, "level", level)


IN_SIGHT = [an_array, a_fold, a_folder, a_file_list, a_table_of_paths, a_replaced_shard]
IN_SIGHT += [a_list, a_list_of_arrays, an_attribute, a_closure, a_sequence_of_files]


def levels_of(loader):
    return [level for (images,) in loader for level in images[:, 0, 0, 0].tolist()]


@pytest.mark.parametrize("make", [*IN_SIGHT, a_sequence_below_a_folder, an_open_file, a_slot])
def test_a_change_between_epochs_shows_in_the_whole_of_the_next(make, device, tmp_path):
    source, fill = make(tmp_path)
    counter = Counter()
    options = {"batch_size": BATCH, "shuffle": True, "fields": ["image"], "device": device}
    with pf.Loader(source, [pf.Lambda(counter), pf.CenterCrop(2)], **options) as loader:
        for level in range(3):
            fill(level)
            before = counter.count
            assert levels_of(loader) == [level] * COUNT
            counter.wait_for_more_than(before + COUNT)


@pytest.mark.parametrize("make", IN_SIGHT)
def test_what_has_not_changed_is_not_made_again(make, tmp_path):
    source, _ = make(tmp_path)
    counter = Counter()
    with pf.Loader(source, [pf.Lambda(counter)], batch_size=BATCH, fields=["image"]) as loader:
        for epoch in range(1, 4):
            assert levels_of(loader) == [0] * COUNT
            counter.wait_for_more_than(epoch * COUNT)
    assert counter.count <= 3 * COUNT + 4 * BATCH  # the ring's three batches, and one past it


def test_epochs_of_one_batch_see_each_change():
    array = np.zeros((2, 2, 2, 3), np.uint8)
    steps = pf.Loader(pf.Arrays(array), batch_size=2).repeat()
    for level in [0, 0, 1, 2, 2, 2, 2, 2, 3, 0]:
        array.fill(level)
        assert (next(steps)[0] == level).all()


@pytest.mark.parametrize("dtype", ["int64", "uint8", "float32"])
def test_an_array_of_labels_is_refilled_with_its_images(dtype):
    images, labels = np.zeros((COUNT, 2, 2), np.uint8), np.zeros(COUNT, dtype)
    with pf.Loader(pf.Arrays(images, labels), batch_size=BATCH) as loader:
        for level in range(3):
            labels.fill(level)
            assert {label for _, some in loader for label in some.tolist()} == {level}


def write_shard(root, kind, labels):
    if kind == "records":
        rows = [example({"image/encoded": bmp(y), "image/class/label": y}) for y in labels]
        write_records(root / "a", rows)
        return lambda: pf.TFRecord(root / "a")
    members = {}
    for i, y in enumerate(labels):
        text = {"ids": b"%d" % y, "names": b"n%d" % y, "captions": b"x" * y}[kind]
        members |= {f"{i}.bmp": bmp(y), f"{i}.{'txt' if kind == 'captions' else 'cls'}": text}
    write_tar(root / "a", members)
    return lambda: pf.WebDataset(root / "a", label="txt" if kind == "captions" else "cls")


@pytest.mark.parametrize("kind", ["ids", "names", "captions", "records"])
def test_a_rewritten_shard_never_pairs_an_image_with_anothers_label(kind, tmp_path):
    source = write_shard(tmp_path, kind, [1, 2, 3])()
    before = read(source, "image", "label")
    write_shard(tmp_path, kind, [3, 2, 1])
    assert read(pf.Subset(source, [1]), "image", "label") == before[1:2]
    for moved in [0, 2]:
        with pytest.raises(pf.SampleError, match="shard was changed"):
            read(pf.Subset(source, [moved]), "label")


def test_a_gzipped_shard_that_changes_is_warned_of(tmp_path):
    source = pf.WebDataset(write_tar(tmp_path / "a.tgz", {"0.bmp": bmp(1)}, "w:gz"))
    write_tar(tmp_path / "a.tgz", {"0.bmp": bmp(2)}, "w:gz")
    with pytest.warns(UserWarning, match="old contents are still read"):
        assert read(source, "image")[0][0][0][0] == [1, 1, 1]
