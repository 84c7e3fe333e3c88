"""Handing batches to other libraries, and what a device adds to a loader."""

import enum
import os
import subprocess
import sys
import time
import zlib

import numpy as np
import pytest
import torch
from capsules import address_of, capsule_name, flags_of

import pinfeed as pf
from conftest import KINDS, device_id
from optional import require

FIELDS = ["image", "label", "index", "valid", "crop"]
ACCELERATORS = [kind for kind in KINDS if kind != "cpu"]


def first_batch(folder, **options):
    with pf.Loader(pf.ImageFolder(folder), [pf.CenterCrop((9, 11))], batch_size=6, **options) as it:
        return next(iter(it))


@pytest.mark.parametrize(
    ("max_version", "name"),
    [(None, "dltensor"), ((0, 8), "dltensor"), ((1, 0), "dltensor_versioned")],
)
@pytest.mark.parametrize("dtype", ["uint8", "float32", "float16", "bfloat16"])
def test_both_kinds_of_capsule_share_every_field(folder, max_version, name, dtype):
    options = {"fields": FIELDS, "dtype": dtype, "layout": "channels_last"}
    for tensor in first_batch(folder, framework="native", **options):
        capsule = tensor.__dlpack__(max_version=max_version)
        assert capsule_name(capsule) == name
        shared = torch.from_dlpack(capsule)
        assert shared.data_ptr() == address_of(tensor)
        assert (shared.shape, shared.stride()) == (tensor.shape, tensor.strides)
        assert shared.dtype == getattr(torch, tensor.dtype)


def test_a_capsule_holds_its_memory_until_it_is_dropped_even_if_never_used(folder):
    source = pf.ImageFolder(folder)
    with pf.Loader(source, [pf.RandomCrop(32)], batch_size=10, framework="native") as loader:

        def address_of_next():
            images, _ = next(iter(loader))
            return address_of(images), images.__dlpack__()

        held, _capsule = address_of_next()
        later = {address_of_next()[0] for _ in range(50)}
    assert held not in later
    assert len(later) < 10


def test_a_capsule_says_whether_it_is_a_copy(folder, device):
    is_copied = 2
    images, _ = first_batch(folder, device=device, framework="native")
    assert flags_of(images.__dlpack__(max_version=(1, 0), dl_device=(1, 0), copy=True)) == is_copied
    unasked = images.__dlpack__(max_version=(1, 0), dl_device=(1, 0))
    assert flags_of(unasked) == (0 if device == "cpu" else is_copied)


@pytest.mark.parametrize(("where", "stream"), [("cpu", 1), ("cpu", -1), (None, -2), (None, 0)])
def test_a_stream_that_dlpack_does_not_allow_is_refused(folder, device, where, stream):
    images, _ = first_batch(folder, device=where or device, framework="native")
    with pytest.raises(ValueError, match="stream must be"):
        images.__dlpack__(stream=stream, dl_device=(1, 0) if "opencl" in images.device else None)


def test_a_copy_for_the_host_takes_no_stream(folder, device):
    images, _ = first_batch(folder, device=device, framework="native")
    with pytest.raises(ValueError, match="stream must be"):
        images.__dlpack__(stream=1, dl_device=(1, 0))


def test_a_device_type_is_an_enum(folder, device):
    images, _ = first_batch(folder, device=device, framework="native")
    kind, number = images.__dlpack_device__()
    assert (kind.name, number) == (device.partition(":")[0].upper(), 0)
    assert kind == {"CPU": 1, "CUDA": 2, "OPENCL": 4}[kind.name]
    host = enum.Enum("Type", {"CPU": 1}).CPU, 0
    np.testing.assert_array_equal(torch.from_dlpack(images.__dlpack__(dl_device=host)), images)


@pytest.mark.parametrize("framework", ["native", "torch", "jax"])
def test_an_empty_tensor_has_a_null_pointer(device, framework):
    require("jax")
    source = pf.FromSequence([(np.zeros((1, 1), np.uint8), [])])
    where = "cpu" if framework == "native" else device
    _, labels = next(iter(pf.Loader(source, batch_size=1, device=where, framework=framework)))
    assert labels.shape == (1, 0)
    assert framework != "native" or address_of(labels) is None


def test_numpy_gets_no_copy_when_it_forbids_one(folder, device):
    images, _ = first_batch(folder, device=device, framework="native")
    with pytest.raises(ValueError, match="copy"):
        np.asarray(images, dtype=np.float64 if device == "cpu" else None, copy=False)


def test_a_copy_is_exported_only_when_it_is_allowed(folder, device):
    expected, _ = first_batch(folder)
    images, _ = first_batch(folder, device=device, framework="native")
    copy = torch.from_dlpack(images.__dlpack__(dl_device=(1, 0), copy=True))
    np.testing.assert_array_equal(copy, expected)
    copy.zero_()
    if "opencl" not in device:
        twin = torch.from_dlpack(images.__dlpack__(copy=True))
        np.testing.assert_array_equal(twin.cpu(), expected)
        twin.zero_()
    np.testing.assert_array_equal(images.numpy(), expected)
    with pytest.raises(BufferError, match="where it is"):
        images.__dlpack__(dl_device=(2, 99) if device == "cpu" else (1, 0), copy=False)


