"""pinfeed.torch.DataLoader against PyTorch's: datasets, samplers, seeds and checkpoints."""

import inspect
import pickle
import subprocess
import sys

import pytest
from PIL import ImageFile

import pinfeed as pf
from generated.pictures import write_noise
from optional import require

torch = require("torch")
torchvision = require("torchvision")
data, v1, ImageFolder = torch.utils.data, torchvision.transforms, torchvision.datasets.ImageFolder
DataLoader = pf.torch.DataLoader


def fixed(root, **options):
    return ImageFolder(root, v1.Compose([v1.Resize((12, 16)), v1.ToTensor()]), **options)


def cropped(root):
    return ImageFolder(root, v1.Compose([v1.RandomResizedCrop(8), v1.ToTensor()]))


def same(a, b):
    return len(a) == len(b) and all(all(map(torch.equal, x, y)) for x, y in zip(a, b, strict=True))


def assert_as_pytorch(dataset, ours=None, **options):
    ours = DataLoader(dataset, **options) if ours is None else ours
    theirs = data.DataLoader(dataset, **options)
    torch.manual_seed(1)
    actual = list(ours) + list(ours)
    torch.manual_seed(1)
    torch.testing.assert_close(actual, list(theirs) + list(theirs), rtol=0, atol=0)
    assert all(type(step) is list for step in actual)
    assert (len(ours), ours.batch_size, ours.drop_last) == (
        len(theirs),
        theirs.batch_size,
        theirs.drop_last,
    )
    assert type(ours.sampler) is type(theirs.sampler)


def test_the_signature_is_pytorchs_plus_device_and_cache():
    def defaults(kind):
        return [
            (p.name, p.kind, p.default)
            for p in inspect.signature(kind.__init__).parameters.values()
        ]

    assert defaults(DataLoader)[:-2] == defaults(data.DataLoader)
    assert [name for name, _, _ in defaults(DataLoader)[-2:]] == ["device", "cache"]
    assert not issubclass(DataLoader, data.DataLoader)


def test_importing_pinfeed_imports_no_framework():
    subprocess.run(
        [sys.executable, "-c", "import pinfeed, sys; assert 'torch' not in sys.modules"], check=True
    )


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"batch_size": 4, "drop_last": True},
        {"batch_size": 2, "sampler": [7, 7, 1]},
        {"batch_size": 3, "sampler": data.WeightedRandomSampler(range(10), 7)},
        {"batch_size": 2, "sampler": data.DistributedSampler(range(10), 3, 1)},
        {"batch_sampler": [[1], [5, 2, 9], [0, 0]]},
        {"batch_sampler": data.BatchSampler(data.RandomSampler(range(10)), 4, True)},
    ],
    ids=lambda options: "-".join(options),
)
@pytest.mark.filterwarnings("ignore:this DataLoader has no sampler")
@pytest.mark.parametrize("world_size", [1, 3])
def test_only_the_sampler_shards(folder, options, world_size, monkeypatch):
    monkeypatch.setenv("RANK", str(world_size - 1))
    monkeypatch.setenv("WORLD_SIZE", str(world_size))
    assert_as_pytorch(fixed(folder), **options)


def test_splits_unions_and_edited_samples(folder):
    edited = fixed(folder, target_transform=lambda label: label * 10)
    edited.samples = [(path, label - 1) for path, label in edited.samples[::2]]
    part, _ = data.random_split(data.ConcatDataset([edited, fixed(folder)]), [12, 3])
    assert_as_pytorch(data.Subset(part, torch.tensor([-1, 0, 3, 4, 5, 9])), batch_size=4)
    assert_as_pytorch(data.Subset(part, []), batch_size=4)
    edited.target_transform = None
    assert_as_pytorch(edited, batch_size=4)


@pytest.mark.parametrize("transform", [float, lambda label: torch.eye(3)[label], bool])
def test_a_target_transform_keeps_its_type(folder, transform):
    assert_as_pytorch(fixed(folder, target_transform=transform), batch_size=4)


def test_later_changes_to_the_dataset_count_from_the_next_epoch(folder):
    dataset = fixed(folder)
    ours = DataLoader(dataset, 4)
    list(ours)
    dataset.transform.transforms[0].size = (6, 6)
    assert_as_pytorch(dataset, ours, batch_size=4)
    dataset.samples[3] = dataset.samples[9]
    assert_as_pytorch(dataset, ours, batch_size=4)


