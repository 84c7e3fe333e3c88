"""The training scripts, run as a user runs them."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from conftest import DEVICES
from optional import require

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def colors(tmp_path_factory):
    """Noise whose class is its brightest channel, which a model learns in a few steps."""
    root = tmp_path_factory.mktemp("colors")
    random = np.random.default_rng(0)
    for split, count in [("train", 16), ("val", 3)]:
        for channel, name in enumerate(["red", "green", "blue"]):
            (root / split / name).mkdir(parents=True)
            for i in range(count):
                pixels = random.integers(0, 100, (40 + i, 60 - i, 3), np.uint8)
                pixels[..., channel] += 150
                Image.fromarray(pixels).save(root / split / name / f"{i}.jpg")
    return root


@pytest.mark.parametrize("where", ["cpu", "cuda"] if "cuda" in DEVICES else ["cpu"])
@pytest.mark.parametrize(
    ("package", "script", "flags"),
    [("torch", "train_pytorch.py", ["--model", "resnet18"]), ("jax", "train_jax.py", [])],
    ids=["torch", "jax"],
)
def test_a_training_script_learns(colors, package, script, flags, where):
    require(package)
    flags = [*flags, "--epochs", "4", "--batch-size", "16", "--size", "32", "--device", where]
    # PyTorch's threads spin, which on a busy machine costs far more than they gain.
    on_cpu = {**os.environ, "JAX_PLATFORMS": "cpu", "OMP_NUM_THREADS": "1"}
    done = subprocess.run(
        [sys.executable, EXAMPLES / script, colors, *flags],
        env=on_cpu if where == "cpu" else None,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    epochs = re.findall(r"epoch \d+: loss (\S+), top-1 (\S+)%", done.stdout)
    losses, accuracies = np.array(epochs, float).T
    assert len(losses) == 4
    assert losses[-1] < losses[0] / 2, done.stdout
    assert accuracies[-1] > 60, done.stdout  # chance is 33
