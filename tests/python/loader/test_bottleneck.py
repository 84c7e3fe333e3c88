"""Each bottleneck, set up on purpose. The margins are wide, so that a loaded machine passes."""

import itertools
import time

import numpy as np
import pytest

import pinfeed as pf
from conftest import DEVICES, KINDS, REQUIRE_GPU, device_id
from generated.pictures import write_noise


class SlowItems:
    def __init__(self, delay):
        self.delay = delay
        self.image = np.zeros((8, 8, 3), np.uint8)

    def __len__(self):
        return 100_000

    def __getitem__(self, index):
        if self.delay:
            time.sleep(self.delay)
        return self.image, 0


def run(loader, steps):
    for _ in itertools.islice(loader.repeat(), steps):
        pass


def assert_named(loader, bottleneck, *remedies):
    report = loader.report()
    assert loader.stats()["bottleneck"] == bottleneck, report
    for words in (f"Bottleneck: {bottleneck}.", *remedies):
        assert words in report


def blank(count, side):
    return pf.Arrays(np.full((count, side, side, 3), 7, np.uint8))


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    root = tmp_path_factory.mktemp("large")
    write_noise(root / "0.jpg", 900, 900, quality=95, progressive=True)
    return pf.Subset(pf.ImageFolder(root), [0] * 256)


@pytest.fixture(params=[kind for kind in KINDS if kind != "cpu"])
def gpu(request):
    info = DEVICES.get(request.param)
    if not REQUIRE_GPU and not (info and info.is_gpu and info.transfers[0] == "copy"):
        pytest.skip("it needs a discrete GPU")
    return {"device": device_id(request.param), "framework": "native"}


@pytest.mark.parametrize("readers", [0, 3])
def test_slow_reads_at_the_limit_of_readers_are_storage(readers):
    source = pf.FromSequence(SlowItems(0.02))
    with pf.Loader(source, batch_size=8, threads=1, readers=readers) as loader:
        run(loader, 6)
        assert_named(loader, "storage", f"Raise readers from {readers}")


def test_heavy_decoding_is_decode(large):
    with pf.Loader(large, [pf.Resize(32)], batch_size=4, threads=1) as loader:
        run(loader, 6)
        assert_named(loader, "decode", "threads")


def test_slow_reads_that_added_threads_hide_are_not_storage():
    def slowly(image, rng):
        time.sleep(0.005)
        return image

    source = pf.FromSequence(SlowItems(0.05))
    with pf.Loader(source, [pf.Lambda(slowly)], batch_size=32, threads=1) as loader:
        run(loader, 6)
        stages = loader.stats()["host_stage_s"]
        assert stages["read"] > stages["decode"] + stages["augment"]
        assert_named(loader, "decode")


def test_heavy_kernels_are_device():
    blurs = [pf.CenterCrop(96), *[pf.GaussianBlur(23, 5.0)] * 12]
    device = device_id("opencl")
    if DEVICES["opencl"].is_gpu:
        pytest.skip("a GPU has a test of its own")
    with pf.Loader(blank(64, 96), blurs, batch_size=4, device=device, threads=1) as loader:
        run(loader, 8)
        assert_named(loader, "device", "no GPU")


def test_a_slow_consumer_is_none_whatever_it_waits_after_seeks():
    source = pf.FromSequence(SlowItems(0.02))
    with pf.Loader(source, batch_size=1, threads=1) as loader:
        assert "none yet" in loader.report()
        for _ in range(2):  # each leaves its epoch early, which is a seek
            for _ in itertools.islice(loader, 3):
                time.sleep(0.3)
        assert_named(loader, "none")
        assert "would help" not in loader.report()
        stats = loader.stats()
        assert 0.04 <= stats["startup_wait_s"] <= stats["consumer_wait_s"]


def test_the_verdict_follows_the_run():
    items = SlowItems(0.1)
    delays = [0]

    def slowly(image, rng):
        time.sleep(delays[0])
        return image

    options = {"batch_size": 1, "threads": 1, "readers": 0}
    with pf.Loader(pf.FromSequence(items), [pf.Lambda(slowly)], **options) as loader:
        batches = iter(loader)
        list(itertools.islice(batches, 12))
        assert_named(loader, "storage")
        items.delay, delays[0] = 0, 0.004
        list(itertools.islice(batches, 210))
        assert_named(loader, "decode")


def test_kept_pixels_of_which_little_is_used_are_transfer(gpu):
    if not gpu["device"].startswith("cuda"):
        pytest.skip("under NVIDIA's OpenCL the threads copy from the cache, and are as busy")
    # Whole rows cross the bus from the cache, with no work for the threads and little for kernels.
    distinct = pf.Arrays(np.random.default_rng(0).integers(0, 256, (128, 1024, 1024, 3), np.uint8))
    options = {"batch_size": 64, "cache": "auto", **gpu}
    with pf.Loader(distinct, [pf.CenterCrop((1024, 8))], **options) as loader:
        run(loader, 260)
        assert_named(loader, "transfer")


def test_many_large_blurs_are_device(gpu):
    blurs = [pf.CenterCrop(256), *[pf.GaussianBlur(23, 5.0)] * 12]
    with pf.Loader(blank(256, 256), blurs, batch_size=64, **gpu) as loader:
        run(loader, 40)
        assert_named(loader, "device", "Augmenting takes most")


def test_what_keeps_images_off_the_gpu_is_named(gpu, large, tmp_path):
    write_noise(tmp_path / "0.jpg", 900, 900, quality=95)
    baseline = pf.Subset(pf.ImageFolder(tmp_path), [0] * 256)
    resize, same = pf.Resize((32, 32)), pf.Lambda(lambda image, rng: image)
    for source, transforms, decode, remedy in [
        (large, [resize], "auto", "baseline JPEG"),
        (baseline, [resize, same], "auto", "Lambda runs only on the host"),
        (baseline, [resize], "host", 'decode="auto"'),
    ]:
        options = {"batch_size": 8, "threads": 1, "decode": decode, **gpu}
        with pf.Loader(source, transforms, **options) as loader:
            run(loader, 8)
            assert_named(loader, "decode", remedy)