@pytest.mark.parametrize("layout", ["nchw", "nhwc", "channels_last"])
@pytest.mark.parametrize("dtype", ["uint8", "float32", "float16", "bfloat16"])
def test_jax_gets_every_format_and_its_integers_as_int32(folder, device, dtype, layout):
    jax = require("jax")
    options = {"fields": FIELDS, "dtype": getattr(jax.numpy, dtype), "layout": layout}
    if layout == "channels_last" and jax.__version_info__ < (0, 8):
        with pytest.raises(ValueError, match="misreads"):
            first_batch(folder, framework="jax", device=device, **options)
        return
    batch = first_batch(folder, framework="jax", device=device, **options)
    assert [field.dtype.name for field in batch] == [dtype, "int32", "int32", "bool", "int32"]
    for field, expected in zip(batch, first_batch(folder, **options), strict=True):
        assert isinstance(field, jax.Array)
        # Through a computation, which reads the memory as XLA believes it to lie.
        np.testing.assert_array_equal(jax.numpy.flip(field, 0), np.flip(expected, 0))


def test_pyopencl_reads_and_writes_a_native_tensors_buffer(folder):
    cl = require("pyopencl")
    expected, _ = first_batch(folder)
    images, _ = first_batch(folder, device=device_id("opencl"), framework="native")
    queue = cl.CommandQueue.from_int_ptr(images.cl_queue)
    buffer = cl.Buffer.from_int_ptr(images.cl_mem)
    assert buffer.context.int_ptr == queue.context.int_ptr == images.cl_context

    seen = np.empty(images.shape, images.dtype)
    cl.enqueue_copy(queue, seen, buffer)
    np.testing.assert_array_equal(seen, expected)
    cl.enqueue_copy(queue, buffer, 255 - seen)
    np.testing.assert_array_equal(images.numpy(), 255 - expected)


def test_a_stream_is_refused_where_there_is_no_cuda(folder):
    loader = pf.Loader(pf.ImageFolder(folder), batch_size=1)
    with loader, pytest.raises(ValueError, match="for CUDA"):
        loader.record_stream(0)


def test_device_stages_are_timed_only_on_a_device(folder, route):
    start = time.perf_counter()
    source = pf.ImageFolder(folder)
    with pf.Loader(source, [pf.Resize((256, 256))], batch_size=5, **route) as loader:
        list(loader)
        first = loader.stats()["device_stage_s"]
        list(loader)
        second = loader.stats()["device_stage_s"]
    elapsed = time.perf_counter() - start
    if route["device"] == "cpu":
        assert second == {}
        return
    assert 0 < first["finish"] < second["finish"] < 2 * elapsed  # two lanes overlap
    if route["transfer"] == "copy":
        assert 0 < first["upload"] < second["upload"] < elapsed


RANK = """
import sys, zlib
import pinfeed as pf

print("ready", flush=True)
sys.stdin.read()
source = pf.ImageFolder(sys.argv[1])
with pf.Loader(source, [pf.CenterCrop((9, 11))], batch_size=6, device=sys.argv[2]) as loader:
    print(zlib.crc32(next(iter(loader))[0].tobytes()))
"""


@pytest.mark.parametrize("kind", ACCELERATORS)
def test_eight_processes_start_at_once_on_one_empty_cache(folder, tmp_path, kind):
    command = [sys.executable, "-c", RANK, folder, device_id(kind)]
    options = {"env": {**os.environ, "PINFEED_CACHE": str(tmp_path)}, "text": True}
    expected = ["ready", str(zlib.crc32(first_batch(folder)[0].tobytes()))]

    # Every rank waits for the end of one pipe.
    gate, latch = os.pipe()
    ranks = [
        subprocess.Popen(command, stdin=gate, stdout=subprocess.PIPE, **options) for _ in range(8)
    ]
    os.close(gate)
    try:
        greetings = [rank.stdout.readline() for rank in ranks]
        os.close(latch)
        for rank, greeting in zip(ranks, greetings, strict=True):
            assert (greeting + rank.communicate(timeout=300)[0]).split() == expected
            assert rank.returncode == 0
    finally:
        for rank in ranks:
            rank.kill()

    def entries():
        return {path.name: path.stat().st_ino for path in (tmp_path / "kernels").iterdir()}

    written = entries()
    assert written
    assert not [name for name in written if "." in name], "a draft was left behind"
    for name in written:  # in the first release's format, so its entries serve too
        line, rest = (tmp_path / "kernels" / name).read_bytes().split(b"\n", 1)
        size = int(line.split()[2])
        assert line == b"pinfeed-cache 1 %d %d" % (size, zlib.crc32(rest[size:]))
        assert name == f"{zlib.crc32(rest[:size]):x}-{size:x}"
    later = subprocess.run(command, input="", stdout=subprocess.PIPE, check=True, **options)
    assert later.stdout.split() == expected
    assert entries() == written, "an entry was unusable, and was replaced"