def test_exif_is_ignored_and_pillows_truncation_switch_is_honoured(tmp_path, monkeypatch):
    write_noise(tmp_path / "a" / "0.jpg", 30, 50, orientation=6)
    assert_as_pytorch(fixed(tmp_path))
    cut = write_noise(tmp_path / "a" / "1.jpg", 64, 64)
    cut.write_bytes(cut.read_bytes()[:-500])
    loader = DataLoader(fixed(tmp_path))
    with pytest.raises(pf.SampleError, match=r"1\.jpg"):
        list(loader)
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    assert len(list(loader)) == 2


def test_torchs_seed_repeats_a_run_and_epochs_differ(folder):
    def run(seed, loader=None):
        loader = loader or DataLoader(cropped(folder), 4, shuffle=True)
        torch.manual_seed(seed)
        return list(loader), list(loader), loader

    first, second, loader = run(0)
    assert not same(first, second)
    assert not same(first, run(1)[0])
    for again in run(0), run(0, loader), run(0, pickle.loads(pickle.dumps(loader))):
        assert same(first + second, again[0] + again[1])


def test_a_generator_is_used_instead_of_the_global_one(folder):
    def run(seed):
        return list(DataLoader(cropped(folder), 4, generator=torch.Generator().manual_seed(seed)))

    state = torch.get_rng_state()
    assert same(run(0), run(0))
    assert not same(run(0), run(1))
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize("sampler", [None, range(10)])
def test_ranks_with_one_seed_draw_apart_and_share_a_checkpoint(
    folder, sampler, monkeypatch, recwarn
):
    def on_rank(rank, state=None):
        monkeypatch.setenv("RANK", str(rank))
        monkeypatch.setenv("WORLD_SIZE", "2")
        torch.manual_seed(0)
        loader = DataLoader(cropped(folder), 4, sampler=sampler)
        if state:
            loader.load_state_dict(state)
        return list(loader), loader.state_dict(), list(loader)

    zero, one = on_rank(0), on_rank(1)
    assert not same(zero[0], one[0])
    assert zero[1] == one[1]
    assert same(on_rank(1, zero[1])[0], one[2])
    assert any("reads everything" in str(w.message) for w in recwarn) == (sampler is None)


@pytest.mark.parametrize("sharded", [False, True])
def test_a_resumed_run_goes_on_with_the_same_batches_and_draws(folder, sharded):
    def make():
        sampler = data.DistributedSampler(range(10), 2, 1) if sharded else None
        return DataLoader(cropped(folder), 2, not sharded, sampler)

    def run(loader, start):
        for epoch in range(start, 3):
            loader.set_epoch(epoch)
            for step in loader:
                yield [*step, torch.rand(1)], loader.state_dict(), torch.get_rng_state()

    steps, states, generators = zip(*run(make(), 0), strict=True)
    for i in range(len(steps) - 1):
        loader = make()
        loader.load_state_dict(states[i])
        torch.set_rng_state(generators[i])
        assert same([step for step, *_ in run(loader, states[i]["epoch"])], steps[i + 1 :])


def test_two_iterators_can_be_live(folder):
    loader = DataLoader(fixed(folder), 3)
    expected, steps = list(loader), []
    for step in loader:
        assert same([next(iter(loader))], expected[:1])
        steps.append(step)
    assert same(steps, expected)


def test_batches_can_be_kept_and_edited(folder, device):
    loader = DataLoader(fixed(folder, target_transform=float), 2, pin_memory=True, device=device)
    expected = [[t.clone() for t in step] for step in loader]
    target = "cuda" if torch.cuda.is_available() else "cpu"
    edited = [[t.mul_(2).to(target, non_blocking=True) for t in step] for step in loader]
    assert same(list(loader), expected)
    assert loader.stats()["images"] == 30
    loader.close()
    assert same(edited, [[2 * t.to(target) for t in step] for step in expected])
    with pytest.raises(RuntimeError, match="closed"):
        list(loader)


@pytest.mark.parametrize("name", ["dataset", "batch_size", "sampler", "batch_sampler", "drop_last"])
def test_what_pytorch_fixes_at_construction_cannot_be_changed(folder, name):
    for kind in DataLoader, data.DataLoader:
        with pytest.raises(ValueError, match=name):
            setattr(kind(fixed(folder)), name, None)


def test_a_dataset_that_is_handed_over_in_parts_keeps_its_order(folder, monkeypatch):
    monkeypatch.setattr("pinfeed._torch.dataset._PART", 3)
    assert_as_pytorch(fixed(folder, target_transform=float), batch_size=4)
