"""Batches in CUDA memory: who shares them, and when they may be reused."""

import gc
import itertools
import re

import numpy as np
import pytest
import torch
from capsules import address_of

import pinfeed as pf
from conftest import DEVICES
from optional import require

pytestmark = pytest.mark.skipif("cuda" not in DEVICES, reason="there is no CUDA device")

MIB = 2**20
STEPS = 40
STEP_CYCLES = 100_000_000  # about 50 ms


def open_loader(folder, size=64, **options):
    """No two of its batches are alike."""
    defaults = {"batch_size": 5, "fields": ["image", "index"], "device": "cuda", "threads": 4}
    source, crop = pf.ImageFolder(folder), pf.RandomResizedCrop(size)
    return pf.Loader(source, [crop], shuffle=True, **{**defaults, **options})


def endless(loader):
    while True:
        yield from loader


def on_host(folder, steps, **options):
    """What the CPU gives: for each field, that many batches stacked."""
    with open_loader(folder, device="cpu", **options) as loader:
        batches = list(itertools.islice(endless(loader), steps))
    return [np.stack(field) for field in zip(*batches, strict=True)]


def wrong_steps(folder, seen):
    return [
        step
        for step, expected in enumerate(zip(*on_host(folder, len(seen[0])), strict=True))
        if not all(np.array_equal(a[step], b) for a, b in zip(seen, expected, strict=True))
    ]


@pytest.fixture(scope="module")
def jax():
    jax = require("jax")
    if jax.default_backend() != "gpu":
        pytest.skip("this build of JAX has no CUDA")
    return jax


@pytest.mark.parametrize("layout", ["nchw", "channels_last"])
def test_pytorch_shares_the_loaders_memory(folder, layout):
    with open_loader(folder, framework="native", layout=layout) as loader:
        batch = next(iter(loader))
    for tensor, expected in zip(batch, on_host(folder, 1), strict=True):
        shared = torch.from_dlpack(tensor)
        assert shared.is_cuda
        assert (shared.data_ptr(), shared.stride()) == (address_of(tensor), tensor.strides)
        np.testing.assert_array_equal(shared.cpu(), expected[0])


def test_a_pytorch_loader_puts_labels_on_the_gpu_too_and_pytorch_allocates_nothing(folder):
    gc.collect()
    allocated = torch.cuda.memory_allocated()
    with open_loader(folder, framework="torch", fields=None) as loader:
        images, labels = next(iter(loader))
    assert images.device == labels.device == torch.device("cuda", torch.cuda.current_device())
    assert torch.cuda.memory_allocated() == allocated
    for field, expected in zip((images, labels), on_host(folder, 1, fields=None), strict=True):
        np.testing.assert_array_equal(field.cpu().numpy(), expected[0], strict=True)


def test_jax_shares_the_loaders_memory(folder, jax):
    with open_loader(folder, framework="native") as loader:
        images, _ = next(iter(loader))
    assert jax.dlpack.from_dlpack(images).unsafe_buffer_pointer() == address_of(images)

    with open_loader(folder, framework="jax", fields=None) as loader:
        batch = next(iter(loader))
    assert batch[1].dtype == np.int32
    for field, expected in zip(batch, on_host(folder, 1, fields=None), strict=True):
        assert [device.platform for device in field.devices()] == ["gpu"]
        np.testing.assert_array_equal(field, expected[0])


def test_cupy_shares_the_loaders_memory(folder):
    cupy = pytest.importorskip("cupy")
    with open_loader(folder, framework="native", fields=None) as loader:
        batch = next(iter(loader))
    for tensor, expected in zip(batch, on_host(folder, 1, fields=None), strict=True):
        shared = cupy.from_dlpack(tensor)
        assert shared.data.ptr == address_of(tensor)
        np.testing.assert_array_equal(shared.get(), expected[0], strict=True)


def read_late(loader, stream, take=lambda field: field, steps=STEPS):
    """Copies each batch on `stream` behind slow work, drops it at once, and never waits."""
    seen = [
        torch.empty((steps, 5, 3, 64, 64), dtype=torch.uint8, device="cuda"),
        torch.empty((steps, 5), dtype=torch.int64, device="cuda"),
    ]
    torch.cuda._sleep(1)  # loading a kernel may wait for the GPU, so it happens here
    torch.cuda.synchronize()
    batches = endless(loader)
    for step in range(steps):
        images, indices = map(take, next(batches))
        with torch.cuda.stream(stream):
            torch.cuda._sleep(STEP_CYCLES)
            seen[0][step].copy_(images, non_blocking=True)
            seen[1][step].copy_(indices, non_blocking=True)
        del images, indices
    assert not stream.query(), "the consumer did not run ahead of the GPU, so this shows nothing"
    stream.synchronize()
    return [field.cpu().numpy() for field in seen]


