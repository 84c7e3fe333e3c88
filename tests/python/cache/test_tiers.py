"""What is kept, how much of it, and that no batch shows it."""

import io
import itertools
import os
import pickle
import re
import tarfile

import numpy as np
import pytest
from cached import PLENTY, digests, epochs, make, uncached, write_photos
from PIL import Image

import pinfeed as pf
from generated.encoders import exif, noise, saved
from optional import require

KINDS = ("jpg", "progressive-jpg", "png", "webp", "gray-png", "gray-jpg", "bmp")


@pytest.fixture(params=["memory", "device", "disk"])
def tier(request, device, cache):
    if (request.param, device) == ("device", "cpu"):
        pytest.skip("the host has no device tier")
    return request.param


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    root = tmp_path_factory.mktemp("mixed")
    write_photos(root, 21, KINDS, (60, 45))
    for orientation, form in itertools.product([3, 6], ["JPEG", "PNG", "WEBP"]):
        data = saved(noise(), form, exif=exif(orientation))
        (root / "class0" / f"turned{orientation}.{form.lower()}").write_bytes(data)
    (root / "class1" / "inks.jpg").write_bytes(saved(noise("CMYK"), "JPEG"))
    return pf.ImageFolder(root)


@pytest.mark.parametrize(
    ("transforms", "options"),
    [
        ([pf.RandomResizedCrop(24), pf.RandomHorizontalFlip()], {}),
        ([pf.RandomRotation(30), pf.Resize(30), pf.RandomCrop(28, padding=3)], {"color": "gray"}),
        ([pf.CenterCrop(20), pf.Lambda(lambda image, rng: 255 - image)], {}),
        ([pf.Resize((9, 14))], {"exif_orientation": False, "decode": "host"}),
    ],
)
def test_later_epochs_read_nothing_and_change_no_byte(mixed, device, tier, transforms, options):
    expected = uncached(mixed, 3, transforms=transforms, **options)
    with make(mixed, device, transforms, cache=pf.Cache(**{tier: PLENTY}), **options) as loader:
        assert digests(loader) == expected[0]
        first = loader.stats()
        assert epochs(loader, 2) == expected[1:]
        stats = loader.stats()
    assert (first["cache_hits"], stats["cache_hits"]) == (0, 2 * len(mixed))
    assert stats["read_bytes"] == first["read_bytes"] > 0
    assert [name for name, size in stats["cache_bytes"].items() if size] == [tier]


def test_a_checkpoint_moves_between_loaders_with_and_without_a_cache(mixed, device, tier):
    expected = uncached(mixed, 2)[1]
    cached = {"cache": pf.Cache(**{tier: PLENTY})}
    for before, after in [({}, cached), (cached, {}), (cached, cached)]:
        with make(mixed, device, **before) as first, make(mixed, device, **after) as second:
            list(first)
            start = digests(itertools.islice(first, 3))
            second.load_state_dict(first.state_dict())
            assert start + digests(second) == expected


def test_bad_files_are_replaced_and_reported_alike(tmp_path, device, tier):
    paths = write_photos(tmp_path, 16, KINDS[:4], (60, 45))
    for path in paths[:4]:
        path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    paths[4].write_bytes(b"")
    paths[5].unlink()
    source = pf.FileList(paths, labels=range(16))
    outcomes = []
    for options in [{}, {"device": device, "cache": pf.Cache(**{tier: PLENTY})}]:
        with make(source, on_error="replace", **options) as loader, pytest.warns(UserWarning):
            outcomes.append((epochs(loader, 4), loader.errors))
    assert outcomes[0] == outcomes[1]
    assert len({bad.index for bad in outcomes[0][1]}) == 6


def test_progressive_files_decode_on_the_device_once_kept(tmp_path, device, tier):
    write_photos(tmp_path, 8, ["progressive-jpg"])
    with make(pf.ImageFolder(tmp_path), device, cache=pf.Cache(**{tier: PLENTY})) as loader:
        list(loader)
        before = loader.stats()["decoded_on_device"]
        list(loader)
        assert loader.stats()["decoded_on_device"] - before == (0 if device == "cpu" else 8)


def test_a_dataset_larger_than_the_cache_hits_in_proportion(tmp_path, device, tier):
    half = sum(path.stat().st_size for path in write_photos(tmp_path, 60, size=(400, 300))) // 2
    source = pf.ImageFolder(tmp_path)
    with make(source, device, cache=pf.Cache(**{tier: half})) as loader:
        assert epochs(loader, 3) == uncached(source, 3)
        stats = loader.stats()
    assert 0.40 < stats["cache_hits"] / 120 <= 0.5
    assert 0.85 * half < stats["cache_bytes"][tier] <= half


def test_a_kept_photograph_takes_little_more_than_its_file(shared_data, device, tier):
    source = pf.Subset(pf.ImageFolder(shared_data / "imagenet"), range(0, 250, 5))
    size = (64 << 20) + os.getpid()  # another test process would share one of the same size
    with make(source, device, cache=pf.Cache(**{tier: size})) as loader:
        assert epochs(loader, 2) == uncached(source, 2)
        stats = loader.stats()
    assert stats["cache_hits"] == 50
    assert stats["cache_bytes"][tier] <= 1.15 * stats["read_bytes"]


