"""AspectBuckets and FitBucket."""

import itertools
import json
import math
import os
import signal
import time
from collections import Counter

import numpy as np
import pytest
from PIL import Image

import pinfeed as pf
from comparisons.rows import real_samples

BUCKETS = [(16, 16), (12, 20), (100, 1), (20, 12)]  # no image is near the third
SIZES = np.random.default_rng(0).integers(14, 44, (41, 2)).tolist()


def picture(size, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (*size, 3), np.uint8)


def nearest(size):
    return min(BUCKETS, key=lambda b: abs(math.log(size[1] / size[0] * b[0] / b[1])))


class Counted:
    def __init__(self, items):
        self.items, self.reads = items, []

    def __len__(self):
        return len(self.items)

    def __getitem__(self, index):
        self.reads.append(index)
        return self.items[index]


SOURCE = pf.FromSequence([picture(size, i) for i, size in enumerate(SIZES)])
COUNTS = Counter(map(nearest, SIZES))


def make(source=SOURCE, batch_size=4, buckets=BUCKETS, fit=None, **options):
    options = {"fields": ["image", "index", "valid"], "layout": "nhwc", "threads": 2} | options
    sampler = pf.AspectBuckets(buckets)
    return pf.Loader(
        source, [fit or pf.FitBucket()], batch_size=batch_size, sampler=sampler, **options
    )


def shapes(loader):
    return {int(i): images.shape[1:3] for images, indices, _ in loader for i in indices}


@pytest.fixture
def files(tmp_path, cache):
    for i, size in enumerate(SIZES[:12]):
        Image.fromarray(picture(size, i)).save(tmp_path / f"{i:02}.png")
    return tmp_path