def unprotected(tensor):
    return torch.from_dlpack(tensor.__dlpack__(stream=-1))


def test_a_slow_consumer_on_the_default_stream_reads_every_batch_intact(folder):
    with open_loader(folder, framework="torch") as loader:
        assert wrong_steps(folder, read_late(loader, torch.cuda.default_stream())) == []


def test_a_slow_consumer_on_a_side_stream_reads_every_batch_intact(folder):
    side = torch.cuda.Stream()
    with open_loader(folder, framework="torch") as loader, torch.cuda.stream(side):
        seen = read_late(loader, side)
    assert wrong_steps(folder, seen) == []


def test_a_stream_that_the_loader_was_told_of_reads_every_batch_intact(folder):
    side = torch.cuda.Stream()
    with open_loader(folder, framework="torch") as loader:
        loader.record_stream(side)
        assert wrong_steps(folder, read_late(loader, side)) == []


def test_a_stream_that_each_tensor_was_told_of_reads_every_batch_intact(folder):
    side = torch.cuda.Stream()

    def take(tensor):
        tensor.record_stream(side)
        return unprotected(tensor)

    with open_loader(folder, framework="native") as loader:
        assert wrong_steps(folder, read_late(loader, side, take, steps=20)) == []


def test_a_stream_that_nobody_was_told_of_finds_batches_overwritten(folder):
    """The control: without the wait, the check above does fail."""
    # Streams may share a hardware queue, which orders them by accident. Not all of these can.
    for side in [torch.cuda.Stream() for _ in range(5)]:
        with open_loader(folder, framework="native") as loader:
            if wrong_steps(folder, read_late(loader, side, unprotected, steps=12)):
                return
    pytest.fail("no batch was overwritten, so the tests of slow consumers show nothing")


def test_a_slow_jax_function_reads_every_batch_intact(folder, jax):
    @jax.jit
    def read_at_the_end(identity, batch):
        product = identity
        for _ in range(20):  # unrolled, because a loop may make the host wait
            product = jax.numpy.matmul(product, identity, precision="highest")
        zero = product.sum() < 0
        return [field + zero.astype(field.dtype) for field in batch]

    identity = jax.device_put(np.eye(4096, dtype=np.float32))
    with open_loader(folder, framework="jax") as loader:
        batches = endless(loader)
        results = [read_at_the_end(identity, next(batches)) for _ in range(STEPS)]
        assert not results[-1][0].is_ready(), "the consumer did not run ahead of the GPU"
        jax.block_until_ready(results)
    seen = [np.stack(field) for field in zip(*jax.device_get(results), strict=True)]
    assert wrong_steps(folder, seen) == []


def test_device_memory_is_flat_over_2000_batches(folder):
    gc.collect()
    with open_loader(folder, 224, framework="torch", dtype="float32") as loader:
        batches = endless(loader)

        def memory_after(steps):
            for _ in range(steps):
                next(batches)[0].mul_(2)
            torch.cuda.synchronize()
            return loader.stats()["device_bytes"], torch.cuda.mem_get_info()[0]

        # More at once than the loop ever needs, so that no luck of timing can add a buffer later.
        list(itertools.islice(batches, 10))
        own_before, free_before = memory_after(100)
        own_after, free_after = memory_after(2000)
    assert 0 < own_before == own_after
    assert free_before - free_after <= 2 * MIB  # the driver's unit, and less than one batch


def fill_gpu(ballast):
    """Leaves 32 to 64 MiB free, for the driver's own small needs."""
    spare = torch.empty(32 * MIB, dtype=torch.uint8, device="cuda")
    size = 2**36
    while size >= 32 * MIB:
        try:
            ballast.append(torch.empty(size, dtype=torch.uint8, device="cuda"))
        except torch.cuda.OutOfMemoryError:
            size //= 2
    del spare
    torch.cuda.empty_cache()


def test_running_out_of_memory_is_explained_and_the_loader_recovers(folder):
    options = {"size": 1024, "batch_size": 10, "dtype": "float32"}  # 120 MiB a batch
    gc.collect()
    torch.cuda.empty_cache()
    with open_loader(folder, framework="torch", **options) as loader:
        batches = endless(loader)
        held, ballast = [next(batches)], []
        try:
            fill_gpu(ballast)
            with pytest.raises(pf.DeviceError, match="out of memory on cuda:") as caught:
                held.extend(itertools.islice(batches, 20))
        finally:
            ballast.clear()
            torch.cuda.empty_cache()
        assert re.search(r"asked for 120(\.0+)? MiB with [\d.]+ MiB in use", str(caught.value))
        assert "lower batch_size" in str(caught.value)

        loader.set_epoch(0)
        again, _ = next(iter(loader))
    expected = on_host(folder, 1, **options)[0][0]
    assert np.array_equal(again.cpu().numpy(), expected)
    assert np.array_equal(held[0][0].cpu().numpy(), expected)
