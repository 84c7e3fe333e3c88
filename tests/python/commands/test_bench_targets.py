"""The benchmark's recipes beyond classification. No test depends on how fast anything is."""

import json

import numpy as np
import pytest
from PIL import Image

from pinfeed._cli import main

QUICK = ["--seconds", "0.01", "--rounds", "1", "--batch-size", "1", "--threads", "1", "--json"]


def test_each_recipe_runs_beside_the_dataloader(tmp_path, capsys):
    pixels = np.random.default_rng(0).integers(0, 256, (30, 40, 3), np.uint8)
    Image.fromarray(pixels).resize((800, 600)).save(tmp_path / "only.jpg")
    recipes = "segmentation", "detection", "diffusion"
    assert main(["bench", str(tmp_path), "--recipe", ",".join(recipes), *QUICK]) == 0
    results = json.loads(capsys.readouterr().out)["results"]
    names = "pinfeed", "dataloader-pillow", "dataloader-v2"
    expected = [(recipe, name) for recipe in recipes for name in names][:-1]
    assert [(row["recipe"], row["name"]) for row in results] == expected
    assert all(row["pinfeed_ratio"] > 0 and row["device"] for row in results)


@pytest.mark.parametrize("flags", [["--recipe", "basic"], ["--dtype", "uint8"], ["--sources"]])
def test_flags_that_do_not_apply_are_refused(tmp_path, capsys, flags):
    assert main(["bench", str(tmp_path), "--recipe", "detection", *flags]) == 2
    assert f"detection and {' '.join(flags)} cannot be combined" in capsys.readouterr().err
