"""What opening and reading cost in requests and bytes, as the server counts them."""

import threading

import numpy as np
import pytest
from served_shards import SHARDS, TARS, epoch, loader, samples, write_shard, write_shards

import pinfeed as pf
from conftest import device_id
from generated.shard_files import jpeg, write_tar
from servers import faults
from servers.proxy import forward

pytestmark = pytest.mark.usefixtures("cache")
EACH = 50


@pytest.fixture(scope="module")
def shards(tmp_path_factory):
    """About 500 KB each."""
    folder = tmp_path_factory.mktemp("shards")
    write_shards(folder, each=EACH, side=112)
    return folder / TARS


def size_of(shards):
    return sum(path.stat().st_size for path in shards.parent.glob("*.tar"))


def test_indexing_streams_each_shard_once_and_is_remembered(shards, nginx, proxy):
    front = proxy(nginx)
    assert len(pf.WebDataset(front.url(shards))) == SHARDS * EACH
    assert len(front.requests) <= 5 * SHARDS
    assert front.sent <= 1.1 * size_of(shards)
    front.clear()
    assert len(pf.WebDataset(front.url(shards))) == SHARDS * EACH
    assert len(front.requests) <= SHARDS
    assert front.sent <= 0.05 * size_of(shards)


def test_indexing_records_makes_few_requests(tmp_path, nginx, proxy):
    front = proxy(nginx)
    assert len(pf.TFRecord(front.url(write_shard(tmp_path / "a.tfrecord", range(100))))) == 100
    assert len(front.requests) <= 5


# A loader goes on into the epoch after its last, by a few batches or by one window. That would be
# much of so small a dataset, so these two tests take the mean of several epochs.


@pytest.mark.parametrize("ranks", [1, 2])
def test_an_epoch_fetches_little_more_than_the_dataset(shards, nginx, proxy, ranks):
    front, epochs = proxy(nginx), 2
    source = pf.WebDataset(front.url(shards))
    front.clear()
    for rank in range(ranks):
        with loader(source, shuffle=True, rank=rank, world_size=ranks) as steps:
            assert [len(samples(steps)) for _ in range(epochs)] == [len(source) // ranks] * epochs
    assert 0.7 * size_of(shards) <= front.sent / epochs <= 1.1 * size_of(shards)


def test_a_block_samplers_neighbours_share_a_request(shards, nginx, proxy):
    front, epochs = proxy(nginx), 12
    source, options = pf.WebDataset(front.url(shards)), {"sampler": pf.BlockSampler()}
    front.clear()
    with loader(source, **options) as steps:
        assert samples(steps) == epoch(pf.WebDataset(shards), **options)
        assert all(len(samples(steps)) == len(source) for _ in range(epochs - 1))
    assert len(front.requests) / epochs <= len(source) / 5
    assert front.sent / epochs <= 1.1 * size_of(shards)


@pytest.mark.parametrize("connections", [1, 3, None])
def test_requests_overlap_past_the_rings_depth_up_to_the_cap(shards, nginx, proxy, connections):
    front = proxy(nginx)
    source = pf.WebDataset(front.url(shards), storage=pf.Storage(connections=connections))
    apart = pf.Subset(source, range(0, len(source), 10))
    assert front.peak <= (connections or SHARDS * 5)
    front.fault = faults.delay({1: 0.01, 3: 0.1, None: 0.5}[connections])
    front.clear()
    assert len(epoch(apart, batch_size=1, depth=2, threads=1, readers=0)) == len(apart)
    assert front.peak == connections if connections else front.peak >= 10


def test_with_the_disk_tier_a_second_epoch_and_a_second_run_fetch_nothing(shards, nginx, proxy):
    front = proxy(nginx)
    options = {"shuffle": True, "cache": pf.Cache(disk="64MB")}
    with loader(pf.WebDataset(shards), shuffle=True) as local:
        first, second = samples(local), samples(local)
    with loader(pf.WebDataset(front.url(shards)), **options) as steps:
        assert samples(steps) == first
        front.clear()
        assert samples(steps) == second
        assert not front.requests
    source = pf.WebDataset(front.url(shards))
    front.clear()
    assert epoch(source, **options) == first
    assert not front.requests


@pytest.mark.filterwarnings("ignore")
def test_an_image_that_the_device_flags_is_not_fetched_again(tmp_path, nginx, proxy):
    members = {f"{i:02}.jpg": jpeg(i, 48) for i in range(80)}
    flagged = ["63.jpg", "69.jpg"]  # beyond what is read of the next epoch
    for name in flagged:  # The scan ends early, which the host's decoder forgives.
        members[name] = members[name][:-300] + b"\xff\xd9"
    path = write_tar(tmp_path / "a.tar", members)
    options = {"fields": ["image", "index"], "allow_truncated": True}
    front = proxy(nginx)
    source = pf.WebDataset(front.url(path))
    front.clear()
    with loader(source, device=device_id("opencl"), decode="device", **options) as steps:
        assert samples(steps) == epoch(pf.WebDataset(path), **options)
        assert steps.stats()["host_reasons"] == {"flagged": 2}
    assert [times_fetched(front, path, members[name]) for name in flagged] == [1, 1]


def times_fetched(front, path, member):
    """The most times that any byte of the member was sent."""
    times = np.zeros(path.stat().st_size, int)
    for each in front.requests:
        first = int(each.headers["range"].removeprefix("bytes=").split("-")[0])
        times[first : first + each.sent] += 1
    start = path.read_bytes().index(member)
    return times[start : start + len(member)].max()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["cpu", "opencl"])
def test_a_bad_sample_is_fetched_once(tmp_path, nginx, proxy, kind):
    members = {f"{i:02}.jpg": jpeg(i, 48) for i in range(80)}
    members["65.jpg"] = bad = members["65.jpg"][:-300]  # beyond what is read of the next epoch
    path = write_tar(tmp_path / "a.tar", members)
    options = {"fields": ["image", "index"], "on_error": "replace"}
    on_device = {"device": device_id(kind), "decode": "device"} if kind == "opencl" else {}
    front = proxy(nginx)
    source = pf.WebDataset(front.url(path))
    front.clear()
    with loader(source, **options, **on_device) as steps:
        assert samples(steps) == epoch(pf.WebDataset(path), **options)
        assert [error.index for error in steps.errors] == [65]
    assert times_fetched(front, path, bad) == 1


def test_only_the_first_checkpoint_makes_requests_and_none_in_series(shards, nginx, proxy):
    """A checkpoint knows its dataset by the bytes of eight samples."""
    front = proxy(nginx)
    source = pf.WebDataset(front.url(shards))
    all_asked = threading.Barrier(8, timeout=20)

    def once_all_have_asked(exchange):
        all_asked.wait()
        forward(exchange)

    front.fault = once_all_have_asked
    front.clear()
    with loader(source, shuffle=True) as steps:
        steps.state_dict()
        assert len(front.requests) == front.peak == 8
        front.clear()
        steps.load_state_dict(steps.state_dict())
    assert not front.requests
