"""`pinfeed bench --sources`, `--formats` and `--scripts`. No test depends on speed."""

import json
import sys
import tempfile

import numpy as np
import pytest
from PIL import Image
from test_bench import QUICK

import pinfeed as pf
from optional import require
from pinfeed._bench import copies, formats
from pinfeed._cli import main
from rows import field


@pytest.mark.parametrize("copy", [copies.tar, copies.tfrecord, copies.arrow])
def test_a_copy_has_the_folders_samples(folder, tmp_path, monkeypatch, copy):
    require("pyarrow")
    monkeypatch.setattr(copies, "_SHARD_FILES", 4)
    original = pf.ImageFolder(folder)
    labels = [i * 100 for i in range(10)]
    source = copy(
        [(folder / n, i) for n, i in zip(field(original, "name"), labels, strict=True)], tmp_path
    )
    assert field(source, "label") == labels
    np.testing.assert_equal(field(source, "image"), field(original, "image"))


def test_the_web_mix_has_its_shares_of_each_format(folder, tmp_path):
    mix = formats.write_copies(sorted(folder.glob("*/*")) * 2, tmp_path)["web-mix"]
    kinds = []
    for path in mix:
        with Image.open(path) as image:
            kinds.append("progressive" if image.info.get("progressive") else image.format)
    assert [kinds.count(kind) for kind in ["JPEG", "progressive", "PNG", "WEBP"]] == [13, 5, 1, 1]


def test_every_format_has_a_row(folder, capsys):
    flags = ["--json", "--formats", "--recipe", "torchvision"]
    assert main(["bench", str(folder), *QUICK, *flags]) == 0
    names = [row["name"] for row in json.loads(capsys.readouterr().out)["results"]]
    assert names == [
        "pinfeed",
        *(f"pinfeed-{n}" for n in ["progressive", "png", "webp", "web-mix"]),
    ]


def test_every_script_has_a_row_with_and_without_recording(folder, capsys):
    require("timm")
    before = pf.torch.stats()
    flags = ["--json", "--scripts", "--batch-size", "1"]
    assert main(["bench", str(folder), *QUICK, *flags]) == 0
    rows = [(row["recipe"], row["name"]) for row in json.loads(capsys.readouterr().out)["results"]]
    scripts = ["crop", "randaugment", "moco", "dino", "opencv"]
    assert rows[1:] == [
        (f"script-{s}", who) for s in scripts for who in ("pinfeed-run", "dataloader")
    ]
    assert all(pf.torch.stats()[kind] > before[kind] for kind in ("recorded", "plain"))


def test_every_source_has_a_row_unless_its_package_is_missing(
    folder, tmp_path, monkeypatch, capsys
):
    require("torchvision")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert main(["bench", str(folder), *QUICK, "--json", "--sources"]) == 0
    report = json.loads(capsys.readouterr().out)
    results = report["results"]
    assert [(row["recipe"], row["name"]) for row in results] == [
        ("basic", "pinfeed"),
        ("basic", "pinfeed-tar"),
        ("basic", "pinfeed-tfrecord"),
        ("basic", "pinfeed-sequence"),
        ("basic", "pinfeed-sequence-5ms"),
        ("cifar", "pinfeed-arrays"),
        ("cifar", "dataloader-pillow"),
    ]
    ours, theirs = results[-2:]
    assert theirs["pinfeed_ratio"] == pytest.approx(ours["images_per_s"] / theirs["images_per_s"])
    assert report["left_out"] == [
        {"name": "pinfeed-arrow", "threads": 1, "reason": "pyarrow is not installed"}
    ]
    assert not list(tmp_path.glob("pinfeed-bench-*"))
