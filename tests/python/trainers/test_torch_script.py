"""A script for PyTorch's DataLoader, run with that one import changed."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from generated.pictures import write_noise
from optional import require

torch = require("torch")
require("torchvision")

SCRIPT = (Path(__file__).parent / "imagenet_script.py").read_text()
IMPORT = "from torch.utils.data import DataLoader\n"


# Importing takes longer than training, so every rank of every run is forked from one process.
LAUNCHER = """
import multiprocessing, runpy, sys
import torchvision

def start(script, *arguments):
    sys.argv = [script, *map(str, arguments)]
    runpy.run_path(script, run_name="__main__")

multiprocessing.set_start_method("fork")
for name, size in (("theirs", 1), ("ours", 1), ("theirs", 2), ("ours", 2)):
    common = f"{sys.argv[1]}/{name}.py", f"{sys.argv[1]}/data", f"{sys.argv[1]}/{name}{size}"
    ranks = [multiprocessing.Process(target=start, args=(*common, i, size)) for i in range(size)]
    for rank in ranks:
        rank.start()
    for rank in ranks:
        rank.join(120)
        rank.kill()
    assert [rank.exitcode for rank in ranks] == [0] * size, (name, size)
"""


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    root = tmp_path_factory.mktemp("runs")
    for i in range(11):
        write_noise(root / "data" / f"class{i % 3}" / f"{i}.jpg", 40 + 7 * i, 90 - 5 * i)
    assert SCRIPT.count(IMPORT) == 1
    (root / "theirs.py").write_text(SCRIPT)
    (root / "ours.py").write_text(SCRIPT.replace(IMPORT, "from pinfeed.torch import DataLoader\n"))
    for out in ("theirs1", "ours1", "theirs2", "ours2"):
        (root / out).mkdir()
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo"}
    subprocess.run([sys.executable, "-c", LAUNCHER, root], env=environment, check=True)
    return root


@pytest.mark.parametrize("world_size", [1, 2])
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
