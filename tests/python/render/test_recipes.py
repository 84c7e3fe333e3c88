"""The benchmark's recipes: every contender does the same work."""

import json
import shutil

import numpy as np
import pytest
import torch
from PIL import Image
from torchvision.transforms import v2

import pinfeed as pf
from generated.pictures import write_noise
from optional import require
from pinfeed import _native
from pinfeed._bench import core, dataloader
from pinfeed._cli import main
from pinfeed._recipes import RECIPES, transforms_of

QUICK = ["--seconds", "0.01", "--rounds", "1", "--batch-size", "3", "--threads", "1", "--json"]
SIDES = {
    "basic": [224],
    "eval": [224],
    "torchvision": [176],
    "simclr": [224] * 2,
    "dino": [224] * 2 + [96] * 8,
    "two-resizes": [224],
    "padded-crop": [224],
    "rotation-first": [224],
    "randaugment-first": [224],
    "jitter-first": [224],
    "timm": [224],
}


def flattened(batch):
    return [each for field in batch for each in (field if isinstance(field, list) else [field])]


def baselines(folder, recipe, **changes):
    """The first batch of each DataLoader."""
    settings = core.Settings()
    chosen = {"data": folder, "recipes": [recipe], "batch_size": 3, "threads": [1], "compare": True}
    for name, value in (chosen | changes).items():
        setattr(settings, name, value)
    for contender in dataloader.contenders(core.Dataset(settings), settings):
        batches = contender.open(1).batches
        batch = next(batches)
        batches.close()
        yield batch


@pytest.mark.parametrize("recipe", SIDES)
def test_cpp_and_python_give_the_same_bytes(folder, recipe):
    source = pf.ImageFolder(folder)
    options = _native.LoaderOptions()
    options.batch_size = 10
    cpp = _native.Loader(source, core.recipe_graph(recipe, True), options)
    with pf.Loader(source, transforms_of(recipe), batch_size=10) as python:
        for _ in range(6):  # until the rare draws have come up
            (batch,) = python
            taken = cpp.next_epoch().take()
            for ours, theirs in zip(flattened(batch), taken.fields, strict=True):
                assert np.array_equal(ours, theirs.numpy())
    cpp.close()


@pytest.mark.parametrize(
    ("recipe", "dtype", "layout"),
    [
        ("basic", "uint8", "nhwc"),
        ("eval", "float32", "nchw"),
        ("torchvision", "float16", "channels_last"),
        ("simclr", "bfloat16", "nhwc"),
        ("dino", "float32", "channels_last"),
    ],
)
def test_the_baselines_deliver_the_tensors_that_pinfeed_does(folder, recipe, dtype, layout):
    def forms(tensors):
        return [(each.shape, each.stride(), each.dtype) for each in tensors]

    transforms = transforms_of(recipe, normalize=dtype != "uint8")
    options = {"batch_size": 3, "dtype": dtype, "layout": layout}
    with pf.Loader(pf.ImageFolder(folder), transforms, framework="torch", **options) as loader:
        ours = flattened(next(iter(loader)))
    assert [view.shape[2] for view in ours[:-1]] == SIDES[recipe]
    theirs = baselines(folder, recipe, **options)
    assert [forms(batch) for batch in theirs] == [forms(ours)] * 2


def test_the_pillow_baseline_gives_pinfeeds_values(tmp_path):
    write_noise(tmp_path / "only.jpg", 300, 280)
    with pf.Loader(pf.ImageFolder(tmp_path), transforms_of("eval"), batch_size=1) as loader:
        ((ours,),) = loader
    ((theirs, _),) = baselines(tmp_path, "eval", against=["dataloader-pillow"])
    assert torch.equal(theirs[0], torch.from_numpy(ours[0]))


def test_blur_is_a_tenth_of_the_view():
    views = RECIPES["dino"](v2).views
    blurs = {name: view.levels[4].transforms[0].kernel_size for name, view in views.items()}
    assert blurs == {"global1": (23, 23), "global2": (23, 23), "local": (9, 9)}


def rows_of(capsys, folder, *flags):
    assert main(["bench", str(folder), *QUICK, *flags]) == 0
    return json.loads(capsys.readouterr().out)["results"]


def test_each_recipe_is_compared_with_its_own_baseline_in_source_images(capsys, folder):
    rows = rows_of(capsys, folder, "--recipe", "all", "--against", "dataloader-pillow")
    assert [(row["recipe"], row["name"]) for row in rows] == [
        (recipe, name) for recipe in SIDES for name in ("pinfeed", "dataloader-pillow")
    ]
    for ours, theirs in zip(rows[::2], rows[1::2], strict=True):
        assert ours["pinfeed_ratio"] == 1
        ratio = ours["images_per_s"] / theirs["images_per_s"]
        assert theirs["pinfeed_ratio"] == pytest.approx(ratio)
    for row in rows:
        assert row["rounds"][0]["images"] == 3 * row["rounds"][0]["batches"]


def test_the_bare_decoder_has_a_row_only_for_basic(capsys, folder):
    flags = ["--recipe", "eval,basic", "--recipe", "eval", "--against", "libjpeg-turbo"]
    assert [(row["recipe"], row["name"]) for row in rows_of(capsys, folder, *flags)] == [
        ("basic", "pinfeed"),
        ("basic", "libjpeg-turbo"),
        ("eval", "pinfeed"),
    ]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--recipe", "basic,byol"], "not 'byol'"),
        (["--recipe", "all", "--dtype", "uint8"], "float --dtype"),
        (["--recipe", "dino", "--train", "resnet18"], "only with --recipe basic"),
        (["--recipe", "torchvision"], "class folders"),
    ],
)
def test_a_recipe_that_cannot_run_is_refused_before_any_round(capsys, folder, flags, cause):
    assert main(["bench", str(folder / "class0"), *flags]) == 2
    assert cause in capsys.readouterr().err


def test_too_little_shared_memory_is_refused_before_any_round(capsys, folder, monkeypatch):
    docker = shutil.disk_usage("/dev/shm")._replace(free=64 << 20)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: docker)
    assert main(["bench", str(folder), "--recipe", "dino", "--compare", "--threads", "1"]) == 1
    assert "1020 MiB of /dev/shm for dino" in capsys.readouterr().err


def test_timms_own_operators_never_ask_pillow_for_no_bits():
    require("timm")
    *_, augment = RECIPES["timm"](v2).views["image"].levels
    (posterize,) = [op for op in augment.ops if op.name == "PosterizeIncreasing"]
    posterize.prob, posterize.magnitude = 1, 100  # a draw far past the limit
    assert posterize(Image.new("L", (1, 1), 255)).getpixel((0, 0)) == 128