@pytest.mark.parametrize("world_size", [1, 3])
@pytest.mark.parametrize("last_batch", ["keep", "pad", "drop"])
def test_ranks_share_each_steps_bucket_and_each_sample_comes_once(last_batch, world_size):
    loaders = [
        make(last_batch=last_batch, rank=rank, world_size=world_size) for rank in range(world_size)
    ]
    ranks = [list(loader) for loader in loaders]
    shares = [math.ceil(count / world_size) for count in COUNTS.values()]
    steps = sum(share // 4 if last_batch == "drop" else math.ceil(share / 4) for share in shares)
    assert {*map(len, loaders), *map(len, ranks)} == {steps}
    for step in zip(*ranks, strict=True):
        (shape,) = {images.shape for images, _, _ in step}
        assert {nearest(SIZES[i]) for _, indices, _ in step for i in indices} == {shape[1:3]}
        assert shape[0] == 4 or last_batch == "keep"
    seen = sorted(index for rank in ranks for index, _ in real_samples(rank))
    assert len(seen) == len(set(seen))
    assert seen == list(range(len(SIZES))) or last_batch == "drop"


def test_the_order_is_a_function_of_seed_and_epoch():
    loader, other = make(), make(threads=1)
    first, second = real_samples(loader), real_samples(loader)
    other.set_epoch(1)
    assert real_samples(other) == second
    orders = [[index for index, _ in each] for each in (first, second, real_samples(make(seed=1)))]
    assert len(set(map(tuple, orders))) == 3
    turns = [shape for shape, _ in itertools.groupby(nearest(SIZES[i]) for i in orders[0])]
    assert len(turns) > len(COUNTS)


@pytest.mark.parametrize("buckets", [[(10, 30), (30, 10)], [(30, 10), (10, 30)], [(7, 7), (9, 9)]])
def test_a_tie_goes_to_the_first_listed(buckets):
    assert shapes(make(pf.FromSequence([picture((21, 21))]), buckets=buckets)) == {0: buckets[0]}


@pytest.mark.parametrize("name", ["bilinear", "lanczos"])
def test_fit_bucket_is_pillows_resize_and_a_crop(name):
    centred, drawn = (
        dict(real_samples(make(fit=pf.FitBucket(name, random)))) for random in (False, True)
    )
    for index, (height, width) in enumerate(SIZES):
        tall, wide = nearest((height, width))
        cover = max(wide, round(width * tall / height)), max(tall, round(height * wide / width))
        image = Image.fromarray(picture((height, width), index))
        pixels = np.asarray(image.resize(cover, Image.Resampling[name.upper()]))
        spare_x, spare_y = cover[0] - wide, cover[1] - tall
        crops = {
            (y, x): pixels[y : y + tall, x : x + wide].tobytes()
            for y, x in itertools.product(range(spare_y + 1), range(spare_x + 1))
        }
        assert centred[index] == crops[round(spare_y / 2), round(spare_x / 2)]
        assert drawn[index] in crops.values()
    assert drawn != centred


def test_resuming_after_any_step_gives_the_same_bytes():
    loader, steps, states = make(seed=5), [], []
    for step in itertools.islice(loader.repeat(), len(loader) + 3):
        steps.append(step)
        states.append(json.dumps(loader.state_dict()))
    resumed = make()
    for done, state in enumerate(states, 1):
        resumed.load_state_dict(json.loads(state))
        assert real_samples(itertools.islice(resumed.repeat(), len(steps) - done)) == real_samples(
            steps[done:]
        )


def test_resuming_at_other_sizes_gives_each_remaining_sample_once_with_the_same_pixels():
    seen, state = [], make().state_dict()
    for batch_size, world_size, steps in (4, 2, 2), (1, 3, 3), (5, 2, None):
        for rank in range(world_size):
            loader = make(batch_size=batch_size, rank=rank, world_size=world_size)
            loader.load_state_dict(state)
            seen += real_samples(itertools.islice(loader, steps))
        state = loader.state_dict()
    assert sorted(seen) == sorted(real_samples(make()))
    assert (state["epoch"], state["position"]) == (1, 0)


def test_a_checkpoint_that_does_not_fit_is_refused():
    loader = make()
    next(iter(loader))
    state = loader.state_dict()
    with pytest.raises(ValueError, match="another sampler"):
        make(buckets=BUCKETS[:2]).load_state_dict(state)
    for change, message in [
        ({"taken": [4]}, "does not fit"),
        ({"taken": [0, 0, 4, 0]}, "does not fit"),
        ({"taken": [1, 0, 0, 0]}, "does not fit"),
        ({"taken": [-1, 5, 0, 0]}, "not a count"),
        ({"digest": "0"}, "in another bucket"),
    ]:
        with pytest.raises(ValueError, match=message):
            loader.load_state_dict(state | {"buckets": state["buckets"] | change})
    assert "buckets" not in pf.Loader(SOURCE, batch_size=1).state_dict()


def test_a_bad_sample_comes_in_its_turn_and_is_replaced_from_its_bucket(files):
    (files / "03.png").write_bytes(b"no image")
    (files / "05.png").write_bytes((files / "05.png").read_bytes()[:200])
    loader = make(pf.ImageFolder(files))
    with pytest.raises(pf.SampleError, match=r"0[35]\.png"):
        list(loader)
    loader = make(pf.ImageFolder(files), on_error="replace")
    with pytest.warns(Warning):
        steps = list(loader)
    assert sorted(bad.index for bad in loader.errors) == [3, 5]
    assert sum(len(valid) for _, _, valid in steps) == 12
    assert sorted(index for index, _ in real_samples(steps)) == sorted({*range(12)} - {3, 5})
    assert all(shape == nearest(SIZES[i]) for i, shape in shapes(steps).items())


def test_a_bad_sample_alone_in_its_bucket_is_replaced_from_another(files):
    Image.fromarray(picture((300, 3))).save(files / "12.png")
    os.truncate(files / "12.png", 200)
    with pytest.warns(Warning):
        assert len(real_samples(make(pf.ImageFolder(files), on_error="replace"))) == 12


def test_sizes_are_upright(tmp_path, cache):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(picture((24, 40))).save(tmp_path / "turned.jpg", exif=exif)
    assert shapes(make(pf.ImageFolder(tmp_path))) == {0: (20, 12)}
    assert shapes(make(pf.ImageFolder(tmp_path), exif_orientation=False)) == {0: (12, 20)}


def test_cached_sizes_spare_the_reads_until_a_file_changes(files):
    def bytes_read():
        with open("/proc/self/io") as counts:
            return int(counts.readline().split()[1])

    Image.fromarray(picture((400, 640))).save(files / "00.png", compress_level=0)
    assert shapes(make(pf.ImageFolder(files)))[0] == (12, 20)
    source, before = pf.ImageFolder(files), bytes_read()
    make(source)
    assert bytes_read() - before < (files / "00.png").stat().st_size
    Image.fromarray(picture((40, 24))).save(files / "00.png")
    expected = {i: nearest(size) for i, size in enumerate(SIZES[:12])} | {0: (20, 12)}
    assert shapes(make(source)) == expected


def test_loaders_of_one_sequence_share_its_sizes_unless_it_has_changed():
    items = Counted([picture((12, 20))] * 500)
    source = pf.FromSequence(items)
    with make(source, batch_size=500):
        items.reads.clear()
        make(source)
        assert len(items.reads) < 100
        items.items = [picture((20, 12))] * 500
        assert set(shapes(make(source, batch_size=500)).values()) == {(20, 12)}


def test_ctrl_c_stops_the_measuring():
    class Slow(Counted):
        def __getitem__(self, index):
            if index == 20:
                os.kill(os.getpid(), signal.SIGINT)
            time.sleep(0.01)
            return super().__getitem__(index)

    items = Slow([picture((8, 8))] * 20_000)
    source = pf.FromSequence(items)
    with pytest.raises(KeyboardInterrupt):
        make(source)
    assert len(items.reads) < 10_000


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"buckets": []}, ValueError, "at least one"),
        ({"buckets": [(0, 4)]}, ValueError, "height must be at least 1"),
        ({"buckets": [(4, 4, 4)]}, ValueError, "must have 2 values"),
        ({"buckets": (4, 4)}, TypeError, r"must be a \(height, width\)"),
        ({"buckets": [(4, 4.5)]}, TypeError, "width must be an integer"),
        ({"shuffle": True}, ValueError, "shuffle or a sampler"),
        ({"epoch_size": 5}, ValueError, "epoch_size cannot be used with AspectBuckets"),
    ],
)
def test_wrong_arguments_are_named(options, error, message):
    with pytest.raises(error, match=message):
        make(**options)