def test_a_loader_does_not_look_again_at_a_kept_file(tmp_path, device, tier):
    paths = write_photos(tmp_path, 8)
    source = pf.ImageFolder(tmp_path)
    expected = uncached(source, 4)
    with make(source, device, cache=pf.Cache(**{tier: PLENTY})) as loader:
        list(loader)
        paths[0].unlink()
        paths[1].write_bytes(paths[2].read_bytes())
        assert epochs(loader, 3) == expected[1:]


@pytest.mark.parametrize("shared", ["memory", "disk"])
def test_a_new_loader_takes_what_is_kept_but_not_of_a_changed_file_or_label(
    tmp_path, cache, shared
):
    paths = write_photos(tmp_path, 12)
    options = {"cache": pf.Cache(**{shared: PLENTY})}
    with make(pf.ImageFolder(tmp_path), **options) as first:
        list(first)
        times = paths[0].stat()
        Image.open(paths[1]).save(paths[0])
        os.utime(paths[0], ns=(times.st_atime_ns, times.st_mtime_ns))
        source = pf.ImageFolder(tmp_path)
        with make(source, **options) as second:
            assert epochs(second, 1) == uncached(source, 1)
            assert second.stats()["cache_hits"] == 11

        (tmp_path / "class0").rename(tmp_path / "class3")  # every class gets another number
        source = pf.ImageFolder(tmp_path)
        with make(source, **options) as third:
            assert epochs(third, 1) == uncached(source, 1)


def test_every_kind_of_source_is_kept_with_its_columns(tmp_path, device, tier):
    paths = write_photos(tmp_path / "images", 8, KINDS[:3], (60, 45))
    with tarfile.open(tmp_path / "0.tar", "w") as shard:
        for i, path in enumerate(paths):
            for suffix, data in [(".cls", b"%d" % i), (path.suffix, path.read_bytes())]:
                member = tarfile.TarInfo(f"{i}{suffix}")
                member.size = len(data)
                shard.addfile(member, io.BytesIO(data))
    folder = pf.ImageFolder(tmp_path / "images")
    arrays = np.random.default_rng(0).integers(0, 256, (8, 30, 33, 3), np.uint8)
    for source in [
        pf.WebDataset(tmp_path / "0.tar"),
        pf.FileList(paths, labels=np.linspace(0, 1, 16).reshape(8, 2)),
        pf.Concat([pf.Subset(folder, [0, 1, 2]), pf.Subset(folder, [3, 4, 5, 6, 7])]),
        pf.Arrays(arrays, np.arange(8)),
        pf.FromSequence([(path.read_bytes(), i) for i, path in enumerate(paths)]),
    ]:
        with make(source, device, cache=pf.Cache(**{tier: PLENTY})) as loader:
            assert epochs(loader, 3) == uncached(source, 3), source
            assert loader.stats()["cache_hits"] >= 16, source


def test_the_drop_in_takes_a_cache(tmp_path):
    torch, torchvision = require("torch"), require("torchvision")
    write_photos(tmp_path, 6, KINDS[:3])
    steps = [torchvision.transforms.CenterCrop(30), torchvision.transforms.ToTensor()]
    dataset = torchvision.datasets.ImageFolder(tmp_path, torchvision.transforms.Compose(steps))
    ((expected, _),) = torch.utils.data.DataLoader(dataset, 6)
    with pickle.loads(pickle.dumps(pf.torch.DataLoader(dataset, 6, cache="auto"))) as loader:
        for _ in range(2):
            assert all(torch.equal(images, expected) for images, _ in loader)
        assert loader.stats()["cache_hits"] == 6


def test_the_size_that_the_report_asks_for_holds_the_dataset(tmp_path):
    write_photos(tmp_path, 32, KINDS[:3], (500, 400))
    source = pf.ImageFolder(tmp_path)
    with make(source, threads=1) as loader:
        epochs(loader, 2)
        (size,) = re.findall(r'cache=pf.Cache\(memory="(\w+)"\)', loader.report())
    with make(source, cache=pf.Cache(memory=size)) as loader:
        epochs(loader, 2)
        stats = loader.stats()
    assert stats["cache_hits"] == 32
    assert stats["cache_bytes"]["memory"] > pf.Cache(memory=size).memory * 0.7


@pytest.mark.parametrize(
    ("size", "expected"),
    [("16GiB", 16 << 30), ("500MB", 500 * 10**6), (" 1.5 kib", 1536), ("7", 7), (2e9, 2 * 10**9)],
)
def test_sizes_are_bytes_or_text(size, expected):
    assert pf.Cache(disk=size).disk == expected


@pytest.mark.parametrize("size", ["16G", "lots", "-1MB", "", -1, 0.5, True, None])
def test_other_sizes_are_refused_by_name(size):
    with pytest.raises((ValueError, TypeError), match="memory"):
        pf.Cache(memory=size)


@pytest.mark.parametrize("choice", ["16GiB", True, 1 << 30])
def test_other_choices_of_cache_are_refused(mixed, choice):
    with pytest.raises((ValueError, TypeError), match=r"cache must be .*pf\.Cache"):
        make(mixed, cache=choice)


def test_more_than_there_is_makes_a_smaller_cache_and_one_warning(mixed, device):
    for sizes in [{"memory": "1000TiB"}, {"device": "1000TiB"}]:
        with (
            pytest.warns(UserWarning, match=f"the {next(iter(sizes))} cache") as caught,
            make(mixed, device, cache=pf.Cache(**sizes)) as loader,
        ):
            assert epochs(loader, 2) == uncached(mixed, 2)
        assert len(caught) == 1
