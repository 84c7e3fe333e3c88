"""A sample keeps its own targets when it is replaced, repaired, cached or resumed."""

import itertools

import numpy as np
import pytest
from PIL import Image

import pinfeed as pf
from generated.pictures import assert_same_pixels, pillow
from generated.scenes import contents, delivered, scene, with_masks, with_objects, write_scenes

SIZES = [(60 + i * 17 % 50, 110 - i * 23 % 60) for i in range(9)]
CHAIN = [pf.RandomResizedCrop(32), pf.RandomRotation(20), pf.RandomHorizontalFlip()]
OBJECTS = ["image", "boxes", "box_labels", "instances", "keypoints", "column:image_id"]
SOURCES = pytest.mark.parametrize(
    ("open_source", "fields"), [(with_masks, None), (with_objects, OBJECTS)], ids=["masks", "coco"]
)


@pytest.fixture
def root(tmp_path):
    return write_scenes(tmp_path, SIZES)


def damage(root):
    """001 and 003 are bad. A device gives up on 007, and the host then repairs the batch."""
    (root / "images/001.jpg").write_bytes(b"no image")
    path = root / "images/003.jpg"
    path.write_bytes(path.read_bytes()[:-200])
    path = root / "images/007.jpg"
    data = path.read_bytes()
    path.write_bytes(data[:-300] + data[-200:])


@pytest.mark.filterwarnings("ignore:.*(replac|bad sample)")
@pytest.mark.parametrize("unequal", ["list", "pad"])
def test_a_replaced_sample_brings_its_own_targets(root, device, unequal):
    damage(root)
    Image.new("RGB", SIZES[5][::-1], "red").save(root / "masks/005.png")
    options = {"on_error": "replace", "unequal": unequal, "device": device}
    options["decode"] = "host" if device == "cpu" else "device"
    masked = delivered(with_masks(root), [], ["index", "image", "mask", "size"], **options)
    boxed = delivered(with_objects(root), [], ["index", "boxes", "instances"], **options)
    assert len(masked) == len(boxed) == len(SIZES)
    assert not {1, 3, 5} & {got["index"] for got in masked}
    for got in masked:
        index, (height, width) = got["index"], got["size"]
        assert_same_pixels(got["image"][:height, :width], pillow(root / f"images/{index:03}.jpg"))
        assert (got["mask"][:height, :width] == scene(index, *SIZES[index])["mask"]).all()
    for got in boxed:
        item = scene(got["index"], *SIZES[got["index"]])
        np.testing.assert_array_equal(got["boxes"], item["boxes"])
        np.testing.assert_array_equal(got["instances"].any(axis=0), item["mask"] > 0)


@SOURCES
@pytest.mark.filterwarnings("ignore:.*(replac|bad sample)")
@pytest.mark.parametrize("shape", ["raise", "pad"])
def test_a_repaired_batch_equals_the_hosts(root, device, open_source, fields, shape):
    damage(root)
    options = {"batch_size": 4, "fields": fields, "on_error": "replace", "unequal": shape}
    arguments = open_source(root), CHAIN[shape == "pad" :]
    expected = contents(*arguments, **options)
    options |= {"device": device, "decode": "host" if device == "cpu" else "device"}
    assert contents(*arguments, **options) == expected


class GoesBad:
    """Item 1 is a JPEG that a device gives up on, and is gone from its read number `gone_at` on."""

    def __init__(self, root, labels, gone_at):
        damage(root)
        self.files = [(root / f"images/{i:03}.jpg", scene(i, *SIZES[i])) for i in (0, 7, 2)]
        self.labels, self.reads_left = labels, gone_at

    def __len__(self):
        return 3

    def __getitem__(self, index):
        self.reads_left -= index == 1
        if index == 1 and self.reads_left <= 0:
            raise pf.SampleError("it is gone")
        path, item = self.files[index]
        return item | {"image": path.read_bytes(), "label": self.labels[index]}


@pytest.mark.filterwarnings("ignore:.*(replac|bad sample)")
@pytest.mark.parametrize("unequal", ["list", "pad"])
@pytest.mark.parametrize("labels", [[0, 1, 2], [0, 1, "text"]], ids=["fits", "does_not"])
def test_a_sample_that_is_replaced_during_a_repair(tmp_path, device, unequal, labels):
    def first_batch(name, gone_at, **options):
        source = pf.FromSequence(GoesBad(write_scenes(tmp_path / name, SIZES), labels, gone_at))
        options |= {"batch_size": 2, "depth": 1, "on_error": "replace", "unequal": unequal}
        with pf.Loader(source, **options) as loader:
            try:
                return [[row.tolist() for row in field] for field in next(iter(loader))]
            except pf.SampleError as error:
                return error.reason

    if device == "cpu":
        pytest.skip("the host repairs nothing")
    expected = first_batch("host", 1)
    assert expected[-1] == [0, 2] if labels[-1] == 2 else "'label'" in expected
    assert first_batch("device", 2, device=device, decode="device") == expected


@SOURCES
@pytest.mark.parametrize("tier", ["memory", "disk", "device"])
def test_the_cache_keeps_targets(root, device, cache, open_source, fields, tier):
    if (tier, device) == ("device", "cpu"):
        pytest.skip("the host has no device tier")
    options = {"batch_size": 4, "fields": fields, "shuffle": True, "epochs": 3}
    expected = contents(open_source(root), CHAIN, **options)
    options |= {"cache": pf.Cache(**{tier: "8MiB"}), "device": device}
    options["decode"] = "host" if device == "cpu" else "device"
    assert contents(open_source(root), CHAIN, **options) == expected

    del options["epochs"]
    with pf.Loader(open_source(root), CHAIN, **options) as loader:
        steps = [step for _ in range(4) for step in loader]
        assert len(steps) == 12
        assert loader.stats()["cache_hits"] >= 2 * len(SIZES)


def test_an_edited_mask_or_label_file_is_not_taken_from_the_disk(root, cache):
    def first(source, field):
        return delivered(source, [], [field], cache=pf.Cache(disk="8MiB"))[0][field]

    assert first(with_masks(root), "mask").max() == 3
    assert len(first(pf.Yolo(root / "images"), "boxes")) == 3
    Image.new("L", SIZES[0][::-1], 77).save(root / "masks/000.png")
    (root / "labels/000.txt").write_text("0 0.5 0.5 0.5 0.5")
    assert first(with_masks(root), "mask").min() == 77
    assert len(first(pf.Yolo(root / "images"), "boxes")) == 1


@SOURCES
@pytest.mark.parametrize("buckets", [False, True])
def test_resuming_is_exact(root, cache, open_source, fields, buckets):
    def values(steps):
        return [[row.tolist() for field in step for row in field] for step in steps]

    order = {"sampler": pf.AspectBuckets([(24, 40), (40, 24)])} if buckets else {"shuffle": True}
    arguments = open_source(root), [pf.FitBucket(), *CHAIN[1:]] if buckets else CHAIN
    options = {"batch_size": 2, "fields": fields, **order}
    with pf.Loader(*arguments, **options) as first, pf.Loader(*arguments, **options) as second:
        steps = first.repeat()
        values(itertools.islice(steps, 3))
        second.load_state_dict(first.state_dict())
        assert values(itertools.islice(second.repeat(), 6)) == values(itertools.islice(steps, 6))
