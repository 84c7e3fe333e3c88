"""The training scripts, each in processes of its own."""

import re
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from conftest import DEVICES
from optional import require
from processes.training import finish, free_port, run, started

EXAMPLES = Path(__file__).parents[3] / "examples"
PYTORCH = [EXAMPLES / "train_pytorch.py", "--model", "resnet18"]
# A fifth of the work, where it need not learn.
SMALL_PYTORCH = [EXAMPLES / "train_pytorch.py", "--model", "shufflenet_v2_x0_5"]
# These two keep their rate, and at the usual one batch norm's averages lag for so short a run.
LIGHTNING = [EXAMPLES / "train_lightning.py", "--model", "resnet18", "--rate", 0.02]
ACCELERATE = [EXAMPLES / "train_accelerate.py", "--model", "resnet18", "--rate", 0.02]
JAX = [EXAMPLES / "train_jax.py"]
# JAX would otherwise spend longer on optimising its functions than on running them.
QUICK_COMPILES = {"JAX_DISABLE_MOST_OPTIMIZATIONS": 1}
WHERE = ["cpu", "cuda"] if "cuda" in DEVICES else ["cpu"]


def write_colors(root, each):
    """Noise whose class is its brightest channel, which a model learns in a few steps."""
    random = np.random.default_rng(0)
    for split, count in [("train", each), ("val", 3)]:
        for channel, name in enumerate(["red", "green", "blue"]):
            (root / split / name).mkdir(parents=True)
            for i in range(count):
                pixels = random.integers(0, 100, (40 + i % 16, 60 - i % 16, 3), np.uint8)
                pixels[..., channel] += 150
                Image.fromarray(pixels).save(root / split / name / f"{i}.jpg")
    return root


@pytest.fixture(scope="module")
def colors(tmp_path_factory):
    return write_colors(tmp_path_factory.mktemp("colors"), 16)


@pytest.fixture(scope="module")
def many_colors(tmp_path_factory):
    """Enough steps for batch norm's averages to forget where they started."""
    return write_colors(tmp_path_factory.mktemp("many_colors"), 48)


def train(launcher, arguments, where, ranks=1):
    """A GPU gets one rank, in a new interpreter, because its driver does not survive a fork."""
    return (
        run(*arguments, gpu=True) if where == "cuda" else launcher.start(arguments, ranks).finish()
    )


def flags(data, *, epochs=4, batch_size=16, device="cpu"):
    return [data, "--epochs", epochs, "--batch-size", batch_size, "--size", 32, "--device", device]


def assert_learns(output):
    epochs = re.findall(r"epoch (\d+): loss (\S+), top-1 (\S+)%", output)
    numbers, losses, accuracies = np.array(epochs, float).T
    assert numbers.tolist() == [1, 2, 3, 4], output
    assert losses[-1] < losses[0] / 2, output
    assert accuracies[-1] > 60, output  # chance is 33
    # Of nine images. Padding that counted would go past 100.
    assert accuracies.max() <= 100, output


@pytest.mark.parametrize("where", WHERE)
@pytest.mark.parametrize(
    ("package", "script"),
    [("torch", PYTORCH), ("lightning", LIGHTNING)],
    ids=["torch", "lightning"],
)
def test_a_training_script_learns(launcher, many_colors, package, script, where):
    require(package)
    assert_learns(train(launcher, [*script, *flags(many_colors, device=where)], where))


@pytest.mark.parametrize("where", WHERE)
def test_accelerate_goes_on_from_its_checkpoint_with_fewer_ranks(
    launcher, many_colors, tmp_path, where
):
    require("accelerate")
    script = [*ACCELERATE, "--checkpoint", tmp_path / "run"]
    (tmp_path / "run").mkdir()
    first = flags(many_colors, epochs=2, batch_size=8, device=where)
    output = train(launcher, [*script, *first], where, ranks=2)
    assert_learns(output + train(launcher, [*script, *flags(many_colors, device=where)], where))


@pytest.mark.parametrize("where", WHERE)
def test_jax_learns(many_colors, where):
    require("jax")
    assert_learns(
        run(*JAX, *flags(many_colors, device=where), gpu=where == "cuda", **QUICK_COMPILES)
    )


def test_jax_learns_in_two_processes(colors):
    require("jax")
    address = f"127.0.0.1:{free_port()}"
    script = [*JAX, *flags(colors, batch_size=8), "--coordinator", address, "--processes", 2]
    with (
        started(
            *script, "--process-id", 0, JAX_COORDINATOR_BIND_ADDRESS=address, **QUICK_COMPILES
        ) as first,
        started(*script, "--process-id", 1, **QUICK_COMPILES) as second,
    ):
        output = finish(first)
        finish(second)
    assert_learns(output)


def test_a_killed_run_ends_with_the_same_weights_and_leaves_nothing_behind(
    launcher, colors, tmp_path
):
    torch, psutil = require("torch"), require("psutil")

    def job(name):
        folder = tmp_path / name
        (folder / "tmp").mkdir(parents=True, exist_ok=True)
        script = [*SMALL_PYTORCH, *flags(colors, epochs=2, batch_size=4), "--save-every", 5]
        script += ["--checkpoint", folder / "run.pt"]
        return launcher.start(script, ranks=2, TMPDIR=folder / "tmp")

    checkpoint = tmp_path / "killed" / "run.pt"
    unbroken, killed = job("unbroken"), job("killed")
    while not checkpoint.exists():
        assert killed.statuses() == [None, None], killed.finish()
        time.sleep(0.005)
    ranks = [psutil.Process(pid) for pid in killed.pids]
    for rank in ranks:
        rank.suspend()
    assert not any(rank.children() for rank in ranks), "a process could outlive its rank"
    # Other tests share /dev/shm, so it is the ranks that are asked what they hold.
    held = [file.path for rank in ranks for file in rank.open_files() + rank.memory_maps()]
    for rank in ranks:
        rank.kill()
    unbroken.finish()
    assert not [path for path in held if path.startswith("/dev/shm")]
    assert torch.load(checkpoint)["loader"]["position"] > 0, "it was not killed within an epoch"

    job("killed").finish()
    expected, resumed = torch.load(tmp_path / "unbroken" / "run.pt"), torch.load(checkpoint)
    assert resumed["loader"] == expected["loader"]
    torch.testing.assert_close(resumed["model"], expected["model"], rtol=0, atol=0)
    left = [*(tmp_path / "killed").iterdir(), *(tmp_path / "killed" / "tmp").iterdir()]
    # PyTorch leaves folders of its own, killed or not.
    assert {path.name for path in left if not path.name.startswith("torch")} == {"run.pt", "tmp"}
