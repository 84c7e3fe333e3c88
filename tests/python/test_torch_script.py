"""A script for PyTorch's DataLoader, run with that one import changed."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from optional import require
from pictures import write_noise

torch = require("torch")
require("torchvision")

SCRIPT = (Path(__file__).parent / "imagenet_script.py").read_text()
IMPORT = "from torch.utils.data import DataLoader\n"


def run(text, data, out, world_size):
    out.mkdir()
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo"}
    command = [sys.executable, "-c", text, data, out]
    ranks = [
        subprocess.Popen([*command, str(rank), str(world_size)], env=environment)
        for rank in range(world_size)
    ]
    try:
        assert [process.wait(200) for process in ranks] == [0] * world_size
    finally:
        for process in ranks:
            process.kill()
    return [torch.load(out / f"{rank}.pt") for rank in range(world_size)]


@pytest.mark.parametrize("world_size", [1, 2])
def test_the_validation_tensors_are_the_same(tmp_path, world_size):
    data = tmp_path / "data"
    for i in range(11):
        write_noise(data / f"class{i % 3}" / f"{i}.jpg", 40 + 7 * i, 90 - 5 * i)
    assert SCRIPT.count(IMPORT) == 1
    changed = SCRIPT.replace(IMPORT, "from pinfeed.torch import DataLoader\n")
    theirs = run(SCRIPT, data, tmp_path / "theirs", world_size)
    ours = run(changed, data, tmp_path / "ours", world_size)
    for actual, expected in zip(ours, theirs, strict=True):
        assert len(actual["val"]) == {1: 12, 2: 8}[world_size]
        torch.testing.assert_close(actual["val"], expected["val"], rtol=0, atol=0)
        order = sorted if world_size == 1 else list  # shuffle=True is pinfeed's own permutation
        assert list(map(order, actual["train"])) == list(map(order, expected["train"]))
