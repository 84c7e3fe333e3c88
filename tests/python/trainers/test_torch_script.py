"""A script for PyTorch's DataLoader, run with that one import changed."""

import itertools
from pathlib import Path

import pytest

from generated.pictures import write_noise
from optional import require

torch = require("torch")
require("torchvision")

SCRIPT = (Path(__file__).parent / "imagenet_script.py").read_text()
IMPORT = "from torch.utils.data import DataLoader\n"


@pytest.fixture(scope="module")
def runs(launcher, tmp_path_factory):
    root = tmp_path_factory.mktemp("runs")
    for i in range(11):
        write_noise(root / "data" / f"class{i % 3}" / f"{i}.jpg", 40 + 7 * i, 90 - 5 * i)
    assert SCRIPT.count(IMPORT) == 1
    (root / "theirs.py").write_text(SCRIPT)
    (root / "ours.py").write_text(SCRIPT.replace(IMPORT, "from pinfeed.torch import DataLoader\n"))
    for name, size in itertools.product(["theirs", "ours"], [1, 2]):
        (out := root / f"{name}{size}").mkdir()
        script = [root / f"{name}.py", root / "data", out]
        for job in [launcher.start([*script, rank, size]) for rank in range(size)]:
            job.finish()
    return root


@pytest.mark.parametrize("world_size", [1, 2])
@pytest.mark.pillow_13
def test_the_validation_tensors_are_the_same(runs, world_size):
    ours, theirs = (
        [torch.load(runs / f"{name}{world_size}" / f"{rank}.pt") for rank in range(world_size)]
        for name in ("ours", "theirs")
    )
    for actual, expected in zip(ours, theirs, strict=True):
        assert len(actual["val"]) == {1: 12, 2: 8}[world_size]
        torch.testing.assert_close(actual["val"], expected["val"], rtol=0, atol=0)
        order = sorted if world_size == 1 else list  # shuffle=True is pinfeed's own permutation
        assert list(map(order, actual["train"])) == list(map(order, expected["train"]))
